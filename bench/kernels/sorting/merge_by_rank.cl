// Merges two sorted lists: each element finds its place by a binary search of the other list.
//> let n=250013
//> global n
//> in n: float sorted 0 1
//> in n: float sorted 0 1
//> out 2*n: float
//> value int n

int rank_in(__global const float *list, int n, float key, bool after_equals)
{
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (list[middle] < key || (after_equals && list[middle] == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

__kernel void merge_by_rank(__global const float *a, __global const float *b, __global float *merged, int n)
{
    int i = get_global_id(0);
    merged[i + rank_in(b, n, a[i], false)] = a[i];
    merged[i + rank_in(a, n, b[i], true)] = b[i];
}
