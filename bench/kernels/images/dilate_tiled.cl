// Grey dilation with a 5x5 window, from a tile with a halo in local memory.
//> let w=1501 h=1003
//> global w h
//> local 16 16
//> in w*h: uchar random 0 256
//> out w*h: uchar
//> value int w
//> value int h

#define TILE 16
#define HALO 2
#define SPAN (TILE + 2 * HALO)

__kernel void dilate_tiled(__global const uchar *src, __global uchar *dst, int cols, int rows)
{
    __local uchar tile[SPAN][SPAN];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int x0 = get_group_id(0) * TILE - HALO, y0 = get_group_id(1) * TILE - HALO;
    for (int i = ly * TILE + lx; i < SPAN * SPAN; i += TILE * TILE) {
        int x = x0 + i % SPAN, y = y0 + i / SPAN;
        tile[i / SPAN][i % SPAN] = x >= 0 && x < cols && y >= 0 && y < rows ? src[y * cols + x] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uchar brightest = 0;
#pragma unroll
    for (int dy = 0; dy <= 2 * HALO; dy++)
#pragma unroll
        for (int dx = 0; dx <= 2 * HALO; dx++)
            brightest = max(brightest, tile[ly + dy][lx + dx]);
    if (get_global_id(0) < cols && get_global_id(1) < rows)
        dst[get_global_id(1) * cols + get_global_id(0)] = brightest;
}
