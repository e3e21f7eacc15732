// The little of OpenCL that the test clients need, in C that is also C++. A client's first argument names an ICD
// loader or a driver; a driver is called through its dispatch table.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
#define OK(call) CHECK((call) == 0)

typedef void* Handle;
typedef void (*Notify)(Handle, void*);

#define OBJECT(F, name, info)          \
    F(int, clRetain##name, (Handle))   \
    F(int, clRelease##name, (Handle))  \
    F(int, info, (Handle, unsigned, size_t, void*, size_t*))

#define FUNCTIONS(F)                                                                                                \
    OBJECT(F, Device, clGetDeviceInfo)                                                                              \
    OBJECT(F, Context, clGetContextInfo)                                                                            \
    OBJECT(F, CommandQueue, clGetCommandQueueInfo)                                                                  \
    OBJECT(F, MemObject, clGetMemObjectInfo)                                                                        \
    OBJECT(F, Program, clGetProgramInfo)                                                                            \
    OBJECT(F, Kernel, clGetKernelInfo)                                                                              \
    OBJECT(F, Event, clGetEventInfo)                                                                                \
    F(int, clGetDeviceIDs, (Handle, uint64_t, unsigned, Handle*, unsigned*))                                        \
    F(int, clCreateSubDevices, (Handle, const intptr_t*, unsigned, Handle*, unsigned*))                             \
    F(Handle, clCreateContext, (const intptr_t*, unsigned, const Handle*, void*, void*, int*))                      \
    F(Handle, clCreateCommandQueue, (Handle, Handle, uint64_t, int*))                                               \
    F(Handle, clCreateBuffer, (Handle, uint64_t, size_t, void*, int*))                                              \
    F(Handle, clCreateImage, (Handle, uint64_t, const unsigned*, const size_t*, void*, int*))                       \
    F(void*, clSVMAlloc, (Handle, uint64_t, size_t, unsigned))                                                      \
    F(int, clFlush, (Handle))                                                                                       \
    F(int, clFinish, (Handle))                                                                                      \
    F(Handle, clCreateUserEvent, (Handle, int*))                                                                    \
    F(int, clSetUserEventStatus, (Handle, int))                                                                     \
    F(int, clWaitForEvents, (unsigned, const Handle*))                                                              \
    F(Handle, clCreateProgramWithSource, (Handle, unsigned, const char**, const size_t*, int*))                     \
    F(int, clBuildProgram, (Handle, unsigned, const Handle*, const char*, Notify, void*))                           \
    F(int, clCompileProgram, (Handle, unsigned, const Handle*, const char*, unsigned, void*, void*, Notify, void*)) \
    F(Handle, clLinkProgram, (Handle, unsigned, const Handle*, const char*, unsigned, Handle*, Notify, void*, int*)) \
    F(int, clGetProgramBuildInfo, (Handle, Handle, unsigned, size_t, void*, size_t*))                               \
    F(Handle, clCreateKernel, (Handle, const char*, int*))                                                          \
    F(int, clSetKernelArg, (Handle, unsigned, size_t, const void*))                                                 \
    F(int, clSetKernelArgSVMPointer, (Handle, unsigned, const void*))                                               \
    F(int, clGetKernelWorkGroupInfo, (Handle, Handle, unsigned, size_t, void*, size_t*))                            \
    F(void*, clEnqueueMapBuffer, (Handle, Handle, unsigned, uint64_t, size_t, size_t, unsigned, void*, void*, int*)) \
    F(int, clEnqueueNDRangeKernel, (Handle, Handle, unsigned, void*, size_t*, void*, unsigned, Handle*, Handle*))   \
    F(int, clEnqueueReadBuffer, (Handle, Handle, unsigned, size_t, size_t, void*, unsigned, Handle*, Handle*))

#define DECLARE(result, name, params) result(*name) params;
FUNCTIONS(DECLARE)

Handle library, device;

void open_platform(const char* path) {
    typedef int (*List)(unsigned, Handle*, unsigned*);
    library = dlopen(path, RTLD_NOW);
    CHECK(library);
    int is_loader = strstr(path, "libOpenCL") != NULL;
    void* (*find)(const char*) = (void* (*)(const char*))dlsym(library, "clGetExtensionFunctionAddress");
    Handle platform;
    OK(((List)(is_loader ? dlsym(library, "clGetPlatformIDs") : find("clIcdGetPlatformIDsKHR")))(1, &platform, NULL));
#define LOAD(result, name, params) \
    name = (result(*) params)(is_loader ? dlsym(library, #name) : (*(void***)platform)[SLOT_##name]);
    FUNCTIONS(LOAD)
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
}

const char* const SOURCE = "kernel void fill(global int* out, global int* extra) {\n"
                           "    int i = get_global_id(0), value = i;\n"
                           "    for (int round = 0; round < i % 16; round++) value ^= value >> 1;\n"
                           "    out[i] = extra ? *extra : value + SALT;\n"
                           "}\n";

// Enough work for the worker threads.
enum { MANY = 1 << 17 };

Handle new_context(Handle on) {
    Handle context = clCreateContext(NULL, 1, &on, NULL, NULL, NULL);
    CHECK(context);
    return context;
}

Handle new_program(Handle context, const char* source) {
    Handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(program);
    return program;
}

Handle built(Handle context, int salt) {
    char options[32];
    snprintf(options, sizeof options, "-DSALT=%d", salt);
    Handle program = new_program(context, SOURCE);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

// The kernel `k` of this source, whose first argument is the buffer if there is one.
Handle kernel_from(Handle context, const char* source, Handle buffer) {
    Handle program = new_program(context, source);
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    Handle kernel = clCreateKernel(program, "k", NULL);
    CHECK(kernel && (!buffer || !clSetKernelArg(kernel, 0, sizeof buffer, &buffer)));
    return kernel;
}

int status_of(Handle event) {
    int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

// The kernel's second argument is a null buffer.
Handle bound_kernel(Handle program, Handle out) {
    Handle kernel = clCreateKernel(program, "fill", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clSetKernelArg(kernel, 1, sizeof(Handle), NULL));
    return kernel;
}

void launch_and_check(Handle queue, Handle kernel, Handle out, size_t items, int salt) {
    int* results = (int*)calloc(items, sizeof(int));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, out, 1, 0, items * sizeof(int), results, 0, NULL, NULL));
    for (size_t i = 0; i < items; i++) {
        int value = i;
        for (size_t round = 0; round < i % 16; round++) value ^= value >> 1;
        CHECK(results[i] == value + salt);
    }
    free(results);
}

// Runs a program that `built` made, on its context's first device.
void run(Handle program, size_t items, int salt) {
    Handle context, on;
    OK(clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL));
    OK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof on, &on, NULL));
    Handle queue = clCreateCommandQueue(context, on, 0, NULL);
    Handle out = clCreateBuffer(context, CL_MEM_READ_WRITE, items * sizeof(int), NULL, NULL);
    Handle kernel = bound_kernel(program, out);
    launch_and_check(queue, kernel, out, items, salt);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(out));
    OK(clReleaseCommandQueue(queue));
}

void build_and_run(Handle context, size_t items, int salt) {
    Handle program = built(context, salt);
    run(program, items, salt);
    OK(clReleaseProgram(program));
}
