// Content-defined chunking: counts the cut points that a rolling hash finds in each segment.
//> let segments=1021 length=4096
//> global segments
//> in segments*length: uchar random 0 256
//> in 256: ulong random 0 1e19
//> out segments: uint2
//> value uint length
//> value ulong 127

__kernel void rolling_chunks(__global const uchar *data, __constant ulong *gears, __global uint2 *cuts, uint length, ulong mask)
{
    size_t start = get_global_id(0) * length;
    ulong hash = 0;
    uint count = 0, last = 0;
    for (uint i = 0; i < length; i++) {
        hash = (hash << 1) + gears[data[start + i]];
        if (i - last >= 32 && (hash >> 40 & mask) == 0) {
            count++;
            last = i;
        }
    }
    cuts[get_global_id(0)] = (uint2)(count, last);
}
