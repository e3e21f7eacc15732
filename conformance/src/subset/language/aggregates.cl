typedef struct { char tag; int2 pair; short list[3]; } Mixed;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
typedef struct { char tag __attribute__((aligned(32))); } Aligned;
typedef union { uint whole; uchar bytes[4]; float real; } Word;
struct Link { int value; struct Link* next; };

constant int table[][3] = {{1, 2}, [2] = {[1] = 9}};
constant Mixed preset = {.list = {4, 5}, .tag = 'x'};
constant char greeting[] = "hel" "lo";

Mixed changed(Mixed copy, int by) {
    copy.pair += by;
    copy.list[by % 3] = 1;
    return copy;
}

void swap(int* a, int* b) {
    int kept = *a;
    *a = *b;
    *b = kept;
}

TEST {
    CHECK(sizeof(Mixed) == 24 && sizeof(Packed) == 5 && sizeof(Aligned) == 32 && sizeof table == 36);
    CHECK(table[id % 3][1] == (id % 3 == 0 ? 2 : id % 3 == 2 ? 9 : 0));
    CHECK(preset.tag == 'x' && preset.list[one] == 5 && preset.pair.y == 0 && greeting[4 * one] == 'o');

    Mixed first = {1, (int2)(2, 3)}, second = changed(first, id);
    CHECK(first.pair.x == 2 && first.list[id % 3] == 0 && second.pair.y == 3 + id && second.list[id % 3] == 1);
    CHECK((id & 1 ? first : second).pair.x == (id & 1 ? 2 : 2 + id) && ((Packed){1, id}).value == id);

    Packed packed[2] = {{0, 0}, {1, 0x01020304}};
    Word word = {packed[one].value};
    word.bytes[id % 4] = 0;
    CHECK(word.whole == (0x01020304 & ~(0xff << id % 4 * 8)));
    word.real = one;
    CHECK(word.whole == 0x3f800000);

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
