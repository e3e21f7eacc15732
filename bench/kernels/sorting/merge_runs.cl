// One pass of a merge sort: each work-item merges two sorted runs.
//> let run=48 pairs=10007
//> global pairs
//> in pairs*run*2: float random 0 1
//> out pairs*run*2: float
//> value uint run

__kernel void merge_runs(__global const float *from, __global float *to, uint run)
{
    size_t left = get_global_id(0) * 2 * run, middle = left + run, right = middle, end = middle + run, out = left;
    while (left < middle && right < end) {
        if (from[left] <= from[right])
            to[out++] = from[left++];
        else
            to[out++] = from[right++];
    }
    while (left < middle)
        to[out++] = from[left++];
    while (right < end)
        to[out++] = from[right++];
}
