// A radio front end: mixes 16-bit complex samples down, filters them and keeps every fifth.
//> let n=60013 taps=41
//> global n
//> local 64
//> tolerance 1e-3
//> in n*5+taps: short2 random -20000 20000
//> in taps: float2 random -0.1 0.1
//> out n: float2
//> value uint n, uint taps, uint 5, uint 123456789

typedef struct {
    uint outputs, taps, decimation, phase_step;
} Channel;

float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

__kernel void downconvert(__global const short2 *samples, __constant float2 *filter, __global float2 *result, Channel c)
{
    uint i = get_global_id(0);
    if (i >= c.outputs)
        return;
    float2 sum = 0;
    for (uint t = 0; t < c.taps; t++)
        sum += times(convert_float2(samples[i * c.decimation + t]), filter[t]);
    float turns = i * c.phase_step * 0x1p-31f;
    result[i] = times(sum, (float2)(cospi(turns), sinpi(turns)));
}
