#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct { char tag; int value; float3 vector; } Padded;
typedef struct { char bytes[128]; } Bytes;
constant uchar table[8] = {0};

kernel void in_buffers(global char *a, global float *b, global float *c) {
    b[I] = *(global int *)(a + I); //! misaligned access | work-item (1, 0, 0) | 4-byte read at offset 1 of argument 0 'a'
    if (I == 0) *(global float4 *)(c + 1) = 1; //! misaligned access | 16-byte write at offset 4 | alignment of 16
    b[I] = length(*(global float3 *)(a + 8)); //! misaligned access
}

kernel void in_a_loop(global short *a) {
    for (global short *p = a; I == 0 && p < a + 8; p++) *(global int *)p = 1; //! misaligned access | offset 2
}

kernel void in_variables(global float *a, local char *scratch) {
    local float tile[128];
    ((local float4 *)tile)[L] = 1; //! misaligned access | 'tile', which is declared with an alignment of 4
    if (L == 0) *(local int *)(scratch + 2) = 1; //! misaligned access | 'scratch'
    a[I] = ((constant uint *)table)[I % 2]; //! misaligned access | constant variable 'table'
    int own[4] = {0}, indexed[4] = {0};
    a[I] = *(int *)((char *)own + 2); //! misaligned access | offset 2 of the private variable
    a[I] = *(int *)((char *)indexed + I % 2); //! misaligned access | work-item (1, 0, 0)
}

kernel void right_casts(global char *a, global float *b, global float *c, local char *scratch) {
    local float tile[128] __attribute__((aligned(16)));
    ((local float4 *)tile)[L] = *(global int *)(a + (I & ~3));
    *(local int *)(scratch + 4 * L) = 1;
    if (I == 0) *(global float4 *)(c + 4) = ((global Padded *)a)[1].vector.xyzz;
    Bytes copy = *(global Bytes *)(a + 1);
    int word;
    __builtin_memcpy(&word, a + 1, 4);
    b[I] = word + copy.bytes[I];
    if (I > 99) printf("%d %v4f", word, (float4)1);
}

kernel void right_when_aligned(global int *a) {
    char own[16] = {0}, *p = own + I % 8;
    a[I] = (size_t)p % 4 == 0 ? *(int *)p : *p;
}
