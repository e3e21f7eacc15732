// What the driver may not assume of a launch from its arguments or from earlier ones. Usage: client LIBRARY CASE

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"

enum { THREADS = 4, FINE = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER };

static Handle context, queue;

static int enqueue(Handle kernel, size_t items, size_t group) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL);
}

static void launch(Handle kernel, size_t items, size_t group) { OK(enqueue(kernel, items, group) | clFinish(queue)); }

static Handle buffer_on(void* memory, size_t bytes) {
    return clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, memory, NULL);
}

// The kernel reads what it has written, through a pointer that lies after or before the buffer.
static void pointers_reach_all_of_their_allocation(void) {
    enum { ITEMS = 2048, TRIPS = 50, BYTES = 4 * ITEMS * sizeof(int) };
    const char* source = "kernel void k(global int* to, global int* from, int distance, int trips) {"
                         "    int i = get_global_id(0);"
                         "    for (int trip = 0; trip < trips; trip++) to[i] = from[i + distance] + 3;"
                         "}";
    int* blocks[] = {clSVMAlloc(context, FINE, BYTES, 0), aligned_alloc(128, BYTES)};
    for (int block = 0; block < 2; block++)
        for (int place = 0; place <= 4; place++) {
            int *start = memset(blocks[block], 0, BYTES), distance = (1 - place) * ITEMS, trips = TRIPS;
            Handle kernel = kernel_from(context, source, buffer_on(start + ITEMS, ITEMS * sizeof(int)));
            OK(clSetKernelArgSVMPointer(kernel, 1, start + place * ITEMS));
            OK(clSetKernelArg(kernel, 2, sizeof distance, &distance) | clSetKernelArg(kernel, 3, sizeof trips, &trips));
            launch(kernel, ITEMS, 0);
            for (int i = 0; i < ITEMS; i++) CHECK(start[ITEMS + i] == 3 * TRIPS);
        }
}

// The first launch tells the host where the variable is.
static void a_pointer_can_lead_to_a_programs_variable(void) {
    enum { ITEMS = 4096 };
    static _Alignas(128) int* address;
    const char* source = "global int table[4096];"
                         "kernel void k(global ulong* address, global int* to, int trips) {"
                         "    int i = get_global_id(0);"
                         "    if (!to) *address = (ulong)table;"
                         "    else for (int trip = 0; trip < trips; trip++) to[i] = table[i] + 2;"
                         "}";
    Handle kernel = kernel_from(context, source, buffer_on(&address, sizeof address));
    OK(clSetKernelArgSVMPointer(kernel, 1, NULL) | clSetKernelArg(kernel, 2, sizeof(int), &(int){70}));
    launch(kernel, 1, 0);
    OK(clSetKernelArgSVMPointer(kernel, 1, address));
    launch(kernel, ITEMS, 0);
    for (int i = 0; i < ITEMS; i++) CHECK(address[i] == 140);
}

// The pointer is near the end of its memory, most of which is never touched.
static void indices_reach_far_back_from_a_pointer(void) {
    const size_t far = 3UL << 30;
    char* start = mmap(NULL, far + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(start != MAP_FAILED);
    char* shared = clSVMAlloc(context, FINE, far + 4096, 0);
    static long numbers[MANY];
    Handle kernel = kernel_from(context,
                                "kernel void k(global long* numbers, global char* end) {"
                                "    numbers[get_global_id(0)] = end[numbers[get_global_id(0)]];"
                                "}",
                                buffer_on(numbers, sizeof numbers));
    // A small machine allows no allocation of that size.
    for (char** memory = (char*[]){start, shared, NULL}; *memory; memory++) {
        for (int i = 0; i < 100; i++) (*memory)[i] = i + 1;
        for (long i = 0; i < MANY; i++) numbers[i] = i * 37 % 100 - (long)far;
        OK(clSetKernelArgSVMPointer(kernel, 1, *memory + far));
        launch(kernel, MANY, 0);
        for (long i = 0; i < MANY; i++) CHECK(numbers[i] == i * 37 % 100 + 1);
    }
}

static void make_it_look_short(Handle kernel, size_t items, size_t group) {
    for (int round = 0; round < 300; round++) launch(kernel, items, group);
}

// Nothing but the buffer's contents tells the last launch from the others. No call follows the enqueue.
static void a_launch_after_short_ones_leaves_its_caller_free(void) {
    static _Alignas(128) atomic_int flags[2];
    const char* source = "kernel void k(volatile global int* flags) { while (!flags[0]) {} flags[1] = 1; }";
    Handle kernel = kernel_from(context, source, buffer_on(flags, sizeof flags));
    for (int round = 0; round < 5; round++) {
        flags[0] = 1;
        make_it_look_short(kernel, 1, 0);
        flags[0] = flags[1] = 0;
        OK(enqueue(kernel, 1, 0));
        for (flags[0] = 1; !flags[1];) usleep(100);
        OK(clFinish(queue));
    }
}

// The last launch can end only if each work-group has a thread.
static void a_launch_after_short_ones_gets_all_threads(void) {
    static _Alignas(128) int counts[2];
    const char* source = "kernel void k(global int* counts) {"
                         "    barrier(CLK_GLOBAL_MEM_FENCE);"
                         "    if (counts[0]) for (atomic_inc(counts + 1); atomic_or(counts + 1, 0) < counts[0];) {}"
                         "}";
    Handle kernel = kernel_from(context, source, buffer_on(counts, sizeof counts));
    make_it_look_short(kernel, THREADS, 1);
    counts[0] = THREADS;
    launch(kernel, THREADS, 1);
    CHECK(counts[1] == THREADS);
}

static void the_reported_group_size_runs(void) {
    static _Alignas(128) int numbers[4096];
    const char* sources[] = {
        "kernel void k(global int* p) {"
        "    int own[100000], i = get_global_id(0); own[p[i]] = i + 1; barrier(CLK_LOCAL_MEM_FENCE); p[i] = own[p[i]];"
        "}",
        "kernel void k(global int* p) {"
        "    int own[1 << 22], i = get_global_id(0); own[p[i]] = i + 1; barrier(CLK_LOCAL_MEM_FENCE); p[i] = own[p[i]];"
        "}",
        "int keep(int at, int value) { int own[50000]; own[at] = value; barrier(CLK_LOCAL_MEM_FENCE); return own[at]; }"
        "kernel void k(global int* p) { int i = get_global_id(0); p[i] = keep(p[i], keep(p[i], keep(p[i], i + 1))); }",
        "kernel __attribute__((reqd_work_group_size(32, 1, 1))) void k(global int* p) {"
        "    p[get_global_id(0)] = get_global_id(0) + 1;"
        "}",
    };
    const size_t expected[] = {2048, 32, 1024, 32};
    for (int index = 0; index < 4; index++) {
        Handle kernel = kernel_from(context, sources[index], buffer_on(numbers, sizeof numbers));
        size_t largest;
        OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL));
        CHECK(largest == expected[index] && enqueue(kernel, 4096, 2 * largest) == CL_INVALID_WORK_GROUP_SIZE);
        for (int is_given = 0; is_given < 2; is_given++) {
            memset(numbers, 0, sizeof numbers);
            launch(kernel, 4096, is_given ? largest : 0);
            for (int i = 0; i < 4096; i++) CHECK(numbers[i] == i + 1);
        }
    }
}

static void what_cannot_run_is_refused_at_the_enqueue(void) {
    char calls[4096] = "int f0(int x) { barrier(0); return x + 1; }";
    for (int level = 0; level < 40; level++)
        sprintf(calls + strlen(calls), "int f%d(int x) { return f%d(f%d(x)); }", level + 1, level, level);
    const char* sources[] = {
        strcat(calls, "kernel void k(global int* p) { *p = f40(*p); }"),
        "kernel void k(global int* p) { int a[200000000], b[200000000]; a[*p] = b[*p] = 1; *p = a[p[1]] + b[p[1]]; }",
    };
    for (int index = 0; index < 2; index++) {
        Handle kernel = kernel_from(context, sources[index], clCreateBuffer(context, 0, 8, NULL, NULL));
        CHECK(enqueue(kernel, 1, 0) == CL_OUT_OF_RESOURCES);
        OK(clFinish(queue));
    }
}

static void ranges_end_at_the_limits_of_integers(void) {
    static _Alignas(128) int counts[MANY];
    Handle kernel = kernel_from(context,
                                "kernel void k(global int* counts) { atomic_inc(counts + get_global_linear_id()); }",
                                buffer_on(counts, sizeof counts));
    const size_t shapes[][3] = {{70001, 1, 1}, {301, 299, 1}, {5, 23, 601}};
    const size_t limits[] = {1UL << 31, 1UL << 32, 1UL << 63, 0};
    const long distances[] = {-1, -40, -65, 0, 3};
    for (unsigned dimensions = 1; dimensions <= 3; dimensions++)
        for (int limit = 0; limit < 4; limit++)
            for (int distance = 0; distance < (limits[limit] ? 5 : 3); distance++) {
                const size_t *size = shapes[dimensions - 1], end = limits[limit] + distances[distance];
                size_t offset[] = {end - size[0], end - size[1], end - size[2]};
                memset(counts, 0, sizeof counts);
                OK(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, (size_t*)size, NULL, 0, NULL, NULL));
                OK(clFinish(queue));
                for (size_t i = 0; i < MANY; i++) CHECK(counts[i] == (i < size[0] * size[1] * size[2]));
            }
}

static void each_device_has_its_own_variables(void) {
    Handle parts[THREADS];
    OK(clCreateSubDevices(device, (intptr_t[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0}, THREADS, parts, NULL));
    context = clCreateContext(NULL, THREADS, parts, NULL, NULL, NULL);
    static _Alignas(128) int total;
    const char* source = "global int sum = 100; kernel void k(global int* total) { *total = sum += 10; }";
    Handle kernel = kernel_from(context, source, buffer_on(&total, sizeof total));
    for (int turn = 0; turn < 3 * THREADS; turn++) {
        queue = clCreateCommandQueue(context, parts[turn % THREADS], 0, NULL);
        launch(kernel, 1, 0);
        CHECK(total == 110 + 10 * (turn / THREADS));
    }
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    OK(setenv("OXCL_THREADS", "4", 1));
    alarm(300);
    open_platform(argv[1]);
    context = new_context(device), queue = clCreateCommandQueue(context, device, 0, NULL);
#define CASE(name) if (!strcmp(argv[2], #name)) return name(), puts("done"), 0
    CASE(pointers_reach_all_of_their_allocation);
    CASE(a_pointer_can_lead_to_a_programs_variable);
    CASE(indices_reach_far_back_from_a_pointer);
    CASE(a_launch_after_short_ones_leaves_its_caller_free);
    CASE(a_launch_after_short_ones_gets_all_threads);
    CASE(the_reported_group_size_runs);
    CASE(what_cannot_run_is_refused_at_the_enqueue);
    CASE(ranges_end_at_the_limits_of_integers);
    CASE(each_device_has_its_own_variables);
    CHECK(!"a known case");
}
