// The yield of each bond, by Newton's method on its cash flows.
//> let n=20011
//> global n
//> local 64
//> tolerance 1e-7
//> in n: double random 85 115, double random 1 7, int random 2 30, char random 1 3
//> out n: double
//> value int n

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double price, coupon;
    int periods;
    char per_year;
} Bond;

void present_value(const Bond *bond, double rate, double *value, double *slope)
{
    double discount = 1.0, factor = 1.0 / (1.0 + rate);
    *value = *slope = 0.0;
    for (int t = 1; t <= bond->periods; t++) {
        double flow = bond->coupon / bond->per_year + (t == bond->periods ? 100.0 : 0.0);
        discount *= factor;
        *value += flow * discount;
        *slope -= t * flow * discount * factor;
    }
}

__kernel void bond_yield(__global const Bond *bonds, __global double *yields, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Bond bond = bonds[i];
    double rate = 0.02, value, slope;
    int tries = 0;
    do {
        present_value(&bond, rate, &value, &slope);
        rate -= (value - bond.price) / slope;
    } while (fabs(value - bond.price) > 1e-8 && ++tries < 50);
    yields[i] = pow(1.0 + rate, (double)bond.per_year) - 1.0;
}
