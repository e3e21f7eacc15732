// The median of each row, by partitioning a private copy.
//> let rows=15013 length=31
//> global rows
//> local 64
//> options -DLENGTH=31
//> in rows*length: short random -30000 30000
//> out rows: short
//> value uint rows

void exchange(short *a, short *b)
{
    short kept = *a;
    *a = *b;
    *b = kept;
}

__kernel void median_rows(__global const short *rows, __global short *medians, uint count)
{
    uint row = get_global_id(0);
    if (row >= count)
        return;
    short v[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        v[i] = rows[row * LENGTH + i];
    int low = 0, high = LENGTH - 1;
    while (low < high) {
        int split = low;
        for (int i = low; i < high; i++)
            if (v[i] < v[high])
                exchange(v + i, v + split++);
        exchange(v + split, v + high);
        if (split == LENGTH / 2)
            break;
        if (split < LENGTH / 2)
            low = split + 1;
        else
            high = split - 1;
    }
    medians[row] = v[LENGTH / 2];
}
