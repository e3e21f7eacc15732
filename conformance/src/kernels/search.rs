//! Trying many seeds, and reporting those that fail.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::ensure;

use super::abilities::Abilities;
use super::case::Case;
use super::clang::Clang;
use super::generate::Style;
use super::workers::{Failure, Setting, Workers};
use super::{bisect, program_for, shrink};
use crate::client::Session;
use crate::process::{End, Launcher, parallel};
use crate::support::{SKIPPED, require};

/// Each attempt to shrink a kernel that hangs may take this long, and all attempts on one kernel the second.
const SHORT_TIMEOUT: Duration = Duration::from_secs(3);
const LONGEST_SHRINKING: Duration = Duration::from_secs(180);

/// Options of a search for failing kernels.
#[derive(clap::Args)]
pub struct Search {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 100)]
    count: usize,
    /// Try only the seeds that give kernels of these styles
    #[arg(long, value_delimiter = ',')]
    style: Vec<Style>,
    /// Try each kernel with these values of OXCL_CODEGEN; `default` leaves the variable alone
    #[arg(long, value_delimiter = ',', default_value = "default")]
    codegen: Vec<String>,
    /// And with these values of OXCL_TUNE
    #[arg(long, value_delimiter = ',', default_value = "default")]
    tune: Vec<String>,
    /// And with these values of OXCL_SELF_CHECK, or with 1
    #[arg(long, value_delimiter = ',', default_value = "default", num_args = 0..=1, default_missing_value = "1")]
    self_check: Vec<String>,
    /// Try each kernel with one value from each list, which its seed picks; a repeated value is picked more often
    #[arg(long)]
    rotate: bool,
    #[command(flatten)]
    clang: Clang,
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

/// The first lines, on one.
fn summary(output: &str) -> String {
    format!("{:.240}", output.lines().filter(|line| !line.is_empty()).take(2).collect::<Vec<_>>().join(" "))
}

impl Search {
    /// Whether every kernel gave its expected result.
    pub fn run(&self, launcher: &Launcher, session: &Session, jobs: usize) -> anyhow::Result<bool> {
        let abilities = &Abilities::of(session)?;
        for style in &self.style {
            require(style.suits(abilities), &format!("features for the style {style}"))?;
        }
        let is_wanted = |&seed: &u64| self.style.is_empty() || self.style.contains(&Style::of(seed, abilities));
        let seeds = (self.first..=u64::MAX).filter(is_wanted).take(self.count);
        if self.print {
            for seed in seeds {
                let (_, case) = program_for(seed, abilities);
                println!("// seed {seed} ({})\n{}{}", Style::of(seed, abilities), case.launch_text(), case.source);
            }
            return Ok(true);
        }
        let workers = Workers::new(launcher, Duration::from_secs(self.timeout));
        let skipped = AtomicUsize::new(0);
        let failed = parallel(seeds, jobs, |seed| {
            let (_, mut case) = program_for(seed, abilities);
            if let Some(output) = self.clang.translate(&mut case)? {
                println!("seed {seed} has no SPIR-V: {}", summary(&output));
                skipped.fetch_add(1, Relaxed);
                return Ok(None);
            }
            for setting in self.settings(seed) {
                if let Some(failure) = workers.attempt(&case, &setting)? {
                    if failure.end == End::Exit(SKIPPED.into()) {
                        println!("seed {seed} is skipped: {}", summary(&failure.output));
                        skipped.fetch_add(1, Relaxed);
                        return Ok(None);
                    }
                    println!("{}: {}", heading(seed, abilities, &setting, &failure), summary(&failure.output));
                    return Ok(Some((seed, setting, failure)));
                }
            }
            Ok(None)
        })?;
        let skipped = skipped.into_inner();
        let (tried, failed) = (failed.len() - skipped, failed.into_iter().flatten().collect::<Vec<_>>());
        ensure!(skipped <= tried, "{skipped} kernels were skipped, and only {tried} were tried");
        let remark = if skipped > 0 { format!("; {skipped} more were skipped") } else { String::new() };
        println!("{} of {tried} kernels failed{remark}", failed.len());
        let passed = failed.is_empty();
        if !passed && !abilities.promises {
            println!("{}", super::rule());
        }
        parallel(failed.into_iter().take(self.shrink), jobs, |(seed, setting, failure)| {
            self.report(launcher, abilities, seed, &setting, failure)
        })?;
        Ok(passed)
    }

    fn settings(&self, seed: u64) -> Vec<Setting> {
        let mut rng = fastrand::Rng::with_seed(!seed);
        let lists = [("OXCL_CODEGEN", &self.codegen), ("OXCL_TUNE", &self.tune), ("OXCL_SELF_CHECK", &self.self_check)];
        lists.into_iter().fold(vec![Setting::default()], |settings, (name, values)| {
            let values = if self.rotate { &values[rng.usize(..values.len())..][..1] } else { values };
            settings.iter().flat_map(|setting| values.iter().map(|value| setting.with(name, value))).collect()
        })
    }

    fn report(
        &self,
        launcher: &Launcher,
        abilities: &Abilities,
        seed: u64,
        setting: &Setting,
        mut failure: Failure,
    ) -> anyhow::Result<()> {
        let timeout = if failure.end == End::TimedOut { SHORT_TIMEOUT } else { Duration::from_secs(self.timeout) };
        let (workers, started) = (Workers::new(launcher, timeout), Instant::now());
        let (program, mut smallest) = program_for(seed, abilities);
        self.clang.translate(&mut smallest)?;
        shrink::shrink(program, |program| {
            let mut try_again = || {
                let mut case = Some(program).filter(|_| started.elapsed() < LONGEST_SHRINKING).map(Case::new)?.ok()?;
                self.clang.translate(&mut case).ok()?.is_none().then_some(())?;
                let fails = || workers.attempt(&case, setting).ok()?.filter(|again| again.kind() == failure.kind());
                // The second time in a fresh process, as `replay` has it, without what earlier cases left in memory.
                let again = fails().and_then(|_| fails())?;
                (smallest, failure) = (case, again);
                Some(())
            };
            try_again().is_some()
        });
        let blame = abilities.promises.then(|| bisect::blame(&workers, &smallest, setting)).transpose()?;
        let lines = [heading(seed, abilities, setting, &failure)]
            .into_iter()
            .chain(failure.output.lines().take(12).map(Into::into));
        let comments: String = lines.chain(blame).map(|line| format!("// {line:.400}\n")).collect();
        let text = format!("{comments}{}{}", smallest.launch_text(), smallest.source);
        println!("\n{text}");
        if let Some(folder) = &self.save {
            std::fs::create_dir_all(folder)?;
            let file = |extension| folder.join(format!("{seed}.{extension}"));
            std::fs::write(file("cl"), text)?;
            std::fs::write(file("case"), postcard::to_stdvec(&smallest)?)?;
            smallest.spirv.map_or(Ok(()), |module| std::fs::write(file("spv"), module))?;
        }
        Ok(())
    }
}

fn heading(seed: u64, abilities: &Abilities, setting: &Setting, failure: &Failure) -> String {
    format!("seed {seed} ({}; {setting}): {}", Style::of(seed, abilities), failure.end)
}
