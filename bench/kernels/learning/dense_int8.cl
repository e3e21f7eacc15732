// A quantised fully connected layer: 8-bit inputs and weights, 32-bit sums.
//> let batch=60 inputs=784 outputs=500
//> global outputs batch
//> in batch*inputs: uchar random 0 256
//> in outputs*inputs: char random -128 128
//> in outputs: int random -5000 5000
//> out batch*outputs: char
//> value int inputs
//> value int 128, int 1100000, int -3

typedef struct {
    int input_zero, multiplier, output_zero;
} Quantisation;

__kernel void dense_int8(__global const uchar *x, __global const char *weights, __global const int *bias,
                         __global char *y, int inputs, Quantisation q)
{
    int neuron = get_global_id(0), sample = get_global_id(1);
    int4 sums = 0;
    for (int k = 0; k < inputs / 4; k++)
        sums += (convert_int4(vload4(k, x + sample * inputs)) - q.input_zero) *
                convert_int4(vload4(k, weights + neuron * inputs));
    int total = sums.s0 + sums.s1 + sums.s2 + sums.s3 + bias[neuron];
    y[sample * get_global_size(0) + neuron] = (char)clamp(mul_hi(total, q.multiplier) + q.output_zero, -128, 127);
}
