// The built-ins of GCC and Clang that are ordinary functions. The compiler itself provides the rest.

#define WORD_BITS(suffix, T)                                                                                           \
    T __builtin_##suffix##abs(T x) { return __oxcl_abs(x); }                                                           \
    int __builtin_ffs##suffix(T x) { return x ? __oxcl_ctz(x) + 1 : 0; }                                               \
    int __builtin_clrsb##suffix(T x) { return __oxcl_clz(x ^ x >> (WIDTH_OF(T) - 1)) - 1; }                            \
    int __builtin_parity##suffix(UNSIGNED_OF(T) x) { return __oxcl_popcount(x) & 1; }
WORD_BITS(, int)
WORD_BITS(l, long)

uchar __builtin_bitreverse8(uchar x) { return reverse_bits(x); }
ushort __builtin_bitreverse16(ushort x) { return reverse_bits(x); }
uint __builtin_bitreverse32(uint x) { return reverse_bits(x); }
ulong __builtin_bitreverse64(ulong x) { return reverse_bits(x); }

// The operands may be of any two integer types, and the compiler widens them to 64 bits. Each function stores the low
// bits of the exact result, and says whether it differs from them.
#define HIGH_WORD(x) (-(long)((x) < 0))
#define LOSES(T, low, high) ((ulong)(T)(low) != (low) || HIGH_WORD((T)(low)) != (high))
#define OVERFLOW_FROM(A, B, T)                                                                                         \
    bool __builtin_add_overflow(A a, B b, T *result) {                                                                 \
        ulong low = (ulong)a + b;                                                                                      \
        *result = low;                                                                                                 \
        return LOSES(T, low, HIGH_WORD(a) + HIGH_WORD(b) + (low < (ulong)a));                                          \
    }                                                                                                                  \
    bool __builtin_sub_overflow(A a, B b, T *result) {                                                                 \
        ulong low = (ulong)a - b;                                                                                      \
        *result = low;                                                                                                 \
        return LOSES(T, low, HIGH_WORD(a) - HIGH_WORD(b) - ((ulong)a < (ulong)b));                                     \
    }                                                                                                                  \
    bool __builtin_mul_overflow(A a, B b, T *result) {                                                                 \
        ulong low = (ulong)a * b;                                                                                      \
        *result = low;                                                                                                 \
        long high = low && (a < 0) != (b < 0) ? -1 : 0;                                                                \
        return (__oxcl_mul_hi(abs(a), abs(b)) != 0) | LOSES(T, low, high);                                             \
    }
#define OVERFLOW(T)                                                                                                    \
    OVERFLOW_FROM(long, long, T) OVERFLOW_FROM(long, ulong, T) OVERFLOW_FROM(ulong, long, T)                           \
    OVERFLOW_FROM(ulong, ulong, T)
EACH_INTEGER(OVERFLOW)

#define TYPED_OVERFLOW(name, operation, T, WIDE)                                                                       \
    bool __builtin_##name##_overflow(T a, T b, T *result) {                                                            \
        return __builtin_##operation##_overflow((WIDE)a, (WIDE)b, result);                                             \
    }
#define TYPED_OVERFLOWS(operation, suffix, T)                                                                          \
    TYPED_OVERFLOW(s##operation##suffix, operation, T, long)                                                           \
    TYPED_OVERFLOW(u##operation##suffix, operation, u##T, ulong)
#define CARRYING(operation, suffix, T)                                                                                 \
    T __builtin_##operation##c##suffix(T a, T b, T carry_in, T *carry_out) {                                           \
        bool first = __builtin_u##operation##suffix##_overflow(a, b, &a);                                              \
        *carry_out = first | __builtin_u##operation##suffix##_overflow(a, carry_in, &a);                               \
        return a;                                                                                                      \
    }
#define WORD_ARITHMETIC(suffix, T)                                                                                     \
    TYPED_OVERFLOWS(add, suffix, T) TYPED_OVERFLOWS(sub, suffix, T) TYPED_OVERFLOWS(mul, suffix, T)                    \
    CARRYING(add, suffix, u##T) CARRYING(sub, suffix, u##T)
WORD_ARITHMETIC(, int)
WORD_ARITHMETIC(l, long)

// The compiler copies and clears a constant size itself.
void __builtin_memset(void *to, int byte, size_t count) {
    for (size_t i = 0; i < count; i++) ((uchar *)to)[i] = byte;
}

void __builtin_memcpy(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++) ((uchar *)to)[i] = ((const uchar *)from)[i];
}

void __builtin_memmove(void *to, const void *from, size_t count) {
    bool upwards = (size_t)to <= (size_t)from;
    for (size_t i = 0; i < count; i++) {
        size_t at = upwards ? i : count - 1 - i;
        ((uchar *)to)[at] = ((const uchar *)from)[at];
    }
}

// Every atomic operation is sequentially consistent, whatever order is asked for.
#define GNU_UPDATE(operation, sign, T)                                                                                 \
    T __sync_fetch_and_##operation(volatile T *p, T value) { return atomic_##operation(p, value); }                    \
    T __sync_##operation##_and_fetch(volatile T *p, T value) { return atomic_##operation(p, value) sign value; }       \
    T __atomic_fetch_##operation(volatile T *p, T value, int order) { return atomic_##operation(p, value); }           \
    T __atomic_##operation##_fetch(volatile T *p, T value, int order) { return atomic_##operation(p, value) sign value; }
#define GNU_ATOMICS(T)                                                                                                 \
    GNU_UPDATE(add, +, T) GNU_UPDATE(sub, -, T) GNU_UPDATE(and, &, T) GNU_UPDATE(or, |, T) GNU_UPDATE(xor, ^, T)       \
    T __sync_val_compare_and_swap(volatile T *p, T old, T desired) { return atomic_cmpxchg(p, old, desired); }         \
    bool __sync_bool_compare_and_swap(volatile T *p, T old, T desired) {                                               \
        return atomic_cmpxchg(p, old, desired) == old;                                                                 \
    }                                                                                                                  \
    T __sync_lock_test_and_set(volatile T *p, T value) { return atomic_xchg(p, value); }                               \
    void __sync_lock_release(volatile T *p) { __oxcl_atomic_store(p, (T)0); }                                          \
    T __atomic_load_n(const volatile T *p, int order) { return __oxcl_atomic_load(p); }                                \
    void __atomic_store_n(volatile T *p, T value, int order) { __oxcl_atomic_store(p, value); }                        \
    T __atomic_exchange_n(volatile T *p, T value, int order) { return atomic_xchg(p, value); }                         \
    bool __atomic_compare_exchange_n(volatile T *p, T *expected, T desired, bool weak, int order, int failure_order) { \
        T old = *expected, found = atomic_cmpxchg(p, old, desired);                                                    \
        if (found != old) *expected = found;                                                                           \
        return found == old;                                                                                           \
    }
GNU_ATOMICS(int)
GNU_ATOMICS(uint)
GNU_ATOMICS(long)
GNU_ATOMICS(ulong)

void __sync_synchronize(void) { __oxcl_fence(); }
void __atomic_thread_fence(int order) { __oxcl_fence(); }

// What C's `assert` calls, in the SPIR-V that is made from C++.
void __assert_fail(const void *expression, const void *file, uint line, const void *function) {
    printf("%s:%u: %s: work-item (%lu, %lu, %lu): assertion `%s` failed\n", (const char *)file, line,
           (const char *)function, get_global_id(0), get_global_id(1), get_global_id(2), (const char *)expression);
    __builtin_trap();
}
