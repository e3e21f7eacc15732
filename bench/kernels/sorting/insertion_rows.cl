// Sorts many short rows of keys with their values, by insertion in private memory.
//> let rows=30011 width=24
//> global rows
//> local 64
//> inout rows*width: float random 0 1000
//> inout rows*width: int ramp 0 1
//> in rows: uchar random 8 width+1
//> value int rows

#define WIDTH 24

__kernel void insertion_rows(__global float *keys, __global int *values, __global const uchar *lengths, int rows)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    float k[WIDTH];
    int v[WIDTH];
    int n = lengths[row];
    for (int i = 0; i < n; i++) {
        float key = keys[row * WIDTH + i];
        int j = i;
        while (j > 0 && k[j - 1] > key) {
            k[j] = k[j - 1];
            v[j] = v[j - 1];
            j--;
        }
        k[j] = key;
        v[j] = values[row * WIDTH + i];
    }
    for (int i = 0; i < n; i++) {
        keys[row * WIDTH + i] = k[i];
        values[row * WIDTH + i] = v[i];
    }
}
