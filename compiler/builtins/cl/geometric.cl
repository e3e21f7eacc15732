// Geometric functions.

// The cross product is not fused, so that parallel vectors give exactly zero.
#define PRODUCTS(T)                                                                                                    \
    T dot(T a, T b) { return a * b; }                                                                                  \
    T dot(T##2 a, T##2 b) { return __oxcl_mad(a.y, b.y, a.x * b.x); }                                                  \
    T dot(T##3 a, T##3 b) { return __oxcl_mad(a.z, b.z, dot(a.xy, b.xy)); }                                            \
    T dot(T##4 a, T##4 b) { return __oxcl_mad(a.w, b.w, dot(a.xyz, b.xyz)); }                                          \
    T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }                                               \
    T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), (T)0); }

// A sum of squares below TINY may have lost digits. Scaling the vector up or down by SCALE brings it into range.
#define VECTOR_LENGTHS(V, T, TINY, SCALE)                                                                              \
    T length(V p) {                                                                                                    \
        T squares = dot(p, p), unit = 1;                                                                               \
        if ((squares < TINY) | (squares > GREATEST_OF(T))) {                                                           \
            __oxcl_rare();                                                                                             \
            unit = squares < TINY ? 1 / SCALE : SCALE;                                                                 \
            p *= squares < TINY ? SCALE : 1 / SCALE;                                                                   \
            squares = dot(p, p);                                                                                       \
        }                                                                                                              \
        return __oxcl_sqrt(squares) * unit;                                                                            \
    }                                                                                                                  \
    T distance(V a, V b) { return length(a - b); }                                                                     \
    V normalize(V p) {                                                                                                 \
        T squares = dot(p, p), unit = 1;                                                                               \
        if ((squares < TINY) | (squares > GREATEST_OF(T))) {                                                           \
            __oxcl_rare();                                                                                             \
            V scaled = p * (squares < TINY ? SCALE : 1 / SCALE);                                                       \
            if (isinf(dot(scaled, scaled))) {                                                                          \
                p = scaled = isinf(p) ? sign(p) : p * (T)0;                                                            \
            } else {                                                                                                   \
                /* Scaling all the way down would cost small elements their digits. */                                 \
                unit = squares < TINY ? 1 : 1 / __oxcl_sqrt(SCALE);                                                    \
                p *= squares < TINY ? SCALE : unit;                                                                    \
            }                                                                                                          \
            squares = dot(scaled, scaled);                                                                             \
            squares = squares == 0 ? 1 : squares;                                                                      \
        }                                                                                                              \
        return p * (unit / __oxcl_sqrt(squares));                                                                      \
    }

#define GEOMETRY(T, TINY, SCALE)                                                                                       \
    PRODUCTS(T)                                                                                                        \
    T length(T p) { return __oxcl_fabs(p); }                                                                           \
    T distance(T a, T b) { return __oxcl_fabs(a - b); }                                                                \
    T normalize(T p) { return p > 0 ? 1 : p < 0 ? -1 : p; }                                                            \
    VECTOR_LENGTHS(T##2, T, TINY, SCALE)                                                                               \
    VECTOR_LENGTHS(T##3, T, TINY, SCALE)                                                                               \
    VECTOR_LENGTHS(T##4, T, TINY, SCALE)
GEOMETRY(float, 0x1p-100f, 0x1p100f)
GEOMETRY(double, 0x1p-960, 0x1p600)

// The square of a half neither overflows nor underflows as a float, so the fast length serves it too.
#define FAST_AND_HALF(N)                                                                                               \
    float fast_length(float##N p) { return __oxcl_sqrt(dot(p, p)); }                                                   \
    float fast_distance(float##N a, float##N b) { return fast_length(a - b); }                                         \
    float##N fast_normalize(float##N p) {                                                                              \
        float size = fast_length(p);                                                                                   \
        return p * (1 / (size == 0 ? 1 : size));                                                                       \
    }                                                                                                                  \
    half dot(half##N a, half##N b) { return dot(convert_float##N(a), convert_float##N(b)); }                           \
    half length(half##N p) { return fast_length(convert_float##N(p)); }                                                \
    half distance(half##N a, half##N b) { return fast_distance(convert_float##N(a), convert_float##N(b)); }            \
    half##N normalize(half##N p) { return convert_half##N(normalize(convert_float##N(p))); }
FAST_AND_HALF()
FAST_AND_HALF(2)
FAST_AND_HALF(3)
FAST_AND_HALF(4)

half3 cross(half3 a, half3 b) { return convert_half3(cross(convert_float3(a), convert_float3(b))); }
half4 cross(half4 a, half4 b) { return convert_half4(cross(convert_float4(a), convert_float4(b))); }
