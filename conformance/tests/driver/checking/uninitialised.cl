#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct { char tag; int value; } Padded;
typedef struct { char tag; int values[40]; } Large;

kernel void stored(global int *a) {
    int x;
    if (I > 0) x = 1;
    a[I] = x + 1; //! use of uninitialised memory | work-item (0, 0, 0) | depends on the private variable declared at <source>:8:9
}

kernel void steering(global int *a) {
    int x, indices[4];
    if (x > 0) a[I] = 1; //! use of uninitialised memory | a condition
    indices[I % 2] = 0;
    while (indices[2] == 12345) a[I] = indices[2] = 0; //! use of uninitialised memory | a condition
}

kernel void as_an_index(global int *a, global int *b) {
    int index;
    b[I] = a[index]; //! use of uninitialised memory | an address
}

kernel void from_a_buffer(global int *a, global int *fresh) {
    if (I == 5) a[I] = fresh[I]; //! use of uninitialised memory | depends on offset 20 of argument 1 'fresh', read at
}

kernel void through_arithmetic(global float *a, global float *fresh) {
    float4 v = (float4)(1, 2, fresh[I], 4);
    a[I] = sin(v).y;
    a[I] = dot(exp(v), v); //! use of uninitialised memory | 'fresh'
}

kernel void from_local_memory(global int *a) {
    local int shared[32];
    if (L > 0 || I == 0) shared[L] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[I] = shared[0]; //! use of uninitialised memory | in group (1, 0, 0) | offset 0 of local variable 'shared'
}

static int second_time(int round) {
    int kept[2];
    if (round == 0) kept[I % 2] = 1;
    return kept[I % 2];
}

kernel void in_a_later_call(global int *a) {
    for (int round = 0; round < a[I] % 1 + 2; round++) {
        a[I] = second_time(round); //! use of uninitialised memory
    }
}

kernel void in_a_later_trip(global int *a) {
    for (int round = 0; round < a[I] % 1 + 2; round++) {
        int one, two[2];
        if (round == 0) one = two[I % 2] = 1;
        a[I] = one; //! use of uninitialised memory
        a[I] = two[I % 2]; //! use of uninitialised memory
    }
}

kernel void copied_first(global Padded *fresh, global int *a) {
    Padded p;
    p.tag = 1;
    if (I == 0) fresh[0] = p;
    if (I == 0) a[0] = fresh[0].tag;
    if (I == 0) a[0] = fresh[0].value; //! use of uninitialised memory | offset 4 of argument 0 'fresh'
}

kernel void in_built_ins(global int *a, global int *fresh) {
    int x;
    atomic_inc(fresh); //! use of uninitialised memory | argument 1 'fresh', which nothing has written
    atomic_add(a, x); //! use of uninitialised memory | an argument
    if (I == 0) printf("%.0d", x); //! use of uninitialised memory | an argument
}

kernel void among_lanes(global int *a) {
    int x;
    if (L != 3) x = 1;
    a[I] = sub_group_broadcast(x, 2);
    a[I] = sub_group_reduce_add(x); //! use of uninitialised memory
}

kernel void right_padding(global Padded *a, global Large *b, global float4 *c) {
    Padded p;
    Large l;
    float4 three;
    p.tag = p.value = l.tag = 1;
    three.xyz = 1;
    if (I == 0) a[0] = p, b[0] = l, c[0] = three * 2, c[1] = cross(three, three);
}

kernel void right_unused(global int *a, global int *fresh) {
    int unknown = fresh[I], word;
    int4 v = (int4)(1, unknown, 1, 1);
    a[I] = select(unknown, 1, 1) + (I < 64 ? 1 : unknown) + v.x + shuffle(v, (uint2)(2, 3)).x;
    word = word & ~0xff | 5;
    a[I] = (uchar)word + (word << 24);
}

kernel void right_writes(global int *a, global int *fresh, local int *scratch) {
    atomic_xchg(fresh + I, 1);
    scratch[L] = fresh[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    int exponent;
    frexp(1.0f, &exponent);
    a[I] = work_group_reduce_add(scratch[31 - L]) + exponent;
}
