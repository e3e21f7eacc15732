// Batch normalisation and a smooth gate, from planes to interleaved channels, over one flat index.
//> let channels=24 pixels=113*113 n=3*channels*pixels
//> global n
//> local 256
//> in n: float random -3 3
//> in channels: float4 random 0.5 1.5
//> out n: float
//> value ulong n, ulong channels, ulong pixels

typedef struct {
    ulong count, channels, pixels;
} Tensor;

__kernel void shuffle_channels(__global const float *planes, __global const float4 *statistics, __global float *interleaved,
                               Tensor t)
{
    size_t i = get_global_id(0);
    if (i >= t.count)
        return;
    size_t channel = i % t.channels, pixel = i / t.channels % t.pixels, image = i / (t.channels * t.pixels);
    float4 s = statistics[channel];
    float x = (planes[(image * t.channels + channel) * t.pixels + pixel] - s.x) * rsqrt(s.y) * s.z + s.w;
    interleaved[i] = x / (1 + exp(-x));
}
