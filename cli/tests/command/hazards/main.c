// Small programs with one ordinary mistake each, and their mended twins. Each fails if a call or a result is wrong.
//
//     hazards                     lists each name, with a part of what OxCL says of its mistake
//     hazards NAME faulty|mended  runs one on the first GPU

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(2)))
#define OK(call) CHECK((call) == 0)
#define NO_EVENTS 0, NULL, NULL

enum { N = 1 << 14, BYTES = N * sizeof(int) };

static int faulty;
static Handle platform, device, context, queue;

static struct Hazard {
    const char *name, *message;
    void (*run)(void);
} hazards[128];
static int hazard_count;

#define HAZARD(name, message)                                           \
    static void name(void);                                             \
    __attribute__((constructor)) static void add_##name(void) {         \
        hazards[hazard_count++] = (struct Hazard){#name, message, name}; \
    }                                                                   \
    static void name(void)

static void* made(void* object) {
    CHECK(object);
    return object;
}

static int* set(int* numbers, int value) {
    for (int i = 0; i < N; i++) numbers[i] = value;
    return numbers;
}

static int* numbers_of(int value) { return set(made(aligned_alloc(4096, BYTES)), value); }

static void expect(const volatile int* numbers, int value) {
    for (int i = 0; i < N; i++) CHECK(numbers[i] == value);
}

static Handle buffer_with(uint64_t flags, int* host) { return made(clCreateBuffer(context, flags, BYTES, host, NULL)); }
static Handle buffer_of(int value) { return buffer_with(CL_MEM_COPY_HOST_PTR, numbers_of(value)); }
static Handle new_queue(uint64_t properties) { return made(clCreateCommandQueue(context, device, properties, NULL)); }

static int* fetch(Handle buffer) {
    int* numbers = numbers_of(-1);
    OK(clEnqueueReadBuffer(queue, buffer, 1, 0, BYTES, numbers, NO_EVENTS));
    return numbers;
}

static int* map(Handle buffer, unsigned blocking, uint64_t flags) {
    return made(clEnqueueMapBuffer(queue, buffer, blocking, flags, 0, BYTES, NO_EVENTS, NULL));
}

static void unmap(Handle buffer, int* mapping) { OK(clEnqueueUnmapMemObject(queue, buffer, mapping, NO_EVENTS)); }

// The kernel `k`. Its source sees FAULTY, and `i` for its global id.
static Handle kernel_with(const char* source, const char* options) {
    const char* parts[] = {"#define i ((int)get_global_id(0))\n#define FAULTY ", faulty ? "1\n" : "0\n", source};
    Handle program = made(clCreateProgramWithSource(context, 3, parts, NULL, NULL));
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return made(clCreateKernel(program, "k", NULL));
}

static Handle bind(Handle kernel, unsigned index, Handle buffer) {
    OK(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
    return kernel;
}

static void launch(Handle on, Handle kernel, size_t items, size_t group, Handle* done) {
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, done));
}

static Handle incrementer(void) { return kernel_with("kernel void k(global int* p) { p[i]++; }", ""); }
static void increment(Handle on, Handle buffer, Handle* done) { launch(on, bind(incrementer(), 0, buffer), N, 0, done); }

// For a kernel that must turn a buffer of ones into twos.
static void expect_twos(Handle kernel, size_t group) {
    Handle buffer = buffer_of(1);
    launch(queue, bind(kernel, 0, buffer), N, group, NULL);
    expect(fetch(buffer), 2);
}

#define KERNEL_HAZARD(name, message, options, source) \
    HAZARD(name, message) { expect_twos(kernel_with(source, options), 256); }

#include "host.h"
#include "kernels.h"
#include "limits.h"

int main(int count, char** words) {
    for (struct Hazard* hazard = hazards; hazard->name; hazard++) {
        if (count < 3) printf("%s %s\n", hazard->name, hazard->message);
        if (count < 3 || strcmp(words[1], hazard->name)) continue;
        faulty = !strcmp(words[2], "faulty");
        CHECK(load_opencl());
        OK(clGetPlatformIDs(1, &platform, NULL));
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
        context = made(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
        queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
        hazard->run();
        return 0;
    }
    return count >= 3;
}
