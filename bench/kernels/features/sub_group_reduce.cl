// Adds up a large array: each sub-group's sum goes to its work-group's total, whatever the sub-group size.
//> let groups=16001
//> global groups*256
//> local 256
//> options -cl-std=CL3.0
//> in groups*256: int random -1000 1000
//> out groups: int

kernel void sub_group_reduce(global const int *values, global int *totals)
{
    local int total;
    if (get_local_id(0) == 0)
        total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = sub_group_reduce_add(values[get_global_id(0)]);
    if (get_sub_group_local_id() == 0)
        atomic_add(&total, sum);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = total;
}
