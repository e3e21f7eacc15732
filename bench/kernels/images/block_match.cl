// Motion search: the offset with the least absolute difference for each 8x8 block.
//> let bx=80 by=45 reach=4 pitch=bx*8+2*reach rows=by*8+2*reach
//> global bx by
//> in pitch*rows: uchar random 0 256
//> in pitch*rows: uchar random 0 256
//> out bx*by: short2, uint
//> value int pitch
//> value int reach

typedef struct {
    short2 offset;
    uint cost;
} Motion;

uint block_cost(__global const uchar *a, __global const uchar *b, int pitch)
{
    ushort8 sums = 0;
    for (int row = 0; row < 8; row++)
        sums += convert_ushort8(abs_diff(vload8(0, a + row * pitch), vload8(0, b + row * pitch)));
    ushort4 folded = sums.lo + sums.hi;
    return folded.x + folded.y + folded.z + folded.w;
}

__kernel void block_match(__global const uchar *current, __global const uchar *previous, __global Motion *motion,
                          int pitch, int reach)
{
    int corner = (get_global_id(1) * 8 + reach) * pitch + get_global_id(0) * 8 + reach;
    Motion best = {(short2)(0, 0), UINT_MAX};
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            uint cost = block_cost(current + corner, previous + corner + dy * pitch + dx, pitch);
            if (cost < best.cost) {
                best.cost = cost;
                best.offset = (short2)((short)dx, (short)dy);
            }
        }
    }
    motion[get_global_id(1) * get_global_size(0) + get_global_id(0)] = best;
}
