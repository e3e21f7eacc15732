// A depthwise 3x3 convolution with a stride of two, on channels-last data.
//> let side=113 half=56 channels=96
//> global channels half half
//> in side*side*channels: float random -1 1
//> in 9*channels: float random -1 1
//> out half*half*channels: float
//> value int side
//> value int channels

__kernel void depthwise(__global const float *in, __global const float *weights, __global float *out, int side,
                        int channels)
{
    int c = get_global_id(0), x = get_global_id(1), y = get_global_id(2);
    float sum = 0;
    for (int ky = 0; ky < 3; ky++)
        for (int kx = 0; kx < 3; kx++)
            sum += in[((2 * y + ky) * side + 2 * x + kx) * channels + c] * weights[(ky * 3 + kx) * channels + c];
    out[(y * get_global_size(1) + x) * channels + c] = sum * clamp(sum + 3, 0.0f, 6.0f) / 6;
}
