// Delay-and-sum beamforming of 16-bit I/Q samples, with a phase turn for each antenna.
//> let samples=1500 beams=21 antennas=24
//> global samples beams
//> tolerance 1e-3
//> in antennas*samples+64: short2 random -2048 2048
//> in beams*antennas: float random 0 60
//> out beams*samples: float2
//> value uint antennas
//> value float 0.9

__kernel void beamform(__global const short2 *iq, __global const float *delays, __global float2 *beams, uint antennas,
                       float radians_per_sample)
{
    const size_t t = get_global_id(0), beam = get_global_id(1), samples = get_global_size(0);
    float2 sum = (float2)(0.0f, 0.0f);
    for (size_t a = 0; a < antennas; a++) {
        float delay = delays[beam * antennas + a], whole, c;
        float part = fract(delay, &whole);
        size_t at = a * samples + t + (size_t)whole;
        float2 v = mix(convert_float2(iq[at]), convert_float2(iq[at + 1]), part);
        float s = sincos(delay * radians_per_sample, &c);
        sum += c * v + s * (float2)(-v.y, v.x);
    }
    beams[beam * samples + t] = (float2)(hypot(sum.x, sum.y), sum.x / antennas);
}
