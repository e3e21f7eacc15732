// The counting pass of a radix sort: each group counts the 4-bit digits of its tile.
//> let groups=1500 per_item=16 n=groups*128*per_item-37
//> global groups*128
//> local 128
//> in n: uint random 0 4294967296
//> out groups*16: uint
//> scratch 16*128: ushort
//> value uint n
//> value uint per_item
//> value uint 12

#define DIGITS 16

__kernel void radix_count(__global const uint *keys, __global uint *counts, __local ushort *tally, uint n,
                          uint per_item, uint shift)
{
    const uint lid = get_local_id(0), size = get_local_size(0), group = get_group_id(0);
    for (uint d = 0; d < DIGITS; d++)
        tally[d * size + lid] = 0;
    for (uint i = 0; i < per_item; i++) {
        uint at = (group * per_item + i) * size + lid;
        if (at < n)
            tally[((keys[at] >> shift) & (DIGITS - 1)) * size + lid]++;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < DIGITS) {
        uint total = 0;
        for (uint i = 0; i < size; i++)
            total += tally[lid * size + i];
        counts[lid * get_num_groups(0) + group] = total;
    }
}
