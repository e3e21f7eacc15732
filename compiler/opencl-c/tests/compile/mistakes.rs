//! The warnings about code that is legal but probably wrong.

use crate::{accepted, compile_with};

fn function(body: &str) -> String {
    format!(
        "#define NOTHING(x)\n#define AT(i) t[i]\nenum E {{ A, B }};\n\
         int f(global float *a, int n, uchar c, enum E e) {{ int t[4] = {{0}}; {body} }}"
    )
}

const MISTAKES: &[(&str, &str)] = &[
    ("if (n > 0) return n;", "return-type"),
    ("while (1) { if (n) break; }", "return-type"),
    ("switch (n) { case 1: return 1; }", "return-type"),
    ("float s; s += a[0]; return s;", "uninitialized"),
    ("float s; for (int i = 0; i < n; i++) s += a[i]; return s;", "uninitialized"),
    ("global float *p; p[0] = 1; return 0;", "uninitialized"),
    ("return t[4];", "array-bounds"),
    ("return t[-1];", "array-bounds"),
    ("if (n = 3) return 1; return 0;", "parentheses"),
    ("return n & 1 == 0;", "parentheses"),
    ("return 1 << n + 1;", "shift-op-parentheses"),
    ("return n << 40;", "shift-count-overflow"),
    ("return n / 0;", "division-by-zero"),
    ("const int zero = 0; return n %= zero;", "division-by-zero"),
    (r#"return printf("%d", a[0]);"#, "format"),
    (r#"return printf("%s", n);"#, "format"),
    (r#"return printf("%d", sizeof n);"#, "format"),
    (r#"return printf("%v2hlf", (float4)a[0]);"#, "format"),
    (r#"return printf("%*d", n);"#, "format-insufficient-args"),
    (r#"return printf("100%%", n);"#, "format-extra-args"),
    ("return c < 300;", "tautological-constant-out-of-range-compare"),
    ("n == 4; return n;", "unused-comparison"),
    ("if (n); return 1;", "empty-body"),
];

#[test]
fn each_mistake_gets_its_warning_alone() {
    for (body, name) in MISTAKES {
        let log = compile_with(function(body), "", &[]).log;
        assert!(log.matches("warning: ").count() == 1 && log.contains(&format!("[-W{name}]")), "{body}\n{log}");
        accepted(function(body), &format!("-Werror -Wno-{name}"));
        accepted(format!("#pragma clang diagnostic ignored \"-W{name}\"\n{}", function(body)), "");
    }
}

#[test]
fn only_what_clang_warns_of_by_default_fails_under_werror() {
    for (body, name) in MISTAKES {
        let builds = |options: &str| compile_with(function(body), options, &[]).module.is_some();
        assert_eq!(builds("-Werror"), matches!(*name, "uninitialized" | "shift-count-overflow"), "{body}");
        assert!(!builds(&format!("-Werror={name}")), "{body}");
        assert!(builds(&format!("-Werror -Wno-error={name} -Wall")), "{body}");
    }
}

#[test]
fn the_text_in_a_binary_gets_no_warning() {
    for (body, _) in MISTAKES {
        accepted(compile_with(function(body), "", &[]).preprocessed, "-Werror");
    }
}

#[test]
fn a_comparison_out_of_range_says_its_result() {
    for (test, result) in [("c < 300", true), ("300 < c", false), ("c == -1", false), ("-1 <= c", true)] {
        let log = compile_with(function(&format!("return {test};")), "", &[]).log;
        assert!(log.contains(&format!("always {result}")), "{test}\n{log}");
    }
}

#[test]
fn sound_code_gets_no_warning() {
    for body in [
        "for (;;) if (n) return 1;",
        "do { return 1; } while (0);",
        "if (n) return 1; else return 2;",
        "if (!(n && 0)) return 1;",
        "if (n) return 1; __builtin_unreachable();",
        "({ return 1; });",
        "switch (e) { case A: return 1; case B: return 2; }",
        "switch (2) { case 2: return t[1]; case 5: return t[4]; }",
        "float s; if (n) s = 1; return n ? s : 0;",
        "float s; for (int i = 0; i < n; i++) { if (i) a[i] = s; s = a[i]; } return 0;",
        "int x; int *p = &(x); *p = 1; return x;",
        "float4 v; v.x = 1; return v.x;",
        "int x; (void)x; return sizeof x;",
        "goto set; int x; get: return x; set: x = 1; goto get;",
        "return &t[4] - t + sizeof(t[9]);",
        "return AT(4);",
        "struct { int n, tail[1]; } s[2] = {0}; return s[0].tail[1];",
        "const int d = 0; if (d > 0) return n / d; return d ? n / d : d && n % d;",
        "const int d = 0; if (d == 0) return 0; return n / d;",
        "return a[0] / 0;",
        "if ((n = 3)) return 1; return (n & 1) == 0;",
        "return n < 1 & c < 2 & n > -5;",
        "return (n >> (32 - 0)) + ((long)n << 40);",
        "return c <= 255 && (uint)n != -1 && c + 1 < 300;",
        "return ({ n == 1; });",
        "if (n) NOTHING(n); if (n)\n; if (n); else n++; return 0;",
        r#"return printf("%hhu %5.2f %lu %s %p %v4hlf %*d %%", c, a[0], sizeof n, "", a, (float4)1, n, n);"#,
    ] {
        assert_eq!(compile_with(function(body), "", &[]).log, "", "{body}");
    }
}
