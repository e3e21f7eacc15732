// Causal attention with a running maximum, one work-item for each query.
//> let tokens=197 heads=8 dim=32
//> global tokens heads
//> local 32 1
//> options -DHEAD_DIM=32 -cl-fast-relaxed-math
//> tolerance 2e-3
//> in heads*tokens*dim: float random -1 1
//> in heads*tokens*dim: float random -1 1
//> in heads*tokens*dim: float random -1 1
//> out heads*tokens*dim: float
//> value int tokens

#define QUADS (HEAD_DIM / 4)

__kernel void attention(__global const float4 *q, __global const float4 *k, __global const float4 *v,
                        __global float4 *out, int tokens)
{
    const int token = get_global_id(0), first = get_global_id(1) * tokens;
    if (token >= tokens)
        return;
    float4 query[QUADS], mixed[QUADS];
    for (int d = 0; d < QUADS; d++) {
        query[d] = q[(first + token) * QUADS + d] * rsqrt((float)HEAD_DIM);
        mixed[d] = 0.0f;
    }
    float top = -1e30f, total = 0.0f;
    for (int j = 0; j <= token; j++) {
        float score = 0.0f;
        for (int d = 0; d < QUADS; d++)
            score += dot(query[d], k[(first + j) * QUADS + d]);
        float new_top = fmax(top, score);
        float fade = exp(fmax(top - new_top, -80.0f)), weight = exp(score - new_top);
        total = total * fade + weight;
        for (int d = 0; d < QUADS; d++)
            mixed[d] = mixed[d] * fade + weight * v[(first + j) * QUADS + d];
        top = new_top;
    }
    for (int d = 0; d < QUADS; d++)
        out[(first + token) * QUADS + d] = mixed[d] / total;
}
