// An emboss filter on packed pixels, in 16-bit arithmetic.
//> let w=1283 h=719
//> global w h
//> local 16 8
//> in w*h: uchar4 random 0 256
//> out w*h: uchar4
//> value uint w
//> value uint h

short4 pixel(__global const uchar4 *image, int x, int y, uint w, uint h)
{
    return convert_short4(image[clamp(y, 0, (int)h - 1) * w + clamp(x, 0, (int)w - 1)]);
}

__kernel void emboss_rgba(__global const uchar4 *source, __global uchar4 *result, uint w, uint h)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h)
        return;
    short4 lit = pixel(source, x + 1, y, w, h) + pixel(source, x, y + 1, w, h) + (short)2 * pixel(source, x + 1, y + 1, w, h);
    short4 shaded = pixel(source, x - 1, y, w, h) + pixel(source, x, y - 1, w, h) + (short)2 * pixel(source, x - 1, y - 1, w, h);
    uchar4 relief = convert_uchar4_sat(pixel(source, x, y, w, h) + ((lit - shaded) >> (short)1));
    relief.w = source[y * w + x].w;
    result[y * w + x] = relief;
}
