// Decodes blocks of 4-bit adaptive differential sound.
//> let blocks=3001 bytes=252
//> global blocks
//> local 32
//> in blocks*bytes: uchar random 0 256
//> in 89: short sorted 7 8000
//> out blocks*bytes*2: short
//> value int blocks
//> value int bytes

typedef struct {
    int sample, index;
} Decoder;

__constant char INDEX_CHANGES[8] = {-1, -1, -1, -1, 2, 4, 6, 8};

short next_sample(Decoder *d, int code, __constant short *steps)
{
    int change = (2 * (code & 7) + 1) * steps[d->index] >> 3;
    d->sample = clamp(code & 8 ? d->sample - change : d->sample + change, -32768, 32767);
    d->index = clamp(d->index + INDEX_CHANGES[code & 7], 0, 88);
    return d->sample;
}

__kernel void adpcm_decode(__global const uchar *codes, __constant short *steps, __global short *sound, int blocks, int bytes)
{
    int block = get_global_id(0);
    if (block >= blocks)
        return;
    Decoder d = {0, 20};
    for (int i = block * bytes; i < (block + 1) * bytes; i++) {
        sound[2 * i] = next_sample(&d, codes[i] & 15, steps);
        sound[2 * i + 1] = next_sample(&d, codes[i] >> 4, steps);
    }
}
