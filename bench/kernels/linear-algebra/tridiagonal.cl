// Many small tridiagonal systems, interleaved in memory, by forward sweep and back substitution.
//> let systems=20011 n=48
//> global systems
//> local 64
//> in systems*n: float random -1 1
//> in systems*n: float random 3 4
//> in systems*n: float random -1 1
//> inout systems*n: float random -5 5
//> value uint systems
//> value uint n

#define MAX_SIZE 64

kernel void tridiagonal(global const float *lower, global const float *diagonal, global const float *upper,
                        global float *rhs, uint systems, uint n)
{
    const size_t s = get_global_id(0);
    if (s >= systems)
        return;
    float c[MAX_SIZE], d[MAX_SIZE];
    c[0] = upper[s] / diagonal[s];
    d[0] = rhs[s] / diagonal[s];
    for (uint i = 1; i < n; i++) {
        size_t at = i * systems + s;
        float pivot = 1.0f / (diagonal[at] - lower[at] * c[i - 1]);
        c[i] = upper[at] * pivot;
        d[i] = (rhs[at] - lower[at] * d[i - 1]) * pivot;
    }
    float x = 0.0f;
    for (int i = n - 1; i >= 0; i--) {
        x = d[i] - c[i] * x;
        rhs[i * systems + s] = x;
    }
}
