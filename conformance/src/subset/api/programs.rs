//! Building, compiling and linking.

use anyhow::Result;
use opencl_sys::*;

use crate::client::{Context, Info, Program, Range, Session};
use crate::subset::Check;

pub fn checks() -> Vec<Check> {
    checks![program_states, build_options, binaries, compile_and_link, large_units, link_errors]
}

const ANSWER: &str = "kernel void answer(global int* out) { *out = VALUE; }";

fn answer(session: &Session, program: &Program) -> Result<i32> {
    let out = session.buffer(&[0])?;
    session.run(program, "answer", &[&out], &Range::items(1))?;
    Ok(session.read(&out)?[0])
}

fn program_states(session: &Session) -> Result<()> {
    let program = session.context.program(ANSWER)?;
    let build = program.build_info(&session.device);
    same!(program.info_text(CL_PROGRAM_SOURCE)?, ANSWER);
    same!(build.info::<i32>(CL_PROGRAM_BUILD_STATUS)?, CL_BUILD_NONE);
    refuses!(program.kernel("answer"), CL_INVALID_PROGRAM_EXECUTABLE);
    refuses!(program.build(""), CL_BUILD_PROGRAM_FAILURE);
    same!(build.info::<i32>(CL_PROGRAM_BUILD_STATUS)?, CL_BUILD_ERROR);
    program.build("-DVALUE=1")?;
    same!(build.info_text(CL_PROGRAM_BUILD_OPTIONS)?, "-DVALUE=1");
    same!(program.info_text(CL_PROGRAM_KERNEL_NAMES)?, "answer");
    refuses!(program.kernel("question"), CL_INVALID_KERNEL_NAME);
    let kernel = program.kernel("answer")?;
    refuses!(program.build("-DVALUE=2"), CL_INVALID_OPERATION);
    drop(kernel);
    program.build("-DVALUE=2")?;
    same!(answer(session, &program)?, 2);
    Ok(())
}

fn build_options(session: &Session) -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("value.h"), "#define VALUE 8\n")?;
    for (head, options, value) in [
        ("", "-D VALUE", 1),
        ("", "-D VALUE=\"2 + 3\" -cl-opt-disable -w", 5),
        ("", "-DVALUE=__OPENCL_C_VERSION__ -cl-std=CL1.2 -cl-mad-enable -cl-no-signed-zeros", 120),
        ("", "-DVALUE=__FAST_RELAXED_MATH__ -cl-fast-relaxed-math -cl-denorms-are-zero", 1),
        ("", "-DVALUE=sizeof(1.0) -cl-single-precision-constant", 4),
        ("#include \"value.h\"\n", &format!("-I {}", folder.path().display()), 8),
    ] {
        same!((options, answer(session, &session.build(&[head, ANSWER].concat(), options)?)?), (options, value));
    }
    refuses!(session.context.program(ANSWER)?.build("-cl-no-such-option"), CL_INVALID_BUILD_OPTIONS);
    refuses!(
        session.context.program("#warning beware\nkernel void k() {}")?.build("-Werror"),
        CL_BUILD_PROGRAM_FAILURE
    );
    Ok(())
}

fn binaries(session @ Session { context, device, .. }: &Session) -> Result<()> {
    let binary = session.build(ANSWER, "-DVALUE=6")?.binary()?;
    let program = context.program_from_binary(device, &binary)?;
    program.build("")?;
    same!(answer(session, &program)?, 6);
    refuses!(context.program_from_binary(device, b"this is not a program binary at all"), CL_INVALID_BINARY);
    refuses!(context.program_from_binary(device, &[]), CL_INVALID_VALUE);
    Ok(())
}

fn compiled(session: &Session, source: &str, headers: &[(&str, &Program)]) -> Result<Program> {
    let program = session.context.program(source)?;
    program.compile("", headers)?;
    Ok(program)
}

fn compile_and_link(session @ Session { context, device, .. }: &Session) -> Result<()> {
    let header = context.program("int twice(int);\nextern constant int base;\n#define VALUE twice(base)\n")?;
    let main = compiled(session, &format!("#include \"lib/twice.h\"\n{ANSWER}"), &[("lib/twice.h", &header)])?;
    let twice = compiled(session, "static int own(int x) { return 2 * x; } int twice(int x) { return own(x); }", &[])?;
    let base = compiled(session, "static int own(int x) { return x; } constant int base = 21;", &[])?;
    let library = context.link(&[&twice, &base], "-create-library")?;
    let library = context.program_from_binary(device, &library.binary()?)?;
    let linked = context.link(&[&main, &library], "")?;
    let kind = |program: &Program| program.build_info(device).info::<u32>(CL_PROGRAM_BINARY_TYPE);
    same!(kind(&main)?, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    same!(kind(&library)?, CL_PROGRAM_BINARY_TYPE_LIBRARY);
    same!(kind(&linked)?, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    same!(answer(session, &linked)?, 42);
    Ok(())
}

/// A compiler may well treat a unit of many unused functions differently.
fn large_units(session @ Session { context, .. }: &Session) -> Result<()> {
    let functions: String = (0..12_000).map(|number| format!("int f{number}(void) {{ return {number}; }}\n")).collect();
    let large = compiled(session, &format!("{functions}#define VALUE f7()\n{ANSWER}"), &[])?;
    same!(answer(session, &context.link(&[&large], "")?)?, 7);
    let caller = compiled(session, "int f9(void); kernel void other(global int* out) { *out = f9(); }", &[])?;
    same!(answer(session, &context.link(&[&large, &caller], "")?)?, 7);
    let rival = compiled(session, "int f9(void) { return 0; }", &[])?;
    refuses!(context.link(&[&large, &rival], ""), CL_LINK_PROGRAM_FAILURE);
    Ok(())
}

fn link_errors(session @ Session { context, device, .. }: &Session) -> Result<()> {
    let caller = compiled(session, "int f(void); kernel void k(global int* out) { *out = f(); }", &[])?;
    let define = || compiled(session, "int f(void) { return 1; }", &[]);
    refuses!(context.link(&[&caller], ""), CL_LINK_PROGRAM_FAILURE);
    refuses!(context.link(&[&caller, &define()?, &define()?], ""), CL_LINK_PROGRAM_FAILURE);
    refuses!(context.link(&[], ""), CL_INVALID_VALUE);
    refuses!(context.link(&[&context.program(ANSWER)?], ""), CL_INVALID_OPERATION);
    let foreign = Context::new(&[device])?;
    refuses!(foreign.link(&[&caller, &define()?], ""), CL_INVALID_CONTEXT);
    refuses!(context.program(ANSWER)?.compile("", &[("a.h", &foreign.program("int x;")?)]), CL_INVALID_CONTEXT);
    refuses!(context.program("int")?.compile("", &[]), CL_COMPILE_PROGRAM_FAILURE);
    Ok(())
}
