// The nearest hit of each ray among a list of triangles.
//> let rays=12007 triangles=150
//> global rays
//> local 64
//> in rays: float3 random -4 4, float3 random -4 4
//> in triangles: float3 random -8 8, float3 random -8 8, float3 random -8 8
//> out rays: float, int
//> value int triangles
//> value int rays

// Fused products would let platforms disagree about hits at an edge.
#pragma OPENCL FP_CONTRACT OFF

typedef struct { float3 origin, direction; } Ray;
typedef struct { float3 a, b, c; } Triangle;
typedef struct { float t; int triangle; } Hit;

float inner(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
float3 outer(float3 a, float3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

bool intersect(Ray ray, __global const Triangle *tri, float *t)
{
    float3 e1 = tri->b - tri->a, e2 = tri->c - tri->a, p = outer(ray.direction, e2);
    float det = inner(e1, p);
    if (fabs(det) < 1e-6f)
        return false;
    float3 s = ray.origin - tri->a;
    float u = inner(s, p) / det;
    if (u < 0.0f || u > 1.0f)
        return false;
    float3 q = outer(s, e1);
    float v = inner(ray.direction, q) / det;
    if (v < 0.0f || u + v > 1.0f)
        return false;
    *t = inner(e2, q) / det;
    return *t > 0.0f;
}

__kernel void ray_triangles(__global const Ray *rays, __global const Triangle *mesh, __global Hit *hits, int triangles,
                            int count)
{
    int id = get_global_id(0);
    if (id >= count)
        return;
    Hit nearest = {.t = 100.0f, .triangle = -1};
    for (int i = 0; i < triangles; i++) {
        float t;
        if (intersect(rays[id], mesh + i, &t) && t < nearest.t)
            nearest = (Hit){t, i};
    }
    hits[id] = nearest;
}
