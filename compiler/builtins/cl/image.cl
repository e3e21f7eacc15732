// The image functions, for every kind of image.

#define DESCRIPTOR ((constant ImageDescriptor *)__oxcl_image(image))
#define IMAGE_AND_FORMAT DESCRIPTOR, __oxcl_image_format(image)

// Each layout turns the coordinates `c` of its kind into x, y and z of type T, passing a layer through `layer`.
#define LINE(T, layer) (T##3)(c, 0, 0)
#define LINES(T, layer) (T##3)(c.x, 0, layer(c.y))
#define PLANE(T, layer) (T##3)(c, 0)
#define PLANES(T, layer) (T##3)(c.xy, layer(c.z))
#define VOLUME(T, layer) c.xyz
#define NEAREST_LAYER(layer) nearest_layer(DESCRIPTOR, layer)

static float4 texel_as_float(uint4 words, uint format) {
    return decoded_to_color(decode_channels(words, format), format);
}

static int4 texel_as_int(uint4 words, uint format) {
    return channels_to_color(unpack_channels(words, format), format, 1);
}

#define READ_NEAREST(result, bits, T, LAYOUT, axes)                                                                    \
    texel_as_##result(nearest_texel(IMAGE_AND_FORMAT, bits, LAYOUT(T, NEAREST_LAYER), axes), __oxcl_image_format(image))

#define READ_FILTERED(LAYOUT, axes)                                                                                    \
    (__oxcl_sampler(sampler) & CLK_FILTER_LINEAR                                                                       \
         ? decoded_to_color(blend_##axes(IMAGE_AND_FORMAT, __oxcl_sampler(sampler), LAYOUT(float, NEAREST_LAYER)),     \
                            __oxcl_image_format(image))                                                                \
         : READ_NEAREST(float, __oxcl_sampler(sampler), float, LAYOUT, axes))

// The four reads that share a parameter list, given as the float and the integer read.
#define COLOR_READS(I, parameters, arguments, float_read, integer_read)                                                \
    float4 read_imagef(read_only I image, UNWRAP parameters) { return float_read; }                                    \
    int4 read_imagei(read_only I image, UNWRAP parameters) { return integer_read; }                                    \
    half4 read_imageh(read_only I image, UNWRAP parameters) { return convert_half4(read_imagef arguments); }           \
    uint4 read_imageui(read_only I image, UNWRAP parameters) { return as_uint4(read_imagei arguments); }
#define DEPTH_READS(I, parameters, arguments, float_read, integer_read)                                                \
    float read_imagef(read_only I image, UNWRAP parameters) { return float_read.x; }

#define SAMPLED_READS(READS, I, N, LAYOUT, axes)                                                                       \
    READS(I, (sampler_t sampler, int##N c), (image, sampler, c),                                                       \
          READ_NEAREST(float, __oxcl_sampler(sampler), int, LAYOUT, axes),                                             \
          READ_NEAREST(int, __oxcl_sampler(sampler), int, LAYOUT, axes))                                               \
    READS(I, (sampler_t sampler, float##N c), (image, sampler, c), READ_FILTERED(LAYOUT, axes),                        \
          READ_NEAREST(int, __oxcl_sampler(sampler), float, LAYOUT, axes))

#define PLAIN_READS(READS, I, N, LAYOUT, axes)                                                                         \
    READS(I, (int##N c), (image, c), READ_NEAREST(float, CLK_ADDRESS_NONE, int, LAYOUT, axes),                         \
          READ_NEAREST(int, CLK_ADDRESS_NONE, int, LAYOUT, axes))

#define IMAGE_WRITE(name, I, N, LAYOUT, COLOR, as_color)                                                               \
    void name(write_only I image, int##N c, COLOR color) {                                                             \
        write_texel(IMAGE_AND_FORMAT, LAYOUT(int, ), encode_color(as_color color, __oxcl_image_format(image)));        \
    }

#define IMAGE_QUERIES(I)                                                                                               \
    int get_image_width(I image) { return DESCRIPTOR->width; }                                                         \
    int get_image_channel_order(I image) { return CHANNEL_ORDER(__oxcl_image_format(image)); }                         \
    int get_image_channel_data_type(I image) { return CHANNEL_TYPE(__oxcl_image_format(image)); }

#define UNSAMPLED_IMAGE(I, N, LAYOUT, axes)                                                                            \
    IMAGE_QUERIES(I)                                                                                                   \
    PLAIN_READS(COLOR_READS, I, N, LAYOUT, axes)                                                                       \
    IMAGE_WRITE(write_imagef, I, N, LAYOUT, float4, )                                                                  \
    IMAGE_WRITE(write_imageh, I, N, LAYOUT, half4, )                                                                   \
    IMAGE_WRITE(write_imagei, I, N, LAYOUT, int4, )                                                                    \
    IMAGE_WRITE(write_imageui, I, N, LAYOUT, uint4, )

#define COLOR_IMAGE(I, N, LAYOUT, axes)                                                                                \
    UNSAMPLED_IMAGE(I, N, LAYOUT, axes)                                                                                \
    SAMPLED_READS(COLOR_READS, I, N, LAYOUT, axes)

#define DEPTH_IMAGE(I, N, LAYOUT)                                                                                      \
    IMAGE_QUERIES(I)                                                                                                   \
    PLAIN_READS(DEPTH_READS, I, N, LAYOUT, 2)                                                                          \
    SAMPLED_READS(DEPTH_READS, I, N, LAYOUT, 2)                                                                        \
    IMAGE_WRITE(write_imagef, I, N, LAYOUT, float, (float4))

UNSAMPLED_IMAGE(image1d_buffer_t, , LINE, 1)
COLOR_IMAGE(image1d_t, , LINE, 1)
COLOR_IMAGE(image1d_array_t, 2, LINES, 1)
COLOR_IMAGE(image2d_t, 2, PLANE, 2)
COLOR_IMAGE(image2d_array_t, 4, PLANES, 2)
COLOR_IMAGE(image3d_t, 4, VOLUME, 3)
DEPTH_IMAGE(image2d_depth_t, 2, PLANE)
DEPTH_IMAGE(image2d_array_depth_t, 4, PLANES)

#define PLANE_QUERIES(I)                                                                                               \
    int get_image_height(I image) { return DESCRIPTOR->height; }                                                       \
    int2 get_image_dim(I image) { return (int2)(DESCRIPTOR->width, DESCRIPTOR->height); }
PLANE_QUERIES(image2d_t)
PLANE_QUERIES(image2d_array_t)
PLANE_QUERIES(image2d_depth_t)
PLANE_QUERIES(image2d_array_depth_t)

int get_image_height(image3d_t image) { return DESCRIPTOR->height; }
int get_image_depth(image3d_t image) { return DESCRIPTOR->depth; }
int4 get_image_dim(image3d_t image) { return (int4)(DESCRIPTOR->width, DESCRIPTOR->height, DESCRIPTOR->depth, 0); }

size_t get_image_array_size(image1d_array_t image) { return DESCRIPTOR->depth; }
size_t get_image_array_size(image2d_array_t image) { return DESCRIPTOR->depth; }
size_t get_image_array_size(image2d_array_depth_t image) { return DESCRIPTOR->depth; }
