// A matrix of 4-bit weights in blocks of 32, times a vector; a group has a row.
//> let rows=2003 blocks=128
//> global rows*32
//> local 32
//> options -cl-fast-relaxed-math
//> tolerance 1e-3
//> in rows*blocks: ushort random 11000 13000, uchar[16] random 0 256
//> in blocks*32: float random -1 1
//> out rows: float
//> value int blocks

typedef struct {
    ushort scale;
    uchar nibbles[16];
} Block;

float block_product(__global const Block *block, __global const float *x)
{
    float sum = 0;
    for (int i = 0; i < 16; i++)
        sum += ((block->nibbles[i] & 15) - 8) * x[i] + ((block->nibbles[i] >> 4) - 8) * x[i + 16];
    return sum * vload_half(0, (__global const half *)&block->scale);
}

__kernel void nibble_matvec(__global const Block *matrix, __global const float *x, __global float *y, int blocks)
{
    __local float partial[32];
    int row = get_group_id(0), id = get_local_id(0);
    float sum = 0;
    for (int b = id; b < blocks; b += 32)
        sum += block_product(matrix + row * blocks + b, x + b * 32);
    partial[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 16; step > 0; step /= 2) {
        if (id < step)
            partial[id] += partial[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        y[row] = partial[0];
}
