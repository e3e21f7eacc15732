#define LATER(items, block) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(items), block)

kernel void past_the_end(global int *a) {
    void (^child)(void) = ^{
        a[get_global_id(0)] = 1; //! write | 256
    };
    if (get_global_id(0) == 0) LATER(65, child);
}

// A child follows all of its parent, so this is no race.
kernel void in_order(global int *a) {
    a[get_global_id(0)] = 1;
    if (get_global_id(0) == 0) LATER(64, ^{ a[63 - get_global_id(0)] += 1; });
}

kernel void racing_children(global int *a) {
    void (^child)(void) = ^{
        a[0] = get_global_id(0); //! race
    };
    if (get_global_id(0) == 0) LATER(2, child);
}

kernel void packet_from_outside(write_only pipe int channel, global int *a) {
    write_pipe(channel, a + get_global_id(0) + 1); //! read | 256
}
