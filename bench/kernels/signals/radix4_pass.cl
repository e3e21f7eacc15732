// One radix-4 pass of a self-sorting Fourier transform.
//> let n=524288
//> global n/4
//> local 64
//> in n: float2 random -1 1
//> out n: float2
//> value uint 256

float2 turned(float2 z, float angle)
{
    float c, s = sincos(angle, &c);
    return (float2)(z.x * c - z.y * s, z.x * s + z.y * c);
}

__kernel void radix4_pass(__global const float2 *x, __global float2 *y, uint span)
{
    uint i = get_global_id(0), quarter = get_global_size(0), k = i & (span - 1);
    float angle = -M_PI_F * k / (2 * span);
    float2 a = x[i], b = turned(x[i + quarter], angle);
    float2 c = turned(x[i + 2 * quarter], 2 * angle), d = turned(x[i + 3 * quarter], 3 * angle);
    float2 even = a + c, odd = b + d, near = a - c, far = (b - d).yx * (float2)(1, -1);
    y += (i - k) * 4 + k;
    y[0] = even + odd;
    y[span] = near + far;
    y[2 * span] = even - odd;
    y[3 * span] = near - far;
}
