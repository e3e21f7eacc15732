// The least hash among the overlapping words of each stretch of DNA.
//> let n=20011 length=150
//> global n
//> in n*length: uchar random 65 85
//> out n: ulong
//> value uint length, uint 21

typedef struct {
    uint length, word;
} Reads;

ulong mixed(ulong key)
{
    key = (key ^ key >> 33) * 0xff51afd7ed558ccdul;
    return key ^ key >> 29;
}

__kernel void kmer_minimisers(__global const uchar *letters, __global ulong *minimisers, Reads reads)
{
    __global const uchar *read = letters + get_global_id(0) * reads.length;
    ulong forward = 0, backward = 0, least = ULONG_MAX, kept = (1ul << 2 * reads.word) - 1;
    for (uint i = 0; i < reads.length; i++) {
        ulong base = read[i] >> 1 & 3;
        forward = (forward << 2 | base) & kept;
        backward = backward >> 2 | (base ^ 2) << 2 * (reads.word - 1);
        if (i + 1 >= reads.word)
            least = min(least, mixed(min(forward, backward)));
    }
    minimisers[get_global_id(0)] = least;
}
