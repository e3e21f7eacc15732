//! The limits in `docs/limits.md`, and sources as people save them, from a client with little stack and memory.

use std::fs;

use tempfile::TempDir;

use crate::clients::Client;
use crate::succeed;

/// Enough work-items for vectorised code.
const MANY: &str = "16384";

struct Confined {
    client: Client,
    folder: TempDir,
}

impl Confined {
    fn new() -> Self {
        Self { client: Client::compile("cc", "confined.c"), folder: tempfile::tempdir().unwrap() }
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), contents).unwrap();
    }

    /// The first work-item's result, or the reason for a failure.
    fn run(&self, source: impl AsRef<[u8]>, options: &str, items: &str) -> String {
        self.write("source", source);
        let mut command = self.client.command(&[]);
        succeed(command.args(["source", options, items]).env("OXCL_LOG", "error").current_dir(&self.folder))
    }

    #[track_caller]
    fn refuses(&self, source: &str, options: &str, reason: &str) {
        let output = self.run(source, options, "1");
        assert!(output.contains(reason), "{source:.200}\nshould fail with: {reason}\n{output:.1000}");
    }
}

/// `x` and `y` start as 1, and `x` is the result.
fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {{ int i = get_global_id(0), x = p[i], y = x; {body}; p[i] = x; }}")
}

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

#[test]
fn the_preprocessors_limits_are_named() {
    let confined = Confined::new();
    confined.write("self.h", "#include \"self.h\"");
    confined.write("empty.h", "");
    confined.write("large.h", format!("/*{}*/", " ".repeat(16 << 20)));
    confined.refuses("#include \"self.h\"", "", "limit of 200 files");
    confined.refuses(&"#include \"empty.h\"\n".repeat(100_001), "", "limit of 100000 times");
    confined.refuses(&"#include \"large.h\"\n".repeat(17), "", "source exceeds the limit of 268435456 bytes");
    let doubling = repeat(40, |level| format!("#define m{} m{level} m{level}\n", level + 1)) + "m40";
    confined.refuses(&doubling, "-Dm0=x", "limit of 33554432 tokens");
    let pasting = format!("#define P(a) a##a\n#define T(a) P(a)\n{}x{}", "T(".repeat(40), ")".repeat(40));
    confined.refuses(&pasting, "", "expansion exceeds the limit of 268435456 bytes");
}

#[test]
fn the_compilers_limits_are_named() {
    let confined = Confined::new();
    for (body, reason) in [
        ("(".repeat(1_000_000), "limit of 20000 levels"),
        (format!("int {}q", "*".repeat(100_000)), "limit of 64 levels"),
        ("int a[1 << 20][1 << 20]".into(), "limit of 1073741824 bytes"),
        ("static constant char a[] = {[1 << 29] = 1}".into(), "initial values exceed the limit of 268435456 bytes"),
        ("int a __attribute__((aligned(1 << 20)))".into(), "up to 4096"),
        ("switch (x) { case 0 ... 1000000000: ; }".into(), "limit of 1024 cases"),
    ] {
        confined.refuses(&kernel(&body), "", reason);
    }
    confined.refuses(&" ".repeat(2 << 20), "-x wgsl", "1048576 bytes at most");
    confined.refuses(&format!("var<storage{}> x: u32;", ", read".repeat(10_000)), "-x wgsl", "<source>:1:20: error:");
}

#[test]
fn a_launchs_limits_are_named() {
    let confined = Confined::new();
    let private = "int a[200000000], b[200000000]; a[x] = 1; b[y] = 2; x = a[y] + b[x]";
    confined.refuses(&kernel(private), "", "private memory; the limit is 1073741824");
    let local = "local int a[100000]; a[x] = 1; barrier(CLK_LOCAL_MEM_FENCE); x = a[y]";
    confined.refuses(&kernel(local), "", "local memory; the limit is 262144");
    let calls = repeat(40, |level| format!("int f{}(int x) {{ return f{level}(f{level}(x)); }}", level + 1));
    // A function with a barrier has to be inlined.
    let source = format!("int f0(int x) {{ barrier(0); return x + 1; }} {calls} {}", kernel("x = f40(x)"));
    confined.refuses(&source, "", "8000000 instructions");
}

#[test]
fn deep_programs_within_the_limits_run() {
    let nest = |depth: usize, open: &str, inside: &str, close: &str| open.repeat(depth) + inside + &close.repeat(depth);
    let calls = repeat(3000, |level| format!("int f{}(int x) {{ return f{level}(x) + 1; }}", level + 1));
    let confined = Confined::new();
    for (source, result) in [
        (kernel(&nest(10_000, "", "x = x", " + y")), 10_001),
        (kernel(&format!("x = {}", nest(3000, "(", "y", " * y)"))), 1),
        (kernel(&format!("global int *q = p; {} x = q[i] + 1", "q += y - 1;".repeat(3000))), 2),
        (kernel(&format!("bool b = x; {} x = b + 2", "b = (y++ == 7) | !b;".repeat(2000))), 2),
        (kernel(&(repeat(400, |level| format!("if (y != {}) {{ p[i] = ++x;", level + 2)) + &"}".repeat(400))), 401),
        (kernel(&format!("x = {}5", repeat(400, |level| format!("y == {} ? {level} : ", level + 2)))), 5),
        (kernel(&nest(24, "for (int j = 0; j < y; j++)", "x++", "")), 2),
        (format!("int f0(int x) {{ return x; }} {calls} {}", kernel("x = f3000(x)")), 3001),
    ] {
        for items in ["1", MANY] {
            assert_eq!(confined.run(&source, "", items), format!("{result}\n"), "{source:.200}");
        }
    }
}

#[test]
fn sources_give_the_same_result_however_they_were_saved() {
    let header = "// caf\u{e9}\n#pragma once\n#define TWICE(a) \\\n    (2 * (a))\n";
    let source = "/* caf\u{e9} */\n#include \"my header.h\"\nkernel void k(global int *p)\n{\n\
        \t*p = 100 * __LINE__ + TWICE(sizeof \"a\\\nb\"); // \u{e9}\n}\n";
    let forms: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', " \r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| text.chars().map(|latin_1| latin_1 as u8).collect(),
        |text| format!("{text}\0").into(),
    ];
    let confined = Confined::new();
    fs::create_dir(confined.folder.path().join("my f\u{f6}lder")).unwrap();
    for (index, save) in forms.into_iter().enumerate() {
        confined.write("my f\u{f6}lder/my header.h", save(header));
        assert_eq!(confined.run(save(source), "-I \"my f\u{f6}lder\"", "1"), "506\n", "form {index}");
    }
}
