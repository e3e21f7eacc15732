// The four best scores of each row and their places, kept in order by insertion.
//> let rows=5003 length=301
//> global rows
//> local 32
//> in rows*length: float random 0 1
//> out rows*4: float, uint
//> value uint rows
//> value uint length

typedef struct {
    float score;
    uint place;
} Pick;

__kernel void top_scores(__global const float *scores, __global Pick *picks, uint rows, uint length)
{
    size_t row = get_global_id(0);
    if (row >= rows)
        return;
    Pick best[4] = {{0}};
    for (uint i = 0; i < length; i++) {
        Pick next = {scores[row * length + i], i};
        for (int k = 0; k < 4; k++)
            if (next.score > best[k].score) {
                Pick displaced = best[k];
                best[k] = next;
                next = displaced;
            }
    }
    for (int k = 0; k < 4; k++)
        picks[row * 4 + k] = best[k];
}
