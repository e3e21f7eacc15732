// One stream-and-collide step of a D2Q9 fluid on a periodic grid with obstacles.
//> let nx=701 ny=503
//> global nx ny
//> in 9*nx*ny: float random 0.08 0.14
//> out 9*nx*ny: float
//> in nx*ny: uchar random 0 1.05
//> value int nx
//> value int ny
//> value float 1.7

__constant int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float weight[9] = {4.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 9, 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

#define AT(q, x, y) (((q) * ny + (y)) * nx + (x))

__kernel void lattice_boltzmann(__global const float *restrict src, __global float *restrict dst,
                                __global const uchar *solid, const int nx, const int ny, const float omega)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float f[9], rho = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = src[AT(q, (x - ex[q] + nx) % nx, (y - ey[q] + ny) % ny)];
        rho += f[q];
        ux += ex[q] * f[q];
        uy += ey[q] * f[q];
    }
    if (solid[y * nx + x]) {
        for (int q = 0; q < 9; q++)
            dst[AT(q, x, y)] = f[opposite[q]];
        return;
    }
    ux /= rho;
    uy /= rho;
    for (int q = 0; q < 9; q++) {
        float eu = ex[q] * ux + ey[q] * uy;
        float equilibrium = weight[q] * rho * (1 + 3 * eu + 4.5f * eu * eu - 1.5f * (ux * ux + uy * uy));
        dst[AT(q, x, y)] = f[q] + omega * (equilibrium - f[q]);
    }
}
