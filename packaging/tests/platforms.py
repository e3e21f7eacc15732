"""Prints the names of the platforms that a loader lists, in one line. The argument is the loader."""

import ctypes
import sys

CL_PLATFORM_NAME = 0x0902

loader = ctypes.CDLL(sys.argv[1])
platforms, count = (ctypes.c_void_p * 16)(), ctypes.c_uint()
loader.clGetPlatformIDs(len(platforms), platforms, ctypes.byref(count))
names = []
for platform in platforms[: count.value]:
    name = ctypes.create_string_buffer(256)
    size = ctypes.c_size_t(len(name))
    handle = ctypes.c_void_p(platform)
    loader.clGetPlatformInfo(handle, CL_PLATFORM_NAME, size, name, None)
    names.append(name.value.decode())
print(*sorted(names))
