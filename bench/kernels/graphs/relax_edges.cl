// One round of Bellman-Ford over a list of edges, with atomic minima.
//> let vertices=100003 edges=1200007
//> global edges
//> local 256
//> in edges: int sorted 0 vertices, int random 0 vertices, int random 1 100
//> in vertices: int random 0 1000
//> inout vertices: int 600
//> value int edges

typedef struct {
    int from, to, weight;
} Edge;

#define UNREACHED 900

__kernel void relax_edges(__global const Edge *edges, __global const int *cost, __global int *updated, int count)
{
    int e = get_global_id(0);
    if (e >= count)
        return;
    Edge edge = edges[e];
    if (cost[edge.from] >= UNREACHED)
        return;
    int through = cost[edge.from] + edge.weight;
    if (through < cost[edge.to])
        atomic_min(&updated[edge.to], through);
}
