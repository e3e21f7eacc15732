// Sub-groups of each size, in work-groups of 96: the last sub-group of 64 is short.

global uint table[256 * 4];

void exchange(global int *failed, uint size) {
    uint item = get_local_id(0), lane = item % size, first = item - lane, count = min(size, 96 - first);
    CHECK(get_max_sub_group_size() == size && get_sub_group_size() == count && get_sub_group_local_id() == lane);
    CHECK(sub_group_reduce_add(item) == count * first + count * (count - 1) / 2);
    CHECK(sub_group_scan_inclusive_add(1) == lane + 1 && sub_group_broadcast(item, 5) == first + 5);
    uint4 ballot = sub_group_ballot(lane % 3 == 0);
    CHECK(popcount(ballot.x) + popcount(ballot.y) == (count + 2) / 3);
    if (lane & 1) CHECK(sub_group_non_uniform_reduce_add(2) == count);
    CHECK(intel_sub_group_shuffle(item, count - 1 - lane) == first + count - 1 - lane);
    CHECK(intel_sub_group_shuffle_xor((float2)(item), 5).y == (item ^ 5));
    if (count < size) return;
    CHECK(intel_sub_group_shuffle_down(lane, lane + size, 3) == lane + 3);
    CHECK(intel_sub_group_shuffle_up(lane, lane + size, 3) == lane + size - 3);
    global uint *block = table + 4 * (get_global_id(0) - lane);
    intel_sub_group_block_write2(block, (uint2)(lane, lane + size));
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(block[2 * lane + 1] == 2 * lane + 1 && intel_sub_group_block_read2(block).y == lane + size);
}

#define OF_SIZE(size)                                                                                                  \
    __attribute__((intel_reqd_sub_group_size(size))) kernel void of_##size(global int *failed, int n) {                \
        exchange(failed, size);                                                                                        \
    }
OF_SIZE(8) OF_SIZE(16) OF_SIZE(32) OF_SIZE(64)

kernel void clocks_go_forwards(global int *failed, int n) {
    ulong before = clock_read_device();
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(before > 0 && clock_read_device() >= before && as_ulong(clock_read_hilo_work_group()) >= before);
}

kernel void lanes_meet_in_a_loop_with_two_entries(global int *failed, int n) {
    int count;
    if (get_local_id(0) & 1) goto second;
first:
    n--;
second:
    count = sub_group_reduce_add(1);
    if (n > 100) goto first;
    CHECK(count == get_sub_group_size());
}
