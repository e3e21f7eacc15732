// An adaptive filter for each channel, with its weights and history in private memory.
//> let channels=509 samples=400
//> global channels
//> tolerance 1e-3
//> in channels*samples: float random -1 1
//> in channels*samples: float random -1 1
//> out channels*samples: float
//> value int samples
//> value float 0.02

#define TAPS 32

__kernel void echo_canceller(__global const float *far, __global const float *near, __global float *residue, int samples,
                             float rate)
{
    size_t channel = get_global_id(0), channels = get_global_size(0);
    float weights[TAPS] = {0}, history[TAPS] = {0};
    for (int t = 0; t < samples; t++) {
        history[t % TAPS] = far[t * channels + channel];
        float error = near[t * channels + channel];
        for (int k = 0; k < TAPS; k++)
            error -= weights[k] * history[(t - k + TAPS) % TAPS];
        for (int k = 0; k < TAPS; k++)
            weights[k] += rate * error * history[(t - k + TAPS) % TAPS];
        residue[t * channels + channel] = error;
    }
}
