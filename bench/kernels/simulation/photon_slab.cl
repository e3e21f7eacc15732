// Photons scatter in a slab until they leave or are absorbed; each work-item counts those that get through.
//> let n=8000
//> global n
//> local 64
//> slack 3
//> out n: uint
//> value float 4, float 0.9, uint 24

typedef struct {
    float thickness, albedo;
    uint photons;
} Slab;

float uniform_from(ulong *state)
{
    *state = *state * 6364136223846793005ul + 1442695040888963407ul;
    return ((*state >> 40) + 1) * 0x1p-24f;
}

__kernel void photon_slab(__global uint *passed, Slab slab)
{
    uint count = 0;
    for (uint photon = 0; photon < slab.photons; photon++) {
        ulong state = (get_global_id(0) * slab.photons + photon) * 0x9e3779b97f4a7c15ul;
        float depth = 0, direction = 1;
        do {
            depth -= direction * log(uniform_from(&state));
            direction = 2 * uniform_from(&state) - 1;
        } while (depth >= 0 && depth < slab.thickness && uniform_from(&state) < slab.albedo);
        count += depth >= slab.thickness;
    }
    passed[get_global_id(0)] = count;
}
