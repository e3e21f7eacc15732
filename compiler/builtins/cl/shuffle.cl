// Shuffles, from vectors of M lanes to one of N. With a constant mask the optimiser leaves only the moves.
//
// Up to eight lanes are chosen among by one bit of the mask after another. A table would put the vector in memory,
// and work-items that run side by side would have to gather from it.

#define SHUFFLE(N, M, T, U)                                                                                            \
    T##N shuffle(T##M x, JOIN(U, N) mask) { return pick_lanes(x, mask); }                                              \
    T##N shuffle2(T##M x, T##M y, JOIN(U, N) mask) {                                                                   \
        if (M <= 4)                                                                                                    \
            return BY_BIT(U, M, pick_lanes(x, mask), pick_lanes(y, mask));                                       \
        T##M both[2] = {x, y};                                                                                         \
        return look_up_lane((const T *)both, mask & (U)(2 * M - 1));                                                   \
    }

// `set` in the lanes whose mask has the bit, and else `clear`.
#define BY_BIT(U, bit, clear, set) select(clear, set, (mask & (U)(bit)) != (U)0)

#define PICK_FROM_HALVES(N, M, T, U)                                                                                   \
    static T##N pick_lanes(T##M x, JOIN(U, N) mask) {                                                                  \
        return BY_BIT(U, M / 2, pick_lanes(x.lo, mask), pick_lanes(x.hi, mask));                                 \
    }

#define SHUFFLE_TO(N, T, U)                                                                                            \
    static T##N pick_lanes(T x, JOIN(U, N) mask) { return (T##N)(x); }                                                 \
    PICK_FROM_HALVES(N, 2, T, U) PICK_FROM_HALVES(N, 4, T, U) PICK_FROM_HALVES(N, 8, T, U)                             \
    static T##N pick_lanes(T##16 x, JOIN(U, N) mask) { return look_up_lane((const T *)&x, mask & (U)15); }             \
    SHUFFLE(N, 2, T, U) SHUFFLE(N, 4, T, U) SHUFFLE(N, 8, T, U) SHUFFLE(N, 16, T, U)

#define SHUFFLES(T)                                                                                                    \
    ELEMENTWISE_OR_SCALAR(0) static T look_up_lane(const T *table, UNSIGNED_OF(T) lane) { return table[lane]; }        \
    SHUFFLE_TO(2, T, UNSIGNED_OF(T)) SHUFFLE_TO(4, T, UNSIGNED_OF(T))                                                  \
    SHUFFLE_TO(8, T, UNSIGNED_OF(T)) SHUFFLE_TO(16, T, UNSIGNED_OF(T))
EACH_TYPE(SHUFFLES)
