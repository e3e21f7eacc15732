#define SAME(a, b) CHECK(all((a) == (b)))

float3 rotated(float3 v) { return v.yzx; }

TEST {
    // "Alignment of Types": a vector of three has the size of one of four
    CHECK(sizeof(float3) == 16 && sizeof(char16) == 16 && vec_step(int3) == 4 && vec_step(short8) == 8);

    // "Vector Components": swizzles and halves read and write the components that they name
    int4 v = (int4)(id, (int2)(one, 2), 3);
    SAME(v.wzyx, (int4)(3, 2, 1, id));
    SAME(v.lo, (int2)(id, 1));
    SAME(v.odd, (int2)(1, 3));
    SAME(v.s00112233.hi.even, (int2)(2, 3));
    v.zx = (int2)(7, 8);
    v.hi.y += 10;
    v.s1++;
    SAME(v, (int4)(8, 2, 7, 13));
    SAME(rotated((float3)(1, 2, id)), (float3)(2, id, 1));

    uchar16 bytes = (uchar)(250 * one);
    bytes.sF = 3;
    bytes += (uchar)10;
    CHECK(bytes.s0 == 4 && bytes.sf == 13);
    SAME((char2)(1, -128) >> (char2)(8 * one, 9), (char2)(1, -64));

    // "Operators": a comparison gives -1 in a lane, and selection looks at the top bit
    SAME(v > 7, (int4)(-1, 0, 0, -1));
    SAME(!(v & 1), (int4)(-1, -1, 0, 0));
    SAME((v > 7) && (v & 1), (int4)(0, 0, 0, -1));
    SAME((float2)(one, NAN) == (float2)(1, NAN), (int2)(-1, 0));
    SAME((int4)(one, -1, 0, INT_MIN) ? v : -v, (int4)(-8, 2, -7, 13));
    CHECK(sizeof((long2)(0) < (long2)(1)) == 16 && any((int2)(0, -one)) && !any((int2)(one)));

    // "Conversions and Type Casting": as_type keeps the bits, and convert_type the values
    SAME(as_uint2((float2)(one, -0.0f)), (uint2)(0x3f800000, 0x80000000));
    SAME(convert_float4(v) * 0.5f, (float4)(4, 1, 3.5f, 6.5f));
}
