// GNU C and its built-ins, as Clang accepts them in kernels.

typedef struct { int a, b; } Pair;
enum Small : uchar { LOW = 1, HIGH = 255 };

#pragma pack(push, 2)
typedef struct { char tag; long value; } Tight;
#pragma pack(pop)
typedef struct { char tag; long value; } Loose;

constant int target = 9;
constant int grid[3][4] = {[0 ... 2][1 ... 3] = 5, [1][2] = 6};
constant Pair pairs[] = {[0 ... 3] = {1, 2}, [1] = {5}, {b : 4}};
constant int* constant pointers[3] = {[0 ... 2] = &target, [1] = 0};

#define FIRST_SET(bits) ({ __label__ out; int at = 0; for (;; at++) if (bits >> at & 1) goto out; out: at; })
#define SQUARE(x) ({ __auto_type value = (x); value * value; })

TEST {
    int count = id;
    CHECK((count++ ?: 70) == (id ? id : 70) && count == id + 1);
    CHECK(((global int*)0 ?: scratch) == scratch && (lid ?: 0.5f) == (lid ? lid : 0.5f));
    CHECK(SQUARE(one * 1.5f) == 2.25f && SQUARE(++count) == (id + 2) * (id + 2) && count == id + 2);
    CHECK(FIRST_SET(8 * one) + FIRST_SET(2 * one) == 4);
    CHECK(sizeof(enum Small) == 1 && HIGH + one == 256 && sizeof(Tight) == 10 && sizeof(Loose) == 16);

    CHECK(grid[one - 1][0] == 0 && grid[one - 1][1] == 5 && grid[one][2] == 6 && grid[one + 1][3] == 5);
    CHECK(pairs[one - 1].b == 2 && pairs[one].a == 5 && pairs[one].b == 0 && pairs[2 * one].a == 0);
    CHECK(sizeof pairs == 32 && *pointers[one - 1] == 9 && pointers[one] == 0);
    Pair own[5] = {[0] = {8, 8}, [0 ... 1] = {7}, [2 ... 4] = {id, 3}, [3] = {.b = 1}};
    CHECK(own[0].a == 7 && own[0].b == 0 && own[2].a == id && own[4].a == id && own[3].a == 0);

    int sum;
    uint carry;
    uchar byte;
    long wide;
    ulong huge;
    CHECK(__builtin_add_overflow(INT_MAX, id, &sum) == (id > 0) && sum == as_int(0x7fffffffu + id));
    CHECK(__builtin_sub_overflow(5u, id, &byte) == (id > 5) && byte == (uchar)(5 - id));
    CHECK(!__builtin_add_overflow(ULONG_MAX, -one, &huge) && __builtin_add_overflow(ULONG_MAX, one, &huge));
    CHECK(!__builtin_mul_overflow(1UL << 63, -one, &wide) && wide == LONG_MIN);
    CHECK(__builtin_mul_overflow(LONG_MIN, -one, &wide) && !__builtin_mul_overflow(LONG_MIN, -one, &huge));
    CHECK(__builtin_umul_overflow(1u << 31, lid, &carry) == (lid > 1));
    CHECK(__builtin_mul_overflow(1L << 32, (long)one << 32, &wide));
    CHECK(__builtin_addc(UINT_MAX, 0, lid & 1, &carry) == (lid & 1) - 1 && carry == (lid & 1));
    CHECK(__builtin_ffs(one << lid) == lid + 1 && __builtin_parity(7 * one) == 1 && __builtin_clrsb(-one) == 31);
    CHECK(__builtin_bitreverse16(one) == 0x8000 && __builtin_labs(-id) == id && __builtin_ldexpf(one, 3) == 8);
    CHECK(__builtin_bit_cast(int, one * 1.0f) == 0x3f800000 && __builtin_isless(1.0f, one + 1.0f));

    uchar bytes[40] = {1, 2, 3};
    __builtin_memset(bytes + 3, 9, lid);
    __builtin_memmove(bytes + 1, bytes, 2 * one);
    __builtin_memcpy(bytes + 36, bytes, 3 * one);
    CHECK(bytes[2 + lid] == (lid ? 9 : 2) && bytes[3 + lid] == 0 && bytes[37] == 1 && bytes[38] == 2);

    global int* mine = scratch + id;
    __builtin_nontemporal_store(4, mine);
    CHECK(__sync_fetch_and_add(mine, 2) == 4 && __atomic_sub_fetch(mine, 1, __ATOMIC_RELAXED) == 5);
    CHECK(!__sync_bool_compare_and_swap(mine, 4, 0) && __sync_val_compare_and_swap(mine, 5, 7) == 5);
    CHECK(__builtin_nontemporal_load(mine) == 7);
}
