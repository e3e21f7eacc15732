// A layer of one-bit weights and inputs, 32 to a word.
//> let batch=101 words=98 outputs=511
//> global outputs batch
//> in batch*words: uint random 0 4.29e9
//> in outputs*words: uint random 0 4.29e9
//> in outputs: float random 0.01 0.02
//> out batch*outputs: float
//> value uint words

__kernel void binary_dense(__global const uint *x, __global const uint *weights, __global const float *scales,
                           __global float *y, uint words)
{
    size_t neuron = get_global_id(0), sample = get_global_id(1);
    int differing = 0;
    for (size_t w = 0; w < words; w++)
        differing += popcount(x[sample * words + w] ^ weights[neuron * words + w]);
    y[sample * get_global_size(0) + neuron] = scales[neuron] * ((int)words * 32 - 2 * differing);
}
