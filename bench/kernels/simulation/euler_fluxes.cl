// The net flux of mass into each cell of an unstructured mesh, with walls where a neighbour is missing.
//> let n=100003
//> global n
//> local 192
//> in n*4: int random -9000 n
//> in n*12: float random -1 1
//> in n*5: float random 1 2
//> out n: float
//> value int n

typedef struct {
    float density, energy;
    float3 momentum;
} State;

State state_of(__global const float *fields, int cell, int cells)
{
    State s = {fields[cell], 9 * fields[4 * cells + cell],
               (float3)(fields[cells + cell], fields[2 * cells + cell], fields[3 * cells + cell])};
    return s;
}

float wave_speed(State s)
{
    float3 velocity = s.momentum / s.density;
    float pressure = 0.4f * (s.energy - 0.5f * s.density * dot(velocity, velocity));
    return length(velocity) + sqrt(1.4f * pressure / s.density);
}

__kernel void euler_fluxes(__global const int *neighbours, __global const float *normals, __global const float *fields,
                           __global float *flux, int cells)
{
    int i = get_global_id(0);
    if (i >= cells)
        return;
    State own = state_of(fields, i, cells);
    float speed = wave_speed(own), sum = 0;
    for (int face = 0; face < 4; face++) {
        int other = neighbours[face * cells + i];
        float3 normal = (float3)(normals[face * cells + i], normals[(face + 4) * cells + i], normals[(face + 8) * cells + i]);
        if (other >= 0) {
            State s = state_of(fields, other, cells);
            sum += 0.5f * dot(normal, own.momentum + s.momentum) -
                   0.1f * length(normal) * (speed + wave_speed(s)) * (own.density - s.density);
        }
    }
    flux[i] = sum;
}
