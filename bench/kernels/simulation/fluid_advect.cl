// Semi-Lagrangian advection on a 3D grid, with trilinear interpolation written out.
//> let nx=90 ny=75 nz=66
//> global nx ny nz
//> in nx*ny*nz: float4 random -2 2
//> in nx*ny*nz: float random 0 1
//> out nx*ny*nz: float
//> value float 0.7

size_t cell(int3 p, int3 n) { return ((size_t)p.z * n.y + p.y) * n.x + p.x; }

float along_x(global const float *field, int3 p, int3 n, float t)
{
    return mix(field[cell(p, n)], field[cell(p, n) + 1], t);
}

kernel void fluid_advect(global const float4 *velocity, global const float *density, global float *advected, float dt)
{
    int3 n = (int3)(get_global_size(0), get_global_size(1), get_global_size(2));
    int3 p = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    float3 from = convert_float3(p) - dt * velocity[cell(p, n)].xyz;
    from = clamp(from, (float3)(0.0f), convert_float3(n) - 1.001f);
    int3 c = convert_int3(from);
    float3 t = from - convert_float3(c);
    float front = mix(along_x(density, c, n, t.x), along_x(density, c + (int3)(0, 1, 0), n, t.x), t.y);
    float back = mix(along_x(density, c + (int3)(0, 0, 1), n, t.x), along_x(density, c + (int3)(0, 1, 1), n, t.x), t.y);
    advected[cell(p, n)] = mix(front, back, t.z);
}
