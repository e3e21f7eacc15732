// What Clang accepts beyond OpenCL C. `n` is 3, and hides values from constant folding.

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
int is_odd(uint n);
int is_even(uint n) { return n == 0 ? 1 : is_odd(n - 1); }
int is_odd(uint n) { return n == 0 ? 0 : is_even(n - 1); }

typedef struct { int sum; float4 weights; } Total;
Total walk(int depth, int *outer) {
    int own[3] = {depth, *outer, 0};
    Total total = depth ? walk(depth - 1, own) : (Total){0};
    total.sum += own[0] * own[1];
    total.weights += (float4)(depth);
    return total;
}

kernel void recursion(global int *failed, int n) {
    int i = get_global_id(0) % 12, a = 0, b = 1, ten = 10;
    for (int step = 0; step < i; step++) b += a, a = b - a;
    CHECK(fibonacci(i) == a);
    // Tail calls take no room.
    CHECK(is_even(20000 * n + i) == !(i & 1));
    Total total = walk(n, &ten);
    CHECK(total.sum == 30 + 6 + 2 && total.weights.w == 6);
}

constant _Complex double origin = 1.5 - 2.0i;
float _Complex square(float _Complex z) { return z * z; }

kernel void complex_numbers(global int *failed, int n) {
    float _Complex z = n + 4.0if, w = __builtin_complex(1.0f, -2.0f);
    CHECK(sizeof z == 8 && _Alignof(_Complex double) == 8);
    CHECK(square(z) == -7 + 24.0if && z != w && z * w / w == z && 25 / z == ~z);
    CHECK(__real__ z == 3 && __imag__ z == 4 && __imag__ n == 0 && __builtin_cimag(origin) == -2);
    CHECK(z - 1 == 2 + 4.0if && 1 - z == -2 - 4.0if && -z * 2 == -6 - 8.0if && z / 2 == 1.5f + 2.0if);
    __imag__ z = 0;
    z += origin;
    CHECK((float)z == 4.5f && (int)z == 4 && __imag__ z == -2);
    CHECK(!(z - z) && (bool)(z - 4.5f) && (n ? z : 1) == z);
}

kernel void exact_widths(global int *failed, int n) {
    _BitInt(7) small = 20 * n;
    unsigned _BitInt(20) middle = -n;
    unsigned _BitInt(100) large = -n;
    CHECK(sizeof small == 1 && sizeof middle == 4 && sizeof large == 16 && _Alignof(_BitInt(100)) == 16);
    CHECK(small + small == -8 && small + 60 == 120 && -small == -60 && (small << 1) == -8);
    CHECK(middle == 1048573 && middle > -1 && middle - 1048576 == -3 && ~middle == 2);
    CHECK(large + 3 == 0 && large >> 98 == 3 && (ulong)(large * large) == 9);
    small += 4;
    CHECK(small == -64 && --small == 63 && (n ? small : middle) == 63 && (_BitInt(3))5 == -3 && (float)middle == 1048573);
}

typedef short short32 __attribute__((ext_vector_type(32)));
typedef double double32 __attribute__((ext_vector_type(32)));

kernel void long_vectors(global int *failed, int n) {
    short i = get_global_id(0);
    short32 v = i;
    for (int lane = 0; lane < 29 + n; lane++) v[lane] += lane;
    v = v * v - (short)1;
    double32 wide = __builtin_convertvector(v, double32) / 2;
    CHECK(sizeof v == 64 && v.hi.sf == (i + 31) * (i + 31) - 1 && v.odd.s0 == (i + 1) * (i + 1) - 1);
    CHECK(wide[20 + n] * 2 == (i + 23) * (i + 23) - 1);
    double32 in_memory[4];
    for (int index = 0; index <= n; index++) in_memory[index] = wide + index;
    wide = in_memory[n - 1];
    CHECK(wide.s0 * 2 == i * i + 3);
}

union Bits { float real; uint word; long other; };
constant union Bits one = (union Bits)1.0f;

int scaled(value, by, to) int value, by; int *to; { return *to = value * by; }

int thrice(int) __asm__("tripled");
int tripled(int n) { return 3 * n; }

#define SUM(first, ...) (first __VA_OPT__(+ total(__VA_ARGS__)))
int total(int a, int b) { return a + b; }

kernel void small_things(global int *failed, int n) {
    int out;
    CHECK(((union Bits)(float)n).word == 0x40400000 && one.word == 0x3f800000);
    CHECK(scaled(n, 5, &out) == 15 && out == 15);
    CHECK(thrice(n) == 9);
    CHECK(SUM(n) == 3 && SUM(n, 1, 2) == 6 && L'é' == 0xe9 && __builtin_LINE() == __LINE__);
    int4 v = (int4)(n, -7, 5, 1);
    CHECK(__builtin_reduce_add(v) == 2 && __builtin_reduce_min(v) == -7 && __builtin_elementwise_abs(v).y == 7);
    CHECK(__builtin_elementwise_max(v, v.wzyx).y == 5);
}
