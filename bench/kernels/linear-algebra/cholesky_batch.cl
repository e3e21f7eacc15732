// Factors many 6x6 matrices of doubles, each in private memory.
//> let n=40009
//> global n
//> local 32
//> options -DN=6
//> tolerance 1e-10
//> in n*36: double random -1 1
//> out n*36: double
//> value double 8
//> value uint n

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef double real;

__kernel void cholesky_batch(__global const real *matrices, __global real *factors, real ridge, uint count)
{
    const size_t id = get_global_id(0);
    if (id >= count)
        return;
    real l[N][N];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j <= i; j++) {
            real sum = matrices[id * N * N + i * N + j];
            for (int k = 0; k < j; k++)
                sum -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrt(sum + ridge) : sum / l[j][j];
        }
    }
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            factors[id * N * N + i * N + j] = j <= i ? l[i][j] : 0.0;
}
