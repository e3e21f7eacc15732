use crate::semantics::hold;
use crate::{accepted, refused};
use oxcl_ir::{Linkage, Op, Symbols};

#[test]
fn a_mode_sets_the_size_and_keeps_the_sign() {
    hold(
        "#define MODE(m) __attribute__((mode(m)))
        typedef int A MODE(QI); typedef MODE(__DI__) uint B; typedef uchar C MODE(TI); typedef float D MODE(DF);
        enum MODE(HI) E { X }; struct S { long member MODE(SI); }; int f(int MODE(word)); int f(long);",
        &[
            "IS((A)0, char) && IS((B)0, ulong) && IS((C)0, __uint128_t) && IS((D)0, double)",
            "sizeof(enum E) == 2 && sizeof(struct S) == 4",
        ],
    );
    refused("typedef int T __attribute__((mode(V4SI)));", "", "mode 'V4SI' is not supported");
    refused("typedef float T __attribute__((mode(SI)));", "", "does not apply to 'float'");
    refused("typedef int *T __attribute__((mode(SI)));", "", "cannot have a mode");
}

#[test]
fn types_and_members_have_their_alignment() {
    hold(
        "struct __attribute__((aligned)) A { char c; }; enum __attribute__((aligned(16))) E { X };
        struct __attribute__((packed)) B; struct B { char c; int i; char far __attribute__((aligned(32))); };
        extern global struct B b; extern global int loose __attribute__((aligned(1)));",
        &[
            "sizeof(struct A) == 16 && _Alignof(enum E) == 16 && __builtin_offsetof(struct B, i) == 1",
            "__alignof__(b.i) == 1 && __alignof__(b.far) == 32 && __alignof__(loose) == 1",
        ],
    );
    refused("typedef int T __attribute__((aligned(8))); void f() { T a[2]; }", "", "no multiple of its alignment");
    refused("void f() { char c __attribute__((aligned(8192))); }", "", "up to 4096");
}

#[test]
fn objects_carry_their_alignment_into_the_module() {
    let source = "typedef char Line[3] __attribute__((aligned(64)));
        kernel void k(int parameter __attribute__((aligned(256)))) {
            local char shared[3] __attribute__((aligned(1024)));
            _Alignas(4096) char page = 0;
            Line line = {0};
            struct { char member __attribute__((aligned(512))); } record = {0};
            int loose __attribute__((aligned(1))) = shared[0];
        }";
    let module = accepted(source, "");
    let slots: Vec<_> = module.function("k").unwrap().slots.values().map(|slot| slot.align).collect();
    assert_eq!(slots, [256, 4096, 64, 512, 4]);
    assert_eq!(module.variables.values().map(|(_, variable)| variable.align).collect::<Vec<_>>(), [1024]);
}

#[test]
fn a_required_sub_group_size_is_honoured_or_refused() {
    let kernel = |size| format!("__attribute__((intel_reqd_sub_group_size({size}))) kernel void k() {{}}");
    for size in [8, 16, 32, 64] {
        let found = &accepted(kernel(size), "").kernels[0];
        assert_eq!(found.attributes, format!("intel_reqd_sub_group_size({size})"));
        assert_eq!(found.required_sub_group_size, Some(size));
    }
    refused(&kernel(12), "", "sub-groups of 12");
}

#[test]
fn linkage_follows_attributes() {
    let source = "__attribute__((internal_linkage)) int hidden() { return 1; }
        constant int replaceable __attribute__((weak)) = 1;
        int f() { return hidden() + replaceable; }";
    let module = accepted(source, "");
    assert_eq!(module.functions["hidden"].0, Linkage::Internal);
    assert!(module.function("f").unwrap().insts().any(|inst| matches!(inst.op, Op::Load(_))));
}

#[test]
fn what_would_change_a_result_is_never_ignored() {
    for source in [
        "void drop(int *); void f() { int x __attribute__((cleanup(drop))); }",
        "void f() {} void g() __attribute__((alias(\"f\")));",
        "__attribute__((constructor)) void f() {}",
        "int f(int x) __attribute__((overloadable, enable_if(x > 0, \"\")));",
        "kernel void k() { [[clang::opencl_local]] int x; }",
        "kernel void k() { __attribute__((address_space(3))) int x; }",
        "long double f();",
        "void f(int x, int y) { __asm__(\"\" : \"=r\"(x) : \"0\"(y)); }",
        "#pragma redefine_extname f g",
        "#pragma weak f = g",
    ] {
        refused(source, "", "is not supported");
    }
    refused("#pragma STDC FENV_ROUND FE_UPWARD", "", "only rounding to the nearest");
    refused("#pragma clang fp eval_method(double)", "", "only 'eval_method(source)'");
    refused("#pragma clang attribute push(__attribute__((overloadable)), apply_to = function)", "", "cannot apply");
    refused("constant int n = _Generic((char)1, char: 1, signed char: 2);", "", "more than one association");
    refused("constant double x = 1.0L;", "-Werror", "taken to be a 'double'");
    accepted("#pragma clang attribute push(__attribute__((noinline)), apply_to = function)", "");
}
