#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct __attribute__((packed)) { char tag; int value; float4 vector; } Packed;

kernel void atomics(global char *a, local char *scratch) {
    atomic_inc((global int *)(a + 2)); //! misaligned access | 4-byte atomic operation at offset 2 of argument 0 'a' | needs an alignment of 4
    atom_inc((global long *)(a + 12)); //! misaligned access | needs an alignment of 8
    atomic_xchg((local int *)(scratch + 1), 0); //! misaligned access | 'scratch'
}

kernel void as_declared(global int *a) {
    local char bytes[16];
    atomic_xchg((local int *)bytes, 0); //! misaligned access | 'bytes', which is declared with an alignment of 1
    char own[16] = {0};
    a[I] = vload4(0, (int *)own).x; //! misaligned access | private variable | declared with an alignment of 1
}

kernel void vectors(global char *a, global float *b, global half *c) {
    b[I] = vload4(0, (global float *)(a + 2)).x; //! misaligned access | 16-byte read at offset 2 | needs an alignment of 4
    b[I] = vloada_half4(0, c + 2).x; //! misaligned access | needs an alignment of 8
}

kernel void stores(global char *a) {
    if (I == 0) vstore2((int2)1, 0, (global int *)(a + 1)); //! misaligned access | 8-byte write at offset 1
}

kernel void from_memory(global char *a) {
    global char *both[2] = {a, a + 6};
    atomic_inc((global int *)both[I % 2]); //! misaligned access | offset 6
}

kernel void copies(global float *a) {
    local float4 tile[2];
    event_t event = async_work_group_copy(tile, (global float4 *)(a + 1), 2, 0); //! misaligned access | alignment of 16
    wait_group_events(1, &event);
}

kernel void right_built_ins(global char *a, global float *b, global half *c, global char *d) {
    local char bytes[16] __attribute__((aligned(4)));
    char own[16] __attribute__((aligned(4))) = {0};
    atomic_xchg((local int *)bytes, 0);
    atomic_inc((global int *)(d + 4));
    b[I] = vload4(0, (global float *)(a + 4)).x + vload16(0, a + 1).x + vload4(0, (int *)own).x;
    b[I] += vloada_half4(0, c + 4).x + vload_half4(0, c + 1).x;
}

kernel void right_packed(global Packed *a, global int *b) {
    Packed own = a[I % 4];
    b[I] = a[I % 4].value + a[1].vector.x + own.value + length(a[2].vector);
}

kernel void right_by_hand(global int *a) {
    local char bytes[32];
    atomic_xchg((local int *)(bytes + (-(size_t)bytes & 3)), 0);
    char own[32] = {0};
    a[I] = vload4(0, (int *)(((size_t)own + 3) & ~3)).x;
}
