// Over-relaxation of one colour of a chequerboard, in place.
//> let side=1202
//> global side/2-1 side-2
//> tolerance 1e-12
//> inout side*side: double random 0 1
//> in side*side: double random -1 1
//> value uint side
//> value uint 1
//> value double 1.7

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void red_black(__global double *u, __global const double *source, uint side, uint colour, double omega)
{
    uint y = get_global_id(1) + 1, x = 2 * get_global_id(0) + 1 + ((y + colour) & 1), at = y * side + x;
    u[at] += omega * (0.25 * (u[at - 1] + u[at + 1] + u[at - side] + u[at + side] - source[at]) - u[at]);
}
