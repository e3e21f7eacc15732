// Counts the leaves of a bounding tree that overlap each query, with a stack in private memory.
//> let n=30011 nodes=4096
//> global n
//> local 64
//> in nodes: float random 0 0.45, float random 0.35 0.75
//> in n: float random 0 1
//> out n: uint
//> value uint nodes
//> value uint n

typedef struct {
    float low, length;
} Span;

__kernel void tree_ranges(__global const Span *tree, __global const float *queries, __global uint *hits, uint nodes, uint count)
{
    uint id = get_global_id(0);
    if (id >= count)
        return;
    uint stack[16], top = 0, found = 0;
    float q = queries[id] * 0.25f + 0.05f;
    stack[top++] = 1 + id % 16 + 15;
    while (top > 0) {
        uint node = stack[--top];
        if (q < tree[node].low || q > tree[node].low + tree[node].length)
            continue;
        if (2 * node >= nodes) {
            found++;
        } else {
            stack[top++] = 2 * node + 1;
            stack[top++] = 2 * node;
        }
    }
    hits[id] = found;
}
