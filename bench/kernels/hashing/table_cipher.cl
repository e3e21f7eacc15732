// Ten rounds of a block cipher of the AES kind, with its table in local memory.
//> let n=65521
//> global n
//> local 256
//> in n: uint4 random 0 4e9
//> in 256: uint random 0 4e9
//> in 11: uint4 random 0 4e9
//> out n: uint4
//> value uint n

uint column(__local const uint *table, uint a, uint b, uint c, uint d)
{
    return table[a & 255] ^ rotate(table[b >> 8 & 255], 8u) ^ rotate(table[c >> 16 & 255], 16u) ^ rotate(table[d >> 24], 24u);
}

__kernel void table_cipher(__global const uint4 *plain, __global const uint *mixing, __constant uint4 *keys,
                           __global uint4 *cipher, uint blocks)
{
    __local uint table[256];
    for (size_t i = get_local_id(0); i < 256; i += get_local_size(0))
        table[i] = mixing[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    size_t id = get_global_id(0);
    if (id >= blocks)
        return;
    uint4 s = plain[id] ^ keys[0];
    for (int round = 1; round <= 10; round++)
        s = (uint4)(column(table, s.x, s.y, s.z, s.w), column(table, s.y, s.z, s.w, s.x),
                    column(table, s.z, s.w, s.x, s.y), column(table, s.w, s.x, s.y, s.z)) ^ keys[round];
    cipher[id] = s;
}
