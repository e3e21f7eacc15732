// Solves Kepler's equation for each orbit, and gives the position in its plane.
//> let n=60013
//> global n
//> local 64
//> tolerance 1e-9
//> in n: double random 1 30, double random 0 0.8, double random 0 6.28
//> out n: double2
//> value uint n

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double axis, eccentricity, mean_anomaly;
} Orbit;

__kernel void kepler(__global const Orbit *orbits, __global double2 *positions, uint n)
{
    uint i = get_global_id(0);
    if (i >= n)
        return;
    Orbit o = orbits[i];
    double anomaly = M_PI, change;
    do {
        change = (anomaly - o.eccentricity * sin(anomaly) - o.mean_anomaly) / (1 - o.eccentricity * cos(anomaly));
        anomaly -= change;
    } while (fabs(change) > 1e-12);
    double squash = sqrt(1 - o.eccentricity * o.eccentricity);
    positions[i] = o.axis * (double2)(cos(anomaly) - o.eccentricity, squash * sin(anomaly));
}
