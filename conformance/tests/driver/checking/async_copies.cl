#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))

kernel void skipped(global int *a, local int *scratch) {
    event_t event = 0;
    if (L != 3) event = async_work_group_copy(scratch, a, 32, 0); //! divergent async copy | not reached by work-item (3, 0, 0)
    wait_group_events(1, &event);
}

kernel void other_arguments(global int *a, local int *scratch) {
    event_t event = async_work_group_copy(scratch + L, a + I, 1, 0); //! divergent async copy | work-item (0, 0, 0), local id (0, 0, 0) in group (0, 0, 0) passes other arguments
    wait_group_events(1, &event);
}

kernel void other_strides(global int *a, local int *scratch) {
    event_t event = async_work_group_strided_copy(scratch, a, 4, 1 + L % 2, 0); //! divergent async copy
    wait_group_events(1, &event);
}

kernel void two_calls(global int *a, local int *scratch) {
    event_t event;
    if (L == 0) event = async_work_group_copy(scratch, a, 32, 0);
    else event = async_work_group_copy(scratch, a, 32, 0); //! divergent async copy | starts the copy at <source>:23:
    wait_group_events(1, &event);
}

kernel void never_awaited(global int *a, local int *scratch) {
    async_work_group_copy(scratch, a, 32, 0); //! unawaited async copy
}

kernel void one_of_two_awaited(global int *a, local int *scratch) {
    event_t events[2];
    events[0] = async_work_group_copy(scratch, a, 16, 0);
    events[1] = async_work_group_copy(scratch + 16, a, 16, 0); //! unawaited async copy
    wait_group_events(1, events);
}

kernel void read_early(global int *a, global int *b, local int *scratch) {
    event_t event = async_work_group_copy(scratch, a, 32, 0);
    b[I] = scratch[L]; //! access during async copy | offset 0 of argument 2 'scratch' | the copy at <source>:40:
    barrier(CLK_LOCAL_MEM_FENCE);
    b[I] = scratch[0]; //! access during async copy
    wait_group_events(1, &event);
}

kernel void changed_early(global int *a, global int *b, local int *scratch) {
    scratch[L] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t event = async_work_group_strided_copy(a + 32 * GROUP, scratch, 16, 2, 0);
    b[I] = a[I]; //! access during async copy | offset 0 of argument 0 'a'
    scratch[L] = 0; //! access during async copy | 4-byte write
    wait_group_events(1, &event);
}

kernel void right_shared_event(global int *a, global int *b, local int *scratch) {
    event_t events[2] = {async_work_group_copy(scratch, a, 8, 0), async_work_group_copy(scratch + 8, a, 8, 0)};
    async_work_group_strided_copy(scratch + 16, a, 16, 2, events[1]);
    wait_group_events(2, events);
    b[I] = scratch[31 - L];
}

kernel void right_between_elements(global int *a, global int *b, local int *scratch) {
    scratch[L] = L;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t event = async_work_group_strided_copy(a + 32 * GROUP, scratch, 16, 2, 0);
    b[I] = a[I | 1] + scratch[L];
    if (L >= 16) scratch[L] = 0;
    wait_group_events(1, &event);
}

kernel void right_double_buffering(global int3 *a, global int *b) {
    local int3 tiles[2][4];
    event_t event = async_work_group_copy(tiles[0], a, 4, 0);
    for (int round = 0; round < 4; round++) {
        wait_group_events(1, &event);
        if (round < 3) event = async_work_group_copy(tiles[~round & 1], a + 4 * round + 4, 4, 0);
        b[I] += tiles[round & 1][L % 4].z;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
