// Pools each region of a feature map to 7x7 cells, by the mean of four interpolated samples.
//> let regions=61 channels=32 side=50
//> global 49 channels regions
//> in channels*side*side: float random -1 1
//> in regions: float2 random 0 20, float2 random 4 28
//> out regions*channels*49: float
//> value int side

typedef struct {
    float2 corner, size;
} Region;

float sampled(__global const float *plane, int side, float2 at)
{
    float2 whole, share = fract(at, &whole);
    __global const float *p = plane + (int)whole.y * side + (int)whole.x;
    return mix(mix(p[0], p[1], share.x), mix(p[side], p[side + 1], share.x), share.y);
}

__kernel void region_pool(__global const float *map, __global const Region *regions, __global float *pooled, int side)
{
    int cell = get_global_id(0), channel = get_global_id(1);
    Region r = regions[get_global_id(2)];
    float sum = 0;
    for (int s = 0; s < 4; s++) {
        float2 within = (float2)(cell % 7 + 0.25f + 0.5f * (s % 2), cell / 7 + 0.25f + 0.5f * (s / 2));
        sum += sampled(map + channel * side * side, side, r.corner + within * r.size / 7);
    }
    pooled[(get_global_id(2) * get_global_size(1) + channel) * 49 + cell] = sum / 4;
}
