// The mean and variance of each 5x5 window of 16-bit depths, less those that are missing.
//> let w=847 h=481
//> global w h
//> local 16 16
//> in w*h: ushort random 0 40
//> out w*h: float2
//> value int w, int h

typedef struct {
    int width, height;
} Extent;

bool is_inside(Extent e, int x, int y) { return x >= 0 && y >= 0 && x < e.width && y < e.height; }

__kernel void guided_mean(__global const ushort *depth, __global float2 *moments, Extent e)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (!is_inside(e, x, y))
        return;
    uint count = 0, sum = 0, squares = 0;
    for (int j = y - 2; j <= y + 2; j++) {
        for (int i = x - 2; i <= x + 2; i++) {
            if (!is_inside(e, i, j))
                continue;
            uint d = depth[j * e.width + i];
            if (d != 0)
                count++, sum += d, squares += d * d;
        }
    }
    float n = max(count, 1u), mean = sum / n;
    moments[y * e.width + x] = (float2)(mean, squares / n - mean * mean);
}
