// A 63-bit Morton code for each point, as the first step of building a tree.
//> let n=500009
//> global n
//> local 128
//> in n*3: float random 0 64
//> out n: ulong
//> value float 0, float 32768
//> value uint n

typedef struct {
    float origin, scale;
} Frame;

ulong every_third_bit(ulong v)
{
    v = (v | v << 32) & 0x1f00000000fffful;
    v = (v | v << 16) & 0x1f0000ff0000fful;
    v = (v | v << 8) & 0x100f00f00f00f00ful;
    v = (v | v << 4) & 0x10c30c30c30c30c3ul;
    return (v | v << 2) & 0x1249249249249249ul;
}

__kernel void morton_cells(__global const float *points, __global ulong *codes, Frame frame, uint count)
{
    size_t i = get_global_id(0);
    if (i >= count)
        return;
    uint3 cell = convert_uint3(clamp((vload3(i, points) - frame.origin) * frame.scale, 0.0f, 2097151.0f));
    codes[i] = every_third_bit(cell.x) | every_third_bit(cell.y) << 1 | every_third_bit(cell.z) << 2;
}
