// Non-local means: a pixel becomes the mean of those whose surroundings look like its own.
//> let w=211 h=157 pitch=w+8
//> global w h
//> local 16 4
//> slack 1
//> in pitch*h+pitch*8: uchar random 100 156
//> out w*h: uchar
//> value int w, int h, int pitch, float 0.0005

typedef struct {
    int width, height, pitch;
    float strength;
} Settings;

int patch_distance(__global const uchar *a, __global const uchar *b, int pitch)
{
    int sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            int d = a[y * pitch + x] - b[y * pitch + x];
            sum = mad24(d, d, sum);
        }
    return sum;
}

__kernel void patch_denoise(__global const uchar *noisy, __global uchar *clean, Settings s)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= s.width || y >= s.height)
        return;
    __global const uchar *own = noisy + mad24(y + 4, s.pitch, x + 4);
    float sum = 0, total = 0;
    for (int dy = -3; dy <= 3; dy++)
        for (int dx = -3; dx <= 3; dx++) {
            __global const uchar *other = own + dy * s.pitch + dx;
            float weight = exp(-s.strength * patch_distance(own, other, s.pitch));
            sum += weight * *other;
            total += weight;
        }
    clean[y * s.width + x] = convert_uchar_sat_rte(sum / total);
}
