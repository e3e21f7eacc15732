// A state-space layer: each channel carries eight decaying states along the sequence.
//> let channels=771 tokens=129
//> global channels
//> local 64
//> tolerance 1e-3
//> in tokens*channels: float2 random -1 1
//> in channels*8: float random -2 -0.1
//> in tokens: float[8] random -1 1, float[8] random -1 1
//> out tokens*channels: float
//> value uint channels
//> value uint tokens

typedef struct {
    float into[8], out_of[8];
} Gates;

__kernel void selective_scan(__global const float2 *inputs, __global const float *decays, __global const Gates *gates,
                             __global float *outputs, uint channels, uint tokens)
{
    uint c = get_global_id(0);
    if (c >= channels)
        return;
    float states[8] = {0};
    for (uint t = 0; t < tokens; t++) {
        float2 input = inputs[t * channels + c];
        float step = log1p(exp(input.y)), y = 0;
        for (int s = 0; s < 8; s++) {
            states[s] = exp(step * decays[c * 8 + s]) * states[s] + step * gates[t].into[s] * input.x;
            y += states[s] * gates[t].out_of[s];
        }
        outputs[t * channels + c] = y;
    }
}
