// What Clang accepts beyond the standard, and programs rely on.

typedef float quad __attribute__((ext_vector_type(4)));
typedef struct { short tag; union { int whole; uchar bytes[4]; }; int many[40]; } Big;

int __attribute__((overloadable)) kind(int x) { return 1; }
int __attribute__((overloadable)) kind(float x) { return 2; }
int __attribute__((overloadable)) kind(global int* x) { return 3; }

static inline int bump(int* x) { return ++*x; }

Big with_tag(Big big, short tag) {
    big.tag = tag;
    return big;
}

#define LARGER(a, b) ({ __typeof__(a) first = (a), second = (b); first > second ? first : second; })

TEST {
    CHECK(kind((char)one) == 1 && kind(one * 1.0f) == 2 && kind(scratch) == 3);
    int count = id;
    CHECK(LARGER(count++, 20) == max(id, 20) && count == id + 1);
    count += bump(&count);
    CHECK(count == 2 * (id + 2));

    quad q = {1, 2, 3, 4};
    q[lid & 3] = 0;
    q[3] += 10;
    CHECK(q.x + q.y + q.z + q.w == 19 - (lid & 3) && (q + 1)[lid & 3] == ((lid & 3) == 3 ? 11 : 1));

    Big big = {.whole = 0x01020300 + id, .many[39] = one}, *same = &big;
    big.many[lid] = 7;
    big = *same;
    CHECK(big.bytes[0] == id && big.tag == 0 && big.many[lid] == 7 && big.many[lid + 1] == 0 && big.many[39] == 1);
    CHECK(with_tag(big, 5).tag == 5 && with_tag(big, 5).many[lid] == 7 && big.tag == 0);

    const uchar table[40] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                             17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
    CHECK(table[lid * 2] == lid * 2 && table[38 + one] == 0);

    int low = 0;
    switch (id) {
    case 0 ... 9: low = 1;
    }
    CHECK(low == (id < 10) && _Generic(one + 1L, long: 1, default: 0));

    CHECK(__builtin_clz(one) == 31 && __builtin_popcountl(-one) == 64 && __builtin_bswap32(id) == (uint)id << 24);
    CHECK(__builtin_rotateright32(one, 1) == 0x80000000 && __builtin_expect(id, 0) == id);
    int4 mixed = __builtin_shufflevector((int2)(id, 1), (int2)(2, lid), 3, 0, 1, 2);
    CHECK(all(__builtin_convertvector(mixed, float4) == (float4)(lid, id, 1, 2)));
    int copy[2];
    __builtin_memcpy(copy, big.many + lid, sizeof copy);
    CHECK(copy[0] == 7 && copy[1] == 0 && __builtin_fabsf(-one) == 1);
}
