struct Link { int value; struct Link* next; };

void swap(int* a, int* b) {
    int kept = *a;
    *a = *b;
    *b = kept;
}

TEST {
    int grid[4][5] = {0}, (*row)[5] = grid + id % 4, other = 6;
    swap(&(*row)[2], &other);
    CHECK(grid[id % 4][2] == 6 && other == 0 && &(*row)[2] - row[0] == 2 && row >= grid);

    struct Link last = {id, 0}, head = {1, &last};
    int sum = 0;
    for (struct Link* link = id & 1 ? &head : &last; link; link = link->next) sum += link->value;
    CHECK(sum == id + (id & 1));

    global uchar* own = (global uchar*)(scratch + id);
    own[1] = 2;
    CHECK(scratch[id] == 512);
}
