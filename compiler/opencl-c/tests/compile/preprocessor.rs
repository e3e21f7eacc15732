use crate::{accepted, compile_with, refused};
use oxcl_opencl_c::Header;

fn tokens(source: impl AsRef<[u8]>, options: &str, headers: &[Header<'_>]) -> String {
    let text = String::from_utf8(compile_with(source, options, headers).preprocessed).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with("#line") && !line.starts_with("#pragma"));
    lines.collect::<String>().trim().to_owned()
}

#[track_caller]
fn expands(source: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(tokens(source, "", &[]), expected);
}

#[test]
fn rescanning_stops_at_a_macro_being_expanded() {
    expands("#define a b a\n#define b a b\na", "a b a");
    expands("#define f(x) x f\nf(1)(2)", "1 f ( 2 )");
    expands("#define id(x) x\n#define n n + 1\nid(id(n))", "n + 1");
    expands("#define twice(x) x x\n#define name twice\nname\n(3) name;", "3 3 twice ;");
    expands("#define open f(\n#define f(x) <x>\nopen 7)", "< 7 >");
    expands("#define E\n#define defer(m) m E\n#define g() 5\n#define id(x) x\ndefer(g)() id(defer(g)())", "g ( ) 5");
}

#[test]
fn operators_take_arguments_as_written() {
    let prelude = "#define N 4\n#define s(...) #__VA_ARGS__\n#define xs(x) s(x)\n#define j(a, b, c) a ## b ## c\n";
    expands(format!("{prelude}s(N) xs(N) s(  a  +\nb, \"q\\n\" )"), r#""N" "4" "a + b, \"q\\n\"""#);
    expands(format!("{prelude}j(N,,) j(,,) j(x,,N) j(1 <,<,= 2) j(,,y z)"), "4 xN 1 <<= 2 y z");
    refused(&format!("{prelude}j(+,-,)"), "", "pasting formed '+-'");
}

#[test]
fn variable_arguments_may_be_absent() {
    expands(
        "#define p(f, ...) (f, ## __VA_ARGS__)\n#define q(r...) [r]\np(1) p(1, 2, 3) q(a, b)",
        "( 1 ) ( 1 , 2 , 3 ) [ a , b ]",
    );
    refused("#define f(a, b)\nf(1)", "", "takes 2 arguments, not 1");
}

#[test]
fn conditions_use_128_bit_arithmetic() {
    for condition in [
        "-1 < 0 && -1 > 0u && 1 << 40 > 0xFFFFFFFF && -0xFFFFFFFF < 0",
        "0xFFFFFFFFFFFFFFFF + 1 == 1 << 64 && 0xFFFFFFFFFFFFFFFF > -1 && ~0u >> 127 == 1 && ~0u / 2 > 1 << 126",
        "1 || 1 / 0",
        "(0 ? 1 % 0 : 7 / -2) == -3",
        "defined cl_khr_fp64 && !defined(missing) && !missing && true",
        "'a' == 97 && ~0 == -1 && 010 == 8",
        "__has_attribute(overloadable) && __has_builtin(__builtin_clz) && !__has_include(<absent.h>)",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && !defined __opencl_c_fp64 && __opencl_c_int64",
        "__SIZE_MAX__ >> (__POINTER_WIDTH__ - 1) == 1 && __INT16_MAX__ == SHRT_MAX",
    ] {
        expands(format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes");
    }
}

#[test]
fn skipped_groups_hold_anything() {
    expands("#if 0\nit's\n#if (\n#bad\n#endif\n/*\n#else\n*/\n#elif 1\na\n#elif 1/0\nb\n#else\nc\n#endif", "a");
    refused("#if 1\n", "", "unterminated conditional");
    refused("#if 0\n#else\n#else\n#endif", "", "#else after #else");
}

#[test]
fn text_is_read_as_editors_save_it() {
    expands(
        b"\xEF\xBB\xBF#define A 1 \\\r\n + 2\r\nA /* caf\xE9 */ sp\\\nlit // \\\nhidden\r__LINE__\0",
        "1 + 2 split 6",
    );
    expands("??=define B <: ??! :>\nB", "[ | ]");
}

#[test]
fn headers_are_found_by_name_and_beside_their_includer() {
    let headers = [
        Header { name: "lib/a.h", source: b"#pragma once\n#include \"../lib/b.h\"\n__FILE__" },
        Header { name: "lib/b.h", source: b"b" },
    ];
    let source = "#include <lib/a.h>\n#include NAME\n#line 40 \"x\"\n__FILE__ __LINE__";
    assert_eq!(tokens(source, "-DNAME=\"lib/a.h\"", &headers), "b \"lib/a.h\" \"x\" 40");
}

#[test]
fn preprocessed_source_compiles_to_the_same_module() {
    let source = "#undef M_PI\n#undef N\n#define TIMES(a, b) \\\n a * b\n#pragma OPENCL FP_CONTRACT OFF\n\
        #line 70 \"other.cl\"\nfloat f(float M_PI, int N) {\n_Pragma(\"unroll\") for (; N; N--)\n\
        M_PI += TIMES(M_PI,\n 2);\nreturn M_PI; }";
    let first = compile_with(source, "-DN=1", &[]);
    let (module, again) = (first.module.unwrap(), accepted(first.preprocessed, "-DN=1"));
    assert_eq!(module.to_string(), again.to_string());
    assert_eq!(again.files, ["other.cl"]);
}
