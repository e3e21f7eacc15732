// Adds 64-bit keys to a Bloom filter, with atomic ORs.
//> let n=200003 words=250007
//> global n
//> in n: ulong random 0 1e18
//> inout words: uint
//> value ulong words*32
//> value int 4

inline ulong mix64(ulong z)
{
    z = (z ^ (z >> 33)) * 0xff51afd7ed558ccdUL;
    z = (z ^ (z >> 33)) * 0xc4ceb9fe1a85ec53UL;
    return z ^ (z >> 33);
}

__kernel void bloom_insert(__global const ulong *keys, __global uint *filter, ulong bits, int probes)
{
    ulong first = mix64(keys[get_global_id(0)]), step = mix64(first) | 1;
    for (int i = 0; i < probes; i++) {
        ulong bit = (first + i * step) % bits;
        atomic_or(filter + (bit >> 5), 1u << (bit & 31));
    }
}
