// Damped, driven pendulums in double precision, by fourth-order Runge-Kutta.
//> let n=6007
//> global n
//> local 64
//> tolerance 1e-9
//> inout n: double2 random -2 2
//> in n: double random 0.5 1.5
//> value double 0.01
//> value int 30
//> value int n

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double2 slope(double t, double2 s, double drive)
{
    return (double2)(s.y, -0.5 * s.y - sin(s.x) + drive * cos(2.0 * t / 3.0));
}

__kernel void pendulum_rk4(__global double2 *states, __global const double *drives, double h, int steps, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    double2 s = states[i];
    for (int step = 0; step < steps; step++) {
        double t = step * h;
        double2 k1 = slope(t, s, drives[i]);
        double2 k2 = slope(t + h / 2, s + h / 2 * k1, drives[i]);
        double2 k3 = slope(t + h / 2, s + h / 2 * k2, drives[i]);
        double2 k4 = slope(t + h, s + h * k3, drives[i]);
        s += h / 6 * (k1 + 2.0 * k2 + 2.0 * k3 + k4);
    }
    states[i] = s;
}
