// A sweep of a cost-to-go map over a grid with walls.
//> let w=1021 h=767
//> global w h
//> local 32 4
//> in w*h: uchar random 0 8
//> in w*h: ushort random 0 5000
//> out w*h: ushort
//> value uint w
//> value uint h

__constant int2 STEPS[8] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {1, -1}, {-1, 1}, {-1, -1}};

__kernel void maze_distances(__global const uchar *terrain, __global const ushort *known, __global ushort *next, uint w, uint h)
{
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h)
        return;
    uint best = known[y * w + x];
    if (terrain[y * w + x] != 0)
        for (int s = 0; s < 8; s++) {
            uint i = x + STEPS[s].x, j = y + STEPS[s].y;
            if (i < w && j < h && terrain[j * w + i] != 0)
                best = min(best, known[j * w + i] + (s < 4 ? 10u : 14u) * terrain[j * w + i]);
        }
    next[y * w + x] = best;
}
