// The CRC-32 of each packet, with a table that each group builds in local memory.
//> let n=16001 length=300
//> global n
//> local 256
//> in n*length: uchar random 0 256
//> out n: uint
//> value uint length
//> value uint n

__kernel void crc32_packets(__global const uchar *packets, __global uint *sums, uint length, uint n)
{
    __local uint table[256];
    for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) {
        uint entry = i;
        for (int bit = 0; bit < 8; bit++)
            entry = entry & 1 ? 0xEDB88320u ^ (entry >> 1) : entry >> 1;
        table[i] = entry;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint id = get_global_id(0);
    if (id < n) {
        uint crc = ~0u;
        for (uint i = 0; i < length; i++)
            crc = table[(crc ^ packets[id * length + i]) & 0xFF] ^ (crc >> 8);
        sums[id] = ~crc;
    }
}
