// The most likely path's score through a hidden Markov model, for each of many sequences.
//> let n=6007 steps=60
//> global n
//> local 32
//> in n*steps: uchar random 0 16
//> in 64: float random -4 0
//> in 128: float random -4 0
//> out n: float
//> value uint n
//> value uint steps

#define STATES 8

__kernel void viterbi(__global const uchar *seen, __constant float *transition, __constant float *emission,
                      __global float *scores, uint n, uint steps)
{
    uint id = get_global_id(0);
    if (id >= n)
        return;
    float score[STATES] = {0}, next[STATES];
    for (uint t = 0; t < steps; t++) {
        for (int to = 0; to < STATES; to++) {
            float best = -INFINITY;
            for (int from = 0; from < STATES; from++)
                best = fmax(best, score[from] + transition[from * STATES + to]);
            next[to] = best + emission[to * 16 + seen[t * n + id]];
        }
        for (int s = 0; s < STATES; s++)
            score[s] = next[s];
    }
    float best = score[0];
    for (int s = 1; s < STATES; s++)
        best = fmax(best, score[s]);
    scores[id] = best;
}
