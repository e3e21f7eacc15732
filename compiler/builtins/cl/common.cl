// Common functions. F is the type to compute in: float for a half.

#define COMMON_FUNCTIONS(T, F)                                                                                         \
    ELEMENTWISE_OR_SCALAR(1) T min(T x, T y) { return __oxcl_min(y, x); }                                              \
    ELEMENTWISE_OR_SCALAR(1) T max(T x, T y) { return __oxcl_max(y, x); }                                              \
    ELEMENTWISE_OR_SCALAR(1, 2) T clamp(T x, T low, T high) { return fmin(fmax(x, low), high); }                       \
    ELEMENTWISE T degrees(T angle) { return (F)angle * (F)(180 / M_PI); }                                              \
    ELEMENTWISE T radians(T angle) { return (F)angle * (F)(M_PI / 180); }                                              \
    ELEMENTWISE_OR_SCALAR(2) T mix(T x, T y, T a) { return __oxcl_mad((F)y - (F)x, (F)a, (F)x); }                      \
    ELEMENTWISE_OR_SCALAR(0) T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }                                    \
    ELEMENTWISE_OR_SCALAR(0, 1) T smoothstep(T low, T high, T x) {                                                     \
        F t = __oxcl_min(__oxcl_max(((F)x - (F)low) / ((F)high - (F)low), (F)0), (F)1);                                \
        return t * t * __oxcl_mad(t, (F)-2, (F)3);                                                                     \
    }                                                                                                                  \
    ELEMENTWISE T sign(T x) { return x > 0 ? (T)1 : x < 0 ? (T)-1 : x == x ? x : (T)0; }
COMMON_FUNCTIONS(half, float)
COMMON_FUNCTIONS(float, float)
COMMON_FUNCTIONS(double, double)
