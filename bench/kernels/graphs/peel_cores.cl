// One round of finding a graph's cores: a vertex stays if enough of its neighbours have stayed.
//> let n=200003 edges=n*9
//> global n
//> local 128
//> in n+1: uint sorted 0 edges
//> in edges: uint random 0 n
//> in n: uchar random 0 4
//> out n: uchar
//> inout 1: uint
//> value uint 3, uint n

typedef struct {
    uint degree, vertices;
} Round;

__kernel void peel_cores(__global const uint *offsets, __global const uint *targets, __global const uchar *alive,
                         __global uchar *stays, volatile __global uint *removed, Round round)
{
    size_t v = get_global_id(0);
    if (v >= round.vertices)
        return;
    uint degree = 0;
    if (alive[v]) {
        for (uint e = offsets[v]; e < offsets[v + 1]; e++)
            degree += alive[targets[e]] != 0;
        if (degree == 0)
            atomic_inc(removed);
    }
    stays[v] = degree >= round.degree;
}
