// A pass of jump flooding: each cell takes the nearest seed that its far neighbours know.
//> let side=777
//> global side side
//> local 8 8
//> in side*side: short2 random -200 side
//> out side*side: short2
//> value int side
//> value int 16

__kernel void jump_flood(__global const short2 *seeds, __global short2 *nearest, int side, int reach)
{
    int2 here = (int2)(get_global_id(0), get_global_id(1));
    if (any(here >= side))
        return;
    int least = INT_MAX;
    short2 best = -1;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int2 there = here + reach * (int2)(dx, dy);
            if (there.x < 0 || there.y < 0 || there.x >= side || there.y >= side)
                continue;
            short2 seed = seeds[there.y * side + there.x];
            int2 d = convert_int2(seed) - here;
            if (seed.x >= 0 && d.x * d.x + d.y * d.y < least) {
                least = d.x * d.x + d.y * d.y;
                best = seed;
            }
        }
    }
    nearest[here.y * side + here.x] = best;
}
