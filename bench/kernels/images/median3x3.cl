// A 3x3 median filter on an 8-bit grey picture, by a sorting network.
//> let w=1917 h=1079
//> global w h
//> local 16 16
//> in w*h: uchar random 0 256
//> out w*h: uchar
//> value int w
//> value int h

inline void order(uchar *a, uchar *b)
{
    uchar low = min(*a, *b);
    *b = max(*a, *b);
    *a = low;
}

__kernel void median3x3(__global const uchar *src, __global uchar *dst, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    uchar v[9];
    int n = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            v[n++] = src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];

    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++)
            order(&v[i], &v[j]);
    dst[y * width + x] = v[4];
}
