// The address space that a generic pointer points into. The compiler gives a result its argument's pointee type.

// A thread's local memory lies between its scratch bounds 0 and 1, and its private memory between 1 and 2.
#define WITHIN_SCRATCH(p, from, to) ((size_t)(p) - __oxcl_scratch(from) < __oxcl_scratch(to) - __oxcl_scratch(from))

local void *to_local(const volatile void *p) { return WITHIN_SCRATCH(p, 0, 1) ? (local void *)p : NULL; }
private void *to_private(const volatile void *p) { return WITHIN_SCRATCH(p, 1, 2) ? (private void *)p : NULL; }
global void *to_global(const volatile void *p) { return WITHIN_SCRATCH(p, 0, 2) ? NULL : (global void *)p; }

cl_mem_fence_flags get_fence(const volatile void *p) {
    return WITHIN_SCRATCH(p, 0, 1) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
