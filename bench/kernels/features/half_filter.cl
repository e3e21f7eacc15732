// A 16-tap filter and a soft clip, computed in half precision.
//> let n=1000003
//> global n
//> tolerance 2e-2
//> in n+15: float random 0 1
//> in 16: float random 0 0.2
//> out n: float

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void half_filter(global const float *signal, constant float *taps, global float *filtered)
{
    size_t i = get_global_id(0);
    half sum = 0;
    for (int tap = 0; tap < 16; tap++)
        sum += (half)signal[i + tap] * (half)taps[tap];
    filtered[i] = sum / ((half)1 + fabs(sum));
}
