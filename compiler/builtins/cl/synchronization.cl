// Barriers and fences. One thread runs a work-group, so only what other groups can see needs a fence instruction.

static void fence_unless_local(cl_mem_fence_flags flags) {
    if (flags & ~CLK_LOCAL_MEM_FENCE) __oxcl_fence();
}

static bool reaches_other_groups(memory_scope scope) {
    return scope == memory_scope_device || scope == memory_scope_all_svm_devices;
}

void mem_fence(cl_mem_fence_flags flags) { fence_unless_local(flags); }
void read_mem_fence(cl_mem_fence_flags flags) { fence_unless_local(flags); }
void write_mem_fence(cl_mem_fence_flags flags) { fence_unless_local(flags); }

void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed && reaches_other_groups(scope)) fence_unless_local(flags);
}

void barrier(cl_mem_fence_flags flags) { __oxcl_barrier(); }
void work_group_barrier(cl_mem_fence_flags flags) { __oxcl_barrier(); }

void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    atomic_work_item_fence(flags, memory_order_release, scope);
    __oxcl_barrier();
    atomic_work_item_fence(flags, memory_order_acquire, scope);
}
