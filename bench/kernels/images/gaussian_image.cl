// The horizontal pass of a Gaussian blur, from one RGBA image to another.
//> let w=801 h=451
//> global w h
//> slack 1
//> in image w h: uchar4 random 0 256
//> out image w h: uchar4
//> in 9: float random 0.05 0.15
//> value int 4

__constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void gaussian_image(__read_only image2d_t src, __write_only image2d_t dst, __constant float *weights,
                             int radius)
{
    const int2 pos = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    for (int k = -radius; k <= radius; ++k)
        sum += weights[k + radius] * read_imagef(src, edge, pos + (int2)(k, 0));
    write_imagef(dst, pos, sum);
}
