// The input transform of a Winograd convolution: each work-item turns a 4x4 patch into sixteen planes.
//> let tiles=27 side=2*tiles+2 channels=96
//> global tiles tiles channels
//> in channels*side*side: float random -1 1
//> out 16*channels*tiles*tiles: float
//> value uint side

float4 transformed(float4 d) { return (float4)(d.x - d.z, d.y + d.z, d.z - d.y, d.y - d.w); }

__kernel void winograd_tiles(__global const float *map, __global float *planes, uint side)
{
    size_t x = get_global_id(0), y = get_global_id(1), channel = get_global_id(2), tiles = get_global_size(0);
    size_t plane = get_global_size(2) * tiles * tiles, at = (channel * tiles + y) * tiles + x;
    float4 rows[4];
    for (int j = 0; j < 4; j++)
        rows[j] = transformed(vload4(0, map + (channel * side + 2 * y + j) * side + 2 * x));
    float4 result[4] = {rows[0] - rows[2], rows[1] + rows[2], rows[2] - rows[1], rows[1] - rows[3]};
    for (int j = 0; j < 4; j++) {
        planes[4 * j * plane + at] = result[j].x;
        planes[(4 * j + 1) * plane + at] = result[j].y;
        planes[(4 * j + 2) * plane + at] = result[j].z;
        planes[(4 * j + 3) * plane + at] = result[j].w;
    }
}
