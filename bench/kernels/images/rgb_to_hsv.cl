// Hue, saturation and value from rows of three-byte pixels.
//> let w=1277 h=723 pitch=3*w+9
//> global w h
//> slack 1
//> in pitch*h: uchar random 0 256
//> out w*h*3: uchar
//> value uint pitch

__kernel void rgb_to_hsv(__global const uchar *rgb, __global uchar *hsv, uint pitch)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    __global const uchar *from = rgb + y * pitch + 3 * x;
    __global uchar *to = hsv + 3 * (y * get_global_size(0) + x);
    int r = from[0], g = from[1], b = from[2], high = max(r, max(g, b)), spread = high - min(r, min(g, b)), hue;
    if (spread == 0)
        hue = 0;
    else if (high == r)
        hue = 30 * (g - b) / spread;
    else if (high == g)
        hue = 60 + 30 * (b - r) / spread;
    else
        hue = 120 + 30 * (r - g) / spread;
    to[0] = hue < 0 ? hue + 180 : hue;
    to[1] = high ? 255 * spread / high : 0;
    to[2] = high;
}
