// Programs that ask for what a CPU has and a GPU lacks.

HAZARD(group_too_large, "clEnqueueNDRangeKernel returned -5") { expect_twos(incrementer(), faulty ? 2048 : 256); }

HAZARD(group_too_deep, "CL_INVALID_WORK_ITEM_SIZE") {
    size_t sizes[] = {1, 1, faulty ? 128 : 64};
    Handle kernel = bind(kernel_with("kernel void k(global int* p) { p[get_global_id(2)] = 2; }", ""), 0, buffer_of(1));
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, sizes, sizes, NO_EVENTS) || clFinish(queue));
}

HAZARD(uneven_groups, "CL_INVALID_WORK_GROUP_SIZE") {
    expect_twos(kernel_with("kernel void k(global int* p) { p[i]++; }", "-cl-std=CL3.0"), faulty ? 100 : 128);
}

HAZARD(local_argument_too_large, "bytes of local memory") {
    Handle kernel = kernel_with("kernel void k(global int* p, local int* l) { int at = get_local_id(0); l[at] = 2; p[i] = l[at]; }", "");
    OK(clSetKernelArg(kernel, 1, faulty ? 240 << 10 : 32 << 10, NULL));
    expect_twos(kernel, 256);
}

KERNEL_HAZARD(local_array_too_large, "bytes of local memory", "",
              "kernel void k(global int* p) { local int l[FAULTY ? 16384 : 8192]; int at = get_local_id(0) * 31;"
              "l[at] = p[i] + 1; barrier(CLK_LOCAL_MEM_FENCE); p[i] = l[255 * 31 - at]; }")

HAZARD(constant_buffer_too_large, "bytes in a constant argument") {
    Handle table = made(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, faulty ? 1 << 20 : 1 << 10, calloc(1, 1 << 20), NULL));
    expect_twos(bind(kernel_with("kernel void k(global int* p, constant int* c) { p[i] += 1 + c[i % 256]; }", ""), 1, table), 0);
}

HAZARD(sub_buffer_misaligned, "CL_MISALIGNED_SUB_BUFFER_OFFSET") {
    size_t region[] = {faulty ? 128 : 512, 1024};
    launch(queue, bind(incrementer(), 0, made(clCreateSubBuffer(buffer_of(1), 0, CL_BUFFER_CREATE_TYPE_REGION, region, NULL))), 256, 0, NULL);
    OK(clFinish(queue));
}

HAZARD(cpu_device_wanted, "failed: (clGetDeviceIDs") {
    OK(clGetDeviceIDs(platform, faulty ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, 1, &device, NULL));
}

HAZARD(fine_grained_svm, "no fine-grained SVM") {
    made(clSVMAlloc(context, CL_MEM_READ_WRITE | (faulty ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0), BYTES, 0));
}

HAZARD(malloc_as_svm, "which OpenCL did not allocate") {
    increment_svm(faulty ? numbers_of(1) : svm_of(1));
    OK(clFinish(queue));
}

static void do_nothing(void* arguments) { (void)arguments; }

HAZARD(native_kernel, "cannot run native kernels") {
    if (faulty) OK(clEnqueueNativeKernel(queue, do_nothing, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    OK(clFinish(queue));
}

HAZARD(packed_image_format, "CL_IMAGE_FORMAT_NOT_SUPPORTED") {
    unsigned format[] = {faulty ? CL_RGB : CL_RGBA, faulty ? CL_UNORM_SHORT_565 : CL_FLOAT};
    size_t description[9] = {CL_MEM_OBJECT_IMAGE2D, 16, 16};
    made(clCreateImage(context, CL_MEM_READ_ONLY, format, description, NULL, NULL));
}

HAZARD(image_from_buffer, "2D image from a buffer") {
    unsigned format[] = {CL_RGBA, CL_FLOAT};
    size_t description[9] = {CL_MEM_OBJECT_IMAGE2D, 64, 16, [8] = faulty ? (size_t)buffer_of(0) : 0};
    made(clCreateImage(context, 0, format, description, NULL, NULL));
}

#define BUILD_HAZARD(name, options, faulty_text, mended_text) \
    KERNEL_HAZARD(name, "clBuildProgram returned -11", options, faulty ? faulty_text : mended_text)
#define BODY(text) "kernel void k(global int* p) { " text " }"

BUILD_HAZARD(half_arithmetic, "", BODY("half h = p[i]; p[i] = h + h;"), BODY("float h = p[i]; p[i] = h + h;"))
BUILD_HAZARD(sub_group_function, "-cl-std=CL3.0", BODY("p[i] += sub_group_reduce_max(1);"), BODY("p[i] += 1;"))
BUILD_HAZARD(work_group_function, "", BODY("p[i] += work_group_reduce_max(1);"), BODY("p[i] += 1;"))
BUILD_HAZARD(c11_atomic, "", BODY("atomic_fetch_add((global atomic_int*)p + i, 1);"), BODY("atomic_add(p + i, 1);"))
BUILD_HAZARD(generic_pointer, "-cl-std=CL3.0", BODY("int* q = p + i; ++*q;"), BODY("global int* q = p + i; ++*q;"))
BUILD_HAZARD(table_without_space, "", "const int t[] = {0, 2};" BODY("p[i] = t[p[i]];"), "constant int t[] = {0, 2};" BODY("p[i] = t[p[i]];"))
BUILD_HAZARD(double_times_float_vector, "", BODY("p[i] = ((float4)p[i] * 2.0).x;"), BODY("p[i] = ((float4)p[i] * 2.0f).x;"))
BUILD_HAZARD(variable_length_array, "", BODY("int t[p[i]]; t[0] = 2; p[i] = t[0];"), BODY("int t[1]; t[0] = 2; p[i] = t[0];"))
BUILD_HAZARD(local_in_inner_block, "", BODY("{ local int l[256]; p[i] = 2; }"), BODY("local int l[256]; p[i] = 2;"))
BUILD_HAZARD(program_scope_variable, "", "global int two = 2;" BODY("p[i] = two;"), "constant int two = 2;" BODY("p[i] = two;"))

KERNEL_HAZARD(constant_table_too_large, "bytes of constant", "",
              "constant int t[FAULTY ? 20000 : 200] = {0, 2, [199] = 1}; kernel void k(global int* p) { p[i] = t[p[i]]; }")

KERNEL_HAZARD(private_array_too_large, "bytes of private memory", "",
              "kernel void k(global int* p) { int t[FAULTY ? 200000 : 200]; for (int j = 0; j <= p[i]; j++) t[j] = 2; p[i] = t[p[i]]; }")

HAZARD(arguments_too_large, "bytes of arguments") {
    Handle kernel = kernel_with("typedef struct { int n[FAULTY ? 10000 : 100]; } S; kernel void k(global int* p, S s) { p[i] = s.n[p[i]]; }", "");
    OK(clSetKernelArg(kernel, 1, (faulty ? 10000 : 100) * sizeof(int), numbers_of(2)));
    expect_twos(kernel, 0);
}
