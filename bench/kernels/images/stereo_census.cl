// The disparity of each pixel of a stereo pair, by the Hamming distance of census codes.
//> let w=641 h=241
//> global w h
//> local 32 2
//> in w*h: ulong random 0 1e19
//> in w*h: ulong random 0 1e19
//> out w*h: uchar
//> value int w
//> value int h
//> value int 48

__kernel void stereo_census(__global const ulong *left, __global const ulong *right, __global uchar *disparity, int w,
                            int h, int most)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h)
        return;
    int best = 0, least = 65;
    for (int d = 0; d < most && d <= x; d++) {
        int cost = popcount(left[y * w + x] ^ right[y * w + x - d]);
        if (cost < least) {
            least = cost;
            best = d;
        }
    }
    disparity[y * w + x] = best;
}
