// A phase of sample sort: each group counts its keys between splitters that it keeps in local memory.
//> let groups=211 each=2500
//> global groups*128
//> local 128
//> in groups*each: float random 0 1
//> in 127: float sorted 0 1
//> out groups*128: uint
//> value uint each

__kernel void sample_buckets(__global const float *keys, __global const float *splitters, __global uint *counts, uint each)
{
    __local float bounds[127];
    __local uint own[128];
    uint id = get_local_id(0);
    if (id < 127)
        bounds[id] = splitters[id];
    own[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < each; i += get_local_size(0)) {
        float key = keys[get_group_id(0) * each + i];
        uint bucket = 0;
        for (uint reach = 64; reach > 0; reach /= 2)
            if (bounds[bucket + reach - 1] < key)
                bucket += reach;
        atomic_inc(&own[bucket]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[id * get_num_groups(0) + get_group_id(0)] = own[id];
}
