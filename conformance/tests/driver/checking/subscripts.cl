#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct { int head[3]; int tail; } Record;
typedef struct { int count; int items[1]; } List;

kernel void into_the_next_member(global Record *a) {
    if (I < 4) a[I].head[I] = 1; //! out-of-bounds index in kernel 'into_the_next_member' | work-item (3, 0, 0) | index 3 of an array of 3 elements
}

kernel void into_the_row_before(global int *a) {
    int rows[3][4] = {{0}};
    a[I] = rows[1][I % 4 - 1]; //! out-of-bounds index | index -1 of an array of 4 elements
}

kernel void in_the_middle_of_three(global int *a) {
    local Record records[2][2][2];
    if (L == 0) records[0][2][0].tail = 1; //! index 2 of an array of 2 elements
}

kernel void through_a_pointer_to_rows(global int *a) {
    global int (*rows)[2] = (global int (*)[2])a;
    if (I == 0) rows[0][2]++; //! index 2 of an array of 2 elements
}

kernel void by_a_whole_struct(global Record *a) {
    struct { Record two[2]; Record third; } all = {0};
    if (I < 3) a[I] = all.two[I]; //! index 2 of an array of 2 elements
}

// An address may be that of the end, and a pointer may walk over all rows.
kernel void addresses_and_flexible_members(global int *a, global List *b) {
    int rows[2][4] = {{0}};
    int *end = &rows[0][4], *flat = &rows[0][0];
    a[I] = flat[I % 8] + end[-1] + b->items[I % 8] + (&rows[0])[1][3];
}
