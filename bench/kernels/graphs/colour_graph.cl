// One round of graph colouring: a vertex that outranks its uncoloured neighbours takes the least free colour.
//> let n=150001 edges=n*10
//> global n
//> local 128
//> in n+1: int sorted 0 edges
//> in edges: int random 0 n
//> in n: int random -20 20
//> out n: int
//> value int n

uint rank_of(uint v)
{
    v = (v ^ v >> 16) * 0x45d9f3bu;
    return v ^ v >> 16;
}

__kernel void colour_graph(__global const int *offsets, __global const int *targets, __global const int *colours,
                           __global int *next, int vertices)
{
    int v = get_global_id(0);
    if (v >= vertices)
        return;
    int colour = colours[v];
    if (colour < 0) {
        uint taken = 0;
        bool leads = true;
        for (int e = offsets[v]; e < offsets[v + 1] && leads; e++) {
            int other = colours[targets[e]];
            if (other >= 0)
                taken |= 1u << other;
            else
                leads = rank_of(targets[e]) <= rank_of(v);
        }
        if (leads)
            colour = 31 - clz(~taken & (taken + 1));
    }
    next[v] = colour;
}
