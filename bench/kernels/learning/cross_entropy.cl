// The loss of each sample: a group finds the logarithm of the sum of its row's exponentials.
//> let rows=509 classes=3001
//> global rows*128
//> local 128
//> in rows*classes: float random -8 8
//> in rows: int random 0 classes
//> out rows: float
//> scratch 128: float
//> value int classes

float across_group(float own, __local float *shared, bool is_maximum)
{
    uint id = get_local_id(0);
    shared[id] = own;
    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < half_size)
            shared[id] = is_maximum ? fmax(shared[id], shared[id + half_size]) : shared[id] + shared[id + half_size];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float all = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return all;
}

__kernel void cross_entropy(__global const float *logits, __global const int *labels, __global float *loss,
                            __local float *shared, int classes)
{
    __global const float *row = logits + get_group_id(0) * classes;
    float top = -INFINITY, sum = 0;
    for (int c = get_local_id(0); c < classes; c += get_local_size(0))
        top = fmax(top, row[c]);
    top = across_group(top, shared, true);
    for (int c = get_local_id(0); c < classes; c += get_local_size(0))
        sum += exp(row[c] - top);
    sum = across_group(sum, shared, false);
    if (get_local_id(0) == 0)
        loss[get_group_id(0)] = log(sum) + top - row[labels[get_group_id(0)]];
}
