// The eight nearest 256-bit descriptors to each query, by Hamming distance.
//> let queries=1501 codes=2000
//> global queries
//> local 32
//> in queries: uint8 random 0 4294967296
//> in codes: uint8 random 0 4294967296
//> out queries*8: int2
//> value int codes
//> value int queries

#define K 8

int hamming(uint8 a, uint8 b)
{
    uint8 bits = popcount(a ^ b);
    uint4 four = bits.even + bits.odd;
    return four.x + four.y + four.z + four.w;
}

__kernel void nearest_codes(__global const uint8 *queries, __global const uint8 *codes, __global int2 *nearest,
                            int code_count, int query_count)
{
    int q = get_global_id(0);
    if (q >= query_count)
        return;
    int2 best[K];
    for (int k = 0; k < K; k++)
        best[k] = (int2)(INT_MAX, -1);
    for (int c = 0; c < code_count; c++) {
        int d = hamming(queries[q], codes[c]);
        if (d >= best[K - 1].x)
            continue;
        int k = K - 1;
        for (; k > 0 && best[k - 1].x > d; k--)
            best[k] = best[k - 1];
        best[k] = (int2)(d, c);
    }
    for (int k = 0; k < K; k++)
        nearest[q * K + k] = best[k];
}
