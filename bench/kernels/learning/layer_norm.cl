// Layer normalisation: one group for each token, with sums in local memory.
//> let tokens=2001 dim=768
//> global tokens*64
//> local 64
//> in tokens*dim: float random -2 3
//> in dim: float random 0.5 1.5
//> in dim: float random -0.5 0.5
//> out tokens*dim: float
//> scratch 64: float
//> value int dim

float group_sum(float value, __local float *partial)
{
    int lid = get_local_id(0);
    partial[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (lid < step)
            partial[lid] += partial[lid + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float total = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return total;
}

__kernel void layer_norm(__global const float *x, __global const float *gamma, __global const float *beta,
                         __global float *y, __local float *partial, int dim)
{
    x += get_group_id(0) * dim;
    y += get_group_id(0) * dim;
    float sum = 0.0f, squares = 0.0f;
    for (int i = get_local_id(0); i < dim; i += get_local_size(0))
        sum += x[i];
    float mean = group_sum(sum, partial) / dim;
    for (int i = get_local_id(0); i < dim; i += get_local_size(0))
        squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrt(group_sum(squares, partial) / dim + 1e-5f);
    for (int i = get_local_id(0); i < dim; i += get_local_size(0))
        y[i] = (x[i] - mean) * scale * gamma[i] + beta[i];
}
