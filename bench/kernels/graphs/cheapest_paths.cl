// The cheapest way down a grid, several rows to a launch, with a halo in local memory.
//> let rows=20 groups=401 w=groups*216+40
//> global groups*256
//> local 256
//> in w*rows+w: int random 0 10
//> out groups*216: int
//> scratch 256: int
//> value int w
//> value int rows

__kernel void cheapest_paths(__global const int *costs, __global int *totals, __local int *row, int w, int rows)
{
    int id = get_local_id(0), items = get_local_size(0), kept = items - 2 * rows, x = get_group_id(0) * kept + id;
    int total = row[id] = costs[x];
    for (int r = 1; r <= rows; r++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        bool is_valid = id >= r && id < items - r;
        if (is_valid)
            total = min(min(row[id - 1], row[id + 1]), row[id]) + costs[r * w + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_valid)
            row[id] = total;
    }
    if (id >= rows && id < items - rows)
        totals[x - rows] = total;
}
