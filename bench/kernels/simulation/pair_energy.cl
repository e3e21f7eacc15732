// Each atom's screened energy with the atoms before it, in doubles.
//> let n=1499
//> global n
//> tolerance 1e-9
//> in n: double[3] random 0 20, double random -1 1
//> out n: double
//> value double 0.3

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double x, y, z, charge;
} Atom;

__kernel void pair_energy(__global const Atom *atoms, __global double *energy, double screening)
{
    size_t i = get_global_id(0);
    Atom a = atoms[i];
    double sum = 0;
    for (size_t j = 0; j < i; j++) {
        double dx = a.x - atoms[j].x, dy = a.y - atoms[j].y, dz = a.z - atoms[j].z, r = sqrt(dx * dx + dy * dy + dz * dz);
        sum += atoms[j].charge * exp(-screening * r) / r;
    }
    energy[i] = a.charge * sum;
}
