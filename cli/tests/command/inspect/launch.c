// Runs the kernel `k(global int *data, int count)` of a file, on numbers from 0, and prints their sum afterwards.
//
//     launch FILE OPTIONS COUNT GROUP [once|fork|threads|race]
//
// With `fork` a child runs it too, and ends without exit handlers. With `threads` several do, each with callbacks.
// `race` is the same with a mistake of the host's.

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../hazards/opencl.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(2)))

static Handle device, context, program;
static size_t count, group;
static int races, unguarded;

struct Result {
    int* numbers;
    long sum;
    atomic_int is_summed;
};

static void add_up(Handle event, int status, void* data) {
    struct Result* result = data;
    for (size_t i = 0; i < count; i++) result->sum += result->numbers[i];
    atomic_store(&result->is_summed, 1);
}

static void* launch(void* unused) {
    struct Result result = {malloc(count * sizeof(int))};
    for (size_t i = 0; i < count; i++) result.numbers[i] = i;
    Handle queue = clCreateCommandQueue(context, device, 0, NULL), kernel = clCreateKernel(program, "k", NULL), read;
    Handle data = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, count * sizeof(int), result.numbers, NULL);
    CHECK(!clSetKernelArg(kernel, 0, sizeof data, &data) && !clSetKernelArg(kernel, 1, sizeof(int), &count));
    CHECK(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, group ? &group : NULL, 0, NULL, NULL));
    CHECK(!clEnqueueReadBuffer(queue, data, 0, 0, count * sizeof(int), result.numbers, 0, NULL, &read));
    CHECK(!clSetEventCallback(read, 0, add_up, &result) && !clFinish(queue));
    while (!atomic_load(&result.is_summed)) usleep(100);
    dprintf(1, "sum %ld\n", result.sum);
    CHECK(!clReleaseMemObject(data));
    free(result.numbers);
    return NULL;
}

static void* launch_often(void* unused) {
    if (races) unguarded++, usleep(10000);
    for (int round = 0; round < 20; round++) launch(NULL);
    return NULL;
}

int main(int word_count, char** words) {
    static char text[1 << 20];
    const char *source = text, *mode = word_count > 5 ? words[5] : "once";
    size_t length = fread(text, 1, sizeof text - 1, fopen(words[1], "rb"));
    count = atol(words[3]), group = atol(words[4]), races = !strcmp(mode, "race");
    Handle platform;
    CHECK(load_opencl() && !clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, ~0u, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    program = strstr(words[1], ".spv") ? clCreateProgramWithIL(context, text, length, NULL)
                                       : clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(!clBuildProgram(program, 0, NULL, words[2], NULL, NULL));
    if (races || !strcmp(mode, "threads")) {
        pthread_t threads[3];
        for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, launch_often, NULL);
        for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
        return 0;
    }
    if (!strcmp(mode, "fork") && !fork()) launch(NULL), _exit(0);
    wait(NULL);
    launch(NULL);
}
