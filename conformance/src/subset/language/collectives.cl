TEST {
    int value = id * one, first = id - lid;
    // "Work-group Collective Functions": reductions, scans and votes go by local id
    CHECK(work_group_reduce_add(value) == 16 * first + 120 && work_group_reduce_max(0.5f * value) == 0.5f * (first + 15));
    CHECK(work_group_scan_inclusive_add(lid) == lid * (lid + 1) / 2 && work_group_broadcast(value, 3) == first + 3);
    CHECK(work_group_scan_exclusive_min(-(long)value) == (lid ? 1 - id : LONG_MAX));
    CHECK(work_group_any(lid == 15) && !work_group_all(lid < 15));

    // "Sub-Group Functions": reductions, scans and shuffles go by the id in the sub-group
    int lane = get_sub_group_local_id(), size = get_sub_group_size();
    CHECK(sub_group_reduce_add(one) == size && sub_group_scan_exclusive_add(2.0f * one) == 2 * lane);
    CHECK(sub_group_broadcast(lane + one, size - 1) == size && sub_group_shuffle(3 * lane, size - 1 - lane) == 3 * (size - 1 - lane));
    if (lane % 2) {
        // "Built-in Sub-Group Ballot Functions": only the active work-items count
        CHECK(sub_group_ballot_bit_count(sub_group_ballot(one)) == size / 2 && sub_group_broadcast_first(lane) == 1);
        // "Built-in Sub-Group Non-Uniform Scan and Reduction Functions": only the active work-items count
        CHECK(sub_group_non_uniform_scan_inclusive_add(one) == (lane + 1) / 2 && sub_group_elect() == (lane == 1));
    }
}
