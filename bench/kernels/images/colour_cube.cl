// Colour grading by trilinear interpolation in a table.
//> let w=1021 h=577 side=17
//> global w h
//> slack 1
//> in w*h*3: uchar random 0 256
//> in side*side*side: float4 random 0 1
//> out w*h*3: uchar
//> value int side

float4 along_red(__global const float4 *cube, int at, float share) { return mix(cube[at], cube[at + 1], share); }

__kernel void colour_cube(__global const uchar *source, __global const float4 *cube, __global uchar *result, int side)
{
    size_t pixel = get_global_id(1) * get_global_size(0) + get_global_id(0);
    float3 place = convert_float3(vload3(pixel, source)) * ((side - 1) / 255.0f);
    int3 cell = min(convert_int3(place), side - 2);
    float3 share = place - convert_float3(cell);
    int at = (cell.z * side + cell.y) * side + cell.x, plane = side * side;
    float4 front = mix(along_red(cube, at, share.x), along_red(cube, at + side, share.x), share.y);
    float4 back = mix(along_red(cube, at + plane, share.x), along_red(cube, at + plane + side, share.x), share.y);
    vstore3(convert_uchar3_sat_rte(mix(front, back, share.z).xyz * 255), pixel, result);
}
