#define SAME(a, b) CHECK(all((a) == (b)))

TEST {
    // "Vector Data Load and Store Functions": vloadN and vstoreN address packed scalars
    short list[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    SAME(vload3(1, list + one), (short3)(4, 5, 6));
    vstore3((short3)(id), 1, list);
    SAME(vload8(0, list), (short8)(0, 1, 2, id, id, id, 6, 7));

    // "Vector Data Load and Store Functions": halves are stored in the rounding mode named
    ushort halves[4] = {0};
    vstore_half(1.0f + 0x1p-11f * one, 0, (half*)halves);
    vstore_half_rtp(1.0f + 0x1p-20f * one, 1, (half*)halves);
    vstore_half2_rtz((float2)(1e9f * one, -0x1.8p-24f), 1, (half*)halves);
    SAME(vload4(0, halves), (ushort4)(0x3c00, 0x3c01, 0x7bff, 0x8001));
    SAME(vload_half4(0, (half*)halves), (float4)(1, 1 + 0x1p-10f, 65504, -0x1p-24f));

    int4 v = (int4)(10, 11, 12, 13);
    // "Miscellaneous Vector Functions": a shuffle uses the low bits of each index
    SAME(shuffle(v, (uint2)(id, 7)), (int2)(10 + id % 4, 13));
    SAME(shuffle2(v, v + 4, (uint4)(id, 8, 7, 4)), (int4)(10 + id % 8, 10, 17, 14));
    // "Relational Functions": select looks at the top bit of a lane, or at all of a scalar
    SAME(select(v, -v, (int4)(one, -1, 0, INT_MIN)), (int4)(10, -11, 12, -13));
    CHECK(select(1, 2, id) == (id ? 2 : 1) && bitselect(0x0f, 0xf0, 0x3c * one) == 0x33);
    // "Integer Functions": upsample joins two halves, and mad24 is exact on 24 bits
    CHECK(upsample((char)-one, (uchar)2) == -254 && mad24(id, -3, 1) == 1 - 3 * id);

    // "Atomic Functions": each gives the old value and stores the new one
    global int* own = scratch + 128 + id;
    CHECK(atomic_xchg(own, 6) == 0 && atomic_cmpxchg(own, 5, 9) == 6 && atomic_cmpxchg(own, 6, -9) == 6);
    CHECK(atomic_max(own, 3) == -9 && atomic_sub(own, 1) == 3 && atomic_or(own, 5) == 2 && atomic_dec(own) == 7);

    // "Async Copies From Global to Local Memory, Local to Global Memory, and Prefetch": a wait ends the copy
    local int tile[16];
    global int* part = scratch + get_group_id(0) * 32;
    part[2 * lid] = lid * lid;
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t copy = async_work_group_strided_copy(tile, part, 16, 2, 0);
    wait_group_events(1, &copy);
    CHECK(tile[15 - lid] == (15 - lid) * (15 - lid));
    copy = async_work_group_copy(part, tile, 16, 0);
    wait_group_events(1, &copy);
    CHECK(part[lid] == lid * lid);
}
