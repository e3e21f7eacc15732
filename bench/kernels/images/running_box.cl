// A horizontal box blur by a running sum; each work-item has a row of bytes.
//> let w=1913 h=1081
//> global h
//> in w*h: uchar random 0 256
//> out w*h: uchar
//> value int w
//> value int 7

__kernel void running_box(__global const uchar *source, __global uchar *result, int w, int radius)
{
    size_t row = get_global_id(0) * w;
    source += row;
    result += row;
    float scale = 1.0f / (2 * radius + 1);
    int sum = source[0] * (radius + 1);
    for (int x = 0; x < radius; x++)
        sum += source[x];
    for (int x = 0; x < w; x++) {
        sum += source[min(x + radius, w - 1)] - source[max(x - radius - 1, 0)];
        result[x] = convert_uchar_sat_rte(sum * scale);
    }
}
