// Device-side enqueue. The driver gets a command word by word, so it never touches a work-item's memory and the
// checker sees every access. `Service` in the IR gives the order of the words.

#define RANGE_WORDS 10

queue_t get_default_queue(void) { return (queue_t)__oxcl_service_default_queue(0, 0); }

// A range holds the count of dimensions, the offsets, the global sizes and the local sizes, which may be zeros.
ndrange_t __make_range(uint dimensions, ulong3 offset, ulong3 size, ulong3 group) {
    return (ndrange_t)(ulong16)((ulong)dimensions, offset, size, group, (ulong4)0, (ulong2)0);
}

#define RANGES(n, Sizes, widened)                                                                                      \
    ndrange_t ndrange_##n##D(Sizes size) { return __make_range(n, 0, widened(size), 0); }                              \
    ndrange_t ndrange_##n##D(Sizes size, Sizes group) { return __make_range(n, 0, widened(size), widened(group)); }    \
    ndrange_t ndrange_##n##D(Sizes offset, Sizes size, Sizes group) {                                                  \
        return __make_range(n, widened(offset), widened(size), widened(group));                                        \
    }
#define ONE_SIZE(size) (ulong3)(size, 0, 0)
#define TWO_SIZES(sizes) (ulong3)(sizes[0], sizes[1], 0)
#define THREE_SIZES(sizes) (ulong3)(sizes[0], sizes[1], sizes[2])
RANGES(1, size_t, ONE_SIZE)
RANGES(2, const size_t *, TWO_SIZES)
RANGES(3, const size_t *, THREE_SIZES)

// A block's token is the address that stands for its kernel.
ulong __begin_command(ulong token, queue_t queue, ndrange_t range, uint count, const clk_event_t *waits) {
    ulong draft = __oxcl_service_append(__oxcl_service_draft(token, 0), (ulong)queue);
    ulong16 words = (ulong16)range;
    for (int i = 0; i < RANGE_WORDS; i++) __oxcl_service_append(draft, words[i]);
    if (count > 0 && !waits) return __oxcl_service_append(draft, ULONG_MAX);
    __oxcl_service_append(draft, count);
    for (uint i = 0; i < count; i++) __oxcl_service_append(draft, (ulong)waits[i]);
    return draft;
}

ulong __add_local_argument(ulong draft, ulong bytes) { return __oxcl_service_append(draft, bytes); }

ulong __add_argument(ulong draft, const void *value, ulong bytes) {
    for (ulong start = 0; start < bytes; start += 8) {
        ulong word = 0;
        for (ulong i = 0; i < min(bytes - start, 8UL); i++) word |= (ulong)((const uchar *)value)[start + i] << 8 * i;
        __oxcl_service_append(draft, word);
    }
    return draft;
}

int __submit_command(ulong draft, clk_event_t *event) {
    ulong id = __oxcl_service_submit(draft, event != NULL);
    if (id == 0) return CLK_ENQUEUE_FAILURE;
    if (event) *event = (clk_event_t)id;
    return CLK_SUCCESS;
}

int enqueue_marker(queue_t queue, uint count, const clk_event_t *waits, clk_event_t *event) {
    if (count == 0) return CLK_ENQUEUE_FAILURE;
    return __submit_command(__begin_command(0, queue, ndrange_1D(0), count, waits), event);
}

// The queries of blocks.

static ulong sub_groups_of(ndrange_t range, ulong token) {
    return __oxcl_service_sub_groups(__begin_command(token, CLK_NULL_QUEUE, range, 0, NULL), 0);
}

uint __get_kernel_work_group_size(ulong token) { return __oxcl_service_group_size(token, 0); }
uint __get_kernel_preferred_work_group_size_multiple(ulong token) { return min(__get_kernel_work_group_size(token), 64U); }
uint __get_kernel_sub_group_count_for_ndrange(ndrange_t range, ulong token) { return sub_groups_of(range, token) >> 32; }
uint __get_kernel_max_sub_group_size_for_ndrange(ndrange_t range, ulong token) { return sub_groups_of(range, token); }

uint __get_kernel_max_num_sub_groups(ulong token) {
    size_t largest = __get_kernel_work_group_size(token);
    return __get_kernel_sub_group_count_for_ndrange(ndrange_1D(largest, largest), token);
}

// Events.

clk_event_t create_user_event(void) {
    ulong id = __oxcl_service_create_event(0, 0);
    return id ? (clk_event_t)id : CLK_NULL_EVENT;
}

bool is_valid_event(clk_event_t event) { return __oxcl_service_is_event((ulong)event, 0); }
void retain_event(clk_event_t event) { __oxcl_service_count_references((ulong)event, 1); }
void release_event(clk_event_t event) { __oxcl_service_count_references((ulong)event, -1); }
void set_user_event_status(clk_event_t event, int status) { __oxcl_service_set_status((ulong)event, status); }

void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void *times) {
    // The checker sees these stores, and not the driver's.
    ((global ulong *)times)[0] = ((global ulong *)times)[1] = 0;
    __oxcl_service_profile((ulong)event, (ulong)times);
}
