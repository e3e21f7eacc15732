// Builds a file, and launches its kernel `k` on a buffer of ones, from a thread with a small stack and under caps on
// memory and processor time. Prints the buffer's first number, unless something fails.
// Usage: client LIBRARY FILE OPTIONS ITEMS

#include <pthread.h>
#include <sys/resource.h>

#include "client.h"

static void* build_and_launch(void* data) {
    char** arguments = data;
    static char text[4 << 20];
    FILE* file = fopen(arguments[2], "r");
    CHECK(file);
    size_t length = fread(text, 1, sizeof text, file), items = atoi(arguments[4]);
    CHECK(feof(file));

    open_platform(arguments[1]);
    Handle context = new_context(device);
    Handle program = clCreateProgramWithSource(context, 1, (const char*[]){text}, &length, NULL);
    if (clBuildProgram(program, 0, NULL, arguments[3], NULL, NULL)) return NULL;
    static int numbers[MANY];
    for (int index = 0; index < MANY; index++) numbers[index] = 1;
    Handle buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof numbers, numbers, NULL);
    Handle queue = clCreateCommandQueue(context, device, 0, NULL), kernel = clCreateKernel(program, "k", NULL), launch;
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    // A thread that opens the gate and waits at once nearly always runs the launch itself.
    Handle gate = clCreateUserEvent(context, NULL);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 1, &gate, &launch)) return NULL;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    if (!clWaitForEvents(1, &launch)) printf("%d\n", numbers[0]);
    return NULL;
}

int main(int argc, char** argv) {
    CHECK(argc == 5);
    OK(setrlimit(RLIMIT_AS, &(struct rlimit){3UL << 30, 3UL << 30}) | setrlimit(RLIMIT_CPU, &(struct rlimit){30, 30}));
    pthread_attr_t small;
    pthread_t thread;
    OK(pthread_attr_init(&small) | pthread_attr_setstacksize(&small, 256 << 10));
    OK(pthread_create(&thread, &small, build_and_launch, argv));
    return pthread_join(thread, NULL);
}
