// Particles, as an array of structs, falling in a box with drag.
//> let n=300007
//> global n
//> local 128
//> inout n: float4 random -1 1, float4 random -3 3, float random 0.5 2, int random 0 100
//> value float4 -4.9, float 0.01, float 0.2, float 0.8, int 4
//> value uint n

typedef struct {
    float4 position;
    float4 velocity;
    float mass;
    int age;
} Particle;

typedef struct {
    float4 gravity;
    float dt;
    float drag;
    float bounce;
    int substeps;
} World;

float3 acceleration(const Particle *p, const World *world)
{
    float3 v = p->velocity.xyz;
    return world->gravity.xyz - v * (world->drag * length(v) / p->mass);
}

__kernel void particle_step(__global Particle *particles, World world, unsigned int count)
{
    unsigned int id = get_global_id(0);
    if (id >= count)
        return;
    Particle p = particles[id];
    for (int s = 0; s < world.substeps; s++) {
        p.velocity.xyz += acceleration(&p, &world) * world.dt;
        p.position.xyz += p.velocity.xyz * world.dt;
        if (p.position.y < -1.0f)
            p.velocity.y -= world.bounce * (p.position.y + 1.0f) * 50.0f;
    }
    p.age++;
    particles[id] = p;
}
