// One step of heat flow through a stack of layers; each work-item walks down its column.
//> let w=250 h=246 layers=9
//> global w h
//> in w*h*layers: float random 300 340
//> in w*h*layers: float random 0 1
//> out w*h*layers: float
//> value int w, int h, int layers, float 0.11, float 0.09, float 0.05

typedef struct {
    int w, h, layers;
    float across, along, down;
} Grid;

__kernel void chip_heat(__global const float *before, __global const float *power, __global float *after, Grid g)
{
    int x = get_global_id(0), y = get_global_id(1), plane = g.w * g.h, at = y * g.w + x;
    int west = x == 0 ? at : at - 1, east = x == g.w - 1 ? at : at + 1;
    int north = y == 0 ? at : at - g.w, south = y == g.h - 1 ? at : at + g.w;
    float above = before[at], here = above, keep = 1 - 2 * (g.across + g.along + g.down);
    for (int z = 0; z < g.layers; z++) {
        float below = z + 1 < g.layers ? before[at + plane] : here;
        after[at] = keep * here + g.across * (before[west] + before[east]) + g.along * (before[north] + before[south]) +
                    g.down * (above + below) + power[at];
        above = here;
        here = below;
        at += plane, west += plane, east += plane, north += plane, south += plane;
    }
}
