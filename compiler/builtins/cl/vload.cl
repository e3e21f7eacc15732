// Vector loads and stores. No access in this compiler needs an aligned address.

#define WHOLE_VECTOR_ACCESS(N, T)                                                                                      \
    T##N vload##N(size_t offset, const T *p) { return ((const T##N *)p)[offset]; }                                     \
    void vstore##N(T##N data, size_t offset, T *p) { ((T##N *)p)[offset] = data; }

#define VECTOR_ACCESS(T)                                                                                               \
    WHOLE_VECTOR_ACCESS(2, T) WHOLE_VECTOR_ACCESS(4, T) WHOLE_VECTOR_ACCESS(8, T) WHOLE_VECTOR_ACCESS(16, T)           \
    T##3 vload3(size_t offset, const T *p) {                                                                           \
        p += 3 * offset;                                                                                               \
        return (T##3)(p[0], p[1], p[2]);                                                                               \
    }                                                                                                                  \
    void vstore3(T##3 data, size_t offset, T *p) {                                                                     \
        p += 3 * offset;                                                                                               \
        p[0] = data.x;                                                                                                 \
        p[1] = data.y;                                                                                                 \
        p[2] = data.z;                                                                                                 \
    }
EACH_TYPE(VECTOR_ACCESS)

float vload_half(size_t offset, const half *p) { return p[offset]; }

// The aligned forms differ only for three lanes, which take the room of four.
#define LOAD_HALVES(N, T)                                                                                              \
    T##N vload_half##N(size_t offset, const half *p) { return convert_##T##N(vload##N(offset, p)); }                   \
    T##N vloada_half##N(size_t offset, const half *p) { return vload_half##N(0, p + offset * vec_step(half##N)); }
EACH_WIDTH(LOAD_HALVES, float)

#define STORE_HALVES(N, T, rounding)                                                                                   \
    void vstore_half##N##rounding(T##N data, size_t offset, half *p) {                                                 \
        vstore##N(convert_half##N##rounding(data), offset, p);                                                         \
    }                                                                                                                  \
    void vstorea_half##N##rounding(T##N data, size_t offset, half *p) {                                                \
        vstore_half##N##rounding(data, 0, p + offset * vec_step(half##N));                                             \
    }

#define STORE_HALF(T, rounding)                                                                                        \
    void vstore_half##rounding(T data, size_t offset, half *p) { p[offset] = convert_half##rounding(data); }           \
    EACH_WIDTH(STORE_HALVES, T, rounding)

#define HALF_STORES(T) STORE_HALF(T, ) STORE_HALF(T, _rte) STORE_HALF(T, _rtz) STORE_HALF(T, _rtp) STORE_HALF(T, _rtn)
HALF_STORES(float)
HALF_STORES(double)
