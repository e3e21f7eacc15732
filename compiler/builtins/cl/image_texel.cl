// Where a texel lies and how its bytes become a colour. `format` is a constant in the compiled kernel, so every
// test of it here folds away.

// The layout of `ImageDescriptor` in the CPU backend. An array's layers are its slices.
typedef struct {
    uint format;
    int width, height, depth;
    global uchar *texels;
    long row_pitch, slice_pitch;
} ImageDescriptor;

// The fields of the format word.
#define CHANNEL_ORDER(format) (0x1000 | (format) & 0xff)
#define CHANNEL_TYPE(format) (0x1000 | (format) >> 8 & 0xff)
#define TEXEL_SIZE(format) ((int)((format) >> 16 & 0x1f))
// 0 when the channels share one integer.
#define CHANNEL_SIZE(format) ((int)((format) >> 21 & 7))
#define HAS_SIGNED_CHANNELS(format) ((format) >> 24 & 1)
#define HAS_FLOAT_CHANNELS(format) ((format) >> 25 & 1)
#define NEEDS_LONG_OFFSETS(format) ((format) >> 26 & 1)
#define HAS_ONE_COLUMN(format) ((format) >> 27 & 1)

// Unused coordinates are 0, which passes at compile time.
static bool is_in_image(constant ImageDescriptor *image, int3 at) {
    return ((uint)at.x <= (uint)image->width - 1) & ((uint)at.y <= (uint)image->height - 1) &
           ((uint)at.z <= (uint)image->depth - 1);
}

// Does nothing; the kernel checker reports a call at which `is_allowed` is false.
static void expect_in_image(constant ImageDescriptor *image, bool is_allowed, int x, int y, int z) {}

static global uchar *texel_address(constant ImageDescriptor *image, uint format, int3 at) {
    if (NEEDS_LONG_OFFSETS(format)) {
        return image->texels + (at.z * image->slice_pitch + at.y * image->row_pitch + (long)at.x * TEXEL_SIZE(format));
    }
    return image->texels + (at.z * (int)image->slice_pitch + at.y * (int)image->row_pitch + at.x * TEXEL_SIZE(format));
}

// Reads `size` bytes at once; the rest of the result is 0.
static uint4 load_words(const global uchar *p, int size) {
    uint4 words = 0;
    if (size == 4) words.x = *(const global uint *)p;
    else if (size == 16) words = *(const global uint4 *)p;
    else if (size == 8) words.xy = *(const global uint2 *)p;
    else if (size == 2) words.x = *(const global ushort *)p;
    else words.x = *p;
    return words;
}

static void store_words(global uchar *p, int size, uint4 words) {
    if (size == 4) *(global uint *)p = words.x;
    else if (size == 16) *(global uint4 *)p = words;
    else if (size == 8) *(global uint2 *)p = words.xy;
    else if (size == 2) *(global ushort *)p = (ushort)words.x;
    else *p = (uchar)words.x;
}

// For each stored channel narrower than a word: its lowest bit within its word.
static uint4 channel_shifts(uint format) {
    if (CHANNEL_SIZE(format) == 1) return (uint4)(0, 8, 16, 24);
    if (CHANNEL_SIZE(format) == 2) return (uint4)(0, 16, 0, 16);
    if (CHANNEL_TYPE(format) == CLK_UNORM_SHORT_565) return (uint4)(11, 5, 0, 0);
    return (uint4)(2, 1, 0, 0) * (TEXEL_SIZE(format) == 2 ? 5u : 10u);
}

// For each stored channel: all of its bits.
static uint4 channel_masks(uint format) {
    if (CHANNEL_SIZE(format)) return (uint4)(UINT_MAX >> (32 - 8 * CHANNEL_SIZE(format)));
    if (CHANNEL_TYPE(format) == CLK_UNORM_SHORT_565) return (uint4)(31, 63, 31, 0);
    return (uint4)(TEXEL_SIZE(format) == 2 ? 31u : 1023u);
}

static uint4 channel_maxima(uint format) { return channel_masks(format) >> HAS_SIGNED_CHANNELS(format); }

// The channels in their stored order, each extended to 32 bits.
static int4 unpack_channels(uint4 words, uint format) {
    int size = CHANNEL_SIZE(format);
    if (size == 4) return as_int4(words);
    uint4 shifted = (size == 2 ? words.xxyy : words.xxxx) >> channel_shifts(format);
    if (HAS_SIGNED_CHANNELS(format)) return as_int4(shifted) << (32 - 8 * size) >> (32 - 8 * size);
    return as_int4(shifted & channel_masks(format));
}

static uint4 pack_channels(int4 channels, uint format) {
    uint4 fields = as_uint4(channels);
    if (CHANNEL_SIZE(format) == 4) return fields;
    if (HAS_SIGNED_CHANNELS(format)) fields &= channel_masks(format);
    fields <<= channel_shifts(format);
    uint2 pairs = fields.even | fields.odd;
    return CHANNEL_SIZE(format) == 2 ? (uint4)(pairs, 0, 0) : (uint4)(pairs.x | pairs.y, 0, 0, 0);
}

// Stored order to red, green, blue and alpha. `one` is the bits of an opaque alpha.
static int4 channels_to_color(int4 c, uint format, int one) {
    switch (CHANNEL_ORDER(format)) {
    case CLK_R:
    case CLK_DEPTH: return (int4)(c.x, 0, 0, one);
    case CLK_A: return (int4)(0, 0, 0, c.x);
    case CLK_RG: return (int4)(c.xy, 0, one);
    case CLK_RA: return (int4)(c.x, 0, 0, c.y);
    case CLK_RGB: return (int4)(c.xyz, one);
    case CLK_BGRA:
    case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.yzwx;
    case CLK_ABGR: return c.wzyx;
    case CLK_INTENSITY: return c.xxxx;
    case CLK_LUMINANCE: return (int4)(c.xxx, one);
    default: return c;
    }
}

// Channels that are not stored become 0.
static int4 color_to_channels(int4 c, uint format) {
    switch (CHANNEL_ORDER(format)) {
    case CLK_R:
    case CLK_DEPTH:
    case CLK_INTENSITY:
    case CLK_LUMINANCE: return (int4)(c.x, 0, 0, 0);
    case CLK_A: return (int4)(c.w, 0, 0, 0);
    case CLK_RG: return (int4)(c.xy, 0, 0);
    case CLK_RA: return (int4)(c.xw, 0, 0);
    case CLK_RGB: return (int4)(c.xyz, 0);
    case CLK_BGRA:
    case CLK_sBGRA: return c.zyxw;
    case CLK_ARGB: return c.wxyz;
    case CLK_ABGR: return c.wzyx;
    default: return c;
    }
}

// Undoes the sRGB curve, from and to a scale of 255. The power 2.4 is x * x * x^0.4, and the last factor is a
// least-squares polynomial in sqrt(x) - 1, good to 2e-6 and exact for white.
ELEMENTWISE static float srgb_to_linear(float code) {
    float x = __oxcl_mad(code - 255, 1 / (255 * 1.055f), 1.0f), d = __oxcl_sqrt(x) - 1;
    float p = __oxcl_mad(d, 0.1266339f, 0.20457986f);
    p = __oxcl_mad(d, p, 0.16869732f);
    p = __oxcl_mad(d, p, 0.041984334f);
    p = __oxcl_mad(d, p, 0.043730831f);
    p = __oxcl_mad(d, p, -0.078905322f);
    p = __oxcl_mad(d, p, 0.80003565f);
    p = __oxcl_mad(d, p, 1.0f);
    return code <= 10 ? code * (1 / 12.92f) : 255 * x * x * p;
}

// Channel values that can be interpolated. Normalised ones are not yet scaled: that is done once, after filtering.
static float4 decode_channels(uint4 words, uint format) {
    int4 channels = unpack_channels(words, format);
    if (HAS_FLOAT_CHANNELS(format)) {
        if (CHANNEL_SIZE(format) == 4) return as_float4(channels);
        return __oxcl_convert(as_half4(__oxcl_convert(channels, short4)), float4);
    }
    if (HAS_SIGNED_CHANNELS(format)) channels = __oxcl_max(channels, -as_int4(channel_maxima(format)));
    float4 values = __oxcl_convert(channels, float4);
    if (CHANNEL_ORDER(format) == CLK_sRGBA || CHANNEL_ORDER(format) == CLK_sBGRA) {
        values.xyz = srgb_to_linear(values.xyz);
    }
    return values;
}

// For every width in use, the greatest code times its rounded reciprocal is exactly 1.
static float4 decoded_to_color(float4 values, uint format) {
    if (!HAS_FLOAT_CHANNELS(format)) values *= 1.0f / __oxcl_convert(channel_maxima(format), float4);
    return as_float4(channels_to_color(as_int4(values), format, as_int(1.0f)));
}

// Each `encode_color` gives the stored channels, within their range.
static int4 encode_color(float4 color, uint format) {
    float4 values = as_float4(color_to_channels(as_int4(color), format));
    if (HAS_FLOAT_CHANNELS(format)) {
        if (CHANNEL_SIZE(format) == 4) return as_int4(values);
        return __oxcl_convert(as_ushort4(__oxcl_convert(values, half4)), int4);
    }
    float4 greatest = __oxcl_convert(channel_maxima(format), float4), least = 0.0f;
    if (HAS_SIGNED_CHANNELS(format)) {
        least = -greatest - 1.0f;
        values = values == values ? values : (float4)0.0f;
    }
    return __oxcl_convert(__oxcl_rint(__oxcl_min(__oxcl_max(values * greatest, least), greatest)), int4);
}

static int4 encode_color(half4 color, uint format) { return encode_color(__oxcl_convert(color, float4), format); }

static int4 encode_color(int4 color, uint format) {
    int4 channels = color_to_channels(color, format), greatest = as_int4(channel_maxima(format));
    return CHANNEL_SIZE(format) == 4 ? channels : __oxcl_min(__oxcl_max(channels, ~greatest), greatest);
}

static int4 encode_color(uint4 color, uint format) {
    return as_int4(__oxcl_min(as_uint4(color_to_channels(as_int4(color), format)), channel_maxima(format)));
}

// A write outside the image is undefined. It is dropped, as on a GPU.
static void write_texel(constant ImageDescriptor *image, uint format, int3 at, int4 channels) {
    uint4 words = pack_channels(channels, format);
    expect_in_image(image, is_in_image(image, at), at.x, at.y, at.z);
    if (is_in_image(image, at)) store_words(texel_address(image, format, at), TEXEL_SIZE(format), words);
}
