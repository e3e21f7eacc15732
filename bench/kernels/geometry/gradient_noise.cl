// Four octaves of gradient noise.
//> let w=701 h=503
//> global w h
//> out w*h: float
//> value float 0.013
//> value int 4

uint scramble(int2 cell)
{
    uint h = cell.x * 0x27d4eb2du ^ cell.y * 0x165667b1u;
    h = (h ^ h >> 15) * 0x2c1b3c6du;
    return h ^ h >> 12;
}

float slope(int2 cell, float2 offset)
{
    switch (scramble(cell) & 3) {
    case 0: return offset.x + offset.y;
    case 1: return offset.x - offset.y;
    case 2: return offset.y - offset.x;
    default: return -offset.x - offset.y;
    }
}

__kernel void gradient_noise(__global float *out, float frequency, int octaves)
{
    float2 p = frequency * (float2)(get_global_id(0), get_global_id(1));
    float sum = 0, weight = 1;
    for (int o = 0; o < octaves; o++, p *= 2, weight /= 2) {
        int2 c = convert_int2(floor(p));
        float2 f = p - floor(p), s = f * f * (3 - 2 * f);
        float low = mix(slope(c, f), slope(c + (int2)(1, 0), f - (float2)(1, 0)), s.x);
        float high = mix(slope(c + (int2)(0, 1), f - (float2)(0, 1)), slope(c + 1, f - 1), s.x);
        sum += weight * mix(low, high, s.y);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
