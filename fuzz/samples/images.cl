// Images, samplers, vectors and conversions.
constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void shade(read_only image2d_t from, write_only image2d_t to, global uchar *bytes, double scale)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 colour = read_imagef(from, nearest, at);
    float whole;
    do {
        colour.xyz = mix(colour.zyx, (float3)(fract(colour.w, &whole)), 0.25f) * (float)scale;
    } while (any(colour > 1.0f) && --at.y > 0);
    vstore4(convert_uchar4_sat_rte(colour * 255), at.x + get_image_width(from) * at.y, bytes);
    write_imagef(to, at, select(colour, sqrt(colour), as_int4(colour) << 3));
}
