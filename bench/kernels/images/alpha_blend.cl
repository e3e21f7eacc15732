// Blends a translucent picture over another, in integers.
//> let n=1920*1080
//> global n
//> in n: uchar4 random 0 256
//> inout n: uchar4 random 0 256

ushort4 over_255(ushort4 x)
{
    x += (ushort)128;
    return (x + (x >> (ushort)8)) >> (ushort)8;
}

__kernel void alpha_blend(__global const uchar4 *top, __global uchar4 *bottom)
{
    size_t i = get_global_id(0);
    ushort4 a = convert_ushort4(top[i]), b = convert_ushort4(bottom[i]);
    bottom[i] = convert_uchar4(over_255(a * a.w + b * (ushort)(255 - a.w)));
}
