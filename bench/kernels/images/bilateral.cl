// An edge-preserving blur of a float picture, with mirrored borders.
//> let w=487 h=333
//> global w h
//> local 32 4
//> in w*h: float random 0 1
//> out w*h: float
//> value int2 ramp w h-w
//> value int 2
//> value float 2
//> value float 0.2

static int mirror(int i, int n)
{
    if (i < 0) return -i;
    if (i >= n) return 2 * n - i - 2;
    return i;
}

__kernel void bilateral(__global const float *in, __global float *out, int2 size, int radius, float sigma_space,
                        float sigma_range)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y)
        return;
    const float centre = in[mad24(y, size.x, x)];
    float sum = 0.f, norm = 0.f;
    for (int j = -radius; j <= radius; j++) {
        for (int i = -radius; i <= radius; i++) {
            float v = in[mad24(mirror(y + j, size.y), size.x, mirror(x + i, size.x))];
            float weight = exp(-(i * i + j * j) / (2 * sigma_space * sigma_space) -
                               (v - centre) * (v - centre) / (2 * sigma_range * sigma_range));
            sum += weight * v;
            norm += weight;
        }
    }
    out[mad24(y, size.x, x)] = sum / norm;
}
