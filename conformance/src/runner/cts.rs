//! Khronos's OpenCL-CTS, from a folder of its executables. Each sub-test gets a process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};

use super::{Options, Status, Test};
use crate::process::{self, End, Launcher};

/// Each suite's name, its executable, and the arguments of its reduced mode.
const SUITES: &[(&str, &str, &[&str])] = &[
    ("api", "test_api", &[]),
    ("basic", "test_basic", &[]),
    ("buffers", "test_buffers", &[]),
    ("compiler", "test_compiler", &[]),
    ("events", "test_events", &[]),
    ("profiling", "test_profiling", &[]),
    ("printf", "test_printf", &[]),
    ("computeinfo", "test_computeinfo", &[]),
    ("allocations", "test_allocations", &["single", "1", "5%"]),
    ("mem_host_flags", "test_mem_host_flags", &[]),
    ("multiple_device_context", "test_multiples", &[]),
    ("device_partition", "test_device_partition", &[]),
    ("thread_dimensions", "test_thread_dimensions", &["-w"]),
    ("atomics", "test_atomics", &[]),
    ("commonfns", "test_commonfns", &[]),
    ("geometrics", "test_geometrics", &[]),
    ("relationals", "test_relationals", &[]),
    ("select", "test_select", &["-w"]),
    ("vectors", "test_vectors", &[]),
    ("integer_ops", "test_integer_ops", &["-w"]),
    ("contractions", "test_contractions", &[]),
    ("half", "test_half", &["-w"]),
    ("conversions", "test_conversions", &["-w", "-[1024]"]),
    ("math_brute_force", "test_bruteforce", &["-w", "-[128]"]),
    ("image_streams", "test_image_streams", &["small_images", "no_offsets"]),
    ("samplerless_reads", "test_samplerless_reads", &["small_images"]),
    ("kernel_image_methods", "test_kernel_image_methods", &[]),
    ("cl_copy_images", "test_cl_copy_images", &["small_images"]),
    ("cl_fill_images", "test_cl_fill_images", &["small_images"]),
    ("cl_get_info", "test_cl_get_info", &["small_images"]),
    ("cl_read_write_images", "test_cl_read_write_images", &["small_images"]),
    ("device_timer", "test_device_timer", &[]),
    ("svm", "test_svm", &[]),
    ("c11_atomics", "test_c11_atomics", &["-w", "-internalIterations", "100", "-maxDeviceThreads", "128"]),
    ("generic_address_space", "test_generic_address_space", &[]),
    ("non_uniform_work_group", "test_non_uniform_work_group", &[]),
    ("workgroups", "test_workgroups", &[]),
    ("subgroups", "test_subgroups", &[]),
    ("spirv_new", "test_spirv_new", &[]),
    ("pipes", "test_pipes", &[]),
    ("device_execution", "test_device_execution", &[]),
    ("command_buffer", "test_cl_khr_command_buffer", &[]),
    ("mutable_dispatch", "test_cl_khr_mutable_dispatch", &[]),
    ("kernel_clock", "test_cl_khr_kernel_clock", &[]),
    ("buffer_device_address", "test_cl_ext_buffer_device_address", &[]),
];

/// What tests print when a reduced mode leaves them out. They then report a pass.
const LEFT_OUT: [&str; 2] = ["Wimpy mode enabled, skipping test", "wimpy mode, skipping long test"];

#[derive(clap::Args)]
pub struct Cts {
    /// The folder that holds the test_* executables, or links to them
    folder: PathBuf,
    /// Run the suites whole, not in their reduced modes; this takes days
    #[arg(long)]
    full: bool,
}

impl Cts {
    pub fn tests(&self, launcher: &Launcher, options: &Options) -> anyhow::Result<Vec<Test>> {
        let mut tests = Vec::new();
        for &(suite, file, reduced) in SUITES.iter().filter(|(suite, ..)| options.wants_suite(suite)) {
            let path = self.folder.join(file);
            let executable = path.canonicalize().with_context(|| format!("cannot open {}", path.display()))?;
            let arguments = if self.full { &[] } else { reduced };
            let mode = if arguments.is_empty() { "full".into() } else { format!("`{}`", arguments.join(" ")) };
            let names = sub_tests(launcher, &executable)?;
            // `conversions` has one test, and reads a name as a filter that matches nothing.
            let is_named = names.len() > 1;
            for name in names {
                let results = tempfile::NamedTempFile::new()?.into_temp_path();
                let mut command = launcher.command(&executable);
                // Some suites read files that the build puts beside them.
                command.args(is_named.then_some(&name)).args(arguments).current_dir(executable.with_file_name(""));
                command.env("CL_PLATFORM_INDEX", launcher.target.platform.to_string());
                command.env("CL_CONFORMANCE_RESULTS_FILENAME", &results);
                let key = name.clone();
                let judge =
                    Box::new(move |code, output: &str| status(code, output, &results, &key).unwrap_or(Status::Fail));
                tests.push(Test { rule: None, suite: suite.into(), mode: mode.clone(), name, command, judge });
            }
        }
        Ok(tests)
    }
}

fn sub_tests(launcher: &Launcher, executable: &Path) -> anyhow::Result<Vec<String>> {
    let listing = process::run(launcher.command(executable).arg("--list"), Duration::from_secs(60))?;
    let names: Vec<String> =
        listing.output.lines().filter_map(|line| line.strip_prefix('\t')).map(Into::into).collect();
    ensure!(
        listing.end == End::Exit(0) && !names.is_empty(),
        "{} lists no tests: {}",
        executable.display(),
        listing.output
    );
    Ok(names)
}

fn status(code: i32, output: &str, results: &Path, name: &str) -> Option<Status> {
    #[derive(serde::Deserialize)]
    struct Saved {
        results: HashMap<String, String>,
    }
    let saved: Saved = serde_json::from_slice(&std::fs::read(results).ok()?).ok()?;
    match (code, saved.results.get(name)?.as_str()) {
        (0, "pass") if !LEFT_OUT.iter().any(|notice| output.contains(notice)) => Some(Status::Pass),
        (0, "pass" | "skip") => Some(Status::Skip),
        _ => None,
    }
}
