// The functions of cl_khr_integer_dot_product.

#define DOT_PRODUCT(R, A, B, signs)                                                                                    \
    R dot(A a, B b) {                                                                                                  \
        int4 products = convert_int4(a) * convert_int4(b);                                                             \
        return products.x + products.y + products.z + products.w;                                                      \
    }                                                                                                                  \
    R dot_acc_sat(A a, B b, R sum) { return add_sat(dot(a, b), sum); }                                                 \
    R dot_4x8packed_##signs##_##R(uint a, uint b) { return dot(as_##A(a), as_##B(b)); }                                \
    R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { return dot_acc_sat(as_##A(a), as_##B(b), sum); }
DOT_PRODUCT(uint, uchar4, uchar4, uu)
DOT_PRODUCT(int, char4, char4, ss)
DOT_PRODUCT(int, uchar4, char4, us)
DOT_PRODUCT(int, char4, uchar4, su)
