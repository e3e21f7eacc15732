// Tries nonces with SipHash-2-4, and keeps each group's best count of leading zeros.
//> let groups=2000
//> global groups*128
//> local 128
//> value ulong2 random 0 1e18
//> value uint 4
//> out groups: uint

typedef struct { ulong v0, v1, v2, v3; } Sip;

void rounds(Sip *s, int count)
{
    while (count--) {
        s->v0 += s->v1; s->v1 = rotate(s->v1, 13UL) ^ s->v0; s->v0 = rotate(s->v0, 32UL);
        s->v2 += s->v3; s->v3 = rotate(s->v3, 16UL) ^ s->v2;
        s->v0 += s->v3; s->v3 = rotate(s->v3, 21UL) ^ s->v0;
        s->v2 += s->v1; s->v1 = rotate(s->v1, 17UL) ^ s->v2; s->v2 = rotate(s->v2, 32UL);
    }
}

void absorb(Sip *s, ulong word)
{
    s->v3 ^= word;
    rounds(s, 2);
    s->v0 ^= word;
}

__kernel void siphash_search(ulong2 key, uint tries, __global uint *best)
{
    __local uint group_best;
    if (get_local_id(0) == 0)
        group_best = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < tries; i++) {
        Sip s = {key.x ^ 0x736f6d6570736575UL, key.y ^ 0x646f72616e646f6dUL,
                 key.x ^ 0x6c7967656e657261UL, key.y ^ 0x7465646279746573UL};
        absorb(&s, (ulong)get_global_id(0) * tries + i);
        absorb(&s, 8UL << 56);
        s.v2 ^= 0xff;
        rounds(&s, 4);
        uint zeros = clz(s.v0 ^ s.v1 ^ s.v2 ^ s.v3);
        if (zeros >= 5)
            atomic_max(&group_best, zeros);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        best[get_group_id(0)] = group_best;
}
