// The edit distance from one query to each of many DNA reads, row by row.
//> let reads=8009 length=48
//> global reads
//> local 64
//> in reads*length: char random 0 4
//> in 40: char random 0 4
//> out reads: ushort
//> value int length
//> value int 40
//> value int reads

#define MAX_QUERY 64

__kernel void edit_distance(__global const char *reads, __constant char *query, __global ushort *distances,
                            int read_length, int query_length, int count)
{
    int id = get_global_id(0);
    if (id >= count)
        return;
    ushort row[MAX_QUERY + 1];
    for (int j = 0; j <= query_length; j++)
        row[j] = j;
    for (int i = 1; i <= read_length; i++) {
        char base = reads[id * read_length + i - 1];
        ushort diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= query_length; j++) {
            ushort above = row[j];
            row[j] = min(min(above, row[j - 1]) + 1, diagonal + (base != query[j - 1]));
            diagonal = above;
        }
    }
    distances[id] = row[query_length];
}
