// One pivot step of all-pairs shortest paths.
//> let n=1531
//> global n n
//> local 16 16
//> in n*n: uint random 1 1000
//> out n*n: uint
//> inout n*n: ushort
//> value uint n
//> value uint 700

__kernel void floyd_warshall(__global const uint *distance, __global uint *shorter, __global ushort *via, uint n,
                             uint k)
{
    uint j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        uint best = distance[i * n + j];
        uint detour = distance[i * n + k] + distance[k * n + j];
        if (detour < best) {
            best = detour;
            via[i * n + j] = (ushort)k;
        }
        shorter[i * n + j] = best;
    }
}
