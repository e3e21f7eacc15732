// Sums the channels of a radio telescope along the delay curve of each trial.
//> let samples=4001 channels=128 trials=47 pitch=samples+500
//> global samples trials
//> local 64 1
//> in channels*pitch: uchar random 0 256
//> in channels: float sorted 0 10
//> out trials*samples: float
//> value uint samples, uint channels, uint pitch

typedef struct {
    uint samples, channels, pitch;
} Observation;

__kernel void dedisperse(__global const uchar *signal, __constant float *delays, __global float *series, Observation o)
{
    uint sample = get_global_id(0), trial = get_global_id(1), sum = 0;
    if (sample >= o.samples)
        return;
    for (uint c = 0; c < o.channels; c++)
        sum += signal[c * o.pitch + sample + (uint)(trial * delays[c])];
    series[trial * o.samples + sample] = (float)sum / o.channels;
}
