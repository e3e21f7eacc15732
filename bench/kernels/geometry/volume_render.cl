// Front-to-back compositing of rays through a 3D image, with linear filtering.
//> let w=161 h=121
//> global w h
//> tolerance 1e-2
//> in image 64 64 64: float random 0 1
//> out image w h: float4
//> value int 48

const sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void volume_render(read_only image3d_t volume, write_only image2d_t screen, int steps)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 uv = (convert_float2(pixel) + 0.5f) / convert_float2(get_image_dim(screen));
    float4 at = (float4)(uv, 0.0f, 0.0f);
    float4 stride = (float4)((0.5f - uv) * 0.4f, 1.0f, 0.0f) / (float)steps;
    float4 colour = 0.0f;
    for (int i = 0; i < steps && colour.w < 0.999f; i++, at += stride) {
        float density = read_imagef(volume, smooth, at).x;
        float alpha = 0.3f * density * density;
        colour += (1.0f - colour.w) * alpha * (float4)(density, 1.0f - density, at.z, 1.0f);
    }
    write_imagef(screen, pixel, colour);
}
