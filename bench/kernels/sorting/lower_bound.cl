// Where each key would go in a sorted table.
//> let n=300007 entries=100003
//> global n
//> local 64
//> in entries: uint sorted 0 4e9
//> in n: uint random 0 4e9
//> out n: uint
//> value uint entries
//> value uint n

__kernel void lower_bound(__global const uint *table, __global const uint *keys, __global uint *places, uint entries,
                          uint n)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    uint low = 0, high = entries;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (table[middle] < keys[i])
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = low;
}
