// The electrostatic potential of some atoms on a plane of a grid.
//> let side=200 atoms=301
//> global side side
//> local 8 8
//> options -cl-fast-relaxed-math
//> tolerance 2e-3
//> in atoms: float4 random 0.5 20
//> out side*side: float
//> value int atoms
//> value float 0.1

__kernel void coulomb_grid(__constant float4 *atoms, __global float *potential, int count, float spacing)
{
    float3 p = (float3)(get_global_id(0), get_global_id(1), 0) * spacing;
    float sum = 0;
    for (int a = 0; a < count; a++)
        sum += atoms[a].w / fast_length(p - atoms[a].xyz);
    potential[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
