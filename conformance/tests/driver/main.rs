//! Tests of the OxCL driver through its C API, and of the harness.
//!
//! The driver is a dev-dependency, so Cargo builds it afresh beside this executable. It is loaded directly, or through
//! the system's ICD loader when `OXCL_TEST_LOADER` is set.

mod binaries;
mod checking;
mod clients;
mod exact_math;
mod features;
mod int128;
mod launches;
mod lifetimes;
mod limits;
mod optimiser;
mod runners;
mod spirv;
mod survival;
mod wgsl;

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use oxcl_codegen::Generator;
use oxcl_conformance::client::{Session, Target};
use oxcl_conformance::process::{self, End, Finished};

fn target() -> Target {
    let driver = std::env::current_exe().unwrap().with_file_name("liboxcl.so");
    Target { driver: Some(driver), loader: std::env::var_os("OXCL_TEST_LOADER").is_some(), ..Target::default() }
}

/// The driver, loaded into this process.
fn session() -> &'static Session {
    static SESSION: LazyLock<Session> =
        LazyLock::new(|| Session::new(Target { loader: false, ..target() }.connect().unwrap()).unwrap());
    &SESSION
}

fn harness() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oxcl-conformance"));
    command.args(target().arguments());
    command
}

/// The limit only turns a hang into a failure.
fn run(command: &mut Command) -> Finished {
    process::run(command, Duration::from_secs(1800)).unwrap()
}

fn succeed(command: &mut Command) -> String {
    let Finished { end, output, .. } = run(command);
    let without_progress: Vec<_> = output.lines().filter(|line| !line.contains("] pass ")).collect();
    assert!(end == End::Exit(0), "{command:?}: {end}\n{}", without_progress.join("\n"));
    output
}

/// The values of `OXCL_CODEGEN` that this machine can run.
fn code_generators() -> Vec<&'static str> {
    let wide = [("cranelift", Generator::Cranelift), ("avx2", Generator::Avx2), ("avx512", Generator::Avx512)];
    let supported = wide.into_iter().filter_map(|(name, generator)| generator.is_supported().then_some(name));
    ["scalar"].into_iter().chain(supported).collect()
}

/// OxCL has every feature that the subset asks for, so nothing may be skipped.
fn pass_subset(command: &mut Command, suites: &str) {
    let output = succeed(command.args(["subset", "--timeout=300", "--only", suites]));
    let skipped: Vec<_> = output.lines().filter(|line| line.contains("] skip ")).collect();
    assert!(skipped.is_empty(), "{skipped:#?}");
}

#[test]
fn the_api_follows_its_rules_and_survives_bad_input() {
    pass_subset(&mut harness(), "api,bad_input,oxcl");
}

#[test]
fn a_test_that_is_stopped_still_names_its_rule() {
    let Finished { end, output, .. } = run(harness().args(["subset", "--timeout=0", "--only=builtins/convert_char"]));
    let report = "FAILED builtins/convert_char: timed out\nRule: OpenCL C, \"Explicit Conversions\": ";
    assert!(end == End::Exit(1) && output.contains(report), "{end}\n{output}");
}

#[test]
fn the_subset_passes_with_every_code_generator() {
    for name in code_generators() {
        let suites = "api/work,bad_input/division,bad_input/struct,language,builtins,images,\
                      oxcl/huge,oxcl/language,oxcl/image";
        pass_subset(harness().env("OXCL_CODEGEN", name), suites);
    }
}

#[test]
fn random_kernels_give_the_evaluators_results_with_every_code_generator() {
    // The widest generator has the most plans, and gets three shares of the seeds.
    let mut generators = code_generators();
    generators.extend([generators[generators.len() - 1]; 2]);
    // Each launch races the tuner's next plan against the last, which would otherwise depend on timing.
    let arguments = ["kernels", "--count=360", "--timeout=300", "--rotate", "--tune=race", "--self-check"];
    let output = succeed(harness().args(arguments).args(["--codegen", &generators.join(",")]));
    assert!(output.contains("0 of 360 kernels failed"), "{output}");
}
