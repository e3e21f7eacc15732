// Sums each pixel's rays from a sinogram.
//> let side=301 angles=120 bins=430
//> global side side
//> tolerance 1e-3
//> in angles*bins: float random 0 1
//> in angles: float2 random -0.7 0.7
//> out side*side: float
//> value int angles
//> value int bins

__kernel void back_project(__global const float *sinogram, __constant float2 *directions, __global float *slice,
                           int angles, int bins)
{
    const int side = get_global_size(0);
    float2 p = (float2)(get_global_id(0), get_global_id(1)) - side / 2.0f;
    float sum = 0;
    for (int a = 0; a < angles; a++) {
        float whole, part = fract(dot(p, directions[a]) + bins / 2.0f, &whole);
        __global const float *row = sinogram + a * bins + (int)whole;
        sum += mix(row[0], row[1], part);
    }
    slice[get_global_id(1) * side + get_global_id(0)] = sum;
}
