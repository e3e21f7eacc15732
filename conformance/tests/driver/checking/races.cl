#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))

kernel void two_writes(global int *a) {
    if (I == 3 || I == 4) a[7] = I; //! data race | work-item (4, 0, 0) | offset 28 of argument 0 'a' | races with the write at <source>:6:32 by work-item (3, 0, 0)
}

kernel void neighbours(global int *a) {
    if (I < 2) a[I] = a[I + 1]; //! data race | 4-byte write | races with the read
}

kernel void one_buffer_twice(global int *a, global int *a_again) {
    if (I == 0) a[0] = 1;
    if (I == 1) a[1] = a_again[0]; //! data race | argument 1 'a_again'
}

kernel void bytes(global char *a) {
    if (I < 2) a[1] = I; //! data race | 1-byte write at offset 1
}

kernel void between_groups(global int *a) {
    if (I == 0) a[0] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (I == 32) a[1] = a[0]; //! data race | by work-item (0, 0, 0)
}

kernel void no_barrier(global int *a, local int *scratch) {
    scratch[L] = 1;
    if (L > 0) a[I] = scratch[L - 1]; //! data race | argument 1 'scratch'
}

kernel void no_second_barrier(global int *a) {
    local int tile[32];
    for (int round = 0; round < 2; round++) {
        tile[L] = round + L; //! data race | local variable 'tile' | races with the read
        barrier(CLK_LOCAL_MEM_FENCE);
        if (L < 8) a[I] = tile[31];
    }
}

kernel void wrong_flags(global int *a, global int *b, local int *scratch) {
    scratch[L] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[I] = scratch[L ^ 1]; //! data race | 'scratch'
    barrier(CLK_LOCAL_MEM_FENCE);
    b[I] = a[I ^ 1]; //! data race | argument 0 'a'
}

kernel void first_reader_writes(global int *a, global int *b) {
    b[I] = a[GROUP];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L == 0) a[GROUP] = 9; //! data race | races with an earlier read by another work-item
}

kernel void counter_cleared_late(global int *a) {
    local int count;
    if (L == 0) count = 0;
    a[I] = atomic_inc(&count); //! data race | atomic operation | races with the write
}

kernel void counter_read_early(global int *a, global int *b) {
    if (I == 0) atomic_inc(a);
    if (I == 1) b[0] = a[0]; //! data race | races with the atomic operation
}

kernel void beside_an_atomic(global int *a) {
    a[1] = atomic_inc(a); //! data race | offset 4
}

kernel void across_sub_groups(global int *a, local int *scratch) {
    scratch[L] = 1;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    a[I] = scratch[L ^ 1];
    if (L == 31) a[I] = scratch[0]; //! data race | 'scratch'
}

kernel void skipped_barrier(global int *a) {
    if (L < 5) barrier(CLK_LOCAL_MEM_FENCE); //! divergent barrier | work-item (0, 0, 0) | not reached by work-item (5, 0, 0)
}

kernel void early_return(global int *a) {
    if (L == 0) return;
    barrier(CLK_LOCAL_MEM_FENCE); //! divergent barrier | not reached by work-item (0, 0, 0)
}

kernel void two_barriers(global int *a) {
    if (L % 2 == 0) barrier(CLK_LOCAL_MEM_FENCE); //! divergent barrier | which waits at <source>:
    else barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void uneven_loop(global int *a) {
    for (int i = 0; i <= L; i++) barrier(CLK_LOCAL_MEM_FENCE); //! divergent barrier
}

kernel void skipped_collective(global int *a) {
    if (L > 0) work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group); //! divergent barrier
}

kernel void skipped_sub_group_barrier(global int *a) {
    if (L != 9) sub_group_barrier(CLK_LOCAL_MEM_FENCE); //! divergent barrier | not reached by work-item (9, 0, 0)
}

kernel void right_same_value(global int *a, global char *b) {
    local int shared;
    a[0] = shared = 7;
    b[I] = shared + a[0];
}

kernel void right_barriers(global int *a, global int *b, local int *scratch) {
    a[I] = scratch[L] = I;
    if (GROUP == 0) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    else work_group_any(L);
    int sum = a[I ^ 31];
    for (int i = 0; i < 32; i++) sum += scratch[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(scratch, b + 32 * GROUP, 32, 0);
    wait_group_events(1, &copied);
    b[I] = sum + scratch[31 - L];
}

kernel void right_sub_groups(global int *a, local int *scratch) {
    for (int round = 0; round < 3; round++) {
        scratch[L] = round + L;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        a[I] = scratch[L ^ 7] + scratch[L & ~7];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void right_last_group(global int *a, global int *b) {
    local int is_last;
    b[I] = I;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (L == 0) mem_fence(CLK_GLOBAL_MEM_FENCE), is_last = atomic_inc(a) == 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last) b[L] += b[L + 32];
}

kernel void right_lock(global atomic_int *a, global int *b) {
    while (atomic_exchange_explicit(a, 1, memory_order_acquire)) {}
    b[0] += I;
    atomic_store_explicit(a, 0, memory_order_release);
}

kernel void right_compare_and_exchange(global int *a) {
    int seen = a[0], wanted;
    do wanted = seen; while ((seen = atomic_cmpxchg(a, wanted, wanted + 1)) != wanted);
}

kernel void in_the_last_lanes(global int *a) {
    if (I < 2) vstore4((int4)(1, 1, I, I), 1, a); //! data race | 16-byte write at offset 16
}
