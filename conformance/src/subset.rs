//! The harness's own tests. They hold for any platform of OpenCL 1.2 or later.

/// Fails unless the call gives this error code.
macro_rules! refuses {
    ($call:expr, $code:pat) => {
        let code = $call.err().map(|error| error.code);
        anyhow::ensure!(matches!(code, Some($code)), "{} gave {code:?}, not {}", stringify!($call), stringify!($code));
    };
}

macro_rules! same {
    ($found:expr, $expected:expr) => {
        let (found, expected) = (&$found, &$expected);
        anyhow::ensure!(found == expected, "{} is {found:?}, not {expected:?}", stringify!($found));
    };
}

/// A check for each of these functions, named after it.
macro_rules! checks {
    ($($function:ident),* $(,)?) => { vec![$($crate::subset::Check::new(stringify!($function), $function)),*] };
}

mod api;
mod bad_input;
mod builtins;
mod images;
mod language;
mod pixels;

use anyhow::{Context, Result};

use crate::client::{Info, Session};
use crate::kernels;
use crate::process::Launcher;
use crate::runner::{Status, Test};

/// The exit status of a check that needs an optional feature which the device lacks.
pub const SKIPPED: u8 = 77;

#[derive(Debug, thiserror::Error)]
#[error("the device has no {0}")]
struct Unsupported(&'static str);

fn require(present: bool, feature: &'static str) -> Result<()> {
    if present { Ok(()) } else { Err(Unsupported(feature).into()) }
}

fn require_extension(session: &Session, name: &'static str) -> Result<()> {
    require(session.device.has_extension(name)?, name)
}

type Body = Box<dyn Fn(&Session) -> Result<()>>;

struct Check {
    name: String,
    body: Body,
}

impl Check {
    fn new(name: impl Into<String>, body: impl Fn(&Session) -> Result<()> + 'static) -> Self {
        Self { name: name.into(), body: Box::new(body) }
    }
}

fn random_kernels() -> Vec<Check> {
    let check = |first: u64| {
        Check::new(format!("seeds_from_{first}"), move |session| {
            for extension in ["cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"] {
                require_extension(session, extension)?;
            }
            let uneven = session.device.info::<u32>(opencl_sys::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
            require(matches!(uneven, Ok(1)), "non-uniform work-groups")?;
            (first..first + 5).try_for_each(|seed| kernels::check_seed(session, seed))
        })
    };
    (0..20).step_by(5).map(check).collect()
}

fn all() -> impl Iterator<Item = (&'static str, Check)> {
    let suites = [
        ("api", api::checks()),
        ("bad_input", bad_input::checks()),
        ("language", language::checks()),
        ("builtins", builtins::checks()),
        ("images", images::checks()),
        ("kernels", random_kernels()),
    ];
    suites.into_iter().flat_map(|(suite, checks)| checks.into_iter().map(move |check| (suite, check)))
}

/// Each test runs this program's `check` command.
pub fn tests(launcher: &Launcher) -> Vec<Test> {
    let test = |(suite, Check { name, .. }): (&str, Check)| {
        let mut command = launcher.this_program();
        command.args(["check", &format!("{suite}/{name}")]);
        let judge = Box::new(|code, _: &str| match code {
            0 => Status::Pass,
            _ if code == i32::from(SKIPPED) => Status::Skip,
            _ => Status::Fail,
        });
        Test { suite: suite.into(), mode: "full".into(), name, command, judge }
    };
    all().map(test).collect()
}

/// Runs one check in this process. If it was skipped, says why.
pub fn check(session: &Session, name: &str) -> Result<Option<String>> {
    let found = all().find(|(suite, check)| name.split_once('/') == Some((suite, &check.name)));
    match (found.context("there is no such check")?.1.body)(session) {
        Err(error) if error.is::<Unsupported>() => Ok(Some(error.to_string())),
        result => result.map(|()| None),
    }
}
