//! The `oxcl-conformance` command.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
use oxcl_conformance::client::{Info, Session, Target};
use oxcl_conformance::process::Launcher;
use oxcl_conformance::runner::{Options, cts::Cts, piglit::Piglit};
use oxcl_conformance::support::{SKIPPED, Unsupported};
use oxcl_conformance::{kernels, stress, subset};

/// Tests an OpenCL platform
#[derive(Parser)]
#[command(name = "oxcl-conformance", version)]
struct Arguments {
    #[command(flatten)]
    target: Target,
    /// How many tests to run at once [default: one a core]
    #[arg(short, long, global = true)]
    jobs: Option<NonZero<usize>>,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Test the specification's rules for the API, the language, built-ins and images, and on OxCL its own promises
    Subset(Options),
    /// Run some of the subset's tests in this process
    Check {
        #[arg(value_name = "SUITE/NAME", required = true)]
        names: Vec<String>,
    },
    /// Run Khronos's conformance suites
    Cts {
        #[command(flatten)]
        cts: Cts,
        #[command(flatten)]
        options: Options,
    },
    /// Run piglit's `cl` profile
    Piglit {
        #[command(flatten)]
        piglit: Piglit,
        #[command(flatten)]
        options: Options,
    },
    /// Run random kernels, and compare their results with a reference evaluator's
    Kernels(kernels::Search),
    /// Run a case that `kernels --save` wrote, in this process
    Replay { file: PathBuf },
    /// Run the cases that `kernels` sends
    #[command(hide = true)]
    ServeKernels,
    /// Make random valid and invalid calls on shared objects from many threads, and look for hangs and leaks
    Stress(stress::Stress),
}

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        if error.is::<Unsupported>() { SKIPPED.into() } else { ExitCode::FAILURE }
    })
}

fn run(Arguments { target, jobs, action }: Arguments) -> anyhow::Result<ExitCode> {
    let launcher = Launcher::new(target)?;
    let jobs = jobs.map_or_else(std::thread::available_parallelism, Ok)?.get();
    if let Some((name, value)) = launcher.environment() {
        // SAFETY: this process has no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    // Without a platform, one clear error is better than every test failing.
    let session = Session::new(launcher.target.connect()?)?;
    let passed = match action {
        Action::Subset(options) => options.run(subset::tests(&launcher, &session)?, jobs)?,
        Action::Check { names } => {
            let mut code = ExitCode::SUCCESS;
            for name in names {
                match subset::check(&session, &name) {
                    Err(reason) if reason.is::<Unsupported>() => {
                        println!("skipped {name}: {reason}");
                        code = SKIPPED.into();
                    }
                    result => result.context(name)?,
                }
            }
            return Ok(code);
        }
        Action::Cts { cts, options } => options.run(cts.tests(&launcher, &options)?, jobs)?,
        Action::Piglit { piglit, options } => {
            options.run(piglit.tests(&launcher, &session.platform.info_text(opencl_sys::CL_PLATFORM_NAME)?)?, jobs)?
        }
        Action::Kernels(search) => search.run(&launcher, &session, jobs)?,
        Action::Stress(stress) => stress.run(&session.device)?,
        Action::ServeKernels => kernels::serve(&session).map(|()| true)?,
        Action::Replay { file } => kernels::replay(&session, &file).map(|()| true)?,
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
