// The Harris corner response, from a tile of gradients in local memory.
//> let w=1001 h=701
//> global w h
//> local 16 16
//> in w*h: float2 random -1 1
//> out w*h: float
//> value int w
//> value int h

#define SIDE 16

__kernel void corner_tiles(__global const float2 *gradient, __global float *response, int w, int h)
{
    __local float xx[SIDE + 2][SIDE + 2], yy[SIDE + 2][SIDE + 2], xy[SIDE + 2][SIDE + 2];
    int lx = get_local_id(0), ly = get_local_id(1), left = get_group_id(0) * SIDE - 1, top = get_group_id(1) * SIDE - 1;
    for (int j = ly; j < SIDE + 2; j += SIDE)
        for (int i = lx; i < SIDE + 2; i += SIDE) {
            float2 g = gradient[clamp(top + j, 0, h - 1) * w + clamp(left + i, 0, w - 1)];
            xx[j][i] = g.x * g.x;
            yy[j][i] = g.y * g.y;
            xy[j][i] = g.x * g.y;
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) >= w || get_global_id(1) >= h)
        return;
    float a = 0, b = 0, c = 0;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            a += xx[ly + j][lx + i], b += yy[ly + j][lx + i], c += xy[ly + j][lx + i];
    response[get_global_id(1) * w + get_global_id(0)] = a * b - c * c - 0.04f * (a + b) * (a + b);
}
