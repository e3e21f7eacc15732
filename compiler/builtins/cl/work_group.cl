// The work-group collective functions. One thread runs a group, so a deep tree would only add barriers: the operands
// go to local memory and a few work-items combine them.

// The device's greatest work-group size.
#define MAX_GROUP_ITEMS 4096
// How many work-items share the first stage of a reduction, so that it runs in vector lanes.
#define REDUCING_ITEMS 16

static size_t index_in_group(size_t x, size_t y, size_t z) {
    return (z * __oxcl_local_size(1) + y) * __oxcl_local_size(0) + x;
}

// A work-item's slot is written by others only between the barriers of one call, so calls may follow each other
// at once. The slot past the last holds a result for all.
#define GROUP_STORAGE(T)                                                                                               \
    static local T *group_slots_##T(void) {                                                                            \
        local T slots[MAX_GROUP_ITEMS + 1];                                                                            \
        return slots;                                                                                                  \
    }                                                                                                                  \
    static local T *share_with_group(T value) {                                                                        \
        local T *slots = group_slots_##T();                                                                            \
        slots[get_local_linear_id()] = value;                                                                          \
        __oxcl_barrier();                                                                                              \
        return slots;                                                                                                  \
    }                                                                                                                  \
    T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                                                    \
        T chosen = share_with_group(value)[index_in_group(x, y, z)];                                                   \
        __oxcl_barrier();                                                                                              \
        return chosen;                                                                                                 \
    }                                                                                                                  \
    T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); }               \
    T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

#define COLLECTIVES(T, operation, combine, identity)                                                                   \
    static T combine_slots_##operation(local T *slots, size_t count) {                                                 \
        if (count >= REDUCING_ITEMS) {                                                                                 \
            T##16 sixteen = vload16(0, slots);                                                                         \
            T##8 eight = combine(sixteen.lo, sixteen.hi);                                                              \
            T##4 four = combine(eight.lo, eight.hi);                                                                   \
            return combine(combine(four.x, four.z), combine(four.y, four.w));                                          \
        }                                                                                                              \
        T total = slots[0];                                                                                            \
        for (size_t i = 1; i < count; i++) total = combine(total, slots[i]);                                           \
        return total;                                                                                                  \
    }                                                                                                                  \
    T work_group_reduce_##operation(T value) {                                                                         \
        local T *slots = share_with_group(value);                                                                      \
        size_t item = get_local_linear_id(), count = items_in_group(), whole = count - count % REDUCING_ITEMS;         \
        if (whole > 0 && item < REDUCING_ITEMS) {                                                                      \
            T column = slots[item];                                                                                    \
            for (size_t row = REDUCING_ITEMS; row < whole; row += REDUCING_ITEMS) {                                    \
                column = combine(column, slots[row + item]);                                                           \
            }                                                                                                          \
            if (item < count - whole) column = combine(column, slots[whole + item]);                                   \
            slots[item] = column;                                                                                      \
        }                                                                                                              \
        __oxcl_barrier();                                                                                              \
        if (item < 1) slots[MAX_GROUP_ITEMS] = combine_slots_##operation(slots, count);                                \
        __oxcl_barrier();                                                                                              \
        return slots[MAX_GROUP_ITEMS];                                                                                 \
    }                                                                                                                  \
    T work_group_scan_exclusive_##operation(T value) {                                                                 \
        local T *slots = share_with_group(value);                                                                      \
        if (get_local_linear_id() < 1) {                                                                               \
            T total = slots[0];                                                                                        \
            slots[0] = identity;                                                                                       \
            for (size_t i = 1; i < items_in_group(); i++) {                                                            \
                T next = slots[i];                                                                                     \
                slots[i] = total;                                                                                      \
                total = combine(total, next);                                                                          \
            }                                                                                                          \
        }                                                                                                              \
        __oxcl_barrier();                                                                                              \
        return slots[get_local_linear_id()];                                                                           \
    }                                                                                                                  \
    T work_group_scan_inclusive_##operation(T value) {                                                                 \
        T before = work_group_scan_exclusive_##operation(value);                                                       \
        return get_local_linear_id() == 0 ? value : combine(before, value);                                            \
    }

#define SUM_OF(a, b) ((a) + (b))
#define PRODUCT_OF(a, b) ((a) * (b))
#define AND_OF(a, b) ((a) & (b))
#define OR_OF(a, b) ((a) | (b))
#define XOR_OF(a, b) ((a) ^ (b))

#define INTEGER_COLLECTIVES(T)                                                                                         \
    GROUP_STORAGE(T)                                                                                                   \
    COLLECTIVES(T, mul, PRODUCT_OF, 1)                                                                                 \
    COLLECTIVES(T, and, AND_OF, ~(T)0) COLLECTIVES(T, or, OR_OF, 0) COLLECTIVES(T, xor, XOR_OF, 0)                     \
    COLLECTIVES(T, add, SUM_OF, 0) COLLECTIVES(T, min, min, GREATEST_OF(T)) COLLECTIVES(T, max, max, LEAST_OF(T))
INTEGER_COLLECTIVES(int)
INTEGER_COLLECTIVES(uint)
INTEGER_COLLECTIVES(long)
INTEGER_COLLECTIVES(ulong)

#define FLOAT_COLLECTIVES(T)                                                                                           \
    GROUP_STORAGE(T)                                                                                                   \
    COLLECTIVES(T, mul, PRODUCT_OF, 1)                                                                                 \
    COLLECTIVES(T, add, SUM_OF, 0) COLLECTIVES(T, min, fmin, INFINITY) COLLECTIVES(T, max, fmax, -INFINITY)
EACH_FLOAT(FLOAT_COLLECTIVES)

LOGICAL_SCANS(work_group_)

int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
