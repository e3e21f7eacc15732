// Shuffles, from vectors of M lanes to one of N. With a constant mask the optimiser removes the table.

#define SHUFFLE(N, M, T, U)                                                                                            \
    T##N shuffle(T##M x, JOIN(U, N) mask) { return look_up_lane((const T *)&x, mask & (U)(M - 1)); }                   \
    T##N shuffle2(T##M x, T##M y, JOIN(U, N) mask) {                                                                   \
        T##M both[2] = {x, y};                                                                                         \
        return look_up_lane((const T *)both, mask & (U)(2 * M - 1));                                                   \
    }

#define SHUFFLE_FROM(M, T, U) SHUFFLE(2, M, T, U) SHUFFLE(4, M, T, U) SHUFFLE(8, M, T, U) SHUFFLE(16, M, T, U)

#define SHUFFLES(T)                                                                                                    \
    ELEMENTWISE_OR_SCALAR(0) static T look_up_lane(const T *table, UNSIGNED_OF(T) lane) { return table[lane]; }        \
    SHUFFLE_FROM(2, T, UNSIGNED_OF(T)) SHUFFLE_FROM(4, T, UNSIGNED_OF(T))                                              \
    SHUFFLE_FROM(8, T, UNSIGNED_OF(T)) SHUFFLE_FROM(16, T, UNSIGNED_OF(T))
EACH_TYPE(SHUFFLES)
