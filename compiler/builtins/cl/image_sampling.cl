// Addressing and filtering. `sampler` is a constant in the compiled kernel, like `format`. The first `axes`
// coordinates are sampled; the others are 0, or a layer that is already in range.
// No coordinate, not even a NaN, leads to an access outside the image.

#define ADDRESSING(sampler) ((sampler) & 0xe)

// Outside the image the words are 0, which decodes to the border colour of every channel order.
static uint4 fetch_texel(constant ImageDescriptor *image, uint format, int3 at, bool may_be_outside) {
    uint4 words = 0;
    if (!may_be_outside | is_in_image(image, at)) {
        words = load_words(texel_address(image, format, at), TEXEL_SIZE(format));
    }
    return words;
}

// A coordinate in texels. A repeating one is brought into [0, size].
static float texel_coordinate(float s, int size, uint sampler) {
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE)) return s;
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) s -= __oxcl_floor(s);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) s = __oxcl_fabs(s - 2 * __oxcl_rint(0.5f * s));
    return s * size;
}

// A NaN becomes `low`.
static float limit_coordinate(float u, int low, int high) { return __oxcl_min(__oxcl_max(u, (float)low), (float)high); }

static int nearest_index(float s, int size, uint sampler) {
    float u = texel_coordinate(s, size, sampler);
    if (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP) return (int)__oxcl_floor(limit_coordinate(u, -1, size));
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) u = u < size ? u : 0.0f;
    return (int)limit_coordinate(u, 0, size - 1);
}

static uint4 nearest_texel(constant ImageDescriptor *image, uint format, uint sampler, float3 position, int axes) {
    int3 at = (int3)(nearest_index(position.x, image->width, sampler), 0, (int)position.z);
    if (axes > 1) at.y = nearest_index(position.y, image->height, sampler);
    if (axes > 2) at.z = nearest_index(position.z, image->depth, sampler);
    return fetch_texel(image, format, at, ADDRESSING(sampler) == CLK_ADDRESS_CLAMP);
}

static uint4 nearest_texel(constant ImageDescriptor *image, uint format, uint sampler, int3 at, int axes) {
    bool clamps = ADDRESSING(sampler) == CLK_ADDRESS_CLAMP_TO_EDGE;
    if (clamps) {
        at.x = clamp(at.x, 0, image->width - 1);
        if (axes > 1) at.y = clamp(at.y, 0, image->height - 1);
        if (axes > 2) at.z = clamp(at.z, 0, image->depth - 1);
    }
    if (ADDRESSING(sampler) == CLK_ADDRESS_NONE) expect_in_image(image, is_in_image(image, at), at.x, at.y, at.z);
    return fetch_texel(image, format, at, !clamps);
}

// The two texels on one axis that a linear filter blends.
typedef struct {
    int first, second;
    float second_weight;
} TexelPair;

static TexelPair linear_pair(float s, int size, uint sampler) {
    float u = texel_coordinate(s, size, sampler) - 0.5f, whole = __oxcl_floor(u);
    bool has_border = ADDRESSING(sampler) == CLK_ADDRESS_CLAMP;
    int first = (int)limit_coordinate(whole, -1 - has_border, size - 1 + has_border);
    TexelPair pair = {first, first + 1, u - whole};
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) {
        pair.first = first < 0 ? size - 1 : first;
        pair.second = pair.second < size ? pair.second : 0;
    } else if (!has_border) {
        pair.first = __oxcl_max(first, 0);
        pair.second = __oxcl_min(pair.second, size - 1);
    }
    return pair;
}

// Whether one load can fetch both texels of a row. At an edge it takes in a texel of weight 0, which must be finite.
static bool loads_pairs(uint format, uint sampler) {
    return TEXEL_SIZE(format) <= 4 && !HAS_FLOAT_CHANNELS(format) && !HAS_ONE_COLUMN(format) &&
           ADDRESSING(sampler) != CLK_ADDRESS_CLAMP && ADDRESSING(sampler) != CLK_ADDRESS_REPEAT;
}

static TexelPair adjacent_pair(float s, int size, uint sampler) {
    float u = limit_coordinate(texel_coordinate(s, size, sampler) - 0.5f, 0, size - 1);
    int first = __oxcl_min((int)u, size - 2);
    TexelPair pair = {first, first + 1, u - first};
    return pair;
}

// Adds the blend of two texels of row `y` in slice `z`, times `weight`, to `sum`.
static float4 add_row(float4 sum, constant ImageDescriptor *image, uint format, uint sampler, TexelPair x, int y, int z,
                      float weight) {
    uint4 first, second;
    if (loads_pairs(format, sampler)) {
        int size = TEXEL_SIZE(format);
        first = load_words(texel_address(image, format, (int3)(x.first, y, z)), 2 * size);
        second = (uint4)(size == 4 ? first.y : first.x >> 8 * size);
    } else {
        bool has_border = ADDRESSING(sampler) == CLK_ADDRESS_CLAMP;
        first = fetch_texel(image, format, (int3)(x.first, y, z), has_border);
        second = fetch_texel(image, format, (int3)(x.second, y, z), has_border);
    }
    sum = __oxcl_mad(decode_channels(first, format), (float4)((1 - x.second_weight) * weight), sum);
    return __oxcl_mad(decode_channels(second, format), (float4)(x.second_weight * weight), sum);
}

static float4 add_slice(float4 sum, constant ImageDescriptor *image, uint format, uint sampler, TexelPair x,
                        TexelPair y, int z, float weight) {
    sum = add_row(sum, image, format, sampler, x, y.first, z, (1 - y.second_weight) * weight);
    return add_row(sum, image, format, sampler, x, y.second, z, y.second_weight * weight);
}

static TexelPair column_pair(constant ImageDescriptor *image, uint format, uint sampler, float s) {
    if (loads_pairs(format, sampler)) return adjacent_pair(s, image->width, sampler);
    return linear_pair(s, image->width, sampler);
}

// One function for each number of axes, so that a kernel does not inline the texels that it never reads.
static float4 blend_1(constant ImageDescriptor *image, uint format, uint sampler, float3 position) {
    TexelPair x = column_pair(image, format, sampler, position.x);
    return add_row((float4)0.0f, image, format, sampler, x, 0, (int)position.z, 1.0f);
}

static float4 blend_2(constant ImageDescriptor *image, uint format, uint sampler, float3 position) {
    TexelPair x = column_pair(image, format, sampler, position.x), y = linear_pair(position.y, image->height, sampler);
    return add_slice((float4)0.0f, image, format, sampler, x, y, (int)position.z, 1.0f);
}

static float4 blend_3(constant ImageDescriptor *image, uint format, uint sampler, float3 position) {
    TexelPair x = column_pair(image, format, sampler, position.x), y = linear_pair(position.y, image->height, sampler);
    TexelPair z = linear_pair(position.z, image->depth, sampler);
    float4 sum = add_slice((float4)0.0f, image, format, sampler, x, y, z.first, 1 - z.second_weight);
    return add_slice(sum, image, format, sampler, x, y, z.second, z.second_weight);
}

// An array's layer is rounded and clamped whatever the sampler says.
static float nearest_layer(constant ImageDescriptor *image, float layer) {
    return limit_coordinate(__oxcl_rint(layer), 0, image->depth - 1);
}

static int nearest_layer(constant ImageDescriptor *image, int layer) { return clamp(layer, 0, image->depth - 1); }
