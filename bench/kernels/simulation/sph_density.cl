// The density of each fluid particle, from the particles of the nine cells around it.
//> let side=110 n=side*side*7
//> global n
//> local 128
//> options -cl-mad-enable
//> in n: float2 random 0 1
//> in n: uint sorted 0 side*side
//> in side*side+1: uint sorted 0 n
//> out n: float
//> value int side
//> value uint n

// Positions are relative to their cell, whose side is the smoothing length.
__kernel void sph_density(__global const float2 *positions, __global const uint *cells, __global const uint *starts,
                          __global float *density, int side, uint n)
{
    uint i = get_global_id(0);
    if (i >= n)
        return;
    int cx = cells[i] % side, cy = cells[i] / side;
    float sum = 0.0f;
    for (int y = max(cy - 1, 0); y <= min(cy + 1, side - 1); y++) {
        for (int x = max(cx - 1, 0); x <= min(cx + 1, side - 1); x++) {
            float2 own = positions[i] + (float2)(cx - x, cy - y);
            for (uint j = starts[y * side + x]; j < starts[y * side + x + 1]; j++) {
                float2 r = own - positions[j];
                float overlap = 1.0f - dot(r, r);
                if (overlap > 0.0f)
                    sum += pown(overlap, 3);
            }
        }
    }
    density[i] = sum * 4.0f * M_1_PI_F;
}
