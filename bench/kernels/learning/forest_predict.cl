// Walks a forest of complete decision trees for each sample.
//> let n=20011 features=24 trees=20 depth=8 nodes=511
//> global n
//> local 128
//> in n*features: float random 0 1
//> in trees*nodes: float random 0.1 0.9, ushort random 0 features, uchar random 0 1.1
//> out n: float
//> value uint n
//> value uint features
//> value uint trees
//> value uint depth

typedef struct {
    float value;
    ushort feature;
    uchar is_leaf;
} Node;

__kernel void forest_predict(__global const float *samples, __global const Node *forest, __global float *scores,
                             uint n, uint features, uint trees, uint depth)
{
    size_t id = get_global_id(0);
    if (id >= n)
        return;
    __global const float *sample = samples + id * features;
    uint nodes = (2u << depth) - 1;
    float score = 0;
    for (uint t = 0; t < trees; t++) {
        __global const Node *tree = &forest[t * nodes];
        uint at = 0;
        while (at < nodes / 2 && !tree[at].is_leaf)
            at = 2 * at + (sample[tree[at].feature] <= tree[at].value ? 1 : 2);
        score += tree[at].value;
    }
    scores[id] = score / trees;
}
