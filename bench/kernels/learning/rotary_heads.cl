// Rotary position embedding: each feature turns with its neighbour by an angle that depends on the token's place.
//> let tokens=257 heads=12 width=64
//> global width heads tokens
//> tolerance 1e-3
//> in tokens*heads*width: float random -1 1
//> out tokens*heads*width: float
//> value float 10000

__kernel void rotary_heads(__global const float *x, __global float *y, float base)
{
    size_t feature = get_global_id(0), width = get_global_size(0), token = get_global_id(2);
    size_t start = (token * get_global_size(1) + get_global_id(1)) * width;
    float angle = token * pow(base, -(float)(feature & ~1) / width), other = x[start + (feature ^ 1)];
    y[start + feature] = x[start + feature] * cos(angle) + (feature & 1 ? other : -other) * sin(angle);
}
