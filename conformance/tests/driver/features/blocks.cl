// Blocks and device-side enqueue. `n` is 3.

#define LATER(range, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, __VA_ARGS__)
#define ONLY_THE_FIRST if (get_global_id(0) != 0) return

typedef struct { char tag; double3 position; } Particle;
int (^const twice)(int) = ^(int x) { return 2 * x; };

kernel void captures(global int *failed, int n) {
    int base = get_global_id(0), before = base;
    int (^add)(int) = ^(int x) {
        int (^inner)(void) = ^{ return base + n; };
        return inner() + twice(x);
    };
    base = -1;
    CHECK(add(5) == before + 13 && ^{ return base; }() == -1);
    int pipe = n;
    CHECK(pipe == 3);
}

global int counter;

kernel void children_get_copies(global int *failed, int n) {
    ONLY_THE_FIRST;
    Particle particle = {'p', (double3)(1, 2, n)};
    bool flag = n > 2;
    uchar3 bytes = (uchar3)(n, 4, 5);
    size_t offset[2] = {1, 2}, size[2] = {6, 4}, group[2] = {4, 2};
    void (^child)(local void *, local void *) = ^(local void *first, local void *second) {
        local int *ids = first;
        ids[get_local_linear_id()] = get_global_id(1);
        barrier(CLK_LOCAL_MEM_FENCE);
        CHECK(particle.tag == 'p' && particle.position.z == 3 && flag && bytes.z == 5 && second != first);
        CHECK(get_work_dim() == 2 && get_global_offset(1) == 2 && ids[0] == 2 + 2 * get_group_id(1));
        CHECK(get_local_size(0) == (get_group_id(0) ? 2 : 4));
    };
    CHECK(LATER(ndrange_2D(offset, size, group), child, 32u, 1u) == CLK_SUCCESS);
    CHECK(LATER(ndrange_1D(1), child, 32u, 0u) == CLK_ENQUEUE_FAILURE);
    CHECK(LATER(ndrange_1D(8192, 8192), ^{}) == CLK_ENQUEUE_FAILURE);
    CHECK(enqueue_kernel(CLK_NULL_QUEUE, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{}) == CLK_ENQUEUE_FAILURE);
    CHECK(get_kernel_work_group_size(child) == 4096);
    CHECK(get_kernel_sub_group_count_for_ndrange(ndrange_1D(40, 20), child) == 3);
}

void count_down(int left) {
    counter++;
    if (left > 1) LATER(ndrange_1D(1), ^{ count_down(left - 1); });
}

kernel void events_order_children(global int *failed, int n) {
    ONLY_THE_FIRST;
    queue_t queue = get_default_queue();
    clk_event_t gate = create_user_event(), chain, marker;
    counter = 0;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &gate, &chain, ^{
        CHECK(counter == 7);
        count_down(100 * n);
    });
    CHECK(enqueue_marker(queue, 1, &chain, &marker) == CLK_SUCCESS);
    // An event is complete only after all that its kernel has enqueued.
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &marker, NULL, ^{ CHECK(counter == 307); });
    LATER(ndrange_1D(1), ^{
        counter = 7;
        set_user_event_status(gate, CL_COMPLETE);
        release_event(gate);
    });
    CHECK(is_valid_event(chain) && !is_valid_event(CLK_NULL_EVENT));
    release_event(chain);
    release_event(marker);
}
