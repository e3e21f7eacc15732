// One Horn-Schunck iteration on a field of motion vectors.
//> let w=643 h=481
//> global w h
//> in w*h: float2 random -2 2
//> in w*h: float[3] random -1 1
//> out w*h: float2
//> value int w, int h, float 0.5

typedef struct {
    float x, y, t;
} Slopes;

typedef struct {
    int width, height;
    float smoothness;
} Field;

int mirrored(int at, int size) { return at < 0 ? -at : at >= size ? 2 * size - at - 2 : at; }

__kernel void optical_flow(__global const float2 *flow, __global const Slopes *slopes, __global float2 *next, Field f)
{
    int x = get_global_id(0), y = get_global_id(1), row = y * f.width;
    float2 mean = 0.25f * (flow[row + mirrored(x - 1, f.width)] + flow[row + mirrored(x + 1, f.width)] +
                           flow[mirrored(y - 1, f.height) * f.width + x] + flow[mirrored(y + 1, f.height) * f.width + x]);
    Slopes s = slopes[row + x];
    float residue = (s.x * mean.x + s.y * mean.y + s.t) / (f.smoothness + s.x * s.x + s.y * s.y);
    next[row + x] = mean - residue * (float2)(s.x, s.y);
}
