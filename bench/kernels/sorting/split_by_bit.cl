// Sorts each tile by four bits of its keys, one stable split at a time.
//> let n=128*2003
//> global n
//> local 128
//> in n: uint random 0 4e9
//> out n: uint
//> value uint 8

uint inclusive_sum(uint own, __local uint *sums)
{
    size_t id = get_local_id(0);
    sums[id] = own;
    for (size_t reach = 1; reach < get_local_size(0); reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        own += id >= reach ? sums[id - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return own;
}

__kernel void split_by_bit(__global const uint *keys, __global uint *sorted, uint first_bit)
{
    __local uint sums[128], tile[128];
    uint id = get_local_id(0), key = keys[get_global_id(0)];
    for (uint bit = first_bit; bit < first_bit + 4; bit++) {
        uint is_clear = ~key >> bit & 1, clear_so_far = inclusive_sum(is_clear, sums);
        tile[is_clear ? clear_so_far - 1 : sums[127] + id - clear_so_far] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = tile[id];
    }
    sorted[get_global_id(0)] = key;
}
