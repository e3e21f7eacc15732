// Whether each point lies in a polygon, by counting crossings.
//> let n=50021 corners=97
//> global n
//> local 128
//> in n: float2 random 0 1
//> in corners: float2 random 0 1
//> out n: char
//> scratch corners: float2
//> value int n
//> value int corners

#pragma OPENCL FP_CONTRACT OFF

__kernel void point_in_polygon(__global const float2 *points, __global const float2 *polygon, __global char *inside,
                               __local float2 *corners, int n, int count)
{
    for (int c = get_local_id(0); c < count; c += get_local_size(0))
        corners[c] = polygon[c];
    barrier(CLK_LOCAL_MEM_FENCE);
    int i = get_global_id(0);
    if (i >= n)
        return;
    float2 p = points[i];
    bool odd = false;
    for (int a = 0, b = count - 1; a < count; b = a++) {
        float2 u = corners[a], v = corners[b];
        if ((u.y > p.y) != (v.y > p.y) && p.x < (v.x - u.x) * (p.y - u.y) / (v.y - u.y) + u.x)
            odd = !odd;
    }
    inside[i] = odd;
}
