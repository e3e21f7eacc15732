#define I ((int)get_global_id(0))

kernel void in_place(global const int *restrict a, global int *restrict a_again) {
    a_again[I] = a[I] + 1; //! aliased restrict pointer | write at offset 0 of argument 1 'a_again' | accessed through argument 0 'a'
}

kernel void one_restrict(global int *restrict a, global char *a_again, global int *b) {
    a[I] = 1;
    b[I] = a_again[4 * I + 1]; //! aliased restrict pointer | offset 1 | written through argument 0 'a'
}

kernel void right_without_restrict(global const int *a, global int *a_again, global int *restrict b) {
    b[I] = a_again[I] = a[I] + 1;
}

kernel void right_only_read(global int *restrict a, global int *restrict a_again, global int *b) {
    b[I] = a[I] + a_again[I];
}

kernel void right_other_bytes(global int *restrict a, global int *restrict a_again) {
    if (I < 31) a[I] += a_again[I + 32] + a[63] + a_again[63];
}
