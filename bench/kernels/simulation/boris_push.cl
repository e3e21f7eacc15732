// Moves charged particles through fields that are interpolated from a grid.
//> let n=300007 cells=512
//> global n
//> local 128
//> in n: float random 0 cells
//> inout n: float[3] random -1 1
//> in cells+1: float[3] random -1 1, float[3] random -1 1
//> value float 0.05
//> value uint n

typedef struct {
    float electric[3], magnetic[3];
} Node;

__kernel void boris_push(__global const float *places, __global float *velocities, __global const Node *grid, float half_step,
                         uint count)
{
    size_t p = get_global_id(0);
    if (p >= count)
        return;
    float share = places[p] - floor(places[p]);
    __global const Node *node = grid + (uint)places[p];
    float3 kick = half_step * mix(vload3(0, node[0].electric), vload3(0, node[1].electric), share);
    float3 turn = half_step * mix(vload3(0, node[0].magnetic), vload3(0, node[1].magnetic), share);
    float3 v = vload3(p, velocities) + kick;
    v += cross(v + cross(v, turn), turn) * (2 / (1 + dot(turn, turn)));
    vstore3(v + kick, p, velocities);
}
