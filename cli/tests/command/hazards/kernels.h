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
