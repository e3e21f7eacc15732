// Advances rigid bodies: a quaternion step, and a bounce off the floor.
//> let n=150001
//> global n
//> local 64
//> inout n: float4 random -1 1, float3 random -1 1, float3 random -2 2, float3 random -3 3, float random 1 2, int
//> value float3 -9.8, float 0.01, float 0.6
//> value uint n

typedef struct {
    float4 orientation;
    float3 position, velocity, spin;
    float mass;
    int bounces;
} Body;

typedef struct {
    float3 gravity;
    float dt, restitution;
} World;

float4 product(float4 a, float4 b)
{
    return (float4)(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

__kernel void spin_bodies(__global Body *bodies, World world, uint count)
{
    if (get_global_id(0) >= count)
        return;
    __global Body *b = bodies + get_global_id(0);
    if (b->position.y < 0 && b->velocity.y < 0) {
        b->velocity.y *= -world.restitution;
        b->bounces++;
    }
    b->velocity += world.gravity * world.dt;
    b->position += b->velocity * world.dt;
    b->orientation = normalize(b->orientation + product((float4)(b->spin, 0), b->orientation) * (world.dt / 2));
}
