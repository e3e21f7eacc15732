// Mistakes in the order of commands, and in who owns memory when.

HAZARD(read_never_awaited, "failed: numbers[i] == value") {
    int* target = numbers_of(2);
    OK(clEnqueueReadBuffer(queue, buffer_of(2), !faulty, 0, BYTES, target, NO_EVENTS));
    expect(target, 2);
}

HAZARD(read_used_before_wait, "early use of target at clEnqueueReadBuffer") {
    int* target = numbers_of(0);
    OK(clEnqueueReadBuffer(queue, buffer_of(2), 0, 0, BYTES, target, NO_EVENTS));
    OK(faulty ? clFlush(queue) : clFinish(queue));
    printf("%d\n", target[N / 2]);
    OK(clFinish(queue));
}

HAZARD(read_left_at_exit, "unfinished read") {
    static int total;
    Handle done;
    OK(clEnqueueReadBuffer(queue, buffer_of(2), 0, 0, sizeof total, &total, 0, NULL, &done));
    if (!faulty) OK(clWaitForEvents(1, &done));
    printf("%d\n", total);
}

HAZARD(wait_for_wrong_event, "failed: numbers[i] == value") {
    Handle buffer = buffer_of(1), events[2];
    int* target = numbers_of(0);
    increment(queue, buffer, &events[1]);
    OK(clEnqueueReadBuffer(queue, buffer, 0, 0, BYTES, target, 0, NULL, &events[0]));
    OK(clWaitForEvents(1, &events[faulty]));
    expect(target, 2);
}

HAZARD(source_reused, "early change to source at clEnqueueWriteBuffer") {
    Handle first = buffer_of(0), second = buffer_of(0);
    int* source = numbers_of(1);
    OK(clEnqueueWriteBuffer(queue, first, !faulty, 0, BYTES, source, NO_EVENTS));
    OK(clEnqueueWriteBuffer(queue, second, 0, 0, BYTES, set(source, 2), NO_EVENTS));
    expect(fetch(first), 1);
}

HAZARD(source_filled_too_late, "early change to source") {
    Handle buffer = buffer_of(0), gate = made(clCreateUserEvent(context, NULL));
    int* source = numbers_of(0);
    OK(clEnqueueWriteBuffer(queue, buffer, 0, 0, BYTES, source, !faulty, faulty ? NULL : &gate, NULL));
    set(source, 2);
    OK(clSetUserEventStatus(gate, 0));
    expect(fetch(buffer), 2);
}

HAZARD(two_queues_no_event, "(clEnqueueNDRangeKernel of 'k') writes it too") {
    Handle buffer = buffer_of(1), done;
    int* target = numbers_of(0);
    Handle other = new_queue(0);
    increment(other, buffer, &done);
    OK(clFlush(other));
    OK(clEnqueueReadBuffer(queue, buffer, 1, 0, BYTES, target, !faulty, faulty ? NULL : &done, NULL));
    expect(target, 2);
}

HAZARD(out_of_order_no_barrier, "unordered commands at kernel 'k'") {
    Handle buffer = buffer_of(0), loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    OK(clEnqueueWriteBuffer(loose, buffer, 0, 0, BYTES, numbers_of(1), NO_EVENTS));
    if (!faulty) OK(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
    increment(loose, buffer, NULL);
    OK(clFinish(loose));
    expect(fetch(buffer), 2);
}

HAZARD(two_queues_share_output, "unordered commands") {
    Handle input = buffer_of(1), outputs[] = {buffer_of(0), buffer_of(0)}, other = new_queue(0);
    Handle kernel = bind(kernel_with("kernel void k(global int* out, global int* in) { out[i] += in[i]; }", ""), 1, input);
    launch(queue, bind(kernel, 0, outputs[0]), N, 0, NULL);
    launch(other, bind(kernel, 0, outputs[!faulty]), N, 0, NULL);
    OK(clFinish(queue) || clFinish(other));
    expect(fetch(outputs[0]), 1 + faulty);
}

HAZARD(profile_before_end, "clGetEventProfilingInfo returned -7") {
    Handle done;
    uint64_t end;
    increment(queue, buffer_of(1), &done);
    if (!faulty) OK(clWaitForEvents(1, &done));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
}

HAZARD(launch_while_mapped, "use of mapped memory at kernel 'k'") {
    Handle buffer = buffer_of(0);
    int* mapping = set(map(buffer, 1, CL_MAP_WRITE), 1);
    if (!faulty) unmap(buffer, mapping);
    increment(queue, buffer, NULL);
    expect(fetch(buffer), 2);
}

HAZARD(write_through_read_mapping, "write to read-only mapping") {
    Handle buffer = buffer_of(0);
    unmap(buffer, set(map(buffer, 1, faulty ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE), 2));
    expect(fetch(buffer), 2);
}

HAZARD(read_after_unmap, "use of unmapped memory at clEnqueueUnmapMemObject") {
    Handle buffer = buffer_of(2);
    int* mapping = map(buffer, 1, CL_MAP_READ);
    if (faulty) unmap(buffer, mapping);
    printf("%d\n", mapping[5]);
    if (!faulty) unmap(buffer, mapping);
    OK(clFinish(queue));
}

HAZARD(write_after_unmap, "use of unmapped memory") {
    Handle buffer = buffer_of(0);
    int* mapping = map(buffer, 1, CL_MAP_WRITE);
    if (faulty) unmap(buffer, mapping), OK(clFinish(queue));
    set(mapping, 2);
    if (!faulty) unmap(buffer, mapping);
    expect(map(buffer, 1, CL_MAP_READ), 2);
}

HAZARD(map_not_awaited, "use of unmapped memory at clEnqueueMapBuffer") {
    Handle buffer = buffer_of(1);
    increment(queue, buffer, NULL);
    int* mapping = map(buffer, !faulty, CL_MAP_READ);
    int first = mapping[0];
    unmap(buffer, mapping);
    OK(clFinish(queue));
    CHECK(first == 2);
}

HAZARD(read_of_invalidated_mapping, "failed: numbers[i] == value") {
    Handle buffer = buffer_of(1);
    increment(queue, buffer, NULL);
    expect(map(buffer, 1, faulty ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ), 2);
}

HAZARD(host_pointer_read_without_map, "nothing mapped or read it afterwards") {
    int* host = numbers_of(1);
    Handle buffer = buffer_with(CL_MEM_USE_HOST_PTR, host);
    increment(queue, buffer, NULL);
    OK(clFinish(queue));
    if (!faulty) CHECK(map(buffer, 1, CL_MAP_READ) == host);
    int first = host[0];
    OK(clReleaseMemObject(buffer));
    CHECK(first == 2);
}

HAZARD(host_pointer_written_without_map, "host pointer used without map at kernel 'k'") {
    int* host = numbers_of(0);
    Handle buffer = buffer_with(CL_MEM_USE_HOST_PTR, host);
    increment(queue, buffer, NULL);
    OK(clFinish(queue));
    set(host, 5);
    if (!faulty) OK(clEnqueueWriteBuffer(queue, buffer, 0, 0, BYTES, host, NO_EVENTS));
    increment(queue, buffer, NULL);
    OK(clEnqueueReadBuffer(queue, buffer, 0, 0, BYTES, host, NO_EVENTS) || clFinish(queue));
    expect(host, 6);
}

static void increment_svm(int* svm) {
    Handle kernel = incrementer();
    OK(clSetKernelArgSVMPointer(kernel, 0, svm));
    launch(queue, kernel, N, 0, NULL);
}

static int* mapped_svm(int* svm) {
    OK(clEnqueueSVMMap(queue, 1, CL_MAP_READ | CL_MAP_WRITE, svm, BYTES, NO_EVENTS));
    return svm;
}

static int* svm_of(int value) {
    int* svm = set(mapped_svm(made(clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0))), value);
    OK(clEnqueueSVMUnmap(queue, svm, NO_EVENTS));
    return svm;
}

HAZARD(svm_written_without_map, "SVM used without map") {
    int* svm = faulty ? set(made(clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0)), 1) : svm_of(1);
    increment_svm(svm);
    expect(mapped_svm(svm), 2);
}

HAZARD(svm_read_without_map, "SVM used without map at kernel 'k'") {
    int* svm = svm_of(1);
    increment_svm(svm);
    OK(clFinish(queue));
    int first = (faulty ? svm : mapped_svm(svm))[0];
    clSVMFree(context, svm);
    CHECK(first == 2);
}

HAZARD(svm_freed_in_use, "SVM freed in use") {
    int* svm = svm_of(1);
    increment_svm(svm);
    if (!faulty) OK(clFinish(queue));
    clSVMFree(context, svm);
    OK(clFinish(queue));
}

HAZARD(read_of_unwritten_buffer, "read of unwritten memory") {
    Handle written = buffer_with(CL_MEM_READ_WRITE, NULL), other = buffer_with(CL_MEM_READ_WRITE, NULL);
    launch(queue, bind(kernel_with("kernel void k(global int* p) { p[i] = 2; }", ""), 0, written), N, 0, NULL);
    expect(fetch(faulty ? other : written), 2);
}

HAZARD(half_written_buffer, "failed: numbers[i] == value") {
    Handle buffer = buffer_with(CL_MEM_READ_WRITE, NULL);
    launch(queue, bind(kernel_with("kernel void k(global int* p) { p[i] = 0; }", ""), 0, buffer), N >> faulty, 0, NULL);
    expect(fetch(buffer), 0);
}

HAZARD(buffer_released_twice, "use after release: clRelease") {
    Handle buffer = buffer_of(1);
    for (int times = 0; times <= faulty; times++) clReleaseMemObject(buffer);
}

HAZARD(event_used_after_release, "use after release: clWaitForEvents") {
    Handle done;
    increment(queue, buffer_of(1), &done);
    OK(clFinish(queue));
    if (faulty) OK(clReleaseEvent(done));
    clWaitForEvents(1, &done);
}
