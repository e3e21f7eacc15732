use crate::{compile_with, refused};

#[test]
fn an_error_shows_its_line_and_the_macro_behind_it() {
    let log = compile_with("#define BAD (1 + x)\nint f() {\n\treturn BAD;\n}\nint g() { y; }", "", &[]).log;
    let expected = "<source>:3:9: error: use of undeclared identifier 'x'\n\treturn BAD;\n\t       ^\n\
        <source>:1:18: note: expanded from this macro\n#define BAD (1 + x)\n                 ^\n\
        <source>:5:11: error: use of undeclared identifier 'y'\nint g() { y; }\n          ^\n";
    assert_eq!(log, expected);
}

#[test]
fn bad_declarations_are_refused() {
    for (source, message) in [
        ("int x;", "must be in the constant address space"),
        ("constant int x;", "must be initialized"),
        ("int f(); constant int x = f();", "not a compile-time constant"),
        ("kernel int k() {}", "must return void"),
        ("kernel void k(int *p) {}", "must point to global, constant or local"),
        ("kernel void k(size_t n) {}", "cannot have type 'size_t'"),
        ("kernel void k(read_write image2d_t i) {}", "needs -cl-std"),
        ("void f() { local int x; }", "outermost scope of a kernel"),
        ("struct S { int a : 2; };", "no bit-fields"),
        ("struct S { struct S s; };", "incomplete type"),
        ("void (*f)();", "no pointers to functions"),
        ("void f(int, ...);", "no variadic functions"),
        ("void f(int); void f(float);", "conflicting types"),
        ("void f() {} void f() {}", "redefinition of 'f'"),
        ("enum E : uchar { A = 255, B };", "256 does not fit in 'uchar'"),
        ("enum E : float { A };", "needs an integer type"),
        ("void f() { __auto_type x; }", "with an initializer"),
        ("constant int a[4] = {[2 ... 1] = 0};", "range is empty"),
        ("constant int a[4] = {[2 ... 4] = 0};", "out of bounds"),
        ("void f() { x: { __label__ x; goto x; } }", "undeclared label 'x'"),
        ("#pragma pack(3)\n", "takes 1, 2, 4, 8 or 16"),
        ("flaot f();", "unknown type name 'flaot'"),
    ] {
        refused(source, "", message);
    }
}

#[test]
fn bad_statements_are_refused() {
    for (body, message) in [
        ("local int *l = g;", "address space"),
        ("(int *)g;", "address space"),
        ("*c = 1;", "read-only"),
        ("v.xx = 1;", "repeated components"),
        ("v.s4;", "no member 's4'"),
        ("&v.x;", "vector component"),
        ("v + (int4)1;", "invalid operands 'float4' and 'int4'"),
        ("(int4)v;", "use a convert_"),
        ("(float4)(1, 2);", "needs 4 elements, not 2"),
        ("as_int(v);", "cannot reinterpret"),
        ("int a[*g];", "expected an integer constant"),
        ("local int x = 1;", "cannot have an initializer"),
        ("*g + 1 = 2;", "not assignable"),
        ("goto nowhere;", "undeclared label"),
        ("break;", "not in a loop"),
        ("if (v) {}", "must be a scalar"),
        ("if (1)", "expected an expression"),
        ("switch (1) { case 1: case 1: ; }", "duplicate label"),
        ("missing();", "undeclared function 'missing'"),
    ] {
        refused(&format!("kernel void k(global int *g, constant int *c, float4 v) {{ {body} }}"), "", message);
    }
}

#[test]
fn warnings_obey_their_options() {
    let source = "#define A 1\n#define A 2\nvoid f(const int *c) { int *p = c; float *q = p; }";
    let outcome = |options| {
        let compilation = compile_with(source, options, &[]);
        (compilation.module.is_some(), compilation.log.matches("<source>").count())
    };
    assert_eq!(["", "-w", "-Werror"].map(outcome), [(true, 3), (true, 0), (false, 3)]);
}

#[test]
fn damaged_sources_get_an_error_or_valid_code() {
    let words: Vec<_> = include_str!("sample.cl").split_inclusive([' ', '\n']).collect();
    assert_eq!(compile_with(words.concat(), "-cl-std=CL3.0", &[]).log, "");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..3) {
            let replacement = if random.bool() { words[random.usize(..words.len())] } else { "" };
            damaged[random.usize(..words.len())] = replacement;
        }
        let compilation = compile_with(damaged.concat(), "-cl-std=CL3.0", &[]);
        assert_eq!(compilation.module.is_none(), compilation.log.contains(": error: "));
    }
}

#[test]
fn warnings_obey_their_names_and_pragmas() {
    let body = "void f(const int *c) { int *p = c; }\n";
    let ignored = "#pragma clang diagnostic ignored \"-Wincompatible-pointer-types\"\n";
    let outcome = |source: &str, options| {
        let compilation = compile_with(source, options, &[]);
        (compilation.module.is_some(), compilation.log.contains("[-Wincompatible-pointer-types-discards-qualifiers]"))
    };
    assert_eq!(outcome(body, "-Wno-int-conversion"), (true, true));
    assert_eq!(outcome(body, "-Werror -Wno-incompatible-pointer-types"), (true, false));
    assert_eq!(outcome(body, "-Werror=incompatible-pointer-types"), (false, true));
    assert_eq!(outcome(body, "-Werror -Wno-error=incompatible-pointer-types"), (true, true));
    assert_eq!(outcome(&format!("{ignored}{body}"), "-Werror"), (true, false));
    assert_eq!(outcome(&format!("{body}{ignored}"), ""), (true, true));
    let popped = format!("#pragma clang diagnostic push\n{ignored}#pragma clang diagnostic pop\n{body}");
    assert_eq!(outcome(&popped, ""), (true, true));
}

#[test]
fn blocks_pipes_and_unusual_types_keep_their_rules() {
    for (source, message) in [
        ("void f(int (^b)(void));", "a parameter cannot be a block"),
        ("void f() { int (^b)(void); }", "needs an initializer"),
        ("void f() { int (^b)(void) = ^{ return 1.0f; }; }", "cannot convert 'float (^)()' to 'int (^)()'"),
        ("void f() { int (^b)(void) = ^{ return 1; }; b = b; }", "read-only"),
        ("void f(int n) { ^{ n = 1; }(); }", "read-only"),
        ("void f(int n) { n ? ^{} : ^{}; }", "incompatible operands"),
        ("void f() { for (;;) ^{ break; }(); }", "'break' is not in a loop"),
        (
            "void f(queue_t q, ndrange_t r) { enqueue_kernel(q, 0, r, ^(int n) {}, 1); }",
            "only pointers to local memory",
        ),
        ("void f(read_write pipe int p);", "read_only or write_only"),
        ("void f(pipe int p, float *x) { read_pipe(p, x); }", "the pipe holds 'int', not 'float'"),
        ("struct S { pipe int p; };", "cannot hold"),
        ("queue_t q;", "cannot have type 'queue_t'"),
        ("_Complex int z;", "'_Complex' takes a floating type"),
        ("int f(_Complex float z) { return z < z; }", "invalid operands"),
        ("_BitInt(129) n;", "1 to 128 bits"),
        ("int f(a) int b; { return 0; }", "not a parameter"),
        ("int f(); int f() __asm__(\"g\");", "on the first declaration"),
    ] {
        refused(source, "-cl-std=CL2.0", message);
    }
    refused("void f() { ^{}(); }", "", "a block needs -cl-std=CL2.0");
    refused("", "-cl-std=CLC++2021", "to SPIR-V with Clang");
}
