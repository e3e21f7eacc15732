// 3x3 max pooling with stride 2 over half-precision maps, keeping the winner's place.
//> let side=111 pooled=56 maps=160 total=maps*pooled*pooled
//> global total
//> local 256
//> in maps*side*side: ushort random 8192 18432
//> out total: ushort
//> out total: int
//> value int total
//> value int side
//> value int pooled
//> value int 3
//> value int 2
//> value int 1

__kernel void max_pool(__global const half *bottom, __global half *top, __global int *mask, const int total,
                       const int side, const int pooled, const int window, const int stride, const int pad)
{
    const int index = get_global_id(0);
    if (index >= total)
        return;
    const int px = index % pooled, py = (index / pooled) % pooled, map = index / pooled / pooled;
    const int x0 = px * stride - pad, y0 = py * stride - pad;
    float best = -FLT_MAX;
    int winner = -1;
    for (int y = max(y0, 0); y < min(y0 + window, side); ++y) {
        for (int x = max(x0, 0); x < min(x0 + window, side); ++x) {
            float value = vload_half((map * side + y) * side + x, bottom);
            if (value > best) {
                best = value;
                winner = y * side + x;
            }
        }
    }
    vstore_half(best, index, top);
    mask[index] = winner;
}
