// The elimination step of an LU factorisation, in place, below and right of the pivot.
//> let n=1409 k=37
//> global n-k-1 n-k-1
//> local 32 8
//> tolerance 1e-12
//> inout n*n: double random 1 2
//> value ulong n
//> value ulong k

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define A(i, j) a[(i) * n + (j)]

kernel void lu_update(global double *a, ulong n, ulong k)
{
    size_t j = get_global_id(0) + k + 1, i = get_global_id(1) + k + 1;
    if (i < n && j < n)
        A(i, j) -= A(i, k) / A(k, k) * A(k, j);
}
