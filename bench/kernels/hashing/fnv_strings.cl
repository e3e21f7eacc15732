// A 64-bit FNV-1a hash of each of many strings of uneven length.
//> let n=200003 bytes=n*20
//> global n
//> local 64
//> in bytes: uchar random 32 127
//> in n+1: uint sorted 0 bytes
//> out n: ulong
//> value ulong n

ulong fnv1a(global const uchar *p, global const uchar *end)
{
    ulong hash = 0xcbf29ce484222325UL;
    while (p != end)
        hash = (hash ^ *p++) * 0x100000001b3UL;
    return hash;
}

kernel void fnv_strings(global const uchar *text, global const uint *starts, global ulong *hashes, ulong count)
{
    size_t i = get_global_id(0);
    if (i < count)
        hashes[i] = fnv1a(text + starts[i], text + starts[i + 1]);
}
