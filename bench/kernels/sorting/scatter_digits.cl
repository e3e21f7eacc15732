// The last phase of a radix sort: each work-item moves its keys to the places that its counts give.
//> let items=2048 each=250
//> global items
//> local 64
//> in items*each: uint random 0 4e9
//> out items*each: uint
//> value uint each
//> value uint 12

__kernel void scatter_digits(__global const uint *keys, __global uint *sorted, uint each, uint shift)
{
    uint first = get_global_id(0) * each, places[16] = {0};
    for (uint i = first; i < first + each; i++)
        places[keys[i] >> shift & 15]++;
    for (uint digit = 0, next = first; digit < 16; digit++) {
        uint count = places[digit];
        places[digit] = next;
        next += count;
    }
    for (uint i = first; i < first + each; i++)
        sorted[places[keys[i] >> shift & 15]++] = keys[i];
}
