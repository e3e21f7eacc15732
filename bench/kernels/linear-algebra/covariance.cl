// The covariance matrix of centred columns; each work-item fills two mirrored entries.
//> let columns=251 rows=700
//> global columns columns
//> local 32 8
//> in rows*columns: float random -1 1
//> out columns*columns: float
//> value int columns
//> value int rows

__kernel void covariance(__global const float *data, __global float *matrix, int columns, int rows)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (j >= columns || i > j)
        return;
    float sum = 0.0f;
    for (int r = 0; r < rows; r++)
        sum += data[r * columns + i] * data[r * columns + j];
    matrix[i * columns + j] = matrix[j * columns + i] = sum / (rows - 1);
}
