// The autocorrelation of each frame of 16-bit sound, at every lag.
//> let frames=101 length=960 lags=301
//> global lags frames
//> in frames*length: short random -2000 2000
//> out frames*lags: long
//> value uint length

__kernel void pitch_lags(__global const short *sound, __global long *correlation, uint length)
{
    uint lag = get_global_id(0), frame = get_global_id(1);
    __global const short *samples = sound + frame * length;
    long sum = 0;
    for (uint i = 0; i + lag < length; i++)
        sum += samples[i] * samples[i + lag];
    correlation[frame * get_global_size(0) + lag] = sum;
}
