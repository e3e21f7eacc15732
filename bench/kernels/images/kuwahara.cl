// A smoothing filter that keeps edges: each pixel takes the mean of its calmest quadrant.
//> let w=637 h=479 pitch=w+4
//> global w h
//> local 16 8
//> in pitch*h+pitch*4: uchar random 0 256
//> out w*h: uchar
//> value uint w
//> value uint h

typedef struct {
    int sum, spread;
} Quadrant;

Quadrant quadrant_at(__global const uchar *corner, uint pitch)
{
    int sum = 0, squares = 0;
    for (uint y = 0; y < 3; y++)
        for (uint x = 0; x < 3; x++) {
            int v = corner[y * pitch + x];
            sum += v;
            squares += v * v;
        }
    return (Quadrant){sum, 9 * squares - sum * sum};
}

__kernel void kuwahara(__global const uchar *padded, __global uchar *result, uint w, uint h)
{
    uint x = get_global_id(0), y = get_global_id(1), pitch = w + 4;
    if (x >= w || y >= h)
        return;
    Quadrant calmest = {0, INT_MAX};
    for (uint q = 0; q < 4; q++) {
        Quadrant own = quadrant_at(padded + (y + (q & 2)) * pitch + x + 2 * (q & 1), pitch);
        if (own.spread < calmest.spread)
            calmest = own;
    }
    result[y * w + x] = calmest.sum / 9;
}
