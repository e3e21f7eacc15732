// Scores of a global alignment, one 16x16 tile a group, filled along its anti-diagonals.
//> let tiles=3001
//> global tiles*16
//> local 16
//> in tiles*256: int random -4 9
//> in tiles*33: int random -50 50
//> out tiles*256: int
//> value int 3

#define SIDE 16

int best_of(int a, int b, int c) { return max(a, max(b, c)); }

__kernel void align_tiles(__global const int *similarity, __global const int *borders, __global int *scores, int gap)
{
    __local int cell[SIDE + 1][SIDE + 1], match[SIDE][SIDE];
    int t = get_local_id(0), tile = get_group_id(0);
    for (int row = 0; row < SIDE; row++)
        match[row][t] = similarity[(tile * SIDE + row) * SIDE + t];
    if (t == 0)
        cell[0][0] = borders[tile * 33];
    cell[0][t + 1] = borders[tile * 33 + 1 + t];
    cell[t + 1][0] = borders[tile * 33 + 17 + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int diagonal = 0; diagonal < 2 * SIDE - 1; diagonal++) {
        int x = t + 1, y = diagonal - t + 1;
        if (y >= 1 && y <= SIDE)
            cell[y][x] = best_of(cell[y - 1][x - 1] + match[y - 1][x - 1], cell[y][x - 1] - gap, cell[y - 1][x] - gap);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int row = 0; row < SIDE; row++)
        scores[(tile * SIDE + row) * SIDE + t] = cell[row + 1][t + 1];
}
