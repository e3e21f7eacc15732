// Short random walks over a graph, counting the visits to each vertex.
//> let vertices=50021 edges=vertices*10 walkers=40000
//> global walkers
//> local 64
//> in vertices+1: int sorted 0 edges
//> in edges: int random 0 vertices
//> inout vertices: uint
//> value uint vertices
//> value int 16

uint next_random(ulong *state)
{
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return (uint)(*state >> 32);
}

__kernel void random_walks(__global const int *first_edge, __global const int *neighbours, __global uint *visits,
                           uint vertices, int length)
{
    ulong state = get_global_id(0) * 0x9E3779B97F4A7C15UL;
    uint at = next_random(&state) % vertices;
    for (int step = 0; step < length; step++) {
        uint degree = first_edge[at + 1] - first_edge[at];
        if (degree == 0 || next_random(&state) < UINT_MAX / 8)
            at = next_random(&state) % vertices;
        else
            at = neighbours[first_edge[at] + mul_hi(next_random(&state), degree)];
        atomic_inc(&visits[at]);
    }
}
