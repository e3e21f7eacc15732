// The mean and variance of each column of a tall table, by Welford's method.
//> let rows=3001 columns=1003
//> global columns
//> local 16
//> tolerance 1e-3
//> in rows*columns: float random 0 10
//> out columns: float2
//> value ulong rows
//> value ulong columns

__kernel void column_moments(__global const float *table, __global float2 *moments, ulong rows, ulong columns)
{
    size_t column = get_global_id(0);
    if (column >= columns)
        return;
    float mean = 0, squares = 0;
    for (size_t row = 0; row < rows; row++) {
        float x = table[row * columns + column], change = x - mean;
        mean += change / (row + 1);
        squares += change * (x - mean);
    }
    moments[column] = (float2)(mean, squares / rows);
}
