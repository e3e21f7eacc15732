// Each edge point votes for the lines through it; a group has one angle and counts in local memory.
//> let points=9001 angles=180 bins=1024
//> global angles*64
//> local 64
//> in points: ushort2 random 0 360
//> in angles: int2 random -1024 1025
//> out angles*bins: uint
//> scratch bins: uint
//> value uint points
//> value uint bins

__kernel void hough_votes(__global const ushort2 *points, __constant int2 *normals, __global uint *votes,
                          __local uint *own, uint count, uint bins)
{
    size_t id = get_local_id(0), items = get_local_size(0), angle = get_group_id(0);
    for (size_t b = id; b < bins; b += items)
        own[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t p = id; p < count; p += items) {
        int distance = (points[p].x * normals[angle].x + points[p].y * normals[angle].y) >> 11;
        atomic_inc(own + distance + bins / 2);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t b = id; b < bins; b += items)
        votes[angle * bins + b] = own[b];
}
