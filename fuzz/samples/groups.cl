// Local memory, barriers, atomics, sub-groups and printing.
kernel __attribute__((reqd_work_group_size(32, 1, 1))) void sum(global const int *in, global int *total, local int *spare)
{
    local int partial[32];
    uint id = get_local_id(0);
    event_t copied = async_work_group_copy(spare, in + 32 * get_group_id(0), 32, 0);
    wait_group_events(1, &copied);
    partial[id] = spare[id] + sub_group_reduce_add(in[id]);
    for (uint step = 16; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) partial[id] += partial[id + step];
    }
    if (id == 0 && atomic_add(total, partial[0]) < 0) printf("%d %s\n", partial[0], "negative");
}
