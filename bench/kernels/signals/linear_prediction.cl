// The Levinson-Durbin recursion: a predictor for each frame of speech from its autocorrelation.
//> let n=30011 order=16
//> global n
//> local 64
//> tolerance 1e-3
//> in n*order: float random -0.04 0.04
//> out n*order: float
//> value int order
//> value int n

#define HIGHEST_ORDER 32

__kernel void linear_prediction(__global const float *correlations, __global float *predictors, int order, int frames)
{
    int frame = get_global_id(0);
    if (frame >= frames)
        return;
    __global const float *r = correlations + frame * order;
    float a[HIGHEST_ORDER], before[HIGHEST_ORDER], error = 1;
    for (int i = 0; i < order; i++) {
        float k = r[i];
        for (int j = 0; j < i; j++) {
            k -= a[j] * r[i - 1 - j];
            before[j] = a[j];
        }
        a[i] = k /= error;
        for (int j = 0; j < i; j++)
            a[j] -= k * before[i - 1 - j];
        error *= 1 - k * k;
    }
    for (int i = 0; i < order; i++)
        predictors[frame * order + i] = a[i];
}
