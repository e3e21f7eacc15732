// Moves each group's positive numbers to the front of its tile, by a scan in local memory.
//> let tiles=4001
//> global tiles*256
//> local 256
//> in tiles*256: int random -100 100
//> out tiles*256: int
//> out tiles: uint

__kernel void compact_tiles(__global const int *in, __global int *out, __global uint *counts)
{
    __local uint sums[2][256];
    uint l = get_local_id(0), from = 0;
    int number = in[get_global_id(0)];
    sums[0][l] = number > 0;
    for (uint distance = 1; distance < 256; distance <<= 1, from ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[from ^ 1][l] = sums[from][l] + (l >= distance ? sums[from][l - distance] : 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint kept = sums[from][l], total = sums[from][255];
    out[get_group_id(0) * 256 + (number > 0 ? kept - 1 : total + l - kept)] = number;
    if (l == 0)
        counts[get_group_id(0)] = total;
}
