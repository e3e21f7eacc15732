typedef unsigned _BitInt(100) Wide;

kernel void relay(read_only pipe int2 from, write_only pipe int2 to, global ulong *sums, queue_t queue, int count) {
    int2 packet = 0;
    reserve_id_t id = work_group_reserve_read_pipe(from, get_pipe_num_packets(from));
    if (is_valid_reserve_id(id)) {
        read_pipe(from, id, get_local_id(0), &packet);
        work_group_commit_read_pipe(from, id);
    }
    write_pipe(to, &packet);
    void (^add)(local void *) = ^(local void *scratch) {
        *(local int *)scratch = packet.x;
        sums[get_global_id(0)] += ((Wide)sums[0] * sums[1] >> 40) % (Wide)count;
    };
    clk_event_t gate = create_user_event(), done;
    size_t sizes[2] = {count, get_kernel_work_group_size(add)};
    if (enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(sizes), 1, &gate, &done, add, 4u) == CLK_SUCCESS) {
        capture_event_profiling_info(done, CLK_PROFILING_COMMAND_EXEC_TIME, sums);
        release_event(done);
    }
    set_user_event_status(gate, CL_COMPLETE);
}
