// The electric half of a finite-difference step of Maxwell's equations, with a table of materials.
//> let side=77 n=side*side*side
//> global side side side
//> inout n*3: float random -1 1
//> in n*3: float random -1 1
//> in n: uchar random 0 4
//> in 4: float random 0.8 1, float random 0.1 0.5
//> value uint side

typedef struct {
    float decay, gain;
} Material;

__kernel void yee_fields(__global float *e, __global const float *h, __global const uchar *kind,
                         __constant Material *materials, uint side)
{
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x == 0 || y == 0 || z == 0)
        return;
    size_t plane = side * side, n = plane * side, at = z * plane + y * side + x;
    __global const float *hx = h + at, *hy = hx + n, *hz = hy + n;
    Material m = materials[kind[at]];
    e[at] = m.decay * e[at] + m.gain * (*hz - *(hz - side) - *hy + *(hy - plane));
    e[at + n] = m.decay * e[at + n] + m.gain * (*hx - *(hx - plane) - *hz + hz[-1]);
    e[at + 2 * n] = m.decay * e[at + 2 * n] + m.gain * (*hy - hy[-1] - *hx + *(hx - side));
}
