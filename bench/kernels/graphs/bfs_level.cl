// One level of a breadth-first search over a graph in compressed rows.
//> let n=400009 edges=n*8
//> global n
//> local 256
//> in n+1: uint sorted 0 edges
//> in edges: uint random 0 n
//> in n: int random 0 4
//> inout n: uint
//> inout 1: uint
//> value int 2
//> value uint n

__kernel void bfs_level(__global const uint *offsets, __global const uint *targets, __global const int *level,
                        volatile __global uint *next_frontier, volatile __global uint *found, int current,
                        uint vertices)
{
    size_t v = get_global_id(0);
    if (v >= vertices || level[v] != current)
        return;
    uint claimed = 0;
    for (uint e = offsets[v]; e < offsets[v + 1]; e++) {
        uint w = targets[e];
        if (level[w] > current && atomic_xchg(&next_frontier[w], 1u) == 0)
            claimed++;
    }
    if (claimed > 0)
        atomic_add(found, claimed);
}
