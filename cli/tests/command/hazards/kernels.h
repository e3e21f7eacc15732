// Mistakes in kernels. Each should turn ones into twos, in groups of 256.

KERNEL_HAZARD(misaligned_vector, "misaligned access", "",
              "kernel void k(global int* p) { if (i % 8) return; global int* q = p + i;"
              "int4 v = FAULTY ? *(global int4*)(q + 1) : vload4(0, q + 1); vstore8((int8)(v, v) + 1, 0, q); }")

KERNEL_HAZARD(misaligned_atomic, "atomic operation at offset 2", "",
              "kernel void k(global int* p) { if (i == 0) atomic_add((global int*)((global char*)p + 2 * FAULTY), 0); p[i]++; }")

KERNEL_HAZARD(far_out_of_bounds, "out-of-bounds write", "",
              "kernel void k(global int* p) { p[FAULTY ? i * 100000L : i] = 2; }")

KERNEL_HAZARD(local_out_of_bounds, "out-of-bounds", "",
              "kernel void k(global int* p) { local int l[FAULTY ? 64 : 256]; int at = get_local_id(0);"
              "l[at] = p[i] + 1; barrier(CLK_LOCAL_MEM_FENCE); p[i] = l[255 - at]; }")

KERNEL_HAZARD(missing_barrier, "data race", "",
              "kernel void k(global int* p) { local int l[256]; int at = get_local_id(0);"
              "l[at] = p[i] + 1; if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE); p[i] = l[255 - at]; }")

KERNEL_HAZARD(divergent_barrier, "divergent barrier", "",
              "kernel void k(global int* p) { p[i]++; if (FAULTY && i % 3) return; barrier(CLK_GLOBAL_MEM_FENCE); }")

KERNEL_HAZARD(local_counter_not_cleared, "use of uninitialised memory", "",
              "kernel void k(global int* p) { local int n; if (!FAULTY && !get_local_id(0)) n = 0;"
              "barrier(CLK_LOCAL_MEM_FENCE); atomic_inc(&n); barrier(CLK_LOCAL_MEM_FENCE); p[i] = n / 128; }")

KERNEL_HAZARD(counter_without_atomic, "data race", "",
              "kernel void k(global int* p) { local int n; if (!get_local_id(0)) n = 0; barrier(CLK_LOCAL_MEM_FENCE);"
              "if (FAULTY) n++; else atomic_inc(&n); barrier(CLK_LOCAL_MEM_FENCE); p[i] = n / 128; }")

KERNEL_HAZARD(copy_not_awaited, "has not been awaited", "",
              "kernel void k(global int* p) { local int l[256];"
              "event_t e = async_work_group_copy(l, p + get_group_id(0) * 256, 256, 0); if (!FAULTY) wait_group_events(1, &e);"
              "int v = l[255 - get_local_id(0)]; barrier(CLK_GLOBAL_MEM_FENCE); p[i] = v + 1; }")

HAZARD(restrict_arguments_alias, "restrict") {
    Handle buffer = buffer_of(1);
    Handle kernel = kernel_with(faulty ? "kernel void k(global int* restrict a, global int* restrict b) { a[i] = 0; b[i] = 1; a[i]++; }"
                                       : "kernel void k(global int* a, global int* b) { a[i] = 0; b[i] = 1; a[i]++; }", "");
    launch(queue, bind(bind(kernel, 0, buffer), 1, buffer), N, 0, NULL);
    expect(fetch(buffer), 2);
}

HAZARD(host_pointer_in_buffer, "host pointer") {
    int* host = numbers_of(1);
    Handle holder = made(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, &host, NULL));
    Handle kernel = kernel_with("kernel void k(global int* p, global ulong* q) { p[i] += FAULTY ? ((global int*)*q)[i] : *q != 0; }", "");
    expect_twos(bind(kernel, 1, holder), 0);
}

HAZARD(write_to_read_only_buffer, "write to read-only memory") {
    Handle buffer = buffer_with(CL_MEM_COPY_HOST_PTR | (faulty ? CL_MEM_READ_ONLY : 0), numbers_of(1));
    increment(queue, buffer, NULL);
    expect(fetch(buffer), 2);
}

KERNEL_HAZARD(row_overflow, "out-of-bounds index", "",
              "kernel void k(global int* p) { int t[2][4] = {{0, 0, 0, 2}, {2, 2, 2, 2}}; p[i] = t[0][p[i] + 2 + FAULTY]; }")

KERNEL_HAZARD(lockstep_assumed, "data race", "",
              "kernel void k(global int* p) { local int l[256]; int at = get_local_id(0); l[at] = p[i]; barrier(CLK_LOCAL_MEM_FENCE);"
              "for (int n = 128; n; n /= 2) { if (at < n) l[at] += l[at + n]; if (!FAULTY || n > 64) barrier(CLK_LOCAL_MEM_FENCE); }"
              "p[i] = l[0] / 128; }")

KERNEL_HAZARD(groups_assumed_in_order, "data race", "",
              "kernel void k(global int* p) { p[i] = FAULTY && i >= 256 ? p[i - 256] : 2; }")

KERNEL_HAZARD(sum_not_cleared, "use of uninitialised memory", "",
              "kernel void k(global int* p) { int sums[64]; for (int j = 0; j < 64; j++) if (!FAULTY) sums[j] = 0;"
              "for (int j = 0; j < 2 * p[i]; j++) sums[i % 64]++; p[i] = sums[i % 64]; }")

KERNEL_HAZARD(negative_to_unsigned, "failed: numbers[i] == value", "",
              "kernel void k(global int* p) { float f = -p[i]; p[i] = 1 - (int)(FAULTY ? (uint)f : (uint)(int)f); }")

// Its pixels are all twos.
static Handle image_of(unsigned channel_type, const void* pixel, size_t pixel_size) {
    unsigned format[] = {CL_RGBA, channel_type};
    size_t description[9] = {CL_MEM_OBJECT_IMAGE2D, 4, 4};
    char pixels[16 * 16];
    for (int at = 0; at < 16; at++) memcpy(pixels + at * pixel_size, pixel, pixel_size);
    return made(clCreateImage(context, CL_MEM_COPY_HOST_PTR, format, description, pixels, NULL));
}

static void expect_twos_from_image(const char* expression) {
    char source[400];
    sprintf(source, "constant sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP_TO_EDGE;"
                    "kernel void k(global int* p, read_only image2d_t m) { p[i] = %s; }", expression);
    expect_twos(bind(kernel_with(source, ""), 1, image_of(CL_UNSIGNED_INT8, "\2\2\2\2", 4)), 0);
}

HAZARD(integer_image_read_as_floats, "failed: numbers[i] == value") {
    expect_twos_from_image("FAULTY ? read_imagef(m, nearest, (int2)1).x : read_imageui(m, nearest, (int2)1).x");
}

HAZARD(image_read_past_edge, "out-of-bounds image access") {
    expect_twos_from_image("read_imageui(m, (int2)(3 + FAULTY * 100, 1)).x");
}
