// A radar detector: a cell is a target if it stands out from the mean of the cells around a guard band.
//> let cells=2003 sweeps=251
//> global cells sweeps
//> in cells*sweeps: float2 random -1 1
//> out cells*sweeps: float
//> value int cells, int 12, int 2, float 1.5

typedef struct {
    int cells, reach, guard;
    float factor;
} Window;

float power(float2 z) { return z.x * z.x + z.y * z.y; }

__kernel void detect_peaks(__global const float2 *echoes, __global float *margin, Window w)
{
    int cell = get_global_id(0), used = 0;
    __global const float2 *sweep = echoes + get_global_id(1) * w.cells;
    float noise = 0;
    for (int k = max(cell - w.reach, 0); k <= min(cell + w.reach, w.cells - 1); k++) {
        if (abs(k - cell) > w.guard) {
            noise += power(sweep[k]);
            used++;
        }
    }
    margin[get_global_id(1) * w.cells + cell] = fmax(power(sweep[cell]) - w.factor * noise / used, 0.0f);
}
