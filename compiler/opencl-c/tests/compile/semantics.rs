use crate::accepted;
use oxcl_ir::{Op, Symbols, Unroll};

#[track_caller]
pub fn hold(declarations: &str, claims: &[&str]) {
    let assertions: String = claims.iter().map(|claim| format!("_Static_assert({claim}, \"\");\n")).collect();
    accepted(format!("#define IS(e, T) _Generic(e, T: 1, default: 0)\n{declarations}\n{assertions}"), "-cl-std=CL3.0");
}

#[test]
fn constants_have_their_types_and_values() {
    hold(
        "",
        &[
            "IS(2147483648, long) && IS(0x80000000, uint) && IS(1ul, ulong) && IS('a', int) && IS(1.h, half)",
            "'\\xff' == -1 && 0b101 == 5 && sizeof \"a\\0\" \"\\u00e9\" == 5",
            "as_uint(0x1.000001p0f) == 0x3f800000 && as_uint(0x1.0000010000000000001p0f) == 0x3f800001",
            "as_uint(0x1p-149f) == 1 && 0x1p-150f == 0 && as_ulong(0x1.8p-1074) == 2 && 0x1p128f == INFINITY",
            "as_ushort(HALF_MAX) == 0x7bff && as_uint(M_PI_F) == 0x40490fdb && NAN != NAN",
        ],
    );
}

#[test]
fn long_long_has_128_bits() {
    hold(
        "struct S { char c; __int128 n; }; enum Huge { H = 1LL << 70 };",
        &[
            "IS(1ll, __int128_t) && IS(1ull, unsigned __int128) && IS(1ul + 1ll, long long int)",
            "IS(9223372036854775808, long long) && IS(0x8000000000000000, ulong) && 0x10000000000000001 >> 64 == 1",
            "sizeof(long long) == __SIZEOF_LONG_LONG__ && sizeof(struct S) == 32 && H >> 70 == 1",
            "-1 < 0xffffffffffffffffLL && -1 > 1ULL && __LONG_LONG_MAX__ + 1 < 0 && (half)70000LL == INFINITY",
        ],
    );
}

#[test]
fn small_things_are_as_in_clang() {
    hold(
        "enum Mixed { LOW = -1, HIGH = 0x80000000 };",
        &[
            "IS(LOW, int) && IS(HIGH, long) && IS(vec_step(int2), size_t) && !IS(1, const int)",
            "L'\\xff' == 255 && L'é' == 0xe9 && sizeof \"\\x0000000041\" == 2",
            "as_uint(__builtin_nanf(\"5\")) == 0x7fc00005 && IS(__builtin_expect(1, 1), long)",
        ],
    );
    accepted("enum { N = 1 }; void f() { if (sizeof(enum { N = 2 })) {} _Static_assert(N == 1, \"\"); }", "");
    accepted("_Static_assert(sizeof DBL_EPSILON == 4, \"\");", "-cl-single-precision-constant");
}

#[test]
fn pragma_align_packs_until_it_is_reset() {
    hold(
        "#pragma options align=packed\nstruct A { char c; long n; };\n#pragma align=reset\n\
         struct B { char c; long n; };",
        &["sizeof(struct A) == 9 && sizeof(struct B) == 16"],
    );
}

#[test]
fn pragma_pack_limits_the_alignment_of_members() {
    let record = |name| format!("struct {name} {{ char c; long n; }};\n");
    let [a, b, c, d] = ["A", "B", "C", "D"].map(record);
    hold(
        &format!(
            "#pragma pack(4)\n{a}#pragma pack(push, outer, 1)\n#pragma pack(pop, absent)\n{b}#pragma pack(push, 2)\n\
             #pragma pack(pop, outer)\n{c}#pragma pack()\n{d}struct [[gnu::packed]] E {{ char c; int n; }};"
        ),
        &[
            "sizeof(struct A) == 12 && sizeof(struct B) == 9 && sizeof(struct C) == 12 && sizeof(struct D) == 16",
            "_Alignof(struct A) == 4 && __builtin_offsetof(struct B, n) == 1 && sizeof(struct E) == 5",
        ],
    );
}

#[test]
fn types_can_be_inferred_or_written_for_an_enumeration() {
    hold(
        "constant __auto_type x = 1.f; enum E : short; enum E : short { A = -1 }; enum : long { B };",
        &["IS(x, float) && IS(A, short) && IS(B, long) && sizeof(enum E) == 2 && (0 ?: 2) == 2 && (3 ?: 2) == 3"],
    );
}

#[test]
fn a_const_table_needs_no_address_space() {
    accepted("static const int table[] = {1, 2}; constant int *f() { return table; }", "");
}

#[test]
fn operators_convert_their_operands() {
    hold(
        "",
        &[
            "IS((char)1 + (uchar)1, int) && IS(1u + 1l, long) && IS(1ul + 1.f, float) && IS(1 ? 1 : 2.0, double)",
            "-1 > 1u && -7 / 2 == -3 && -7 % 2 == -1 && 1 << 33 == 2 && (char)1 << 9 == 512 && (bool)0.5 == 1",
            "IS((uchar2)1 + 1, uchar2) && ((uchar2)1 << 9).x == 2 && ((int2)true).y == -1 && ((int2)(true)).y == 1",
            "IS((double2)1 < 2, long2) && ((float2)(1, 3) < 2).x == -1 && (!(int2)(0, 5)).y == 0",
            "((int2)(1, -1) ? 10 : 20).x == 20 && ((int2)(1, -1) ? 10 : 20).y == 10",
        ],
    );
}

#[test]
fn components_pick_lanes() {
    hold(
        "constant int8 v = (int8)((int2)(0, 1), 2, (int4)(3, 4, 5, 6), 7);",
        &[
            "v.hi.odd.y == 7 && v.s63[1] == 3 && v.lo.bgra.x == 2 && v.even.w == 6",
            "vec_step(float3) == 4 && sizeof(char3) == 4 && IS(v.xyz.hi, int2) && as_uchar4(0x01020304).x == 4",
        ],
    );
}

#[test]
fn records_are_laid_out_as_in_c() {
    let declarations = "struct A { char c; float3 v; union { short s; long l; }; };
        struct __attribute__((packed)) B { char c; int i; };
        typedef struct { char c; char d __attribute__((aligned(8))); int rest[]; } C;
        enum E { X = -1, Y }; enum F { Z = 1ul << 40 };";
    hold(
        declarations,
        &[
            "sizeof(struct A) == 48 && __builtin_offsetof(struct A, l) == 32 && _Alignof(struct A) == 16",
            "sizeof(struct B) == 5 && sizeof(C) == 16 && (size_t)&((C *)0)->rest[2] == 20",
            "Y == 0 && IS((enum E)0, int) && sizeof(enum F) == 8 && sizeof(int (*[3])[5]) == 24",
        ],
    );
}

#[test]
fn initializers_follow_designators_and_elided_braces() {
    let source = "typedef struct { char a[2]; union { char b; short c; }; } S;
        constant S s[] = { 1, 2, 3, [2].c = 0x0605, \"x\", 9, [1] = { .a[1] = 4 } };
        constant char *constant p = &s[1].a[1];";
    let module = accepted(source, "");
    let (table, pointer) = (module.variable("s").unwrap(), module.variable("p").unwrap());
    assert_eq!((table.bytes, &table.initial[..]), (16, &[1, 2, 3, 0, 0, 4, 0, 0, 0, 0, 5, 6, b'x', 0, 9][..]));
    assert_eq!((pointer.initial[0], &*pointer.relocations[0].target), (5, "s"));
}

#[test]
fn overloads_are_ranked() {
    let declarations = "#define F(R, ...) R __attribute__((overloadable)) f(__VA_ARGS__);
        F(char, int) F(short, double) F(int, float4) F(long, global int *, int) F(float, global uint *, uint)";
    hold(declarations, &["IS(f((short)1), char) && IS(f(1.f), short) && IS(f((global uint *)8, 1), float)"]);
}

#[test]
fn contraction_follows_its_pragma() {
    let source = "float on(float a) { return a - a * a; }
        float off(float a) {\n#pragma OPENCL FP_CONTRACT OFF\n return a * a + a; }
        float clang(float a) {\n#pragma clang fp reassociate(on) contract(off)\n return a * a + a; }
        float on_again(float a) { return a += a * a; }
        float apart(float a) { float p = a * a; return p + a; }";
    let module = accepted(source, "");
    let fuses = |name| module.function(name).unwrap().insts().any(|inst| inst.op == Op::MulAdd);
    assert_eq!(["on", "off", "clang", "on_again", "apart"].map(fuses), [true, false, false, true, false]);
}

#[test]
fn unroll_hints_mark_their_loops() {
    let module = accepted("void f(int n) {\n#pragma unroll 4\nwhile (n--)\n#pragma nounroll\ndo {} while (n--); }", "");
    let hints = module.function("f").unwrap().blocks.values().map(|block| block.unroll);
    assert_eq!(hints.filter(|&hint| hint != Unroll::Auto).collect::<Vec<_>>(), [Unroll::Wanted, Unroll::Never]);
}

#[test]
fn common_extensions_lower_to_valid_code() {
    let source = "typedef unsigned int uint; typedef float quad __attribute__((ext_vector_type(4)));
        typedef struct { bool flag; quad q[40]; } Big;
        inline Big pick(Big a, Big b, int c) { return c ? a : (c++, (Big){ .flag = b.flag }); }
        int f(global Big *p, int n) {
            goto inside;
            for (int i = 0; i < n; i++) { int x; inside: x = n; p->q[x][n] += 1; }
            switch (n) { case 1 ... 9: n++; default: { case 20: break; } }
            *p = pick(p[1], p[2], n && p);
            p->q[0].wx = p->q[1].lo;
            n ? (void)0 : (void)n--;
            return ({ __typeof__(p->flag + 0) t = n; if (!t) return 0; t; }) + __builtin_bswap32(n) + printf(\"%v4hlf\", *p->q);
        }";
    assert_eq!(accepted(source, "").functions.len(), 2);
}

#[test]
fn a_value_that_is_used_twice_is_computed_once() {
    let source = "int g(void); int choice() { return g() ?: 1; } void range() { int a[9] = {[0 ... 8] = g()}; }";
    let module = accepted(source, "");
    let calls = |name| module.function(name).unwrap().insts().filter(|inst| matches!(inst.op, Op::Call(_))).count();
    assert_eq!(["choice", "range"].map(calls), [1, 1]);
}
