// A matrix of doubles times a vector, one row for each work-item.
//> let rows=2003 cols=1201
//> global rows
//> local 64
//> tolerance 1e-10
//> in rows*cols: double random -1 1
//> in cols: double random -1 1
//> inout rows: double random -1 1
//> value double 1.5
//> value double 0.25
//> value int rows
//> value int cols

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void dgemv_rows(__global const double *a, __global const double *x, __global double *y, double alpha,
                         double beta, int rows, int cols)
{
    int row = get_global_id(0);
    if (row < rows) {
        y[row] *= beta;
        for (int j = 0; j < cols; j++)
            y[row] += alpha * a[row * cols + j] * x[j];
    }
}
