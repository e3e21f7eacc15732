// The part of OpenCL that the tests' programs use, since its headers may not be installed.

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#include <malloc.h>
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#define OPEN_LOADER() LoadLibraryA("OpenCL.dll")
#define dlsym(library, name) (void*)GetProcAddress(library, name)
#define aligned_alloc(alignment, bytes) _aligned_malloc(bytes, alignment)
#else
#include <dlfcn.h>
#define OPEN_LOADER() dlopen("libOpenCL.so.1", RTLD_NOW)
#endif

typedef void* Handle;
typedef const size_t* Sizes;
#define WAITS unsigned, const Handle*, Handle*

enum { CL_MEM_READ_WRITE = 1, CL_MEM_WRITE_ONLY = 2, CL_MEM_READ_ONLY = 4, CL_MEM_USE_HOST_PTR = 8 };
enum { CL_MEM_COPY_HOST_PTR = 32, CL_MEM_SVM_FINE_GRAIN_BUFFER = 1024 };
enum { CL_MAP_READ = 1, CL_MAP_WRITE = 2, CL_MAP_WRITE_INVALIDATE_REGION = 4 };
enum { CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1, CL_QUEUE_PROFILING_ENABLE = 2 };
enum { CL_DEVICE_TYPE_CPU = 2, CL_DEVICE_TYPE_GPU = 4 };
enum { CL_RGB = 0x10B4, CL_RGBA = 0x10B5, CL_UNORM_SHORT_565 = 0x10D4, CL_UNSIGNED_INT8 = 0x10DA, CL_FLOAT = 0x10DE };
enum { CL_MEM_OBJECT_IMAGE2D = 0x10F1, CL_BUFFER_CREATE_TYPE_REGION = 0x1220, CL_PROFILING_COMMAND_END = 0x1283 };

#define FUNCTIONS(F)                                                                                       \
    F(int, clGetPlatformIDs, unsigned, Handle*, unsigned*)                                                 \
    F(int, clGetDeviceIDs, Handle, uint64_t, unsigned, Handle*, unsigned*)                                 \
    F(Handle, clCreateContext, void*, unsigned, Handle*, void*, void*, int*)                               \
    F(Handle, clCreateCommandQueue, Handle, Handle, uint64_t, int*)                                        \
    F(Handle, clCreateBuffer, Handle, uint64_t, size_t, void*, int*)                                       \
    F(Handle, clCreateSubBuffer, Handle, uint64_t, unsigned, Sizes, int*)                                  \
    F(Handle, clCreateImage, Handle, uint64_t, const unsigned*, Sizes, void*, int*)                        \
    F(int, clReleaseMemObject, Handle)                                                                     \
    F(int, clReleaseEvent, Handle)                                                                         \
    F(Handle, clCreateProgramWithSource, Handle, unsigned, const char**, Sizes, int*)                      \
    F(Handle, clCreateProgramWithIL, Handle, const void*, size_t, int*)                                    \
    F(int, clBuildProgram, Handle, unsigned, Handle*, const char*, void*, void*)                           \
    F(Handle, clCreateKernel, Handle, const char*, int*)                                                   \
    F(int, clSetKernelArg, Handle, unsigned, size_t, const void*)                                          \
    F(int, clSetKernelArgSVMPointer, Handle, unsigned, const void*)                                        \
    F(int, clEnqueueNDRangeKernel, Handle, Handle, unsigned, Sizes, Sizes, Sizes, WAITS)                   \
    F(int, clEnqueueNativeKernel, Handle, void (*)(void*), void*, size_t, unsigned, void*, void*, WAITS)   \
    F(int, clEnqueueReadBuffer, Handle, Handle, unsigned, size_t, size_t, void*, WAITS)                    \
    F(int, clEnqueueWriteBuffer, Handle, Handle, unsigned, size_t, size_t, const void*, WAITS)             \
    F(void*, clEnqueueMapBuffer, Handle, Handle, unsigned, uint64_t, size_t, size_t, WAITS, int*)          \
    F(int, clEnqueueUnmapMemObject, Handle, Handle, void*, WAITS)                                          \
    F(int, clEnqueueBarrierWithWaitList, Handle, WAITS)                                                    \
    F(void*, clSVMAlloc, Handle, uint64_t, size_t, unsigned)                                               \
    F(void, clSVMFree, Handle, void*)                                                                      \
    F(int, clEnqueueSVMMap, Handle, unsigned, uint64_t, void*, size_t, WAITS)                              \
    F(int, clEnqueueSVMUnmap, Handle, void*, WAITS)                                                        \
    F(Handle, clCreateUserEvent, Handle, int*)                                                             \
    F(int, clSetUserEventStatus, Handle, int)                                                              \
    F(int, clSetEventCallback, Handle, int, void (*)(Handle, int, void*), void*)                           \
    F(int, clWaitForEvents, unsigned, const Handle*)                                                       \
    F(int, clGetEventProfilingInfo, Handle, unsigned, size_t, void*, size_t*)                              \
    F(int, clFlush, Handle)                                                                                \
    F(int, clFinish, Handle)

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
FUNCTIONS(DECLARE)

static int load_opencl(void) {
    void* loader = OPEN_LOADER();
#define LOAD(result, name, ...) &&(name = (result(*)(__VA_ARGS__))dlsym(loader, #name))
    return loader FUNCTIONS(LOAD);
}
