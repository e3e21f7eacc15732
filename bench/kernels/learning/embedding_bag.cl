// The weighted mean of each bag's rows of an embedding table.
//> let bags=4001 width=100 words=20011 entries=bags*20
//> global width bags
//> in words*width: float random -1 1
//> in entries: long random 0 words
//> in entries: float random 0.1 1
//> in bags+1: long sorted 0 entries
//> out bags*width: float

__kernel void embedding_bag(__global const float *table, __global const long *words, __global const float *weights,
                            __global const long *starts, __global float *means)
{
    size_t feature = get_global_id(0), bag = get_global_id(1), width = get_global_size(0);
    float sum = 0, total = 0;
    for (long e = starts[bag]; e < starts[bag + 1]; e++) {
        sum += weights[e] * table[words[e] * width + feature];
        total += weights[e];
    }
    means[bag * width + feature] = total > 0 ? sum / total : 0;
}
