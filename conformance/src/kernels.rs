//! The property test: random race-free kernels must give what a reference evaluator computes.

mod abilities;
mod arithmetic;
mod bisect;
mod case;
mod clang;
mod evaluate;
mod generate;
mod program;
mod races;
mod search;
mod shrink;
mod source;
mod steps;
mod tree;
mod workers;

use std::path::Path;

use anyhow::Context;

use self::abilities::Abilities;
use self::case::Case;
use self::generate::Style;
use self::program::Program;
pub use self::search::Search;
use crate::client::Session;
use crate::rule::{LANGUAGE, Rule};

/// A compiler that never ends may take memory all the while. Only OxCL is capped: another driver may reserve more.
#[cfg(unix)]
const MOST_WORKER_BYTES: u64 = 4 << 30;

/// Why a program has no single right result.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Undefined {
    Malformed,
    Uninitialised,
    OutOfBounds,
    Arithmetic,
    Race,
    DivergentBarrier,
    Deadlock,
    TooLong,
}

/// What a failure breaks.
pub(crate) fn rule() -> Rule {
    LANGUAGE.says("a kernel without races or undefined operations builds, runs and has one result")
}

/// The same for a seed on every device with these abilities.
fn program_for(seed: u64, abilities: &Abilities) -> (Program, Case) {
    make_program(seed, Style::of(seed, abilities), abilities)
}

fn make_program(seed: u64, style: Style, abilities: &Abilities) -> (Program, Case) {
    let mut rng = fastrand::Rng::with_seed(seed);
    loop {
        let program = generate::generate(seed, style, abilities, &mut rng);
        if abilities.can_run(&program)
            && let Ok(case) = Case::new(&program)
        {
            return (program, case);
        }
    }
}

/// Tries a program in this process. It is of a style that keeps to OpenCL C 1.2.
pub fn check_seed(session: &Session, seed: u64) -> anyhow::Result<()> {
    let style = Style::PORTABLE[seed as usize % Style::PORTABLE.len()];
    make_program(seed, style, &Abilities::of(session)?)
        .1
        .run(session)
        .with_context(|| format!("seed {seed} in the style {style}"))
}

fn run_encoded(session: &Session, bytes: &[u8]) -> anyhow::Result<()> {
    postcard::from_bytes::<Case>(bytes).context("not a saved case")?.run(session)
}

/// Tries a saved case in this process.
pub fn replay(session: &Session, file: &Path) -> anyhow::Result<()> {
    run_encoded(session, &std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?)
}

/// Tries the cases that a [`Search`] sends to this process.
pub fn serve(session: &Session) -> anyhow::Result<()> {
    #[cfg(unix)]
    if crate::support::is_oxcl(session)? {
        let limit = libc::rlimit { rlim_cur: MOST_WORKER_BYTES, rlim_max: MOST_WORKER_BYTES };
        // SAFETY: the structure outlives the call. That fails only where the limit is lower already.
        unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) };
    }
    crate::process::serve(|bytes| run_encoded(session, bytes))
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::program::Variable;
    use super::tree::{Kind, Space, Stmt, Type};
    use super::*;

    #[test]
    fn generated_programs_are_race_free_and_nearly_all_defined() {
        for &style in Style::value_variants().iter().filter(|&&style| style != Style::Indices) {
            let program = |seed| generate::generate(seed, style, &Abilities::ALL, &mut fastrand::Rng::with_seed(seed));
            let refused: Vec<_> =
                (0..60).filter_map(|seed| Some((seed, evaluate::evaluate(&program(seed), false).err()?))).collect();
            let is_expected = |(_, reason): &(u64, _)| matches!(reason, Undefined::Arithmetic | Undefined::TooLong);
            assert!(refused.len() < 15 && refused.iter().all(is_expected), "{style}: {refused:?}");
        }
    }

    #[test]
    fn a_small_device_gets_kernels_that_it_can_run() {
        let abilities = Abilities::uniform(false, 16, 1 << 10);
        let optional = [
            "double",
            "half",
            "atom_",
            "atomic_uint",
            "sub_group",
            "work_group",
            "__builtin",
            "linear_id",
            "ctz",
            "log2",
        ];
        for seed in 0..96 {
            let (program, case) = program_for(seed, &abilities);
            assert!(program.range.is_uniform() && program.range.local.iter().product::<usize>() <= 16, "{seed}");
            assert_eq!((seed, optional.iter().find(|word| case.source.contains(**word))), (seed, None));
            assert_eq!((seed, &case.options[..]), (seed, ""));
            assert!(!["SVM", "sub-buffer"].iter().any(|word| case.launch_text().contains(word)), "{seed}");
        }
    }

    #[test]
    fn opencl_c_3_brings_none_of_its_optional_features() {
        let abilities = Abilities { modern: true, doubles: true, ..Abilities::uniform(false, 256, 32 << 10) };
        for seed in 0..96 {
            let (program, case) = program_for(seed, &abilities);
            let is_generic = |variable: &Variable| matches!(variable.ty, Type::Pointer(Space::Generic, _));
            assert!(program.range.is_uniform() && !program.variables.iter().any(is_generic), "{seed}");
            assert!(!["half", "atomic_uint", "_group_reduce"].iter().any(|word| case.source.contains(word)), "{seed}");
        }
    }

    #[test]
    fn the_evaluator_notices_missing_barriers() {
        fn strip(block: &mut Vec<Stmt>) {
            block.retain(|stmt| stmt.kind != Kind::Barrier);
            block.iter_mut().flat_map(|stmt| &mut stmt.blocks).for_each(strip);
        }
        let is_race = |&seed: &u64| {
            let (mut program, _) = make_program(seed, Style::Plain, &Abilities::ALL);
            program.functions.iter_mut().for_each(|function| strip(&mut function.body));
            evaluate::evaluate(&program, false) == Err(Undefined::Race)
        };
        // In most of the others, a work-item first reads local memory that is not yet filled.
        let races = (0..150).filter(is_race).count();
        assert!(races >= 3, "{races}");
    }

    #[test]
    fn shrinking_keeps_only_what_the_failure_needs() {
        let has_fault = |program: &Program| Case::new(program).is_ok_and(|case| case.source.contains("switch"));
        let program = (0..).map(|seed| program_for(seed, &Abilities::ALL).0).find(has_fault).unwrap();
        let smallest = shrink::shrink(program, has_fault);
        let source = source::source(&smallest);
        assert!(source.contains("switch") && source.len() < 500, "{source}");
    }
}
