#define NEAR(a, b) CHECK(fabs((a) - (b)) <= 1e-5f * fabs(b))
#define WITHIN(a, b, error) CHECK(fabs((a) - (b)) <= (error))

TEST {
    float x = id + one;
    float3 v = (float3)(2, 3, 6) * x;
    // "Relative Error as ULPs": the geometric functions are within their limits, also for huge and tiny vectors
    WITHIN(dot(v, (float3)(1, 2, 3)), 26 * x, v.z * v.z * 5 * FLT_EPSILON);
    NEAR(length(v), 7 * x);
    NEAR(length(v * 1e30f), 7e30f * x);
    NEAR(length(v * 1e-30f), 7e-30f * x);
    NEAR(distance(v.xyzz, (float4)(0, 0, 0, v.z)), 7 * x);
    NEAR(normalize(v * 1e30f).z, 6 / 7.0f);
    NEAR(normalize((float2)(1e20f * x, 1e-15f * x)).y, 1e-35f);
    WITHIN(fast_length(v), 7 * x, 0.02f * x);
    float4 error = cross((float4)(x, 0, 0, 9), (float4)(0, 2, 0, 9)) - (float4)(0, 0, 2 * x, 0);
    CHECK(all(fabs(error) <= (x * x + 81) * 3 * FLT_EPSILON) && error.w == 0);
    // "Additional Requirements Beyond C99 TC2": normalize leaves a vector of zeros as it is
    CHECK(all(normalize((float2)(one - 1)) == 0));

    // "Common Functions": clamp and step are exact
    CHECK(clamp(x, 4.0f, 8.0f) == min(max(id + 1, 4), 8) && step(10.0f, x) == (id >= 9));
    // "Common Functions": sign gives 0 for a NaN, and keeps the sign of a zero
    CHECK(sign(-x) == -1 && sign(NAN * x) == 0);
    CHECK(signbit(sign(-0.0f * x)));
    // "Relative Error as ULPs": the common functions are within their limits
    WITHIN(mix(x, 3 * x, 0.25f), 1.5f * x, 1e-3f);
    WITHIN(smoothstep(0.0f, 4 * x, x), 0.15625f, 1e-5f);
    NEAR(degrees(M_PI_F * x), 180 * x);
    NEAR(radians(90 * x), M_PI_2_F * x);

    // "Math Functions": the functions that take a float apart are exact
    int exponent;
    float whole;
    CHECK(frexp(12.0f * one, &exponent) == 0.75f && exponent == 4 && ldexp(x, 3) == 8 * x && ilogb(x) == 31 - clz(id + 1));
    CHECK(fract(-x - 0.25f, &whole) == 0.75f && whole == -x - 1 && modf(-x - 0.25f, &whole) == -0.25f && whole == -x);
    CHECK(remquo(11.0f * one, 4.0f, &exponent) == -1 && (exponent & 7) == 3);
}
