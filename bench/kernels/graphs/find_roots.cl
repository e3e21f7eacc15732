// Follows each vertex's parents to the root of its tree, and counts the steps.
//> let n=400009
//> global n
//> local 256
//> in n: uint random 0 4e9
//> out n: uint2
//> value uint n

uint parent_of(__global const uint *links, uint v) { return links[v] % 8 == 0 ? v : mul_hi(links[v], v); }

__kernel void find_roots(__global const uint *links, __global uint2 *roots, uint count)
{
    size_t id = get_global_id(0);
    if (id >= count)
        return;
    uint v = id, depth = 0;
    for (uint up = parent_of(links, v); up != v; up = parent_of(links, v)) {
        v = up;
        depth++;
    }
    roots[id] = (uint2)(v, depth);
}
