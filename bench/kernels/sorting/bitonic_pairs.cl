// One pass of a bitonic sort of keys with their values, in global memory.
//> let n=1048576
//> global n/2
//> local 256
//> inout n: uint random 0 4e9, uint ramp 0 1
//> value uint 9
//> value uint 4

typedef struct {
    uint key, value;
} Entry;

__kernel void bitonic_pairs(__global Entry *entries, uint stage, uint pass)
{
    uint id = get_global_id(0), distance = 1u << (stage - pass);
    uint left = id % distance + id / distance * 2 * distance, right = left + distance;
    bool ascending = (id >> stage & 1) == 0;
    Entry a = entries[left], b = entries[right];
    if ((a.key > b.key) == ascending) {
        entries[left] = b;
        entries[right] = a;
    }
}
