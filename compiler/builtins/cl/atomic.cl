// The atomic functions of OpenCL 1.x, under both of their prefixes.

#define OLD_ATOMIC(prefix, operation, T)                                                                               \
    T prefix##_##operation(volatile T *p, T value) { return __oxcl_atomic_##operation(p, value); }

#define OLD_ATOMICS_NAMED(prefix, T)                                                                                   \
    OLD_ATOMIC(prefix, add, T) OLD_ATOMIC(prefix, sub, T) OLD_ATOMIC(prefix, xchg, T)                                  \
    OLD_ATOMIC(prefix, min, T) OLD_ATOMIC(prefix, max, T)                                                              \
    OLD_ATOMIC(prefix, and, T) OLD_ATOMIC(prefix, or, T) OLD_ATOMIC(prefix, xor, T)                                    \
    T prefix##_inc(volatile T *p) { return __oxcl_atomic_add(p, (T)1); }                                               \
    T prefix##_dec(volatile T *p) { return __oxcl_atomic_sub(p, (T)1); }                                               \
    T prefix##_cmpxchg(volatile T *p, T expected, T desired) { return __oxcl_atomic_cmpxchg(p, expected, desired); }

#define OLD_ATOMICS(T) OLD_ATOMICS_NAMED(atomic, T) OLD_ATOMICS_NAMED(atom, T)
OLD_ATOMICS(int)
OLD_ATOMICS(uint)
OLD_ATOMICS(long)
OLD_ATOMICS(ulong)

float atomic_xchg(volatile float *p, float value) { return as_float(atomic_xchg((volatile int *)p, as_int(value))); }
float atom_xchg(volatile float *p, float value) { return atomic_xchg(p, value); }
