// The 32-bit MurmurHash3 of keys of different lengths.
//> let n=200003 bytes=n*24
//> global n
//> local 64
//> in bytes: uchar random 0 256
//> in n+1: uint sorted 0 bytes
//> out n: uint
//> value uint n
//> value uint 42

uint scramble(uint word) { return rotate(word * 0xcc9e2d51u, 15u) * 0x1b873593u; }

uint word_at(__global const uchar *p) { return p[0] | p[1] << 8 | p[2] << 16 | (uint)p[3] << 24; }

__kernel void murmur_keys(__global const uchar *text, __global const uint *starts, __global uint *hashes, uint count,
                          uint seed)
{
    size_t id = get_global_id(0);
    if (id >= count)
        return;
    __global const uchar *key = text + starts[id];
    uint length = starts[id + 1] - starts[id], hash = seed, tail = 0;
    for (uint left = length / 4; left != 0; left--, key += 4)
        hash = rotate(hash ^ scramble(word_at(key)), 13u) * 5 + 0xe6546b64u;
    switch (length & 3) {
    case 3: tail |= key[2] << 16;
    case 2: tail |= key[1] << 8;
    case 1: hash ^= scramble(tail | key[0]);
    }
    hash ^= length;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    hashes[id] = hash ^ hash >> 16;
}
