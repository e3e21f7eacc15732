// Turns an image about its centre, with a linear sampler and a black border.
//> let w=803 h=601
//> global w h
//> tolerance 1e-2
//> in image w h: float4 random 0 1
//> out w*h: float4
//> value float 0.4

__constant sampler_t SMOOTH = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

__kernel void rotate_image(__read_only image2d_t source, __global float4 *result, float angle)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1)), size = get_image_dim(source);
    float2 centre = convert_float2(size) / 2, d = convert_float2(at) - centre;
    float2 from = centre + (float2)(d.x * cos(angle) - d.y * sin(angle), d.x * sin(angle) + d.y * cos(angle));
    result[at.y * size.x + at.x] = read_imagef(source, SMOOTH, from);
}
