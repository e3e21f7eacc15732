typedef struct { char tag; int2 pair; short list[3]; } Mixed;
typedef union { uint whole; uchar bytes[4]; float real; } Word;

constant int table[][3] = {{1, 2}, [2] = {[1] = 9}};
constant Mixed preset = {.list = {4, 5}, .tag = 'x'};
constant char greeting[] = "hel" "lo";

Mixed changed(Mixed copy, int by) {
    copy.pair += by;
    copy.list[by % 3] = 1;
    return copy;
}

TEST {
    // "Alignment of Types": each member is aligned to its size
    CHECK(sizeof(Mixed) == 24 && sizeof table == 36);
    CHECK(table[id % 3][1] == (id % 3 == 0 ? 2 : id % 3 == 2 ? 9 : 0));
    CHECK(preset.tag == 'x' && preset.list[one] == 5 && preset.pair.y == 0 && greeting[4 * one] == 'o');

    Mixed first = {1, (int2)(2, 3)}, second = changed(first, id);
    CHECK(first.pair.x == 2 && first.list[id % 3] == 0 && second.pair.y == 3 + id && second.list[id % 3] == 1);
    CHECK((id & 1 ? first : second).pair.x == (id & 1 ? 2 : 2 + id) && ((Mixed){id}).tag == id);

    // "Reinterpreting Types Using Unions": a member reads the bytes that another wrote
    Word word = {0x01020304 * one};
    word.bytes[id % 4] = 0;
    CHECK(word.whole == (0x01020304 & ~(0xff << id % 4 * 8)));
    word.real = one;
    CHECK(word.whole == 0x3f800000);
}
