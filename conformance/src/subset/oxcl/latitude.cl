// What OpenCL C 1.2 lacks, leaves to the platform or lets it approximate.

#define NEAR(a, b) CHECK(fabs((a) - (b)) <= 1e-5f * fabs(b))
#define SUM(first, ...) (first + sum_of_two(__VA_ARGS__))

int sum_of_two(int a, int b) { return a + b; }

// The loop has two entries.
int halvings(int x) {
    int count = 0;
    if (x & 1) goto test;
again:
    x /= 2;
    count++;
test:
    if (x > 1) goto again;
    return count;
}

TEST {
    CHECK(SUM(1, 2, id) == 3 + id);
    CHECK(halvings(id + 1) == 31 - clz(id + 1));
    CHECK(all(as_uchar4(0x04030201 * one) == (uchar4)(1, 2, 3, 4)));
    CHECK(all((float4)(8, 2, 7, 13 * one) / 2 == (float4)(4, 1, 3.5f, 6.5f)));

    float x = id + one;
    NEAR(dot((float3)(2, 3, 6) * x, (float3)(1, 2, 3)), 26 * x);
    CHECK(all(cross((float4)(x, 0, 0, 9), (float4)(0, 2, 0, 9)) == (float4)(0, 0, 2 * x, 0)));
    NEAR(mix(x, 3 * x, 0.25f), 1.5f * x);
    NEAR(smoothstep(0.0f, 4 * x, x), 0.15625f);
}
