// Sorts each tile by counting the smaller keys in local memory.
//> let tiles=1501
//> global tiles*96
//> local 96
//> in tiles*96: ushort random 0 5000
//> out tiles*96: ushort
//> scratch 96: ushort

kernel void rank_sort_tiles(global const ushort *keys, global ushort *sorted, local ushort *tile)
{
    size_t me = get_local_id(0), n = get_local_size(0);
    ushort key = tile[me] = keys[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    size_t rank = 0;
    for (size_t other = 0; other < n; other++)
        if (tile[other] < key || (tile[other] == key && other < me))
            rank++;
    sorted[get_group_id(0) * n + rank] = key;
}
