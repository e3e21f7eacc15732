// One step of a search from 256 sources at once: a vertex gains the sources that have reached its neighbours.
//> let n=60013 edges=n*12
//> global n
//> local 64
//> in n+1: uint sorted 0 edges
//> in edges: uint random 0 n
//> in n*4: ulong random 0 1e19
//> out n*4: ulong
//> out n: uint
//> value uint n

#define WORDS 4

__kernel void reach_bitsets(__global const uint *offsets, __global const uint *targets, __global const ulong *seen,
                            __global ulong *next, __global uint *gained, uint vertices)
{
    size_t v = get_global_id(0);
    if (v >= vertices)
        return;
    ulong reached[WORDS] = {0};
    for (uint e = offsets[v]; e < offsets[v + 1]; e++)
        for (int w = 0; w < WORDS; w++)
            reached[w] |= seen[targets[e] * WORDS + w];
    uint count = 0;
    for (int w = 0; w < WORDS; w++) {
        count += popcount(reached[w] & ~seen[v * WORDS + w]);
        next[v * WORDS + w] = reached[w] | seen[v * WORDS + w];
    }
    gained[v] = count;
}
