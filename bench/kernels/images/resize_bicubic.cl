// Enlarges packed 24-bit RGB with a cubic filter.
//> let sw=401 sh=301 dw=703 dh=527
//> global dw dh
//> local 32 8
//> slack 1
//> in sw*sh*3: uchar random 0 256
//> out dw*dh*3: uchar
//> value int sw, int sh, int sw*3
//> value int dw, int dh, int dw*3

typedef struct {
    int width, height, step;
} Plane;

float cubic(float t)
{
    t = fabs(t);
    if (t <= 1.0f)
        return (1.5f * t - 2.5f) * t * t + 1.0f;
    return t < 2.0f ? ((-0.5f * t + 2.5f) * t - 4.0f) * t + 2.0f : 0.0f;
}

__kernel void resize_bicubic(__global const uchar *src, __global uchar *dst, Plane from, Plane to)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= to.width || y >= to.height)
        return;
    float fx = (x + 0.5f) * from.width / to.width - 0.5f, fy = (y + 0.5f) * from.height / to.height - 0.5f;
    int ix = (int)floor(fx), iy = (int)floor(fy);
    float3 sum = (float3)(0.0f);
    for (int j = iy - 1; j <= iy + 2; j++) {
        __global const uchar *row = src + clamp(j, 0, from.height - 1) * from.step;
        for (int i = ix - 1; i <= ix + 2; i++)
            sum += cubic(fx - i) * cubic(fy - j) * convert_float3(vload3(clamp(i, 0, from.width - 1), row));
    }
    vstore3(convert_uchar3_sat_rte(sum), x, dst + y * to.step);
}
