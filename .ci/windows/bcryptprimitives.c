// Rust's standard library takes its random numbers from this library, which Wine 8 lacks.

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL ProcessPrng(BYTE* data, SIZE_T bytes) { return RtlGenRandom(data, bytes); }
