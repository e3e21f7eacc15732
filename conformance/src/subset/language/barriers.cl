int group_sum(local int* shared, int value) {
    shared[lid] = value;
    for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step) shared[lid] += shared[lid + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum;
}

TEST {
    local int shared[16], count;
    int group = get_group_id(0), kept[3] = {id, id + 1, id + 2};
    CHECK(group_sum(shared, lid) == 120 && group_sum(shared, group) == 16 * group);

    // Each group passes a different number of barriers, and one leaves early.
    int passed = lid;
    for (int round = 0; round < group; round++) {
        if (round == 1) continue;
        shared[(lid + 1) % 16] = passed;
        barrier(CLK_LOCAL_MEM_FENCE);
        passed = shared[lid];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    CHECK(passed == (lid + 16 - group + (group > 1)) % 16);
    if (group == 2) return;

    if (lid == 5) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[atomic_inc(&count)] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(count == 16 && group_sum(shared, 1 << shared[lid]) == 0xffff);

    scratch[id] = id;
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(scratch[id ^ 15] == (id ^ 15) && kept[id % 3] == id + id % 3);
}
