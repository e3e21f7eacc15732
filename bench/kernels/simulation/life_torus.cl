// A generation of the game of life on a torus of bytes.
//> let w=1531 h=1021
//> global w h
//> in w*h: uchar random 0 2
//> out w*h: uchar
//> value uint w
//> value uint h

__kernel void life_torus(__global const uchar *cells, __global uchar *next, uint w, uint h)
{
    uint x = get_global_id(0), y = get_global_id(1);
    uchar around = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            if (dx != 0 || dy != 0)
                around += cells[(y + h + dy) % h * w + (x + w + dx) % w];
    next[y * w + x] = around == 3 || (around == 2 && cells[y * w + x]);
}
