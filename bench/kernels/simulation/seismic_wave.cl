// A step of the acoustic wave equation, eighth order in space.
//> let nx=131 ny=67 nz=59 n=nx*ny*nz
//> global nx-8 ny-8 nz-8
//> in n: float random -1 1
//> inout n: float random -1 1
//> in n: float random 0.01 0.02
//> value ulong nx, ulong nx*ny, float[5] ramp -1 0.4

typedef struct {
    ulong row, plane;
    float weights[5];
} Stencil;

__kernel void seismic_wave(__global const float *now, __global float *other, __global const float *speed, Stencil s)
{
    size_t at = (get_global_id(2) + 4) * s.plane + (get_global_id(1) + 4) * s.row + get_global_id(0) + 4;
    float curvature = 3 * s.weights[0] * now[at];
    for (size_t r = 1; r <= 4; r++)
        curvature += s.weights[r] * (now[at - r] + now[at + r] + now[at - r * s.row] + now[at + r * s.row] +
                                     now[at - r * s.plane] + now[at + r * s.plane]);
    other[at] = 2 * now[at] - other[at] + speed[at] * curvature;
}
