//! The harness's own tests. Each names the rule that it checks, and holds for any full-profile device of OpenCL 1.2 or
//! later. Only the suite `oxcl` demands more than the specification.

/// Fails unless the call gives this error code.
macro_rules! refuses {
    ($call:expr, $code:pat) => {
        let code = $call.err().map(|error| error.code);
        anyhow::ensure!(matches!(code, Some($code)), "the call gave {}, not {}", code.unwrap_or(0), stringify!($code));
    };
}

macro_rules! same {
    ($found:expr, $expected:expr) => {
        let (found, expected) = (&$found, &$expected);
        anyhow::ensure!(found == expected, "{} is {found:?}, not {expected:?}", stringify!($found));
    };
}

/// A check for each of these functions, named after it, with its rule.
macro_rules! checks {
    ($($function:ident: $source:ident $words:literal),* $(,)?) => {
        vec![$($crate::subset::Check::new(
            stringify!($function),
            $crate::rule::$source.says($words),
            $function,
        )),*]
    };
}

/// A check for each call that must give an error code. Each has a process, so that one fault hides no other.
macro_rules! refusals {
    ($session:ident; $($name:ident: $source:ident $mistake:literal => $code:pat, $call:expr;)*) => {
        vec![$($crate::subset::Check::new(
            concat!("refuses_", stringify!($name)),
            $crate::rule::$source.says(concat!($mistake, " gives ", stringify!($code))),
            |#[allow(unused_variables)] $session| {
                refuses!($call, $code);
                Ok(())
            },
        )),*]
    };
}

mod api;
mod bad_input;
mod builtins;
mod images;
#[macro_use]
mod language;
mod oxcl;
mod pixels;

use anyhow::{Context, Result, anyhow};

use crate::client::{Info, Session};
use crate::kernels;
use crate::process::Launcher;
use crate::rule::Rule;
use crate::runner::{Status, Test};
use crate::support::{SKIPPED, Unsupported, is_oxcl, require};

const OXCL_SUITE: &str = "oxcl";

type Body = Box<dyn Fn(&Session) -> Result<()>>;

struct Check {
    name: String,
    rule: Rule,
    body: Body,
}

impl Check {
    fn new(name: impl Into<String>, rule: Rule, body: impl Fn(&Session) -> Result<()> + 'static) -> Self {
        Self { name: name.into(), rule, body: Box::new(body) }
    }
}

fn random_kernels() -> Vec<Check> {
    let check = |first: u64| {
        Check::new(format!("seeds_from_{first}"), kernels::rule(), move |session| {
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
        (OXCL_SUITE, oxcl::checks()),
    ];
    suites.into_iter().flat_map(|(suite, checks)| checks.into_iter().map(move |check| (suite, check)))
}

/// The tests that apply to this platform. Each runs this program's `check` command.
pub fn tests(launcher: &Launcher, session: &Session) -> Result<Vec<Test>> {
    let test = |(suite, Check { name, rule, .. }): (&str, Check)| {
        let mut command = launcher.this_program();
        command.args(["check", &format!("{suite}/{name}")]);
        let judge = Box::new(|code, _: &str| match code {
            0 => Status::Pass,
            _ if code == i32::from(SKIPPED) => Status::Skip,
            _ => Status::Fail,
        });
        Test { suite: suite.into(), mode: "full".into(), name, rule: Some(rule.to_string()), command, judge }
    };
    let is_oxcl = is_oxcl(session)?;
    Ok(all().filter(|(suite, _)| is_oxcl || *suite != OXCL_SUITE).map(test).collect())
}

/// Runs one check in this process.
pub fn check(session: &Session, name: &str) -> Result<()> {
    let found = all().find(|(suite, check)| name.split_once('/') == Some((suite, &check.name)));
    let (_, Check { rule, body, .. }) = found.context("there is no such check")?;
    require(session.device.info_text(opencl_sys::CL_DEVICE_PROFILE)? == "FULL_PROFILE", "full profile")?;
    body(session).map_err(|error| if error.is::<Unsupported>() { error } else { anyhow!("{error:#}\n{rule}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique_and_promises_are_in_their_own_suite() {
        let mut names = std::collections::HashSet::new();
        for (suite, Check { name, rule, .. }) in all() {
            assert_eq!(suite == OXCL_SUITE, rule.to_string().starts_with("Promise"), "{suite}/{name}");
            assert!(names.insert((suite, name.clone())), "{suite}/{name}");
        }
    }
}
