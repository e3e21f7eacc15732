// A step of the Adam optimiser.
//> let n=2000003
//> global n
//> local 256
//> inout n: float random -1 1
//> in n: float random -0.1 0.1
//> inout n: float random -0.1 0.1
//> inout n: float random 0 0.01
//> value float 0.001, float 0.9, float 0.999, int 25
//> value ulong n

typedef struct {
    float rate, beta1, beta2;
    int step;
} Schedule;

__kernel void adam_step(__global float *weights, __global const float *gradients, __global float *means,
                        __global float *variances, Schedule s, ulong n)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float g = gradients[i];
    means[i] = s.beta1 * means[i] + (1 - s.beta1) * g;
    variances[i] = s.beta2 * variances[i] + (1 - s.beta2) * g * g;
    float mean = means[i] / (1 - pown(s.beta1, s.step)), variance = variances[i] / (1 - pown(s.beta2, s.step));
    weights[i] -= s.rate * mean / (sqrt(variance) + 1e-8f);
}
