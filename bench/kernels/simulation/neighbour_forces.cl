// Lennard-Jones forces from a list of neighbours.
//> let n=12289 neighbours=96
//> global n
//> local 128
//> options -cl-fast-relaxed-math
//> tolerance 1e-3
//> in n: float4 random 0 12
//> in n*neighbours: int random 0 n
//> out n: float4
//> value int neighbours
//> value int n
//> value float 36

__kernel void neighbour_forces(__global const float4 *position, __global const int *list, __global float4 *force,
                               int neighbours, int atoms, float cutoff)
{
    uint i = get_global_id(0);
    if (i >= atoms)
        return;
    float4 own = position[i], sum = 0;
    for (int j = 0; j < neighbours; j++) {
        float3 d = own.xyz - position[list[j * atoms + i]].xyz;
        float r2 = dot(d, d) + 1.0f;
        if (r2 < cutoff) {
            float inverse2 = 1.0f / r2, inverse6 = inverse2 * inverse2 * inverse2;
            sum.xyz += d * (inverse2 * inverse6 * (1.5f * inverse6 - 2.0f));
        }
    }
    force[i] = sum;
}
