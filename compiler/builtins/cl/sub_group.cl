// Sub-group functions. A sub-group is a run of SUB_GROUP_SIZE work-items by linear local id; a group's last may be
// short. Every exchange counts only the active work-items, so the uniform and non-uniform forms differ only in that
// the former tell the vectoriser that all must have come.

#define SUB_GROUP_SIZE 8u
#define TOGETHER(call) (__oxcl_converge(), call)

static uint sub_groups_for(size_t items) { return ((uint)items + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; }

static size_t items_in_enqueued_group(void) {
    return __oxcl_enqueued_local_size(0) * __oxcl_enqueued_local_size(1) * __oxcl_enqueued_local_size(2);
}

uint get_sub_group_id(void) { return (uint)get_local_linear_id() / SUB_GROUP_SIZE; }
uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % SUB_GROUP_SIZE; }
uint get_num_sub_groups(void) { return sub_groups_for(items_in_group()); }
uint get_enqueued_num_sub_groups(void) { return sub_groups_for(items_in_enqueued_group()); }
uint get_max_sub_group_size(void) { return min((uint)items_in_enqueued_group(), SUB_GROUP_SIZE); }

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

static uint active_lanes(void) { return __oxcl_sub_group_ballot(true); }
static uint existing_lanes(void) { return (1u << get_max_sub_group_size()) - 1; }
static uint own_lane(void) { return 1u << get_sub_group_local_id(); }
static uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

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
int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
int sub_group_inverse_ballot(uint4 ballot) { return (ballot.x & own_lane()) != 0; }
uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(ballot.x & existing_lanes()); }
uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(ballot.x & get_sub_group_le_mask().x); }
uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(ballot.x & get_sub_group_lt_mask().x); }
uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(ballot.x); }
uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - clz(ballot.x & existing_lanes()); }

// Moving values between work-items. The lane index wraps.

static uint rotated_lane(int delta) {
    int size = get_max_sub_group_size(), lane = get_sub_group_local_id();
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
        return __oxcl_sub_group_reduce_##operation(operand, SUB_GROUP_SIZE);                                           \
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
        return __oxcl_sub_group_reduce_##operation(operand, SUB_GROUP_SIZE);                                           \
    }

#define NON_UNIFORM(T, operation, operand) SCANS(T, operation, operand) CLUSTERED(T, operation, operand)
#define UNIFORM_TOO(T, operation, operand)                                                                             \
    NON_UNIFORM(T, operation, operand)                                                                                 \
    UNIFORM(T, reduce_##operation) UNIFORM(T, scan_inclusive_##operation) UNIFORM(T, scan_exclusive_##operation)

#define INTEGER_SCANS(T)                                                                                               \
    UNIFORM_TOO(T, add, x) UNIFORM_TOO(T, min, x) UNIFORM_TOO(T, max, x)                                               \
    NON_UNIFORM(T, mul, x) NON_UNIFORM(T, and, x) NON_UNIFORM(T, or, x) NON_UNIFORM(T, xor, x)
EACH_INTEGER(INTEGER_SCANS)

// A NaN takes no part in a minimum or a maximum.
#define FLOAT_SCANS(T)                                                                                                 \
    UNIFORM_TOO(T, add, x) NON_UNIFORM(T, mul, x)                                                                      \
    UNIFORM_TOO(T, min, fmin(x, (T)INFINITY)) UNIFORM_TOO(T, max, fmax(x, (T)-INFINITY))
EACH_FLOAT(FLOAT_SCANS)

#define LOGICAL_SCANS(operation)                                                                                       \
    int sub_group_non_uniform_reduce_logical_##operation(int x) {                                                      \
        return sub_group_non_uniform_reduce_##operation(x != 0);                                                       \
    }                                                                                                                  \
    int sub_group_non_uniform_scan_inclusive_logical_##operation(int x) {                                              \
        return sub_group_non_uniform_scan_inclusive_##operation(x != 0);                                               \
    }                                                                                                                  \
    int sub_group_non_uniform_scan_exclusive_logical_##operation(int x) {                                              \
        return sub_group_non_uniform_scan_exclusive_##operation(x != 0) & 1;                                           \
    }                                                                                                                  \
    int sub_group_clustered_reduce_logical_##operation(int x, uint size) {                                             \
        return sub_group_clustered_reduce_##operation(x != 0, size);                                                   \
    }
LOGICAL_SCANS(and)
LOGICAL_SCANS(or)
LOGICAL_SCANS(xor)
