// A round of PageRank, pulling along each page's incoming links.
//> let n=100003 links=n*12
//> global n
//> local 64
//> in n+1: uint sorted 0 links
//> in links: uint random 0 n
//> in n: float random 0 1, uint random 1 30
//> out n: float
//> value uint n

typedef struct {
    float rank;
    uint degree;
} Page;

__kernel void page_rank(__global const uint *starts, __global const uint *sources, __global const Page *pages,
                        __global float *ranks, uint n)
{
    uint page = get_global_id(0);
    if (page >= n)
        return;
    float sum = 0;
    for (uint link = starts[page]; link != starts[page + 1]; link++) {
        Page source = pages[sources[link]];
        sum += source.rank / source.degree;
    }
    ranks[page] = 0.15f / n + 0.85f * sum;
}
