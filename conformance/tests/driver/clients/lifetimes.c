// Ways of using objects that real clients have, and that have broken drivers. Usage: client LIBRARY CASE

#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

typedef struct {
    sem_t calls;
    int status;
} Notice;

static void on_built(Handle program, void* data) {
    Notice* notice = data;
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof(int), &notice->status, NULL));
    OK(clRetainProgram(program));
    OK(clReleaseProgram(program));
    OK(sem_post(&notice->calls));
}

// Here the client's only reference goes while the callback is still to use the program.
static void release_then_notice(Handle program, void* data) {
    OK(clReleaseProgram(program));
    on_built(program, data);
}

static void callbacks_keep_programs_alive(void) {
    enum { BUILD, COMPILE, LINK, STEPS };
    const char* sources[STEPS][2] = {
        [BUILD] = {"kernel void k() {}", "kernel void k( {"},
        [COMPILE] = {"kernel void k() {}", "kernel void k( {"},
        [LINK] = {"kernel void k() {}", "void missing(void); kernel void k() { missing(); }"},
    };
    static Notice notices[STEPS * 4];
    Handle context = new_context(device);
    for (int index = 0; index < STEPS * 4; index++) {
        int step = index / 4, fails = index & 1, inside = index & 2;
        Notice* notice = &notices[index];
        OK(sem_init(&notice->calls, 0, 0));
        Notify notify = inside ? release_then_notice : on_built;
        Handle program = new_program(context, sources[step][fails]);

        // Refused calls neither call back nor keep the program.
        CHECK(clBuildProgram(program, 1, NULL, "", notify, notice) == CL_INVALID_VALUE);
        CHECK(clCompileProgram(program, 0, NULL, "", 1, NULL, NULL, notify, notice) == CL_INVALID_VALUE);
        CHECK(!clLinkProgram(context, 0, NULL, "", 0, NULL, notify, notice, NULL));

        if (step == BUILD) clBuildProgram(program, 0, NULL, "", notify, notice);
        if (step == COMPILE) clCompileProgram(program, 0, NULL, "", 0, NULL, NULL, notify, notice);
        if (step == LINK) {
            Handle object = program;
            OK(clCompileProgram(object, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
            program = clLinkProgram(context, 0, NULL, "", 1, &object, notify, notice, NULL);
            OK(clReleaseProgram(object));
        }
        if (!inside) OK(clReleaseProgram(program));
        OK(sem_wait(&notice->calls));
        CHECK(notice->status == (fails ? CL_BUILD_ERROR : CL_BUILD_SUCCESS));
    }
    OK(clReleaseContext(context));
    for (int index = 0; index < STEPS * 4; index++) CHECK(sem_trywait(&notices[index].calls) != 0);
}

static Handle kept_program;

// Registered before the driver is loaded, so it runs after the driver's own handlers and thread-local destructors.
static void at_exit(void) {
    if (kept_program) {
        run(kept_program, MANY, 1);
        OK(clReleaseProgram(kept_program));
        Handle context = new_context(device);
        build_and_run(context, MANY, 2);
        OK(clReleaseContext(context));
    }
    puts("done");
}

static void exit_handlers_can_call_in(void) {
    Handle context = new_context(device);
    kept_program = built(context, 1);
    run(kept_program, MANY, 1);
    OK(clReleaseContext(context));
}

// All but the events are released while a launch still waits. Whatever is left must know its context at every step.
static void objects_can_be_released_in_any_order(void) {
    srand(1);
    for (int round = 0; round < 40; round++) {
        size_t items = 64;
        Handle context = new_context(device), program = built(context, 0), launch;
        Handle queue = clCreateCommandQueue(context, device, 0, NULL), gate = clCreateUserEvent(context, NULL);
        Handle out = clCreateBuffer(context, CL_MEM_READ_WRITE, items * sizeof(int), NULL, NULL);
        Handle kernel = bound_kernel(program, out);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 1, &gate, &launch));
        struct {
            Handle handle;
            int (*retain)(Handle), (*release)(Handle), (*info)(Handle, unsigned, size_t, void*, size_t*);
            unsigned context_query;
        } objects[] = {
            {context, clRetainContext, clReleaseContext, NULL, 0},
            {queue, clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo, CL_QUEUE_CONTEXT},
            {program, clRetainProgram, clReleaseProgram, clGetProgramInfo, CL_PROGRAM_CONTEXT},
            {kernel, clRetainKernel, clReleaseKernel, clGetKernelInfo, CL_KERNEL_CONTEXT},
            {out, clRetainMemObject, clReleaseMemObject, clGetMemObjectInfo, CL_MEM_CONTEXT},
            {launch, clRetainEvent, clReleaseEvent, clGetEventInfo, CL_EVENT_CONTEXT},
        };
        int references[] = {1, 1, 1, 1, 1, 1}, total = 6;
        OK(clRetainEvent(launch));
        while (total) {
            int which = rand() % 6, change = rand() % 3 ? -1 : 1;
            if (!references[which]) continue;
            Handle owner = context;
            if (objects[which].info)
                OK(objects[which].info(objects[which].handle, objects[which].context_query, sizeof owner, &owner, NULL));
            CHECK(owner == context);
            OK((change > 0 ? objects[which].retain : objects[which].release)(objects[which].handle));
            references[which] += change;
            total += change;
        }
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clReleaseEvent(gate));
        OK(clWaitForEvents(1, &launch));
        OK(clReleaseEvent(launch));
    }
}

static void a_context_outlives_its_last_release(void) {
    Handle context = new_context(device), queue = clCreateCommandQueue(context, device, 0, NULL), again;
    OK(clReleaseContext(context));
    CHECK(clReleaseContext(context) == CL_INVALID_CONTEXT);
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof again, &again, NULL));
    OK(clRetainContext(again));
    OK(clReleaseCommandQueue(queue));
    build_and_run(again, 64, 3);
    OK(clReleaseContext(again));
}

static void over_released_sub_devices_stay_usable(void) {
    unsigned count;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof count, &count, NULL));
    // One compute unit cannot be divided.
    if (count < 2) return;
    Handle parts[count];
    const intptr_t equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    OK(clCreateSubDevices(device, equally, count, parts, NULL));
    Handle context = new_context(parts[0]), part;
    for (unsigned index = 0; index < count; index++) OK(clReleaseDevice(parts[index]));
    for (int round = 0; round < 5; round++) {
        OK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof part, &part, NULL));
        CHECK(clReleaseDevice(part) == CL_INVALID_DEVICE);
        build_and_run(context, 64, round);
    }
    OK(clReleaseContext(context));
}

static Handle cached_program;

// The first program to be built is kept, and the spare ones are dropped.
static void* build_into_cache(void* context) {
    Handle mine = built(context, 4), theirs = __sync_val_compare_and_swap(&cached_program, NULL, mine);
    if (theirs) OK(clReleaseProgram(mine));
    run(theirs ? theirs : mine, MANY, 4);
    return NULL;
}

static void threads_build_the_same_source(void) {
    Handle context = new_context(device);
    pthread_t threads[8];
    for (int index = 0; index < 8; index++) OK(pthread_create(&threads[index], NULL, build_into_cache, context));
    for (int index = 0; index < 8; index++) OK(pthread_join(threads[index], NULL));
    OK(clReleaseProgram(cached_program));
    cached_program = NULL;
    OK(clReleaseContext(context));
}

static void null_buffers_are_valid_arguments(void) {
    Handle context = new_context(device), program = built(context, 5), none = NULL;
    Handle queue = clCreateCommandQueue(context, device, 0, NULL);
    Handle out = clCreateBuffer(context, CL_MEM_READ_WRITE, 64 * sizeof(int), NULL, NULL);
    Handle kernel = bound_kernel(program, out);
    OK(clSetKernelArg(kernel, 1, sizeof out, &out));
    OK(clSetKernelArg(kernel, 1, sizeof none, &none));
    launch_and_check(queue, kernel, out, 64, 5);
    OK(clReleaseContext(context) | clReleaseProgram(program) | clReleaseCommandQueue(queue));
    OK(clReleaseMemObject(out) | clReleaseKernel(kernel));
}

static void kernels_run_after_fork(void) {
    Handle context = new_context(device), program = built(context, 6);
    for (int round = 0; round < 10; round++) {
        run(program, MANY, 6);
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            alarm(120);
            run(program, MANY, 6);
            build_and_run(new_context(device), MANY, 7);
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

// Workers compile kernels from the moment that they are created, so the child finds some done and some not begun.
static void kernels_that_were_being_compiled_run_after_fork(void) {
    enum { KERNELS = 12 };
    Handle context = new_context(device), queue = clCreateCommandQueue(context, device, 0, NULL);
    Handle out = clCreateBuffer(context, CL_MEM_READ_WRITE, MANY * sizeof(int), NULL, NULL), kernels[KERNELS];
    for (int round = 0; round < 10; round++) {
        for (int salt = 0; salt < KERNELS; salt++) kernels[salt] = built(context, salt);
        for (int salt = 0; salt < KERNELS; salt++) kernels[salt] = bound_kernel(kernels[salt], out);
        usleep(300 * round);
        pid_t child = fork();
        CHECK(child >= 0);
        alarm(120);
        for (int salt = 0; salt < KERNELS; salt++) launch_and_check(queue, kernels[salt], out, MANY, salt);
        if (child == 0) _exit(0);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

// The bytes that can be executed and that no file on disk backs.
static size_t machine_code_bytes(void) {
    FILE* maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    char line[4200], rights[5];
    size_t start, end, total = 0;
    while (fgets(line, sizeof line, maps)) {
        CHECK(sscanf(line, "%zx-%zx %4s", &start, &end, rights) == 3);
        if (rights[2] == 'x' && (!strchr(line, '/') || strstr(line, "(deleted)"))) total += end - start;
    }
    fclose(maps);
    return total;
}

static void machine_code_is_unmapped(void) {
    Handle context = new_context(device), program = built(context, 0);
    size_t before = machine_code_bytes();
    run(program, MANY, 0);
    CHECK(machine_code_bytes() > before);
    OK(clReleaseProgram(program));
    for (int salt = 1; salt <= 200; salt++) build_and_run(context, salt % 10 ? 64 : MANY, salt);
    // A worker may still be letting go of the last programs. Leaking one page a round would come to 800 KiB.
    CHECK(machine_code_bytes() <= before + (64 << 10));
}

static void release_everything(void) {
    callbacks_keep_programs_alive();
    objects_can_be_released_in_any_order();
    a_context_outlives_its_last_release();
    over_released_sub_devices_stay_usable();
    threads_build_the_same_source();
    null_buffers_are_valid_arguments();
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    OK(atexit(at_exit));
    open_platform(argv[1]);
#define CASE(name) if (!strcmp(argv[2], #name)) return name(), 0
    CASE(callbacks_keep_programs_alive);
    CASE(exit_handlers_can_call_in);
    CASE(objects_can_be_released_in_any_order);
    CASE(a_context_outlives_its_last_release);
    CASE(over_released_sub_devices_stay_usable);
    CASE(threads_build_the_same_source);
    CASE(null_buffers_are_valid_arguments);
    CASE(kernels_run_after_fork);
    CASE(kernels_that_were_being_compiled_run_after_fork);
    CASE(machine_code_is_unmapped);
    CASE(release_everything);
    CHECK(!"a known case");
}
