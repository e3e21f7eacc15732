// The SHA-256 compression of one block for each work-item. The round constants come from a buffer.
//> let n=60000
//> global n
//> local 32
//> in n*16: uint random 0 4294967296
//> in 64: uint random 0 4294967296
//> inout n*8: uint random 0 4294967296

#define ROTR(x, n) rotate((uint)(x), (uint)(32 - (n)))

static uint choose(uint x, uint y, uint z) { return bitselect(z, y, x); }
static uint majority(uint x, uint y, uint z) { return (x & y) | (z & (x | y)); }

__kernel void sha256_blocks(__global const uint *blocks, __constant uint *k, __global uint *states)
{
    const size_t gid = get_global_id(0);
    uint w[64];
    for (int t = 0; t < 16; t++)
        w[t] = blocks[gid * 16 + t];
    for (int t = 16; t < 64; t++) {
        uint s0 = ROTR(w[t - 15], 7) ^ ROTR(w[t - 15], 18) ^ (w[t - 15] >> 3);
        uint s1 = ROTR(w[t - 2], 17) ^ ROTR(w[t - 2], 19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16] + s0 + w[t - 7] + s1;
    }
    __global uint *state = states + gid * 8;
    uint a = state[0], b = state[1], c = state[2], d = state[3];
    uint e = state[4], f = state[5], g = state[6], h = state[7];
    for (int t = 0; t < 64; t++) {
        uint t1 = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + choose(e, f, g) + k[t] + w[t];
        uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + majority(a, b, c);
        h = g; g = f; f = e; e = d + t1;
        d = c; c = b; b = a; a = t1 + t2;
    }
    state[0] += a; state[1] += b; state[2] += c; state[3] += d;
    state[4] += e; state[5] += f; state[6] += g; state[7] += h;
}
