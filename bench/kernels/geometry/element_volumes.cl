// The volume and the longest edge of each tetrahedron of a mesh.
//> let n=200003 nodes=40009
//> global n
//> local 256
//> tolerance 1e-10
//> in n: int4 random 0 nodes
//> in nodes*3: double random 0 1
//> out n: double2
//> value int n

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void element_volumes(__global const int4 *elements, __global const double *nodes, __global double2 *measures, int count)
{
    int e = get_global_id(0);
    if (e >= count)
        return;
    double3 origin = vload3(elements[e].x, nodes), a = vload3(elements[e].y, nodes) - origin;
    double3 b = vload3(elements[e].z, nodes) - origin, c = vload3(elements[e].w, nodes) - origin;
    measures[e] = (double2)(fabs(dot(a, cross(b, c))) / 6, sqrt(fmax(dot(a, a), fmax(dot(b, b), dot(c, c)))));
}
