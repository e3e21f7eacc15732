// What a Windows program may expect of the driver. The argument names one case.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../cli/tests/command/hazards/opencl.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(2)))

enum { COUNT = 64 };

static Handle device, context, queue, data;

static void launch(const char* source, size_t count) {
    Handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(!clBuildProgram(program, 0, NULL, "", NULL, NULL));
    Handle kernel = clCreateKernel(program, "k", NULL);
    CHECK(!clSetKernelArg(kernel, 0, sizeof data, &data));
    CHECK(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
}

static void sum(void) {
    int squares[COUNT], sum = 0;
    launch("kernel void k(global int *p) { int i = get_global_id(0); p[i] = i * i; }", COUNT);
    CHECK(!clEnqueueReadBuffer(queue, data, 1, 0, sizeof squares, squares, 0, NULL, NULL));
    for (int i = 0; i < COUNT; i++) sum += squares[i];
    printf("%d\n", sum);
}

// The kernel's line comes after the host's, although the program does not wait for it.
static void print(void) {
    printf("host ");
    launch("kernel void k(global int *p) { printf(\"kernel %.1f\\n\", 2.5f + p[0]); }", 1);
}

// Prints whether the fault is in generated code, and whether the unwinder gets from there to the thread's start.
static LONG WINAPI walk_stack(EXCEPTION_POINTERS* fault) {
    // Several workers can fault at once. The first reports.
    static LONG faults;
    if (InterlockedIncrement(&faults) > 1) Sleep(INFINITE);
    CONTEXT frame = *fault->ContextRecord;
    void *module, *handler_data, *last = NULL;
    int is_generated = !RtlPcToFileHeader((void*)frame.Rip, &module);
    DWORD64 base, establisher;
    for (RUNTIME_FUNCTION* function; frame.Rip && (function = RtlLookupFunctionEntry(frame.Rip, &base, NULL));) {
        RtlPcToFileHeader((void*)frame.Rip, &last);
        RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, frame.Rip, function, &frame, &handler_data, &establisher, NULL);
    }
    printf("%d %d\n", is_generated, last == GetModuleHandleA("ntdll.dll") || last == GetModuleHandleA("kernel32.dll"));
    fflush(stdout);
    return TerminateProcess(GetCurrentProcess(), 0);
}

// The call and the many live values give the code a frame and saved registers.
static const char CRASH[] =
    "kernel void k(global int *p) {"
    "    int i = get_global_id(0);"
    "    long16 a = convert_long16(vload16(0, p)) + i, b = a * a, c = b * a + 3;"
    "    if (p[1]) printf(\"\");"
    "    (p[i] ? p : (global int *)8)[i] = as_int16((a ^ b ^ c).lo + (a ^ b ^ c).hi).s3 + b.s9 + c.s7;"
    "}";

static void crash(void) {
    launch(CRASH, COUNT);
    clFinish(queue);
}

static void unwind(void) {
    AddVectoredExceptionHandler(1, walk_stack);
    crash();
}

// It passes over the C runtime, so the driver hears of the end only once its threads have been killed.
static void end_abruptly(void) {
    launch("kernel void k(global volatile int *p) { while (!p[0]); }", COUNT);
    clFlush(queue);
    Sleep(200);
    ExitProcess(3);
}

static void launch_and_sum(void) {
    launch("kernel void k(global volatile int *p) { for (int i = 0; i < 100; i++) p[0]; }", 1 << 20);
    // One of the driver's threads takes the launch, and starts the workers.
    clFlush(queue);
    Sleep(200);
    sum();
}

// The C runtime holds a lock while it calls exit handlers, which the driver's threads must not wait for.
static void work_at_exit(void) {
    atexit(launch_and_sum);
}

int main(int count, char** words) {
    static int zeros[COUNT];
    Handle platform;
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    CHECK(count == 2 && load_opencl());
    CHECK(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, ~0u, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    data = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
#define CASE(name) if (!strcmp(words[1], #name)) return name(), 0;
    CASE(sum) CASE(print) CASE(crash) CASE(unwind) CASE(end_abruptly) CASE(work_at_exit)
    return 2;
}
