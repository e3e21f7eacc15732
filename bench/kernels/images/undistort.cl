// Corrects a lens's barrel distortion, sampling an image.
//> let w=1283 h=721
//> global w h
//> slack 1
//> in image w h: uchar4 random 0 256
//> out image w h: uchar4
//> value float2 -0.1

__constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void undistort(__read_only image2d_t in, __write_only image2d_t out, float2 k)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 p = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(out)) - 0.5f;
    float r2 = dot(p, p);
    write_imagef(out, at, read_imagef(in, smooth, p * (1 + r2 * (k.x + r2 * k.y)) + 0.5f));
}
