//! The property test: random race-free kernels must give what a reference evaluator computes.

mod arithmetic;
mod case;
mod evaluate;
mod generate;
mod races;
mod shrink;
mod source;
mod steps;
mod tree;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;

use self::case::Case;
use self::tree::Program;
use crate::client::Session;
use crate::process::{End, Launcher, parallel};

/// Why a program has no single right result.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Undefined {
    Malformed,
    Uninitialised,
    OutOfBounds,
    Arithmetic,
    Race,
    DivergentBarrier,
    TooLong,
}

/// The same for a seed on every machine.
fn program_for(seed: u64) -> (Program, Case) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate = if seed.is_multiple_of(2) { generate::generate } else { generate::indices::generate };
    loop {
        let program = generate(seed, &mut rng);
        if let Ok(case) = Case::new(&program) {
            return (program, case);
        }
    }
}

/// Tries one seed's program in this process.
pub fn check_seed(session: &Session, seed: u64) -> anyhow::Result<()> {
    program_for(seed).1.run(session).with_context(|| format!("seed {seed}"))
}

/// Tries a saved case in this process.
pub fn replay(session: &Session, file: &Path) -> anyhow::Result<()> {
    let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    postcard::from_bytes::<Case>(&bytes).context("not a saved case")?.run(session)
}

/// Options of a search for failing kernels.
#[derive(clap::Args)]
pub struct Search {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Try each kernel with these values of OXCL_CODEGEN; `default` leaves the variable alone
    #[arg(long, value_delimiter = ',', default_value = "default")]
    codegen: Vec<String>,
    /// How many of the failures to shrink and print
    #[arg(long, default_value_t = 1)]
    shrink: usize,
    /// Keep each shrunk failure in this folder, as SEED.cl and as SEED.case for `replay`
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Print the kernels instead of running them
    #[arg(long)]
    print: bool,
    /// Seconds after which a kernel counts as hung
    #[arg(long, default_value_t = 60)]
    timeout: u64,
}

struct Failure {
    end: End,
    output: String,
}

impl Failure {
    /// What shrinking must preserve: the ending, and the words before the message's first colon.
    fn kind(&self) -> (End, Option<&str>) {
        (self.end, self.output.split([':', '(']).next())
    }
}

impl Search {
    /// Whether every kernel gave its expected result. Each runs in a process of its own.
    pub fn run(&self, launcher: &Launcher, jobs: usize) -> anyhow::Result<bool> {
        let seeds = self.first..self.first.checked_add(self.count).context("the seeds pass 2^64")?;
        if self.print {
            for seed in seeds {
                let (_, case) = program_for(seed);
                println!("// seed {seed}\n{}{}", case.launch_text(), case.source);
            }
            return Ok(true);
        }
        let failed = parallel(seeds, jobs, |seed| {
            let (_, case) = program_for(seed);
            for codegen in &self.codegen {
                if let Some(Failure { end, output }) = self.attempt(launcher, &case, codegen)? {
                    let summary: Vec<_> = output.lines().filter(|line| !line.is_empty()).take(2).collect();
                    println!("seed {seed} ({codegen}): {end}: {:.240}", summary.join(" "));
                    return Ok(Some((seed, codegen, Failure { end, output })));
                }
            }
            Ok(None)
        })?;
        let failed: Vec<_> = failed.into_iter().flatten().collect();
        println!("{} of {} kernels failed ({})", failed.len(), self.count, self.codegen.join(", "));
        for (seed, codegen, failure) in failed.iter().take(self.shrink) {
            self.report(launcher, *seed, codegen, failure)?;
        }
        Ok(failed.is_empty())
    }

    fn attempt(&self, launcher: &Launcher, case: &Case, codegen: &str) -> anyhow::Result<Option<Failure>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, postcard::to_stdvec(case)?)?;
        let mut command = launcher.this_program();
        command.arg("replay").arg(file.path()).envs((codegen != "default").then_some(("OXCL_CODEGEN", codegen)));
        let finished = crate::process::run(&mut command, Duration::from_secs(self.timeout))?;
        Ok((finished.end != End::Exit(0)).then_some(Failure { end: finished.end, output: finished.output }))
    }

    fn report(&self, launcher: &Launcher, seed: u64, codegen: &str, failure: &Failure) -> anyhow::Result<()> {
        let (program, case) = program_for(seed);
        let mut smallest = (case, failure.output.clone());
        shrink::shrink(program, |program| {
            let Ok(case) = Case::new(program) else { return false };
            let again = self.attempt(launcher, &case, codegen).ok().flatten();
            again.filter(|again| again.kind() == failure.kind()).map(|again| smallest = (case, again.output)).is_some()
        });
        let (case, output) = smallest;
        let output: String = output.lines().take(12).map(|line| format!("// {line:.400}\n")).collect();
        let text =
            format!("// seed {seed} ({codegen}): {}\n{output}{}{}", failure.end, case.launch_text(), case.source);
        println!("\n{text}");
        if let Some(folder) = &self.save {
            std::fs::create_dir_all(folder)?;
            std::fs::write(folder.join(format!("{seed}.cl")), text)?;
            std::fs::write(folder.join(format!("{seed}.case")), postcard::to_stdvec(&case)?)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::tree::{Kind, Stmt};
    use super::*;

    #[test]
    fn generated_programs_are_race_free_and_nearly_all_defined() {
        let verdict = |seed| evaluate::evaluate(&generate::generate(seed, &mut fastrand::Rng::with_seed(seed))).err();
        let refused: Vec<_> = (0..200).filter_map(|seed| Some((seed, verdict(seed)?))).collect();
        let is_expected = |(_, reason): &(u64, Undefined)| matches!(reason, Undefined::Arithmetic | Undefined::TooLong);
        assert!(refused.len() < 20 && refused.iter().all(is_expected), "{refused:?}");
    }

    #[test]
    fn the_evaluator_notices_missing_barriers() {
        fn strip(block: &mut Vec<Stmt>) {
            block.retain(|stmt| stmt.kind != Kind::Barrier);
            block.iter_mut().flat_map(|stmt| &mut stmt.blocks).for_each(strip);
        }
        let is_race = |&seed: &u64| {
            let (mut program, _) = program_for(seed);
            program.functions.iter_mut().for_each(|function| strip(&mut function.body));
            evaluate::evaluate(&program) == Err(Undefined::Race)
        };
        assert!((0..40).filter(is_race).count() >= 3);
    }

    #[test]
    fn shrinking_keeps_only_what_the_failure_needs() {
        let has_fault = |program: &Program| Case::new(program).is_ok_and(|case| case.source.contains("switch"));
        let program = (0..).map(|seed| program_for(seed).0).find(has_fault).unwrap();
        let smallest = shrink::shrink(program, has_fault);
        let source = source::source(&smallest);
        assert!(source.contains("switch") && source.len() < 500, "{source}");
    }
}
