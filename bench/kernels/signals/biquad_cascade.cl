// A cascade of recursive filters on each of many interleaved channels.
//> let channels=500 frames=2400
//> global channels
//> local 50
//> in channels*frames: float random -1 1
//> out channels*frames: float
//> in 4: float[3] random 0.1 0.5, float[2] random -0.4 0.4
//> value int frames

#define SECTIONS 4

typedef struct { float b0, b1, b2, a1, a2; } Biquad;
typedef struct { float z1, z2; } Delay;

float tick(__constant Biquad *f, Delay *d, float x)
{
    float y = f->b0 * x + d->z1;
    d->z1 = f->b1 * x - f->a1 * y + d->z2;
    d->z2 = f->b2 * x - f->a2 * y;
    return y;
}

__kernel void biquad_cascade(__global const float *input, __global float *output, __constant Biquad *sections,
                             int frames)
{
    const int channel = get_global_id(0), channels = get_global_size(0);
    Delay delays[SECTIONS] = {{0}};
    for (int t = 0; t < frames; t++) {
        float sample = input[t * channels + channel];
        for (int s = 0; s < SECTIONS; s++)
            sample = tick(&sections[s], &delays[s], sample);
        output[t * channels + channel] = sample;
    }
}
