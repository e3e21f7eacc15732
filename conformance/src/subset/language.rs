//! OpenCL C programs that check themselves.
//!
//! Each has a `TEST` body, which runs as four groups of sixteen work-items. It sees `id`, `lid`, `one` (an argument, so
//! not a constant) and `scratch` (256 zeroed global ints). A `CHECK` that fails records its line.

use anyhow::{Result, bail};
use opencl_sys::CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT;

use super::{Check, require, require_extension};
use crate::client::{Info, Range, Session};

macro_rules! programs {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("language/", $name, ".cl")))),*] };
}

const PROGRAMS: [(&str, &str); 11] = programs!(
    "preprocessor",
    "scalars",
    "vectors",
    "aggregates",
    "statements",
    "extensions",
    "gnu",
    "clang",
    "barriers",
    "data_functions",
    "geometry"
);

const PRELUDE: &str = "#define TEST kernel void test(global int* failed, global int* scratch, int one)
#define CHECK(...) do { if (!(__VA_ARGS__)) atomic_min(failed, __LINE__); } while (0)
#define id ((int)get_global_id(0))
#define lid ((int)get_local_id(0))
#line 1
";

pub(super) fn sources() -> impl Iterator<Item = String> + Clone {
    PROGRAMS.into_iter().map(|(_, text)| [PRELUDE, text].concat())
}

pub(super) fn checks() -> Vec<Check> {
    let check = |(name, text)| Check::new(name, move |session| run(session, text, ""));
    PROGRAMS.into_iter().map(check).chain(checks![collectives]).collect()
}

fn collectives(session: &Session) -> Result<()> {
    let support = session.device.info::<u32>(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT);
    require(matches!(support, Ok(1)), "work-group functions")?;
    for extension in [
        "cl_khr_subgroup_ballot",
        "cl_khr_subgroup_shuffle",
        "cl_khr_subgroup_non_uniform_vote",
        "cl_khr_subgroup_non_uniform_arithmetic",
    ] {
        require_extension(session, extension)?;
    }
    run(session, include_str!("language/collectives.cl"), "-cl-std=CL3.0")
}

fn run(session: &Session, text: &str, standard: &str) -> Result<()> {
    // A line that no program has shows that failures are recorded at all.
    const LAST_LINE: i32 = 9999;
    let end = text.rfind('}').unwrap_or_default();
    let source = format!("{PRELUDE}{}\n#line {LAST_LINE}\nCHECK(!one); }}", &text[..end]);
    for options in [standard, &format!("{standard} -cl-opt-disable")] {
        let (failed, scratch) = (session.buffer(&[i32::MAX])?, session.buffer(&[0; 256])?);
        session.run(
            &session.build(&source, options)?,
            "test",
            &[&failed, &scratch, &1],
            &Range::groups(&[64], &[16]),
        )?;
        let line: i32 = session.read(&failed)?[0];
        if line != LAST_LINE {
            bail!(
                "line {line} {options}: {}",
                text.lines().nth(line as usize - 1).unwrap_or("the end was not reached")
            );
        }
    }
    Ok(())
}
