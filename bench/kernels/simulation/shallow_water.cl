// One step of the shallow-water equations, with reflecting walls.
//> let w=1021 h=767
//> global w h
//> local 16 8
//> in w*h: float random 1 2, float2 random -0.1 0.1
//> out w*h: float, float2
//> value int2 1021
//> value int h
//> value float 0.01

typedef struct {
    float depth;
    float2 flow;
} Cell;

Cell flux(Cell c, float2 normal)
{
    float speed = dot(c.flow, normal) / c.depth;
    return (Cell){c.depth * speed, c.flow * speed + 4.905f * c.depth * c.depth * normal};
}

__kernel void shallow_water(__global const Cell *now, __global Cell *next, int2 pitch, int height, float dt)
{
    int x = get_global_id(0), y = get_global_id(1), w = pitch.x;
    if (x >= w || y >= height)
        return;
    Cell west = now[y * w + max(x - 1, 0)], east = now[y * w + min(x + 1, w - 1)];
    Cell north = now[max(y - 1, 0) * w + x], south = now[min(y + 1, height - 1) * w + x];
    Cell a = flux(west, (float2)(1, 0)), b = flux(east, (float2)(1, 0));
    Cell c = flux(north, (float2)(0, 1)), d = flux(south, (float2)(0, 1));
    next[y * w + x].depth = (west.depth + east.depth + north.depth + south.depth) / 4 -
                            dt * (b.depth - a.depth + d.depth - c.depth);
    next[y * w + x].flow = (west.flow + east.flow + north.flow + south.flow) / 4 -
                           dt * (b.flow - a.flow + d.flow - c.flow);
}
