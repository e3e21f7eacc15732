// From a high-range image to 8 bits: exposure, vignette, compression and gamma.
//> let w=963 h=541
//> global w h
//> local 16 16
//> slack 1
//> in image w h: float4 random 0.001 6
//> out image w h: uchar4
//> value float 0.8
//> value float 2.2

__kernel void tone_map(__read_only image2d_t hdr, __write_only image2d_t ldr, float exposure, float gamma)
{
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (any(at >= get_image_dim(ldr)))
        return;
    float2 offset = convert_float2(at) / (float2)(get_image_width(ldr), get_image_height(ldr)) - 0.5f;
    float3 rgb = read_imagef(hdr, exact, at).xyz * exposure * (1.0f - dot(offset, offset));
    float luma = dot(rgb, (float3)(0.2126f, 0.7152f, 0.0722f));
    rgb = pow(rgb / (1.0f + luma), (float3)(1.0f / gamma));
    write_imagef(ldr, at, (float4)(clamp(rgb, 0.0f, 1.0f), 1.0f));
}
