// Sub-group functions. A sub-group is a run of SUB_GROUP_SIZE work-items by linear local id; a group's last may be
// short. Every exchange counts only the active work-items, so the uniform and non-uniform forms differ only in that
// the former tell the vectoriser that all must have come.

#define SUB_GROUP_SIZE ((uint)__oxcl_sub_group_size(0))
// As the size of a cluster.
#define WHOLE_SUB_GROUP 64
#define TOGETHER(call) (__oxcl_converge(), call)

static uint sub_groups_for(size_t items) { return ((uint)items + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; }

static size_t items_in_enqueued_group(void) {
    return __oxcl_enqueued_local_size(0) * __oxcl_enqueued_local_size(1) * __oxcl_enqueued_local_size(2);
}

uint get_sub_group_id(void) { return (uint)get_local_linear_id() / SUB_GROUP_SIZE; }
uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % SUB_GROUP_SIZE; }
uint get_num_sub_groups(void) { return sub_groups_for(items_in_group()); }
uint get_enqueued_num_sub_groups(void) { return sub_groups_for(items_in_enqueued_group()); }
uint get_max_sub_group_size(void) {
    return __oxcl_required_sub_group_size(0) ? SUB_GROUP_SIZE : min((uint)items_in_enqueued_group(), SUB_GROUP_SIZE);
}

// The first test lets the size be a constant.
uint get_sub_group_size(void) {
    uint items = items_in_group();
    if (items % SUB_GROUP_SIZE == 0) return SUB_GROUP_SIZE;
    return min(items - get_sub_group_id() * SUB_GROUP_SIZE, SUB_GROUP_SIZE);
}

void sub_group_barrier(cl_mem_fence_flags flags) { __oxcl_sub_group_barrier(); }

void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    atomic_work_item_fence(flags, memory_order_release, scope);
    __oxcl_sub_group_barrier();
    atomic_work_item_fence(flags, memory_order_acquire, scope);
}

// Votes and ballots.

static ulong active_lanes(void) { return __oxcl_sub_group_ballot(true); }
static ulong existing_lanes(void) { return ULONG_MAX >> (64 - get_max_sub_group_size()); }
static ulong own_lane(void) { return 1ul << get_sub_group_local_id(); }
static uint4 as_ballot(ulong lanes) { return (uint4)((uint)lanes, (uint)(lanes >> 32), 0, 0); }
static ulong lanes_of(uint4 ballot) { return SUB_GROUP_SIZE > 32 ? upsample(ballot.y, ballot.x) : ballot.x; }

int sub_group_non_uniform_any(int predicate) { return __oxcl_sub_group_ballot(predicate != 0) != 0; }
int sub_group_non_uniform_all(int predicate) { return !sub_group_non_uniform_any(!predicate); }
int sub_group_any(int predicate) { return TOGETHER(sub_group_non_uniform_any(predicate)); }
int sub_group_all(int predicate) { return TOGETHER(sub_group_non_uniform_all(predicate)); }
int sub_group_elect(void) { return (active_lanes() & (own_lane() - 1)) == 0; }

uint4 get_sub_group_eq_mask(void) { return as_ballot(own_lane()); }
uint4 get_sub_group_lt_mask(void) { return as_ballot(own_lane() - 1); }
uint4 get_sub_group_le_mask(void) { return as_ballot(2 * own_lane() - 1); }
uint4 get_sub_group_ge_mask(void) { return as_ballot(existing_lanes() & -own_lane()); }
uint4 get_sub_group_gt_mask(void) { return as_ballot(existing_lanes() & -(2 * own_lane())); }

uint4 sub_group_ballot(int predicate) { return as_ballot(__oxcl_sub_group_ballot(predicate != 0)); }
int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return lanes_of(ballot) >> lane & 1; }
int sub_group_inverse_ballot(uint4 ballot) { return (lanes_of(ballot) & own_lane()) != 0; }
uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(lanes_of(ballot) & existing_lanes()); }
uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(lanes_of(ballot) & (2 * own_lane() - 1)); }
uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(lanes_of(ballot) & (own_lane() - 1)); }
uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(lanes_of(ballot)); }
uint sub_group_ballot_find_msb(uint4 ballot) { return 63 - clz(lanes_of(ballot) & existing_lanes()); }

// Moving values between work-items. The lane index wraps.

static uint rotated_lane(int delta) {
    int size = min((uint)items_in_enqueued_group(), SUB_GROUP_SIZE), lane = get_sub_group_local_id();
    return size == SUB_GROUP_SIZE ? lane + delta : (lane + delta % size + size) % size;
}

#define EXCHANGES(T)                                                                                                   \
    T sub_group_shuffle(T x, uint lane) { return __oxcl_sub_group_shuffle(x, lane); }                                  \
    T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }          \
    T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }         \
    T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }       \
    T sub_group_clustered_rotate(T x, int delta, uint size) {                                                          \
        uint lane = get_sub_group_local_id();                                                                          \
        return sub_group_shuffle(x, bitselect(lane, lane + delta, size - 1));                                          \
    }                                                                                                                  \
    T sub_group_rotate(T x, int delta) { return sub_group_shuffle(x, rotated_lane(delta)); }                           \
    ELEMENTWISE_OR_SCALAR(1) T sub_group_broadcast(T x, uint lane) { return TOGETHER(sub_group_shuffle(x, lane)); }    \
    ELEMENTWISE_OR_SCALAR(1) T sub_group_non_uniform_broadcast(T x, uint lane) { return sub_group_shuffle(x, lane); }  \
    T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, ctz(active_lanes())); }                             \
    int sub_group_non_uniform_all_equal(T x) { return sub_group_non_uniform_all(x == sub_group_broadcast_first(x)); }
EACH_TYPE(EXCHANGES)

// Reductions and scans of `operand`, an expression of the parameter `x`.

#define SCANS(T, operation, operand)                                                                                   \
    T sub_group_non_uniform_reduce_##operation(T x) {                                                                  \
        return __oxcl_sub_group_reduce_##operation(operand, WHOLE_SUB_GROUP);                                          \
    }                                                                                                                  \
    T sub_group_non_uniform_scan_inclusive_##operation(T x) {                                                          \
        return __oxcl_sub_group_inclusive_##operation(operand);                                                        \
    }                                                                                                                  \
    T sub_group_non_uniform_scan_exclusive_##operation(T x) {                                                          \
        return __oxcl_sub_group_exclusive_##operation(operand);                                                        \
    }

#define UNIFORM(T, name) T sub_group_##name(T x) { return TOGETHER(sub_group_non_uniform_##name(x)); }
#define CLUSTERED(T, operation, operand)                                                                               \
    T sub_group_clustered_reduce_##operation(T x, uint size) {                                                         \
        if (size == 1) return operand;                                                                                 \
        if (size == 2) return __oxcl_sub_group_reduce_##operation(operand, 2);                                         \
        if (size == 4) return __oxcl_sub_group_reduce_##operation(operand, 4);                                         \
        if (size == 8) return __oxcl_sub_group_reduce_##operation(operand, 8);                                         \
        if (size == 16) return __oxcl_sub_group_reduce_##operation(operand, 16);                                       \
        if (size == 32) return __oxcl_sub_group_reduce_##operation(operand, 32);                                       \
        return __oxcl_sub_group_reduce_##operation(operand, WHOLE_SUB_GROUP);                                          \
    }

#define EVERY_FORM(T, operation, operand)                                                                              \
    SCANS(T, operation, operand) CLUSTERED(T, operation, operand)                                                      \
    UNIFORM(T, reduce_##operation) UNIFORM(T, scan_inclusive_##operation) UNIFORM(T, scan_exclusive_##operation)

#define INTEGER_SCANS(T)                                                                                               \
    EVERY_FORM(T, add, x) EVERY_FORM(T, min, x) EVERY_FORM(T, max, x)                                                  \
    EVERY_FORM(T, mul, x) EVERY_FORM(T, and, x) EVERY_FORM(T, or, x) EVERY_FORM(T, xor, x)
EACH_INTEGER(INTEGER_SCANS)

// A NaN takes no part in a minimum or a maximum.
#define FLOAT_SCANS(T)                                                                                                 \
    EVERY_FORM(T, add, x) EVERY_FORM(T, mul, x)                                                                        \
    EVERY_FORM(T, min, fmin(x, (T)INFINITY)) EVERY_FORM(T, max, fmax(x, (T)-INFINITY))
EACH_FLOAT(FLOAT_SCANS)

// The identity of a bitwise `and` has all bits set.
#define LOGICAL_SCAN(start, operation) int start##logical_##operation(int x) { return start##operation(x != 0) & 1; }
#define LOGICAL_SPAN(start) LOGICAL_SCAN(start, and) LOGICAL_SCAN(start, or) LOGICAL_SCAN(start, xor)
#define LOGICAL_SCANS(group)                                                                                           \
    LOGICAL_SPAN(group##reduce_) LOGICAL_SPAN(group##scan_inclusive_) LOGICAL_SPAN(group##scan_exclusive_)
LOGICAL_SCANS(sub_group_)
LOGICAL_SCANS(sub_group_non_uniform_)

#define LOGICAL_CLUSTERS(operation)                                                                                    \
    int sub_group_clustered_reduce_logical_##operation(int x, uint size) {                                             \
        return sub_group_clustered_reduce_##operation(x != 0, size);                                                   \
    }
LOGICAL_CLUSTERS(and)
LOGICAL_CLUSTERS(or)
LOGICAL_CLUSTERS(xor)
