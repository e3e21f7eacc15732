// The functions of cl_intel_subgroups, and of its forms for char, short and long.

// `first` and `second` lie end to end, and `place` counts through both.
#define INTEL_EXCHANGES(T)                                                                                             \
    static T from_either(T first, T second, uint place) {                                                              \
        uint size = get_max_sub_group_size(), lane = place < size ? place : place - size;                              \
        T from_first = sub_group_shuffle(first, lane), from_second = sub_group_shuffle(second, lane);                  \
        return place < size ? from_first : from_second;                                                                \
    }                                                                                                                  \
    ELEMENTWISE_OR_SCALAR(1) T intel_sub_group_shuffle(T x, uint lane) { return sub_group_shuffle(x, lane); }          \
    ELEMENTWISE_OR_SCALAR(1) T intel_sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle_xor(x, mask); }  \
    ELEMENTWISE_OR_SCALAR(2) T intel_sub_group_shuffle_down(T current, T next, uint delta) {                           \
        return from_either(current, next, get_sub_group_local_id() + delta);                                           \
    }                                                                                                                  \
    ELEMENTWISE_OR_SCALAR(2) T intel_sub_group_shuffle_up(T previous, T current, uint delta) {                         \
        return from_either(previous, current, get_sub_group_local_id() + get_max_sub_group_size() - delta);            \
    }
EACH_TYPE(INTEL_EXCHANGES)

#define INTEL_SCAN(T, name) T intel_sub_group_##name(T x) { return sub_group_##name(x); }
#define INTEL_SCANS(T, operation)                                                                                      \
    INTEL_SCAN(T, reduce_##operation) INTEL_SCAN(T, scan_inclusive_##operation) INTEL_SCAN(T, scan_exclusive_##operation)
#define INTEL_NARROW(T)                                                                                                \
    INTEL_SCANS(T, add) INTEL_SCANS(T, min) INTEL_SCANS(T, max)                                                        \
    ELEMENTWISE_OR_SCALAR(1) T intel_sub_group_broadcast(T x, uint lane) { return sub_group_broadcast(x, lane); }
INTEL_NARROW(char) INTEL_NARROW(uchar) INTEL_NARROW(short) INTEL_NARROW(ushort)

// Part `i` of a work-item's share of a block. In an image, `at.x` counts bytes, and each part is in a row of its own.
// Past the image's edge a read repeats the last texel, and a write does nothing.

static int row_bytes(constant ImageDescriptor *image, uint format) { return image->width * TEXEL_SIZE(format); }

static global uchar *row_start(constant ImageDescriptor *image, uint format, int y) {
    return texel_address(image, format, (int3)(0, y, 0));
}

#define BLOCK_PARTS_IN(space, T)                                                                                       \
    static T block_part(const space T *p, int i) { return p[i * get_max_sub_group_size() + get_sub_group_local_id()]; } \
    static void set_block_part(space T *p, int i, T x) { p[i * get_max_sub_group_size() + get_sub_group_local_id()] = x; }
#define BLOCK_PARTS(T)                                                                                                 \
    BLOCK_PARTS_IN(global, T) BLOCK_PARTS_IN(local, T)                                                                 \
    static T image_part_##T(constant ImageDescriptor *image, uint format, int2 at, int i) {                            \
        int x = at.x + (int)(get_sub_group_local_id() * sizeof(T)), texel = TEXEL_SIZE(format);                        \
        const global uchar *row = row_start(image, format, clamp(at.y + i, 0, image->height - 1));                     \
        if (x >= 0 && x <= row_bytes(image, format) - (int)sizeof(T)) return *(const global T *)(row + x);             \
        __oxcl_rare();                                                                                                 \
        ulong part = 0;                                                                                                \
        for (int byte = 0; byte < (int)sizeof(T); byte++) {                                                            \
            int within = (x + byte) & (texel - 1);                                                                     \
            part |= (ulong)row[clamp(x + byte - within, 0, row_bytes(image, format) - texel) + within] << 8 * byte;    \
        }                                                                                                              \
        return (T)part;                                                                                                \
    }                                                                                                                  \
    static void set_image_part(constant ImageDescriptor *image, uint format, int2 at, int i, T part) {                 \
        int x = at.x + (int)(get_sub_group_local_id() * sizeof(T)), y = at.y + i;                                      \
        if (y < 0 || y >= image->height) return;                                                                       \
        global uchar *row = row_start(image, format, y);                                                               \
        if (x >= 0 && x <= row_bytes(image, format) - (int)sizeof(T)) {                                                \
            *(global T *)(row + x) = part;                                                                             \
            return;                                                                                                    \
        }                                                                                                              \
        __oxcl_rare();                                                                                                 \
        for (int byte = 0; byte < (int)sizeof(T); byte++) {                                                            \
            if ((uint)(x + byte) < (uint)row_bytes(image, format)) row[x + byte] = (uchar)((ulong)part >> 8 * byte);   \
        }                                                                                                              \
    }
EACH_UNSIGNED(BLOCK_PARTS)

// Each makes a list of `M(i, lane i of data, ...)`.
#define PARTS_OF_(M, ...) M(0, data, __VA_ARGS__)
#define PARTS_OF_2(M, ...) M(0, data.s0, __VA_ARGS__), M(1, data.s1, __VA_ARGS__)
#define PARTS_OF_4(M, ...) PARTS_OF_2(M, __VA_ARGS__), M(2, data.s2, __VA_ARGS__), M(3, data.s3, __VA_ARGS__)
#define PARTS_OF_8(M, ...)                                                                                             \
    PARTS_OF_4(M, __VA_ARGS__), M(4, data.s4, __VA_ARGS__), M(5, data.s5, __VA_ARGS__), M(6, data.s6, __VA_ARGS__),    \
        M(7, data.s7, __VA_ARGS__)
#define PARTS_OF_16(M, ...)                                                                                            \
    PARTS_OF_8(M, __VA_ARGS__), M(8, data.s8, __VA_ARGS__), M(9, data.s9, __VA_ARGS__), M(10, data.sa, __VA_ARGS__),   \
        M(11, data.sb, __VA_ARGS__), M(12, data.sc, __VA_ARGS__), M(13, data.sd, __VA_ARGS__),                         \
        M(14, data.se, __VA_ARGS__), M(15, data.sf, __VA_ARGS__)
#define READ_PART(i, part, function, ...) function(__VA_ARGS__, i)
#define WRITE_PART(i, part, function, ...) function(__VA_ARGS__, i, part)

#define BLOCK_IO_IN(space, N, T, suffix)                                                                               \
    T##N intel_sub_group_block_read##suffix##N(const space T *p) {                                                     \
        return (T##N)(PARTS_OF_##N(READ_PART, block_part, p));                                                         \
    }                                                                                                                  \
    void intel_sub_group_block_write##suffix##N(space T *p, T##N data) { PARTS_OF_##N(WRITE_PART, set_block_part, p); }
#define BLOCK_IO(N, T, suffix)                                                                                         \
    BLOCK_IO_IN(global, N, T, suffix) BLOCK_IO_IN(local, N, T, suffix)                                                 \
    T##N intel_sub_group_block_read##suffix##N(read_only image2d_t image, int2 at) {                                   \
        return (T##N)(PARTS_OF_##N(READ_PART, image_part_##T, IMAGE_AND_FORMAT, at));                                  \
    }                                                                                                                  \
    void intel_sub_group_block_write##suffix##N(write_only image2d_t image, int2 at, T##N data) {                      \
        PARTS_OF_##N(WRITE_PART, set_image_part, IMAGE_AND_FORMAT, at);                                                \
    }
#define BLOCK_IO_TO_8(T, suffix) BLOCK_IO(, T, suffix) BLOCK_IO(2, T, suffix) BLOCK_IO(4, T, suffix) BLOCK_IO(8, T, suffix)
BLOCK_IO_TO_8(uint, )
BLOCK_IO_TO_8(uint, _ui)
BLOCK_IO_TO_8(ulong, _ul)
BLOCK_IO_TO_8(ushort, _us) BLOCK_IO(16, ushort, _us)
BLOCK_IO_TO_8(uchar, _uc) BLOCK_IO(16, uchar, _uc)
