// Written by tools/fit_math.py; make changes there.

// 2/pi in fixed point; the first word is its integer part.
static constant uint two_over_pi_float[8] = {
    0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u,
    0xfe5163abu
};

// (exp(x) - 1) / x on [-0.3467, 0.3467]; error 2^-23.4
static float exp_polynomial(float x) {
    float p = 0x1.0fa7dep-7f;
    p = __oxcl_mad(p, x, 0x1.573ab8p-5f);
    p = __oxcl_mad(p, x, 0x1.555a6cp-3f);
    p = __oxcl_mad(p, x, 0x1.fffdc4p-2f);
    p = __oxcl_mad(p, x, 0x1.fffff6p-1f);
    return p;
}

// (exp2(x) - 1) / x on [-0.5002, 0.5002]; error 2^-23.1
static float exp2_polynomial(float x) {
    float p = 0x1.5bb9a8p-10f;
    p = __oxcl_mad(p, x, 0x1.3ceae4p-7f);
    p = __oxcl_mad(p, x, 0x1.c6b756p-5f);
    p = __oxcl_mad(p, x, 0x1.ebf9bap-3f);
    p = __oxcl_mad(p, x, 0x1.62e42ap-1f);
    return p;
}

// (exp2(x) - 1 - x log(2)) / x^2 on [-0.5002, 0.5002]; error 2^-28.0
static float exp2_tail_polynomial(float x) {
    float p = 0x1.414ea6p-13f;
    p = __oxcl_mad(p, x, 0x1.5f042ap-10f);
    p = __oxcl_mad(p, x, 0x1.3b2e0ep-7f);
    p = __oxcl_mad(p, x, 0x1.c6af88p-5f);
    p = __oxcl_mad(p, x, 0x1.ebfbdcp-3f);
    return p;
}

// (exp10(x) - 1) / x on [-0.1506, 0.1506]; error 2^-26.4
static float exp10_polynomial(float x) {
    float p = 0x1.a68bc4p-3f;
    p = __oxcl_mad(p, x, 0x1.158498p-1f);
    p = __oxcl_mad(p, x, 0x1.2bd9d8p+0f);
    p = __oxcl_mad(p, x, 0x1.046f68p+1f);
    p = __oxcl_mad(p, x, 0x1.53524ap+1f);
    p = __oxcl_mad(p, x, 0x1.26bb1cp+1f);
    return p;
}

// (expm1(x) - x) / x^2 on [-0.3467, 0.3467]; error 2^-25.8
static float expm1_polynomial(float x) {
    float p = 0x1.6bebfap-10f;
    p = __oxcl_mad(p, x, 0x1.12279cp-7f);
    p = __oxcl_mad(p, x, 0x1.555674p-5f);
    p = __oxcl_mad(p, x, 0x1.5554bp-3f);
    p = __oxcl_mad(p, x, 0x1.fffffep-2f);
    return p;
}

// (sinh(r) - r) / r^3, x = r^2 on [0, 0.1202]; error 2^-26.2
static float sinh_polynomial(float x) {
    float p = 0x1.1227bcp-7f;
    p = __oxcl_mad(p, x, 0x1.5554bp-3f);
    return p;
}

// (cosh(r) - 1) / r^2, x = r^2 on [0, 0.1202]; error 2^-30.0
static float cosh_polynomial(float x) {
    float p = 0x1.6d966ap-10f;
    p = __oxcl_mad(p, x, 0x1.55548p-5f);
    p = __oxcl_mad(p, x, 0x1p-1f);
    return p;
}

// (sin(r) - r) / r^3, x = r^2 on [0, 0.64]; error 2^-26.8
static float sin_polynomial(float x) {
    float p = -0x1.99024ep-13f;
    p = __oxcl_mad(p, x, 0x1.11067ap-7f);
    p = __oxcl_mad(p, x, -0x1.555544p-3f);
    return p;
}

// (cos(r) - 1) / r^2, x = r^2 on [0, 0.64]; error 2^-28.5
static float cos_polynomial(float x) {
    float p = 0x1.98d274p-16f;
    p = __oxcl_mad(p, x, -0x1.6c06cap-10f);
    p = __oxcl_mad(p, x, 0x1.55553ap-5f);
    p = __oxcl_mad(p, x, -0x1p-1f);
    return p;
}

// (asin(r) - r) / r^3, x = r^2 on [0, 0.25]; error 2^-27.3
static float asin_polynomial(float x) {
    float p = 0x1.596d6ep-5f;
    p = __oxcl_mad(p, x, 0x1.8c2802p-6f);
    p = __oxcl_mad(p, x, 0x1.747e4cp-5f);
    p = __oxcl_mad(p, x, 0x1.3301e4p-4f);
    p = __oxcl_mad(p, x, 0x1.5555c8p-3f);
    return p;
}

// (atan(r) - r) / r^3, x = r^2 on [0, 1]; error 2^-25.8
static float atan_polynomial(float x) {
    float p = 0x1.7ed4bap-9f;
    p = __oxcl_mad(p, x, -0x1.0c2d5cp-6f);
    p = __oxcl_mad(p, x, 0x1.61fee6p-5f);
    p = __oxcl_mad(p, x, -0x1.355728p-4f);
    p = __oxcl_mad(p, x, 0x1.b4e16p-4f);
    p = __oxcl_mad(p, x, -0x1.230ae2p-3f);
    p = __oxcl_mad(p, x, 0x1.9978f4p-3f);
    p = __oxcl_mad(p, x, -0x1.5554dcp-2f);
    return p;
}

// cbrt(1 + x) on [-0.293, 0.415]; error 2^-16.7
static float cbrt_polynomial(float x) {
    float p = -0x1.30c9cep-5f;
    p = __oxcl_mad(p, x, 0x1.0cf53ap-4f);
    p = __oxcl_mad(p, x, -0x1.c926f4p-4f);
    p = __oxcl_mad(p, x, 0x1.5538b2p-2f);
    p = __oxcl_mad(p, x, 0x1.000056p+0f);
    return p;
}

// erf(r) / r, x = r^2 on [0, 15]; error 2^-24.2
static float erf_numerator(float x) {
    float p = 0x1.185e9ep-19f;
    p = __oxcl_mad(p, x, 0x1.2b3a5ap-12f);
    p = __oxcl_mad(p, x, 0x1.e55954p-9f);
    p = __oxcl_mad(p, x, 0x1.ae9ae6p-5f);
    p = __oxcl_mad(p, x, 0x1.8273ecp-3f);
    p = __oxcl_mad(p, x, 0x1.20dd74p+0f);
    return p;
}
static float erf_denominator(float x) {
    float p = 0x1.431a58p-15f;
    p = __oxcl_mad(p, x, 0x1.2dac42p-10f);
    p = __oxcl_mad(p, x, 0x1.e6607ap-7f);
    p = __oxcl_mad(p, x, 0x1.d0a6bcp-4f);
    p = __oxcl_mad(p, x, 0x1.0049a2p-1f);
    p = __oxcl_mad(p, x, 0x1p+0f);
    return p;
}

// (exp(-x^2) / erfc(x) - 1) / x on [0, 10.3]; error 2^-21.1
static float erfc_numerator(float x) {
    float p = 0x1.5d80dap-3f;
    p = __oxcl_mad(p, x, 0x1.802456p-1f);
    p = __oxcl_mad(p, x, 0x1.6dbe9ep+0f);
    p = __oxcl_mad(p, x, 0x1.20dc32p+0f);
    return p;
}
static float erfc_denominator(float x) {
    float p = 0x1.8a53ep-4f;
    p = __oxcl_mad(p, x, 0x1.e966bcp-2f);
    p = __oxcl_mad(p, x, 0x1.061686p+0f);
    p = __oxcl_mad(p, x, 0x1p+0f);
    return p;
}

// (log1p(x) - x) / x^2 on [-0.293, 0.4143]; error 2^-24.9
static float log_polynomial(float x) {
    float p = 0x1.65debep-4f;
    p = __oxcl_mad(p, x, -0x1.25113cp-3f);
    p = __oxcl_mad(p, x, 0x1.3186a6p-3f);
    p = __oxcl_mad(p, x, -0x1.535ba2p-3f);
    p = __oxcl_mad(p, x, 0x1.98d27ap-3f);
    p = __oxcl_mad(p, x, -0x1.0004ap-2f);
    p = __oxcl_mad(p, x, 0x1.5556f4p-2f);
    p = __oxcl_mad(p, x, -0x1.fffffap-2f);
    return p;
}

// 2 (atanh(s) - s) / (s^3 log(2)), x = s^2 on [0, 0.02944]; error 2^-29.8
static float pow_polynomial(float x) {
    float p = 0x1.b94d86p-2f;
    p = __oxcl_mad(p, x, 0x1.274c4cp-1f);
    p = __oxcl_mad(p, x, 0x1.ec70d2p-1f);
    return p;
}
