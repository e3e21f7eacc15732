#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))

constant int table[4] = {1, 2, 3, 4};
global int counts[8];
global int *global pointer_to_counts = counts;
typedef struct { int items[40]; } Large;

kernel void past_the_end(global int *a) {
    a[I + 1] = 1; //! :10:14: out-of-bounds write in kernel 'past_the_end' | 10 |     a[I + 1] = 1; | work-item (63, 0, 0), local id (31, 0, 0) in group (1, 0, 0) | 4-byte write at offset 256 of argument 0 'a', which has 256 bytes
}

kernel void before_the_start(global int *a, global int *b) {
    b[I] = a[I - 1]; //! out-of-bounds read | work-item (0, 0, 0) | offset -4 of argument 0 'a'
}

kernel void unused_read(global int *a) {
    int unused = a[64]; //! out-of-bounds read
}

kernel void partly_outside(global int *a, global int *b) {
    if (I == 0) vstore4(vload4(0, a + 61), 0, b); //! out-of-bounds read | 16-byte read at offset 244
}

kernel void into_a_neighbour(global int *a, global int *b) {
    if (I == 0) a[b - a] = 1; //! out-of-bounds write | argument 0 'a'
}

kernel void out_of_a_sub_buffer(global int *part) {
    part[I] = 1; //! out-of-bounds write | offset 128 of argument 0 'part', which has 128 bytes
}

kernel void through_null(global int *null) {
    null[I] = 1; //! out-of-bounds write | argument 0 'null', which is a null pointer
}

kernel void wild(global int *a) {
    a[I] = *(global int *)(size_t)(a[I] + 16); //! out-of-bounds read | in no object
}

kernel void chosen(global int *a, global int *part) {
    global int *p = a;
    for (int i = 0; i < I % 2; i++) p = part;
    p[I] = 1; //! out-of-bounds write | argument 1 'part'
}

kernel void from_memory(global int *a, global int *part) {
    global int *both[2] = {a, part};
    both[I % 2][I] = 1; //! out-of-bounds write | argument 1 'part'
}

kernel void constants(global int *a, constant int *b) {
    a[I] = table[I]; //! out-of-bounds read | constant variable 'table', which has 16 bytes
    a[I] = b[I + 1]; //! out-of-bounds read | argument 1 'b'
}

kernel void variables(global int *a) {
    if (I == 8) counts[I] = 1; //! out-of-bounds write | offset 32 of global variable 'counts'
}

kernel void unnamed_variable(global int *a) {
    if (I == 9) pointer_to_counts[I] = 1; //! out-of-bounds write | offset 36 of global variable 'counts'
}

kernel void locals(local int *scratch) {
    local int first[32], second[32];
    second[L] = 0;
    first[L + 1] = 0; //! out-of-bounds write | offset 128 of local variable 'first'
    scratch[L + 1] = 0; //! out-of-bounds write | offset 128 of argument 0 'scratch'
}

static void set(int *p, int at) {
    p[at] = 1; //! out-of-bounds write | the private variable declared at <source>:77:49, which has 8 bytes
}

kernel void privates(global int *a) {
    int indexed[4] = {0}, fixed[4] = {0}, x[2], y[2];
    a[I] = indexed[I % 5]; //! out-of-bounds read | offset 16 of the private variable declared at <source>:77:9, which has 16 bytes
    fixed[4] = 1; //! out-of-bounds write | offset 16
    set(I % 2 ? x : y, 2);
}

kernel void struct_copy(global Large *a) {
    Large copy;
    if (I == 0) copy = a[1]; //! out-of-bounds read | offset 256
}

kernel void in_built_ins(global int *a, global float *b, local int *scratch) {
    atomic_inc(a + 64); //! out-of-bounds atomic operation | offset 256 of argument 0
    if (I == 0) fract((float2)1.5f, (global float2 *)b + 32); //! out-of-bounds write | argument 1 'b'
    event_t copied = async_work_group_copy(scratch, (global int *)b, 33, 0); //! out-of-bounds write | 'scratch'
    wait_group_events(1, &copied);
}

kernel void in_printf(global int *a) {
    constant char unended[2] = {'n', 'o'};
    if (I == 0) printf("%s", unended); //! out-of-bounds read | read of a string at offset 2 of constant variable
}

kernel void image_write(write_only image2d_t image) {
    write_imageui(image, (int2)(I % 8 + 1, I / 8), 1); //! out-of-bounds image access | (8, | argument 0 'image'
}

kernel void image_read(read_only image2d_t image, global int *a) {
    a[I] = read_imageui(image, (int2)(0, 8)).x; //! out-of-bounds image access | (0, 8, 0)
}

kernel void against_the_flags(global int *for_reading, global int *for_writing) {
    for_reading[I] = 1; //! write to read-only memory | argument 0 'for_reading'
    atomic_inc(for_reading); //! write to read-only memory | atomic operation
    for_writing[I] += 1; //! read of write-only memory | argument 1 'for_writing'
}

kernel void lost_its_object(global int *a) {
    global int *far[2] = {a + 1000, a + 1001};
    *far[I % 2] = 1; //! out-of-bounds write | in no object
}

kernel void right_pointers(global int *a, global int *part, global int *null, global int *for_reading) {
    global int *end[2] = {a + 64, a + 64}, *before = a - 100;
    end[I % 2][-1 - I] = null ? null[0] : for_reading[I];
    before[100 + 63 - I] += I < 32 ? *(global int *)((size_t)part + 4 * I) : table[I % 4];
    int own[3] = {1, 2, 3};
    for (int *p = own; p != own + 3; p++) *to_global(&a[63 - I]) += *to_private(p);
}

kernel void right_sampling(read_only image2d_t image, global int *a) {
    const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    a[I] = read_imageui(image, sampler, (int2)(I, -1)).x;
}

static int inner(global int *p) {
    return p[64]; //! out-of-bounds read | in 'inner', called at <source>:136: | in 'outer', called at <source>:139:
}

static int outer(global int *p) { return p[0] + inner(p); }

kernel void through_calls(global int *a, global int *b) {
    b[I] = outer(a);
}
