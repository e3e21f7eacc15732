/* A client that needs no OpenCL headers. With -DLOADER, a library to link it against. */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef LOADER
#define API(type, name, ...) void name(void) {}
#else
#define API(type, name, ...) type name(__VA_ARGS__);
#endif

API(int, clGetDeviceIDs, void *, uint64_t, unsigned, void **, unsigned *)
API(void *, clCreateContext, void *, unsigned, void **, void *, void *, int *)
API(void *, clCreateCommandQueue, void *, void *, uint64_t, int *)
API(void *, clCreateBuffer, void *, uint64_t, size_t, void *, int *)
API(void *, clCreateProgramWithSource, void *, unsigned, const char **, size_t *, int *)
API(int, clBuildProgram, void *, unsigned, void **, const char *, void *, void *)
API(void *, clCreateKernel, void *, const char *, int *)
API(int, clSetKernelArg, void *, unsigned, size_t, void *)
API(int, clEnqueueTask, void *, void *, unsigned, void **, void **)
API(int, clEnqueueReadBuffer, void *, void *, unsigned, size_t, size_t, void *, unsigned, void **, void **)

#ifndef LOADER
int main(int count, char **arguments) {
    const char *source = count > 1 ? arguments[1] : "kernel void answer(global int *out) { *out = VALUE; }";
    void *device = NULL;
    int value = 0;
    clGetDeviceIDs(NULL, 0xffffffff, 1, &device, NULL);
    void *context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    void *queue = clCreateCommandQueue(context, device, 0, NULL);
    void *buffer = clCreateBuffer(context, 0, sizeof value, NULL, NULL);
    void *program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-D VALUE=42", NULL, NULL);
    void *kernel = clCreateKernel(program, "answer", NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    int refused;
    for (int i = 0; i < 3; i++) refused = clEnqueueReadBuffer(queue, buffer, 1, 1, sizeof value, &value, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof value, &value, 0, NULL, NULL);
    printf("%d\n", value);
    return !refused;
}
#endif
