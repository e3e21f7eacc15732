// A Verlet step of a cloth whose points are tied to their eight neighbours.
//> let w=451 h=397
//> global w h
//> local 16 8
//> in w*h: float4 random -1 1
//> in w*h: float4 random -1 1
//> out w*h: float4
//> value uint w, uint h, float 0.3, float 40, float 0.99, float 0.02

struct cloth {
    uint width, height;
    float rest, stiffness, damping, dt;
};

float4 spring(float4 from, float4 to, float rest, float stiffness)
{
    float4 delta = to - from;
    delta.w = 0.0f;
    return normalize(delta) * stiffness * (length(delta) - rest);
}

__kernel void cloth_springs(__global const float4 *now, __global const float4 *before, __global float4 *next,
                            struct cloth c)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= c.width || y >= c.height)
        return;
    uint id = y * c.width + x;
    float4 p = now[id], force = (float4)(0.0f, -9.81f, 0.0f, 0.0f);
    for (int dy = -1; dy < 2; dy++) {
        for (int dx = -1; dx < 2; dx++) {
            uint nx = x + dx, ny = y + dy;
            if ((dx == 0 && dy == 0) || nx >= c.width || ny >= c.height)
                continue;
            force += spring(p, now[ny * c.width + nx], dx && dy ? c.rest * M_SQRT2_F : c.rest, c.stiffness);
        }
    }
    next[id] = y == 0 ? p : p + (p - before[id]) * c.damping + force * c.dt * c.dt;
}
