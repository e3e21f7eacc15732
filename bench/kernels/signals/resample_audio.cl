// Converts stereo sound from 44.1 to 48 kHz with a polyphase filter.
//> let n=240007 taps=24
//> global n
//> local 128
//> in n+taps: float2 random -1 1
//> in 160*taps: float random -0.2 0.2
//> out n: float2
//> value uint 160, uint 147, uint taps
//> value uint n

typedef struct {
    uint up, down, taps;
} Ratio;

__kernel void resample_audio(__global const float2 *sound, __global const float *filters, __global float2 *result, Ratio r,
                             uint count)
{
    size_t i = get_global_id(0);
    if (i >= count)
        return;
    size_t first = i * r.down / r.up, phase = i * r.down % r.up;
    float2 sum = 0;
    for (uint t = 0; t < r.taps; t++)
        sum = mad(sound[first + t], filters[phase * r.taps + t], sum);
    result[i] = sum;
}
