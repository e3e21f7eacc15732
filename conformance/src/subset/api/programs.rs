//! Building, compiling and linking.

use anyhow::Result;
use opencl_sys::*;

use crate::client::{Context, Info, Program, Range, Session};
use crate::subset::Check;
use crate::support::require_version;

pub fn checks() -> Vec<Check> {
    checks![
        program_states: BUILDING "a build uses its own options, also after a failed one, and is reported",
        build_options: OPTIONS "a compiler has each of the standard options",
        binaries: PROGRAMS "a program's binary makes the same program again",
        compile_and_link: LINKING "objects and libraries link, with the headers that the host gave",
    ]
}

pub fn refusals() -> Vec<Check> {
    refusals![session;
        unbuilt_program: KERNELS "a program that is not built" => CL_INVALID_PROGRAM_EXECUTABLE,
            session.context.program(EMPTY)?.kernel("k");
        unknown_kernel: KERNELS "a name that no kernel has" => CL_INVALID_KERNEL_NAME,
            session.build(EMPTY, "")?.kernel("question");
        build_under_a_kernel: BUILDING "a build of a program that has kernel objects" => CL_INVALID_OPERATION, {
            let program = session.build(EMPTY, "")?;
            let _kernel = program.kernel("k")?;
            program.build("")
        };
        unknown_option: BUILDING "an invalid option" => CL_INVALID_BUILD_OPTIONS,
            session.context.program(EMPTY)?.build("-cl-no-such-option");
        warning_as_error: OPTIONS "a warning under -Werror" => CL_BUILD_PROGRAM_FAILURE,
            session.context.program(&format!("#warning beware\n{EMPTY}"))?.build("-Werror");
        invalid_binary: PROGRAMS "an invalid binary, when it is loaded or built," => CL_INVALID_BINARY,
            session.context.program_from_binary(&session.device, NO_BINARY).and_then(|program| program.build(""));
        empty_binary: PROGRAMS "a binary of no bytes" => CL_INVALID_VALUE,
            session.context.program_from_binary(&session.device, &[]);
        broken_unit: LINKING "source that does not compile" => CL_COMPILE_PROGRAM_FAILURE,
            session.context.program("int")?.compile("", &[]);
        empty_link: LINKING "a link of no programs" => CL_INVALID_VALUE, session.context.link(&[], "");
        partly_compiled_link: LINKING "a link of programs of which only some are compiled" => CL_INVALID_OPERATION,
            session.context.link(&[&compiled(session, EMPTY, &[])?, &session.context.program("int f(void);")?], "");
        foreign_unit: LINKING "from 3.1 on, a link of another context's program" => CL_INVALID_CONTEXT, {
            require_version(session, [3, 1])?;
            Context::new(&[&session.device])?.link(&[&compiled(session, EMPTY, &[])?], "")
        };
        foreign_header: LINKING "from 3.1 on, a header of another context" => CL_INVALID_CONTEXT, {
            require_version(session, [3, 1])?;
            let header = Context::new(&[&session.device])?.program("int f(void);")?;
            session.context.program(EMPTY)?.compile("", &[("a.h", &header)])
        };
    ]
}

pub const EMPTY: &str = "kernel void k() {}";
pub const NO_BINARY: &[u8] = b"this is not a program binary at all";
pub const ANSWER: &str = "kernel void answer(global int* out) { *out = VALUE; }";

pub fn answer(session: &Session, program: &Program) -> Result<i32> {
    let out = session.buffer(&[0])?;
    session.run(program, "answer", &[&out], &Range::items(1))?;
    Ok(session.read(&out)?[0])
}

fn program_states(session: &Session) -> Result<()> {
    let program = session.context.program(ANSWER)?;
    let build = program.build_info(&session.device);
    same!(program.info_text(CL_PROGRAM_SOURCE)?, ANSWER);
    same!(build.info::<i32>(CL_PROGRAM_BUILD_STATUS)?, CL_BUILD_NONE);
    refuses!(program.build(""), CL_BUILD_PROGRAM_FAILURE);
    same!(build.info::<i32>(CL_PROGRAM_BUILD_STATUS)?, CL_BUILD_ERROR);
    let program = session.built(program.clone(), "-D VALUE=1")?;
    same!(build.info_text(CL_PROGRAM_BUILD_OPTIONS)?, "-D VALUE=1");
    same!(program.info_text(CL_PROGRAM_KERNEL_NAMES)?, "answer");
    program.build("-D VALUE=2")?;
    same!(answer(session, &program)?, 2);
    Ok(())
}

fn build_options(session: &Session) -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("value.h"), "#define VALUE 8\n")?;
    for (head, options, value) in [
        ("", "-D VALUE -cl-opt-disable -w", 1),
        ("", "-D VALUE=__OPENCL_C_VERSION__ -cl-std=CL1.2 -cl-mad-enable -cl-no-signed-zeros", 120),
        ("", "-D VALUE=__FAST_RELAXED_MATH__ -cl-fast-relaxed-math -cl-denorms-are-zero", 1),
        ("", "-D VALUE=sizeof(1.0) -cl-single-precision-constant", 4),
        ("#include \"value.h\"\n", &format!("-I {}", folder.path().display()), 8),
    ] {
        same!((options, answer(session, &session.build(&[head, ANSWER].concat(), options)?)?), (options, value));
    }
    Ok(())
}

fn binaries(session @ Session { context, device, .. }: &Session) -> Result<()> {
    let binary = session.build(ANSWER, "-D VALUE=6")?.binary()?;
    let program = context.program_from_binary(device, &binary)?;
    program.build("")?;
    same!(answer(session, &program)?, 6);
    Ok(())
}

pub fn compiled(session: &Session, source: &str, headers: &[(&str, &Program)]) -> Result<Program> {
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
