// Odd-even transposition sort of each tile in local memory, until no pair swaps.
//> let tiles=500
//> global tiles*64
//> local 64
//> inout tiles*128: int random -1e6 1e6
//> scratch 128: int

bool exchange(__local int *pair)
{
    int a = pair[0], b = pair[1];
    if (a <= b)
        return false;
    pair[0] = b;
    pair[1] = a;
    return true;
}

__kernel void odd_even_sort(__global int *data, __local int *tile)
{
    __local int changed;
    const uint t = get_local_id(0), n = 2 * get_local_size(0);
    event_t copy = async_work_group_copy(tile, data + get_group_id(0) * n, n, 0);
    wait_group_events(1, &copy);
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t == 0)
            changed = 0;
        bool swapped = exchange(tile + 2 * t);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (2 * t + 2 < n)
            swapped |= exchange(tile + 2 * t + 1);
        if (swapped)
            atomic_or(&changed, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (changed);
    copy = async_work_group_copy(data + get_group_id(0) * n, tile, n, 0);
    wait_group_events(1, &copy);
}
