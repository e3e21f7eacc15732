// A 63-tap filter on 16-bit audio, in Q15.
//> let n=441001 taps=63
//> global n
//> local 64
//> in n+taps: short random -32768 32768
//> in taps: short random -900 900
//> out n: short
//> value uint taps
//> value uint n

__kernel void fir_pcm(__global const short *samples, __constant short *taps, __global short *filtered,
                      unsigned tap_count, unsigned n)
{
    unsigned i = get_global_id(0);
    if (i >= n)
        return;
    int sum = 1 << 14;
    for (unsigned t = 0; t < tap_count; ++t)
        sum += samples[i + tap_count - 1 - t] * taps[t];
    filtered[i] = convert_short_sat(sum >> 15);
}
