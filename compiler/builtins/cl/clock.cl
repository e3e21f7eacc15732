// cl_khr_kernel_clock. Every scope has the host's monotonic clock, in nanoseconds.

#define CLOCK(scope)                                                                                                   \
    ulong clock_read_##scope(void) { return __oxcl_clock(); }                                                          \
    uint2 clock_read_hilo_##scope(void) { return as_uint2(__oxcl_clock()); }
CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
