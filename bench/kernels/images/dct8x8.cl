// The 8x8 cosine transform of a picture, one group for each block.
//> let w=1280 h=720
//> global w h
//> local 8 8
//> slack 1
//> in w*h: uchar random 0 256
//> in 64: float random -0.5 0.5
//> in 64: float ramp 2 0.5
//> out w*h: short
//> value uint w

__kernel void dct8x8(__global const uchar *picture, __constant float *basis, __constant float *quantiser,
                     __global short *coefficients, uint width)
{
    __local float block[8][8], rows[8][8 + 1];
    uint i = get_local_id(0), j = get_local_id(1);
    uint at = get_global_id(1) * width + get_global_id(0);
    block[j][i] = picture[at] - 128.0f;
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (uint k = 0; k < 8; k++)
        sum += block[j][k] * basis[i * 8 + k];
    rows[j][i] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0.0f;
    for (uint k = 0; k < 8; k++)
        sum += basis[j * 8 + k] * rows[k][i];
    coefficients[at] = convert_short_rte(sum / quantiser[j * 8 + i]);
}
