// Video frames from NV12 to packed RGBA, in fixed point.
//> let w=1920 h=1080
//> global w h
//> in w*h*3/2: uchar random 16 236
//> out w*h: uchar4
//> value uint w
//> value uint h

kernel void nv12_to_rgba(global const uchar *frame, global uchar4 *rgba, uint width, uint height)
{
    uint x = get_global_id(0), y = get_global_id(1);
    global const uchar *chroma = frame + width * height + (y / 2) * width + (x & ~1u);
    int c = 298 * (frame[y * width + x] - 16) + 128;
    int u = chroma[0] - 128, v = chroma[1] - 128;
    int4 colour = (int4)(c + 409 * v, c - 100 * u - 208 * v, c + 516 * u, 255 << 8) >> 8;
    rgba[y * width + x] = convert_uchar4_sat(colour);
}
