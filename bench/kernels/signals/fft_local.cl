// Many 256-point Fourier transforms, one for each group, in local memory.
//> let batches=900
//> global batches*128
//> local 128
//> in batches*256: float2 random -1 1
//> out batches*256: float2

#define N 256
#define LOG_N 8

float2 complex_mul(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

uint reverse_bits(uint v)
{
    uint r = 0;
    for (int b = 0; b < LOG_N; b++, v >>= 1)
        r = (r << 1) | (v & 1);
    return r;
}

__kernel __attribute__((reqd_work_group_size(N / 2, 1, 1)))
void fft_local(__global const float2 *in, __global float2 *out)
{
    __local float2 data[N];
    uint t = get_local_id(0), base = get_group_id(0) * N;
    data[reverse_bits(t)] = in[base + t];
    data[reverse_bits(t + N / 2)] = in[base + t + N / 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint span = 1; span < N; span <<= 1) {
        uint k = t & (span - 1), i = ((t - k) << 1) + k;
        float angle = -M_PI_F * k / span;
        float2 even = data[i], odd = complex_mul(data[i + span], (float2)(cos(angle), sin(angle)));
        data[i] = even + odd;
        data[i + span] = even - odd;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[base + t] = data[t];
    out[base + t + N / 2] = data[t + N / 2];
}
