// The second half of a summed-area table: each work-item sums down a column.
//> let w=1921 h=811
//> global w
//> local 64
//> in w*h: ushort random 0 65536
//> out w*h: uint
//> value uint w
//> value uint h

__kernel void integral_columns(__global const ushort *rows, __global uint *table, uint w, uint h)
{
    uint x = get_global_id(0), sum = 0;
    if (x < w)
        for (uint at = x; at < w * h; at += w)
            table[at] = sum += rows[at];
}
