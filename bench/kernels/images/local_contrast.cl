// Adaptive equalisation: blends the tone curves of the four nearest tiles.
//> let w=1203 h=803 tiles=11
//> global w h
//> slack 1
//> in w*h: uchar random 0 256
//> in tiles*tiles*256: uchar random 0 256
//> out w*h: uchar
//> value uint tiles
//> value float2 0.008

__kernel void local_contrast(__global const uchar *image, __global const uchar *curves, __global uchar *result, uint tiles,
                             float2 per_pixel)
{
    size_t x = get_global_id(0), y = get_global_id(1), at = y * get_global_size(0) + x;
    float across = x * per_pixel.x, down = y * per_pixel.y;
    uint column = across, row = down;
    __global const uchar *upper = curves + (row * tiles + column) * 256 + image[at], *lower = upper + tiles * 256;
    result[at] = convert_uchar_sat_rte(mix(mix((float)upper[0], upper[256], across - column),
                                           mix((float)lower[0], lower[256], across - column), down - row));
}
