// The Adler-32 checksum of each block of a file.
//> let blocks=4001 length=1500
//> global blocks
//> in blocks*length: uchar random 0 256
//> out blocks: uint
//> value ulong length

__kernel void adler_blocks(__global const uchar *file, __global uint *checksums, ulong length)
{
    __global const uchar *p = file + get_global_id(0) * length, *end = p + length;
    uint low = 1, high = 0;
    while (p < end) {
        low += *p++;
        high += low;
    }
    checksums[get_global_id(0)] = high % 65521 << 16 | low % 65521;
}
