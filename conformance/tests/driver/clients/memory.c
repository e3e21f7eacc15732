// A process that runs out of memory gets errors, and can go on once it has some again. Usage: client LIBRARY CASE

#include <glob.h>
#include <sys/resource.h>
#include <unistd.h>

#include "client.h"

enum { MIB = 1 << 20 };

static Handle context, queue, out;

typedef struct {
    size_t mapped, resident;
} Usage;

static Usage bytes_in_use(void) {
    Usage pages;
    FILE* usage = fopen("/proc/self/statm", "r");
    CHECK(usage && fscanf(usage, "%zu %zu", &pages.mapped, &pages.resident) == 2 && !fclose(usage));
    return (Usage){pages.mapped * getpagesize(), pages.resident * getpagesize()};
}

static int threads_awake(void) {
    glob_t threads;
    OK(glob("/proc/self/task/*/stat", 0, NULL, &threads));
    int awake = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE* status = fopen(threads.gl_pathv[i], "r");
        char state;
        if (status) awake += fscanf(status, "%*d (%*[^)]) %c", &state) == 1 && state != 'S', fclose(status);
    }
    globfree(&threads);
    return awake;
}

// Lets the address space grow by this much, or by any amount.
static void allow(rlim_t bytes) {
    // A worker that is still starting or compiling would compete for what is left. Twice, since one may wake another.
    while (bytes != RLIM_INFINITY && (threads_awake() > 1 || threads_awake() > 1)) usleep(1000);
    struct rlimit limit = {bytes == RLIM_INFINITY ? bytes : bytes_in_use().mapped + bytes, RLIM_INFINITY};
    OK(setrlimit(RLIMIT_AS, &limit));
}

static int launch(Handle kernel, size_t items) {
    int error = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
    return error ? error : clFinish(queue);
}

static void large_objects_are_refused(void) {
    allow(64 * MIB);
    int error;
    CHECK(!clCreateBuffer(context, CL_MEM_READ_WRITE, 128 * MIB, NULL, &error));
    CHECK(error == CL_MEM_OBJECT_ALLOCATION_FAILURE);
    unsigned format[] = {CL_RGBA, CL_FLOAT};
    size_t description[9] = {CL_MEM_OBJECT_IMAGE2D, 4096, 2048};
    CHECK(!clCreateImage(context, CL_MEM_READ_WRITE, format, description, NULL, &error));
    CHECK(error == CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CHECK(!clSVMAlloc(context, CL_MEM_READ_WRITE, 128 * MIB, 0));
    // What the driver keeps of a released buffer must not stand in the next one's way.
    for (int size = 40; size < 56; size += 4) {
        Handle buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size * MIB, NULL, NULL);
        CHECK(buffer && !clReleaseMemObject(buffer));
    }
}

// Huge pages must not round them up.
static void buffers_take_little_more_than_their_size(void) {
    enum { COUNT = 32 };
    static char contents[5 * MIB];
    memset(contents, 1, sizeof contents);
    for (size_t size = 2 * MIB + 1; size < sizeof contents; size += MIB + MIB / 8) {
        size_t before = bytes_in_use().resident;
        for (int index = 0; index < COUNT; index++)
            CHECK(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, contents, NULL));
        CHECK(bytes_in_use().resident - before < COUNT * size / 5 * 6);
    }
}

static Handle kernel_with_large_array(void) {
    Handle program = new_program(context, "kernel void fill(global int* out, global int* extra) {"
                                          "    int large[1 << 27], at = extra != 0; large[at] = 1; *out = large[2 * at];"
                                          "}");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return bound_kernel(program, out);
}

static void private_memory_is_refused(void) {
    Handle kernel = kernel_with_large_array();
    allow(256 * MIB);
    CHECK(launch(kernel, 1) == CL_OUT_OF_RESOURCES);
    allow(RLIM_INFINITY);
    OK(launch(kernel, 1));
}

static Handle read_later(Handle on, Handle after) {
    static int word;
    Handle event;
    OK(clEnqueueReadBuffer(on, out, 0, 0, sizeof word, &word, !!after, after ? &after : NULL, &event));
    return event;
}

static void expect_failure(Handle event) {
    CHECK(clWaitForEvents(1, &event) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && status_of(event) < 0);
}

static void no_wait_succeeds_after_a_failed_launch(void) {
    Handle kernel = kernel_with_large_array(), other = clCreateCommandQueue(context, device, 0, NULL);
    allow(256 * MIB);
    for (int report = 0; report < 3; report++) {
        Handle gate = clCreateUserEvent(context, NULL), failed;
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 1, &gate, &failed));
        Handle behind = read_later(queue, NULL), elsewhere = read_later(other, failed), last = read_later(other, NULL);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        expect_failure(behind), expect_failure(elsewhere), expect_failure(last);
        expect_failure(read_later(queue, NULL)), expect_failure(read_later(other, NULL));
        // Each queue goes on once a blocking call has told of the failure.
        for (Handle* on = (Handle[]){queue, other, NULL}; *on; on++) {
            int error, word;
            if (report == 0) error = clFinish(*on);
            if (report == 1) error = clEnqueueReadBuffer(*on, out, 1, 0, sizeof word, &word, 0, NULL, NULL);
            if (report == 2) CHECK(!clEnqueueMapBuffer(*on, out, 1, CL_MAP_READ, 0, 4, 0, NULL, NULL, &error));
            CHECK(error == CL_OUT_OF_RESOURCES);
            OK(clWaitForEvents(1, &(Handle){read_later(*on, NULL)}) | clFinish(*on));
        }
    }
}

static void large_programs_are_refused(void) {
    const char* source = "#define A x = x * x + (x >> 3) ^ y;\n#define B A A A A A A A A A A\n"
                         "#define C B B B B B B B B B B\n#define D C C C C C C C C C C\n"
                         "#define E D D D D D D D D D D\n#define F E E E E E E E E E E\n"
                         "kernel void fill(global int* out, global int* extra) { int x = *out, y = x; BODY *out = x; }\n"
                         "#ifdef TABLE\nconstant int table[] = {[50000000] = 1};\n#endif";
    Handle program = new_program(context, source), refused = new_program(context, source);
    OK(clBuildProgram(program, 0, NULL, "-DBODY=E", NULL, NULL));
    Handle kernel = bound_kernel(program, out);
    allow(8 * MIB);
    CHECK(clBuildProgram(refused, 0, NULL, "-DBODY=F", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    CHECK(clBuildProgram(refused, 0, NULL, "-DBODY=A -DTABLE", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    CHECK(launch(kernel, MANY) == CL_OUT_OF_RESOURCES);
}

// There is no room for a thread's stack, so the caller does all the work.
static void commands_run_without_threads(void) {
    Handle program = new_program(context, "kernel void fill(global int* out, global int* extra) {"
                                          "    out[get_global_id(0)] = get_global_id(0);"
                                          "}");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    allow(24 * MIB);
    size_t items = MANY;
    Handle event;
    int status, last;
    OK(clEnqueueNDRangeKernel(queue, bound_kernel(program, out), 1, NULL, &items, NULL, 0, NULL, &event));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    OK(clEnqueueReadBuffer(queue, out, 1, (MANY - 1) * sizeof last, sizeof last, &last, 0, NULL, NULL));
    CHECK(status == CL_COMPLETE && last == MANY - 1);
}

// Whichever call meets the end of the heap first, it and the later ones must return.
static void a_full_heap_gives_errors(void) {
    for (int first = 0; first < 4; first++) {
        Handle program = built(context, 0), kernel = bound_kernel(program, out), unbuilt = new_program(context, SOURCE);
        void** hoard = NULL;
        allow(0);
        for (size_t size = MIB; size >= sizeof hoard; size /= 2)
            for (void** block; (block = malloc(size)); hoard = block) *block = hoard;
        int error = 0, word;
        for (int call = first; error != CL_OUT_OF_HOST_MEMORY; call++) {
            if (call % 4 == 0) clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, &error);
            if (call % 4 == 1) clCreateUserEvent(context, &error);
            if (call % 4 == 2) error = clBuildProgram(unbuilt, 0, NULL, "-DSALT=0", NULL, NULL);
            if (call % 4 == 3) error = launch(kernel, 64);
            CHECK(!error || error == CL_OUT_OF_HOST_MEMORY || error == CL_OUT_OF_RESOURCES);
        }
        OK(clEnqueueReadBuffer(queue, out, 1, 0, sizeof word, &word, 0, NULL, NULL));
        for (void** next; hoard; hoard = next) next = *hoard, free(hoard);
        allow(RLIM_INFINITY);
        launch_and_check(queue, kernel, out, 64, 0);
    }
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    open_platform(argv[1]);
    context = new_context(device), queue = clCreateCommandQueue(context, device, 0, NULL);
    out = clCreateBuffer(context, CL_MEM_READ_WRITE, MANY * sizeof(int), NULL, NULL);
#define CASE(name) \
    if (!strcmp(argv[2], #name)) return name(), allow(RLIM_INFINITY), build_and_run(context, MANY, 1), puts("done"), 0
    CASE(large_objects_are_refused);
    CASE(private_memory_is_refused);
    CASE(no_wait_succeeds_after_a_failed_launch);
    CASE(buffers_take_little_more_than_their_size);
    CASE(large_programs_are_refused);
    CASE(commands_run_without_threads);
    CASE(a_full_heap_gives_errors);
    CHECK(!"a known case");
}
