// Ray marching of spheres over a floor, with a glow.
//> let w=321 h=201
//> global w h
//> local 8 8
//> slack 1
//> in 6: float3 random -1 1, float random 0.2 0.5
//> out w*h: uchar4
//> value int 6
//> value int w
//> value int h

typedef struct {
    float3 centre;
    float radius;
} Sphere;

float scene(float3 p, __constant Sphere *spheres, int count)
{
    float nearest = p.y + 1.5f;
    for (int i = 0; i < count; i++)
        nearest = fmin(nearest, distance(p, spheres[i].centre) - spheres[i].radius);
    return nearest;
}

__kernel void sphere_march(__constant Sphere *spheres, __global uchar4 *frame, int count, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float3 origin = (float3)(0.0f, 0.0f, -4.0f);
    float3 ray = normalize((float3)(x - 0.5f * width, 0.5f * height - y, 1.2f * height));
    float t = 0.0f, glow = 0.0f;
    for (int i = 0; i < 48; i++) {
        float d = scene(origin + t * ray, spheres, count);
        if (d < 1e-4f || t > 8.0f)
            break;
        glow += d * smoothstep(0.6f, 0.9f, 1.0f / (1.0f + d));
        t += d;
    }
    float3 colour = mix((float3)(0.9f, 0.6f, 0.3f), (float3)(0.1f, 0.2f, 0.4f), fmin(t, 8.0f) / 8.0f) + 0.1f * glow;
    frame[y * width + x] = convert_uchar4_sat((float4)(colour, 1.0f) * 255.0f);
}
