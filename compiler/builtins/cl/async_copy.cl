// Copies between global and local memory. Each work-item copies its share at once, and waiting is a barrier.

// The loop is the same for every work-item, so only the last, partial round is masked.
#define COPY_SHARE(N, T)                                                                                               \
    static void copy_share(T##N *to, size_t to_stride, const T##N *from, size_t from_stride, size_t count) {           \
        size_t item = get_local_linear_id(), items = items_in_group(), done = 0;                                       \
        for (; count - done >= items; done += items) {                                                                 \
            to[(done + item) * to_stride] = from[(done + item) * from_stride];                                         \
        }                                                                                                              \
        if (item < count - done) to[(done + item) * to_stride] = from[(done + item) * from_stride];                    \
    }

// Elements of type T are moved as BITS, an unsigned type of the same size.
#define COPY_BETWEEN(TO, FROM, T, BITS, to_stride, from_stride)                                                        \
    event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, size_t stride, event_t event) {  \
        copy_share((BITS *)to, to_stride, (const BITS *)from, from_stride, count);                                     \
        return event;                                                                                                  \
    }                                                                                                                  \
    event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, event_t event) {                         \
        return async_work_group_strided_copy(to, from, count, 1, event);                                               \
    }

// A prefetch is only a hint, and the CPU prefetches for itself.
#define COPIES_OF(T, BITS)                                                                                             \
    COPY_BETWEEN(local, global, T, BITS, 1, stride)                                                                    \
    COPY_BETWEEN(global, local, T, BITS, stride, 1)                                                                    \
    void prefetch(const global T *p, size_t count) {}

#define COPY_SHARES(T) COPY_SHARE(, T) COPY_SHARE(2, T) COPY_SHARE(4, T) COPY_SHARE(8, T) COPY_SHARE(16, T)
EACH_UNSIGNED(COPY_SHARES)

#define COPIES(T)                                                                                                      \
    COPIES_OF(T, UNSIGNED_OF(T))                                                                                       \
    COPIES_OF(T##2, JOIN(UNSIGNED_OF(T), 2))                                                                           \
    COPIES_OF(T##3, JOIN(UNSIGNED_OF(T), 4))                                                                           \
    COPIES_OF(T##4, JOIN(UNSIGNED_OF(T), 4))                                                                           \
    COPIES_OF(T##8, JOIN(UNSIGNED_OF(T), 8))                                                                           \
    COPIES_OF(T##16, JOIN(UNSIGNED_OF(T), 16))
EACH_TYPE(COPIES)

void wait_group_events(int count, event_t *events) { __oxcl_barrier(); }
