use crate::{accepted, compile_with, refused};
use oxcl_opencl_c::Header;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

/// One source for each kind of recursion.
fn nested_sources(depth: usize) -> Vec<String> {
    let nest = |open: &str, inside: &str, close: &str| open.repeat(depth) + inside + &close.repeat(depth);
    let body = |statements: String| format!("int g(int); void f(int x, int *p) {{ {statements}; }}");
    vec![
        body(nest("(", "x", ")")),
        body(nest("", "x", "+x")),
        body(nest("", "x", "&&x")),
        body(nest("", "x", ",x")),
        body(nest("x?x:", "x", "")),
        body(nest("x=", "x", "")),
        body(nest("g(", "x", ")")),
        body(nest("p[", "x", "]")),
        body(nest("{", "", "}")),
        body(nest("while(x)", "", "")),
        body(nest("({", "x", ";})")),
        body("int y=".to_owned() + &nest("{", "x", "}")),
        body("int".to_owned() + &nest("(", "y", ")")),
        body(nest("__typeof__(", "x", ")") + "y"),
        body(nest("sizeof(char[", "1", "])")),
        format!("#if {}\n#endif", nest("(", "1", ")")),
    ]
}

#[test]
fn deep_nesting_needs_no_large_stack() {
    on_a_small_stack(|| nested_sources(2000).into_iter().for_each(|source| drop(accepted(source, ""))));
}

#[test]
fn nesting_has_a_limit() {
    on_a_small_stack(|| nested_sources(21_000).iter().for_each(|source| refused(source, "", "limit of 20000 levels")));
}

#[test]
fn types_have_limits() {
    refused(&format!("void f(int {}p);", "*".repeat(100)), "", "limit of 64 levels");
    refused("void f() { int a[1 << 20][1 << 20]; }", "", "limit of 1073741824 bytes");
}

#[test]
fn range_designators_have_a_limit() {
    accepted("constant char a[1000][1000] = {[0 ... 999][0 ... 999] = 1};", "");
    refused("constant char a[] = {[0 ... 1 << 29] = 1};", "", "limit of 1048576 values");
}

#[test]
fn macro_expansion_has_a_limit() {
    let doubling: String = (0..40).map(|level| format!("#define m{} m{level} m{level}\n", level + 1)).collect();
    refused(&format!("#define m0\n{doubling}m40"), "", "limit of 33554432 tokens");
}

#[test]
fn inclusion_has_a_limit() {
    let source = b"#include \"self.h\"";
    let log = compile_with(source, "", &[Header { name: "self.h", source }]).log;
    assert!(log.contains("limit of 200 files"), "{log}");
}
