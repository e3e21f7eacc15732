// The least that a loader lists as a platform. Its name is "Other".

#include <string.h>

enum { CL_DEVICE_NOT_FOUND = -1, CL_PLATFORM_NAME = 0x0902 };

static int get_info(void* platform, unsigned name, size_t size, char* value, size_t* size_out) {
    const char* answer = name == CL_PLATFORM_NAME ? "Other" : "cl_khr_icd";
    if (value) strncpy(value, answer, size);
    if (size_out) *size_out = strlen(answer) + 1;
    return 0;
}

static int get_devices(void) {
    return CL_DEVICE_NOT_FOUND;
}

static void* dispatch[256] = {NULL, get_info, get_devices};
static void* platform = dispatch;

static int get_platforms(unsigned capacity, void** platforms, unsigned* count) {
    if (platforms) *platforms = &platform;
    if (count) *count = 1;
    return 0;
}

void* clGetExtensionFunctionAddress(const char* name) {
    if (!strcmp(name, "clGetPlatformInfo")) return get_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : get_platforms;
}
