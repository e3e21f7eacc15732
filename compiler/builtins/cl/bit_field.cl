// The functions of cl_khr_extended_bit_ops. A field may be empty or as wide as its type.

// Swaps neighbouring runs of `run` bits, of which `mask` has every other.
#define SWAP_RUNS(T, x, run, mask) (T)((x & (T)mask) << run | x >> run & (T)mask)

#define BIT_HELPERS(T)                                                                                                 \
    static T keep_low_bits(T x, uint count) { return count < WIDTH_OF(T) ? x & ~((T)-1 << count) : x; }                \
    static T reverse_bits(T x) {                                                                                       \
        x = SWAP_RUNS(T, x, 1, 0x5555555555555555);                                                                    \
        x = SWAP_RUNS(T, x, 2, 0x3333333333333333);                                                                    \
        if (sizeof(T) > 1) x = SWAP_RUNS(T, x, 4, 0x0f0f0f0f0f0f0f0f);                                                 \
        if (sizeof(T) > 2) x = SWAP_RUNS(T, x, 8, 0x00ff00ff00ff00ff);                                                 \
        if (sizeof(T) > 4) x = SWAP_RUNS(T, x, 16, 0x0000ffff0000ffff);                                                \
        return __oxcl_rotate(x, (T)(WIDTH_OF(T) / 2));                                                                 \
    }
EACH_UNSIGNED(BIT_HELPERS)

#define BIT_FIELDS(T)                                                                                                  \
    ELEMENTWISE T bit_reverse(T x) { return reverse_bits((UNSIGNED_OF(T))x); }                                         \
    ELEMENTWISE_OR_SCALAR(2, 3) T bitfield_insert(T base, T insert, uint offset, uint count) {                         \
        return bitselect(base, (T)(insert << offset), (T)(keep_low_bits((UNSIGNED_OF(T))-1, count) << offset));        \
    }                                                                                                                  \
    ELEMENTWISE_OR_SCALAR(1, 2) UNSIGNED_OF(T) bitfield_extract_unsigned(T base, uint offset, uint count) {            \
        return keep_low_bits((UNSIGNED_OF(T))((UNSIGNED_OF(T))base >> offset), count);                                 \
    }                                                                                                                  \
    ELEMENTWISE_OR_SCALAR(1, 2) SIGNED_OF(T) bitfield_extract_signed(T base, uint offset, uint count) {                \
        SIGNED_OF(T) field = (SIGNED_OF(T))(base << (WIDTH_OF(T) - count - offset)) >> (WIDTH_OF(T) - count);          \
        return count ? field : 0;                                                                                      \
    }
EACH_INTEGER(BIT_FIELDS)
