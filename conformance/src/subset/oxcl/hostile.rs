//! Programs that are broken or extreme. None may take the process down.

use anyhow::{Result, bail, ensure};
use opencl_sys::*;

use crate::client::{Error, Info, Range, Session};
use crate::subset::bad_input::ILLEGAL;
use crate::subset::{Check, language};

pub fn checks() -> Vec<Check> {
    checks![
        broken_programs: OXCL "a program that is not valid is refused, with a log",
        log_points_at_the_fault: OXCL "a build log has the fault's line and name",
        damaged_programs: OXCL "damaged source is built or refused, with a log",
        deep_nesting: OXCL "no depth of nesting overflows the stack",
        huge_private_array: OXCL "a private array of megabytes works or gives CL_OUT_OF_RESOURCES",
    ]
}

/// The log of a failed build, or nothing if the build succeeded.
fn build_failure(session: &Session, source: &str) -> Result<Option<String>> {
    let program = session.context.program(source)?;
    match program.build("") {
        Err(Error { code: CL_BUILD_PROGRAM_FAILURE, .. }) => {
            let log = program.build_info(&session.device).info_text(CL_PROGRAM_BUILD_LOG)?;
            ensure!(!log.trim().is_empty(), "the log is empty for: {source:.2000}");
            Ok(Some(log))
        }
        other => Ok(other.map(|()| None)?),
    }
}

fn broken_programs(session: &Session) -> Result<()> {
    let broken = [
        "kernel void k( {",
        "kernel void k() { /* never closed",
        "kernel void k() { int x = \"text; }",
        "#if 1\nkernel void k() {}",
        "#include \"no such file.h\"",
        "#define F(a, b) a\nint x = F(1);",
        "kernel void k() { const int x = 1; x++; }",
        "kernel void k() { int4 v = (int4)(1, 2, 3); }",
        "kernel void k() { goto nowhere; }",
        "kernel void k() { break; }",
        "kernel void k(int n) { switch (n) { case 1: case 1:; } }",
        "kernel void k() { struct S s; }",
        "kernel void k() {} kernel void k() {}",
        "int f(void); kernel void k(global int* p) { *p = f(); }",
        "kernel void k(global float* p) { *p = sin(1.0f, 2.0f); }",
    ];
    for source in broken.into_iter().chain(ILLEGAL.map(|(.., source)| source)) {
        ensure!(build_failure(session, source)?.is_some(), "this was built: {source}");
    }
    Ok(())
}

fn log_points_at_the_fault(session: &Session) -> Result<()> {
    let source = format!("kernel void k(global int* out) {{{}    *out = misspelt;\n}}", "\n".repeat(36));
    let log = build_failure(session, &source)?.unwrap_or_default();
    ensure!(log.contains("37") && log.contains("misspelt"), "the log lacks the line or the name: {log}");
    Ok(())
}

/// Good programs with a piece cut out or copied.
fn damaged_programs(session: &Session) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut failures = 0;
    let sources = language::PROGRAMS.iter().chain(&super::PROGRAMS).map(language::Program::source);
    for source in sources.cycle().take(200) {
        let mut piece = || {
            let start = rng.usize(..source.len());
            start..source.len().min(start + rng.usize(..12))
        };
        let (from, to, mut damaged) = (piece(), piece(), source.clone());
        damaged.replace_range(to, &source[from]);
        failures += usize::from(build_failure(session, &damaged)?.is_some());
    }
    ensure!(failures > 50, "only {failures} of 200 damaged programs were refused");
    Ok(())
}

fn deep_nesting(session: &Session) -> Result<()> {
    const DEPTH: usize = 100_000;
    for (open, close) in [("(", ")"), ("-", ""), ("*out + ", ""), ("*out ? 1 : ", ""), ("abs(", ")"), ("out[", "]")] {
        let value = [open.repeat(DEPTH), "1".into(), close.repeat(DEPTH)].join(" ");
        build_failure(session, &format!("kernel void k(global int* out) {{ *out = {value}; }}"))?;
    }
    for (open, close) in [("{", "}"), ("if (*out) ", ""), ("struct { ", "} s;")] {
        let body = [open.repeat(DEPTH), "*out = 1;".into(), close.repeat(DEPTH)].concat();
        build_failure(session, &format!("kernel void k(global int* out) {{ {body} }}"))?;
    }
    let out = session.buffer(&[0])?;
    session.run(&session.build("kernel void k(global int* out) { *out = 1; }", "")?, "k", &[&out], &Range::items(1))?;
    same!(session.read::<i32>(&out)?, [1]);
    Ok(())
}

fn huge_private_array(session: &Session) -> Result<()> {
    let source = "kernel void k(global int* out, int step) {
        int big[MEGABYTES * 262144L], id = get_global_id(0);
        for (long i = 0; i < MEGABYTES * 262144L; i += step) big[i] = id + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = big[id * step];
    }";
    for megabytes in [2, 16, 64] {
        let (out, program) = (session.buffer(&[0; 8])?, session.build(source, &format!("-D MEGABYTES={megabytes}"))?);
        match session.run(&program, "k", &[&out, &65536], &Range::groups(&[8], &[4])) {
            Ok(()) => ensure!(session.read::<i32>(&out)? == [1, 2, 3, 4, 5, 6, 7, 8], "{megabytes} MB: wrong result"),
            Err(Error { code: CL_OUT_OF_RESOURCES, .. }) => {}
            Err(error) => bail!("{megabytes} MB: {error}"),
        }
    }
    Ok(())
}
