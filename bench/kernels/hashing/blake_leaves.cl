// Ten rounds of a compression function of the BLAKE2s kind on each leaf, with a given order of its words.
//> let n=50021
//> global n
//> local 64
//> in n*16: uint random 0 4e9
//> in 160: uchar random 0 16
//> out n*8: uint
//> value uint n

void mix_four(uint *v, int a, int b, int c, int d, uint x, uint y)
{
    v[a] += v[b] + x, v[d] = rotate(v[d] ^ v[a], 16u), v[c] += v[d], v[b] = rotate(v[b] ^ v[c], 20u);
    v[a] += v[b] + y, v[d] = rotate(v[d] ^ v[a], 24u), v[c] += v[d], v[b] = rotate(v[b] ^ v[c], 25u);
}

__kernel void blake_leaves(__global const uint *leaves, __constant uchar *orders, __global uint *digests, uint count)
{
    size_t id = get_global_id(0);
    if (id >= count)
        return;
    uint m[16], v[16];
    for (int i = 0; i < 16; i++)
        m[i] = leaves[16 * id + i], v[i] = 0x9e3779b9u * (i + 1);
    for (int round = 0; round < 10; round++, orders += 16) {
        for (int i = 0; i < 4; i++)
            mix_four(v, i, 4 + i, 8 + i, 12 + i, m[orders[2 * i]], m[orders[2 * i + 1]]);
        for (int i = 0; i < 4; i++)
            mix_four(v, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4, m[orders[8 + 2 * i]], m[orders[9 + 2 * i]]);
    }
    for (int i = 0; i < 8; i++)
        digests[8 * id + i] = v[i] ^ v[i + 8];
}
