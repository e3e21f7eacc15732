// Bilinear demosaicing of a 12-bit Bayer sensor into interleaved RGB.
//> let w=2014 h=1126
//> global w-2 h-2
//> in w*h: ushort random 0 4096
//> out w*h*3: ushort
//> value uint w

#define RAW(dx, dy) raw[(y + (dy)) * stride + x + (dx)]

__kernel void demosaic(__global const ushort *raw, __global ushort *rgb, const uint stride)
{
    const size_t x = get_global_id(0) + 1, y = get_global_id(1) + 1;
    const ushort own = RAW(0, 0);
    const ushort across = (RAW(-1, 0) + RAW(1, 0)) / 2, along = (RAW(0, -1) + RAW(0, 1)) / 2;
    const ushort corners = (RAW(-1, -1) + RAW(1, -1) + RAW(-1, 1) + RAW(1, 1)) / 4;
    ushort3 pixel;
    switch ((y & 1) << 1 | (x & 1)) {
    case 0: pixel = (ushort3)(own, hadd(across, along), corners); break;
    case 1: pixel = (ushort3)(across, own, along); break;
    case 2: pixel = (ushort3)(along, own, across); break;
    default: pixel = (ushort3)(corners, hadd(across, along), own); break;
    }
    vstore3(pixel, y * stride + x, rgb);
}
