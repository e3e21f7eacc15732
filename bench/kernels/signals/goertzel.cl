// The power of each of many frequencies in a signal, by Goertzel's recurrence.
//> let tones=4001 samples=2000
//> global tones
//> tolerance 2e-2
//> in samples: short random -9000 9000
//> out tones: float
//> value int samples

__kernel void goertzel(__global const short *signal, __global float *power, int samples)
{
    int tone = get_global_id(0);
    float k = 2 * cospi(0.1f + 0.8f * tone / get_global_size(0)), last = 0, before = 0;
    for (int i = 0; i < samples; i++) {
        float next = signal[i] / 32768.0f + k * last - before;
        before = last;
        last = next;
    }
    power[tone] = last * last + before * before - k * last * before;
}
