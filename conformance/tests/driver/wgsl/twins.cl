// The shaders of this folder, in OpenCL C.

kernel void reduction(global const uint *values, global uint *sums) {
    local uint partial[256];
    uint lane = get_local_id(0);
    partial[lane] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 128; step > 0; step >>= 1) {
        if (lane < step) partial[lane] += partial[lane + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) sums[get_group_id(0)] = partial[0];
}

kernel void product(global const float *a, global const float *b, global float *c) {
    local float left[16][16], right[16][16];
    int n = get_global_size(0), column = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void histogram(global const uint *values, global uint *totals) {
    local uint counts[256];
    uint lane = get_local_id(0);
    counts[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < 16; i++) atomic_add(&counts[values[get_global_id(0) * 16 + i] & 255], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&totals[lane], counts[lane]);
}
