// The gradient of a convolution's weights: a work-item for each weight sums over the whole map.
//> let side=28 from=24 to=32 padded=side+2
//> global 9 from to
//> options -cl-mad-enable
//> tolerance 1e-3
//> in from*padded*padded: float random -1 1
//> in to*side*side: float random -1 1
//> out to*from*9: float
//> value int side

__kernel void weight_gradient(__global const float *map, __global const float *errors, __global float *gradient, int side)
{
    int tap = get_global_id(0), from = get_global_id(1), to = get_global_id(2), padded = side + 2;
    __global const float *window = map + (from * padded + tap / 3) * padded + tap % 3;
    float sum = 0;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            sum += window[y * padded + x] * errors[(to * side + y) * side + x];
    gradient[(to * get_global_size(1) + from) * 9 + tap] = sum;
}
