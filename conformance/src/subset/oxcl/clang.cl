// What the standard leaves open or reserves, as Clang has it.

typedef struct { char tag; long long whole; } Wide;
constant Wide table[2] = {{1, -2}, {3, 1LL << 100}};

static long long tripled(long long x) { return 3 * x; }
static int next(int* count) { return ++*count; }

typedef struct { int first, second; } Pair;
static Pair next_pair(int* count) { return (Pair){next(count), 0}; }

static int kind(long long x) {
    switch (x) {
    case -1: return 1;
    case 0xffffffffffffffffLL: return 2;
    case 1: return 3;
    case (1LL << 64) + 1: return 4;
    }
    return 0;
}

TEST {
    ulong all = -(ulong)one;
    CHECK(all * 3ULL >> 64 == 2 && (ulong)((1ULL << 64 * one) - 1) == all && -one % 7ULL == 3 && all != ~0ULL);
    CHECK(table[one].whole >> 98 == 4 && tripled(table[one - 1].whole) == -6 && min(all, 2ULL) == 2);
    Wide wide = table[one];
    wide.whole += id;
    CHECK(wide.whole-- == (1LL << 100) + id && (wide.whole <<= 1) == (2LL << 100) + 2 * id - 2);
    CHECK(kind(-one) == 1 && kind(all) == 2 && kind(one) == 3 && kind(all + 2LL) == 4 && kind(all + 1LL) == 0);
    switch (-one * 1LL) {
    case 0xffffffffffffffffLL: CHECK(0);
    case -1: break;
    default: CHECK(0);
    }
    CHECK(__builtin_clzll(one) == 127 && as_ulong2(all + 6ULL).x == 5 && as_ulong2(all + 6ULL).y == 1);

    bool yes = one;
    CHECK(((int4)(yes)).w == 1 && ((int4)yes).w == -1 && ((float2)(yes)).y == 1 && ((float2)yes).y == -1);

    typedef int Halves __attribute__((vector_size(8)));
    long five = 5 * one;
    CHECK(((Halves)five)[0] == 5 && ((Halves)five)[1] == 0);

    // Operands are evaluated from left to right, but for the assignment of a number.
    int count = 0, numbers[3] = {0};
    CHECK(!(next(&count) > next(&count)) && next(&count) - (float)next(&count) * next(&count) == -17);
    count = 0;
    numbers[next(&count)] += next(&count);
    CHECK(numbers[1] == 0 && numbers[2] == 1);
    count = 0;
    Pair pairs[3] = {0};
    pairs[next(&count)] = next_pair(&count);
    CHECK(pairs[1].first == 2);
    Pair ordered = {.second = next(&count), .first = next(&count)};
    CHECK(ordered.first == 3 && ordered.second == 4);
    union { Pair pair; int words[2]; } either = {.pair.first = one, .words[1] = 2};
    CHECK(either.words[0] == 0);

    // A break in a loop's condition leaves that loop.
    int rounds = 0;
    for (; rounds < 2; rounds++) {
        while (({ if (one) break; 1; })) {}
    }
    CHECK(rounds == 2);
}
