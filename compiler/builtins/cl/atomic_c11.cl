// The atomic functions of OpenCL C 2.0. All are sequentially consistent across devices, whatever is asked for.

// Defines `name` with its parameters, and its explicit forms with these orders, with and without a scope.
#define WITH_ORDERS(R, name, parameters, orders, ...)                                                                  \
    R name(UNWRAP parameters) { __VA_ARGS__ }                                                                          \
    R name##_explicit(UNWRAP parameters, UNWRAP orders) { __VA_ARGS__ }                                                \
    R name##_explicit(UNWRAP parameters, UNWRAP orders, memory_scope scope) { __VA_ARGS__ }
#define WITH_ORDER(R, name, parameters, ...) WITH_ORDERS(R, name, parameters, (memory_order order), __VA_ARGS__)

#define ATOMIC_BITS(T, p) ((volatile UNSIGNED_OF(T) *)(p))

#define COMPARE_EXCHANGE(name, T)                                                                                      \
    WITH_ORDERS(bool, name, (volatile atomic_##T *p, T *expected, T desired),                                          \
                (memory_order success, memory_order failure), return exchange_if_equal(p, expected, desired);)

#define ATOMIC_ACCESS(T)                                                                                               \
    void atomic_init(volatile atomic_##T *p, T value) { *(volatile T *)p = value; }                                    \
    WITH_ORDER(T, atomic_load, (const volatile atomic_##T *p), return as_##T(__oxcl_atomic_load(ATOMIC_BITS(T, p)));)  \
    WITH_ORDER(void, atomic_store, (volatile atomic_##T *p, T value),                                                  \
               __oxcl_atomic_store(ATOMIC_BITS(T, p), AS_UNSIGNED(T, value));)                                         \
    WITH_ORDER(T, atomic_exchange, (volatile atomic_##T *p, T value),                                                  \
               return as_##T(__oxcl_atomic_xchg(ATOMIC_BITS(T, p), AS_UNSIGNED(T, value)));)                           \
    static bool exchange_if_equal(volatile atomic_##T *p, T *expected, T desired) {                                    \
        UNSIGNED_OF(T) wanted = AS_UNSIGNED(T, *expected);                                                             \
        UNSIGNED_OF(T) found = __oxcl_atomic_cmpxchg(ATOMIC_BITS(T, p), wanted, AS_UNSIGNED(T, desired));              \
        if (found != wanted) *expected = as_##T(found);                                                                \
        return found == wanted;                                                                                        \
    }                                                                                                                  \
    COMPARE_EXCHANGE(atomic_compare_exchange_strong, T)                                                                \
    COMPARE_EXCHANGE(atomic_compare_exchange_weak, T)

#define INTEGER_FETCH(operation, T)                                                                                    \
    WITH_ORDER(T, atomic_fetch_##operation, (volatile atomic_##T *p, T value),                                         \
               return __oxcl_atomic_##operation((volatile T *)p, value);)

#define INTEGER_ATOMICS(T)                                                                                             \
    ATOMIC_ACCESS(T)                                                                                                   \
    INTEGER_FETCH(add, T) INTEGER_FETCH(sub, T) INTEGER_FETCH(min, T) INTEGER_FETCH(max, T)                            \
    INTEGER_FETCH(and, T) INTEGER_FETCH(or, T) INTEGER_FETCH(xor, T)
INTEGER_ATOMICS(int)
INTEGER_ATOMICS(uint)
INTEGER_ATOMICS(long)
INTEGER_ATOMICS(ulong)

#define FLOAT_FETCH(operation, T, updated)                                                                             \
    static T fetch_and_##operation(volatile atomic_##T *p, T value) {                                                  \
        T old = atomic_load(p);                                                                                        \
        while (!exchange_if_equal(p, &old, updated)) {}                                                                \
        return old;                                                                                                    \
    }                                                                                                                  \
    WITH_ORDER(T, atomic_fetch_##operation, (volatile atomic_##T *p, T value), return fetch_and_##operation(p, value);)

// With equal operands the bits are merged, which orders -0 below +0.
#define MERGED_BITS(T, merge) as_##T(AS_UNSIGNED(T, old) merge AS_UNSIGNED(T, value))

#define FLOAT_ATOMICS(T)                                                                                               \
    ATOMIC_ACCESS(T)                                                                                                   \
    FLOAT_FETCH(add, T, old + value)                                                                                   \
    FLOAT_FETCH(sub, T, old - value)                                                                                   \
    FLOAT_FETCH(min, T, old == value ? MERGED_BITS(T, |) : fmin(old, value))                                           \
    FLOAT_FETCH(max, T, old == value ? MERGED_BITS(T, &) : fmax(old, value))
FLOAT_ATOMICS(float)
FLOAT_ATOMICS(double)

WITH_ORDER(bool, atomic_flag_test_and_set, (volatile atomic_flag *p),
           return __oxcl_atomic_xchg(ATOMIC_BITS(int, p), 1u);)
WITH_ORDER(void, atomic_flag_clear, (volatile atomic_flag *p), __oxcl_atomic_store(ATOMIC_BITS(int, p), 0u);)
