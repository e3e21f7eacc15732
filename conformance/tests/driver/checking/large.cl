#define I ((int)get_global_id(0))

typedef struct { float4 sum; int count; } Total;
constant int table[4] = {1, 2, 3, 4};

// Inlined, `level9` would have 4^9 copies of `leaf`. A call goes down one branch.
#define TEN(x) x x x x x x x x x x
#define LEVEL(name, next)                                                                      \
    static global int *name(global int *p, int *own, local int *shared, int which, bool flag) { \
        int padding = 0;                                                                       \
        TEN(TEN(padding++;))                                                                   \
        if (which < 2) return next(p, own, shared, which, flag);                               \
        if (which < 4) return next(p, own, shared, which, flag);                               \
        return which < 6 ? next(p, own, shared, which, flag) : next(p, own, shared, which, flag); \
    }

static global int *leaf(global int *p, int *own, local int *shared, int which, bool flag) {
    int inner[2] = {table[which % 4], 1};
    own[0] = shared[get_local_id(0)] = inner[which == 0];
    p[I] += own[0];
    if (which == 1) p[64] = 0; //! out-of-bounds write | argument 0 'a', which has 256 bytes | in 'leaf', called at <source>:27: | in 'level9', called at <source>:42:
    if (which == 2) own[2] = 0; //! out-of-bounds write | offset 8 of the private variable declared at <source>:39:
    if (which == 3 && flag) p[I] = 0; //! use of uninitialised memory | a condition
    if (which == 4) shared[0] = I + 9; //! data race | 'scratch'
    return p + 64;
}
LEVEL(level1, leaf)
LEVEL(level2, level1) LEVEL(level3, level2) LEVEL(level4, level3) LEVEL(level5, level4)
LEVEL(level6, level5) LEVEL(level7, level6) LEVEL(level8, level7) LEVEL(level9, level8)

static Total total(float4 x) {
    int count = 0;
    TEN(TEN(count++;))
    return (Total){x, count};
}

kernel void faulty(global int *a, local int *scratch) {
    bool unset;
    int own[2];
    level9(a, own, scratch, 2, true);
    level9(a, own, scratch, 3, unset);
    level9(a, own, scratch, 1, true);
    *level9(a, own, scratch, 7, true) = 1; //! out-of-bounds write | offset 256 of argument 0 'a'
    barrier(CLK_LOCAL_MEM_FENCE);
    if (I < 2) level9(a, own, scratch, 4, true);
}

static float4 pass_on(float4 x) {
    TEN(TEN(x.x++;))
    return x;
}

kernel void through_a_result(global int *a, local int *scratch) {
    int own;
    float4 half_set;
    half_set.xy = 1;
    level9(a, &own, scratch, 0, true);
    a[I] = pass_on(half_set).y;
    a[I] = pass_on(half_set).z; //! use of uninitialised memory | another function
}

kernel void right_large(global int *a, local int *scratch, read_only image2d_t image) {
    int own;
    global int *end = level9(a, &own, scratch, 0, true);
    end[I - 64] += own + get_image_width(image);
    barrier(CLK_LOCAL_MEM_FENCE);
    a[I] += scratch[31 - get_local_id(0)] + total(1).count + total(2).sum.w;
    if (a[I] != 1 + 1 + 8 + 1 + 100 + 2) a[64] = 0;
}
