//! Damages the project's own programs at random, and looks for inputs that the driver does not survive.

mod binary;
mod corpus;
mod input;
mod module;
mod text;
mod worker;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::Parser;

use corpus::Corpus;
use input::Format;

/// Fuzzes one of OxCL's parsers. A seed gives the same input whenever the samples are the same
#[derive(Parser)]
#[command(name = "oxcl-fuzz", version)]
struct Arguments {
    format: Format,
    /// Folders of .cl, .spv and .wgsl files to start from
    #[arg(required = true)]
    samples: Vec<PathBuf>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// Keep the first input of each kind of fault in this folder
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Stay in this process, for a debugger, and stop at the first fault
    #[arg(long)]
    in_process: bool,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let corpus = Corpus::read(&arguments.samples, arguments.format)?;
    let seeds = arguments.first..arguments.first.checked_add(arguments.count).context("the seeds pass 2^64")?;
    if arguments.in_process {
        return worker::run(&corpus, arguments.format, seeds).map(|()| ExitCode::SUCCESS);
    }
    Ok(if arguments.supervise(&corpus, seeds)? == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Arguments {
    /// Starts a new worker after each fault, and counts the faults.
    fn supervise(&self, corpus: &Corpus, mut seeds: Range<u64>) -> Result<usize> {
        const BATCH: u64 = 20_000;
        let (mut kinds, mut accepted) = (BTreeMap::<String, usize>::new(), 0);
        while !seeds.is_empty() {
            let count = (seeds.end - seeds.start).min(BATCH);
            let mut command = Command::new(std::env::current_exe()?);
            command.arg(self.format.to_string()).args(&self.samples).arg("--in-process");
            let output = command.args([format!("--first={}", seeds.start), format!("--count={count}")]).output()?;
            seeds.start += output.stdout.len() as u64;
            accepted += output.stdout.iter().filter(|&&mark| mark == worker::ACCEPTED).count();
            if output.status.success() {
                continue;
            }
            let message = String::from_utf8_lossy(&output.stderr);
            let kind = format!("{}: {}", output.status, message.trim().lines().next().unwrap_or_default());
            let seen = kinds.entry(kind.clone()).or_default();
            *seen += 1;
            // A signal says little of its cause, so each such input is kept.
            if *seen == 1 || output.status.code().is_none() {
                println!("seed {}: {}\n{message:.600}", seeds.start, output.status);
                if let Some(folder) = &self.save {
                    self.format.generate(corpus, seeds.start).save(&folder.join(seeds.start.to_string()))?;
                }
            }
            seeds.start += 1;
        }
        kinds.iter().for_each(|(kind, count)| println!("{count} times {kind:.200}"));
        let faults = kinds.values().sum();
        println!("{} inputs, {accepted} accepted, {faults} faults", self.count);
        Ok(faults)
    }
}
