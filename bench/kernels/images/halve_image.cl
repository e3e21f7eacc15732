// One level of an image pyramid: a 3x3 binomial filter at every other pixel.
//> let w=961 h=541 pitch=2*w+1
//> global w h
//> in pitch*h*2+pitch: uchar random 0 256
//> out w*h: uchar
//> value uint pitch

int row_sum(__global const uchar *p) { return p[0] + 2 * p[1] + p[2]; }

__kernel void halve_image(__global const uchar *large, __global uchar *small, uint pitch)
{
    uint x = get_global_id(0), y = get_global_id(1);
    __global const uchar *corner = large + 2 * y * pitch + 2 * x;
    small[y * get_global_size(0) + x] = (row_sum(corner) + 2 * row_sum(corner + pitch) + row_sum(corner + 2 * pitch) + 8) >> 4;
}
