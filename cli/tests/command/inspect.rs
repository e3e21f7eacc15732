//! Debuggers, sanitizers, profiles and coverage.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::{empty_folder, ended, output, oxcl};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/inspect");

static LAUNCH: LazyLock<PathBuf> = LazyLock::new(|| compile("launch", &[]));

fn compile(name: &str, options: &[&str]) -> PathBuf {
    let program = empty_folder(name).join("launch");
    output(Command::new("cc").current_dir(FOLDER).args(options).args(["launch.c", "-pthread", "-o"]).arg(&program));
    program
}

fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    // CI, which goes through the loader, must not pass by leaving a test out.
    assert!(found || std::env::var_os("OXCL_TEST_LOADER").is_none(), "{program} is not installed");
    found
}

/// `oxcl run` with these options, then a tool, then `launch.c` with these arguments.
fn launch(options: &[&str], tool: &[&str], arguments: &[&str]) -> Command {
    let mut command = oxcl(&["run", "--no-loader"]);
    command.current_dir(FOLDER).args(options).arg("--").args(tool).arg(&*LAUNCH).args(arguments);
    command
}

fn gdb(commands: &[&str], arguments: &[&str]) -> Command {
    let commands = ["set breakpoint pending on"].iter().chain(commands).flat_map(|command| ["-ex", command]);
    let tool = Vec::from_iter(["gdb", "-batch", "-nx"].into_iter().chain(commands).chain(["--args"]));
    let mut command = launch(&[], &tool, arguments);
    // A process that gdb kills leaves its source there.
    command.env("TMPDIR", env!("CARGO_TARGET_TMPDIR"));
    command
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{text}")).1);
}

/// Follows work-item 6 of `steps.cl`.
fn step_through(file: &str, options: &str, debug: &str) {
    let commands = [
        "break weigh if work_item.global_id[0] == 6",
        "run",
        "backtrace 2",
        "print particle",
        "next",
        "print scaled",
        "print scaled.w",
        "finish",
        "next",
        "next",
        "print shared",
        "print work_item.local_id",
        "continue",
    ];
    let [text, _] = output(gdb(&commands, &[file, options, "8", "4"]).env("OXCL_DEBUG", debug));
    let wanted = [
        "#0  weigh (particle=..., scale=2) at ",
        " in k (data=0x",
        ", count=8) at ",
        ".cl:17\n",
        "$1 = {position = {2, 2, 3, 4}, tags = {6, 30}}",
        "10\t    return scaled.x + scaled.w;",
        "$2 = {4, 4, 6, 8}",
        "$3 = 8",
        "18\t    barrier(CLK_LOCAL_MEM_FENCE);",
        "19\t    int sum = 0;",
        " = {8, 10, 12, 14}",
        " = {2, 0, 0}",
        "sum 240",
    ];
    assert_in_order(&text, &wanted);
}

#[test]
fn gdb_stops_in_a_helper_steps_over_a_barrier_and_prints_variables() {
    if is_installed("gdb") {
        step_through("steps.cl", "", "1");
        step_through("steps.cl", "-g -cl-opt-disable", "0");
    }
}

#[test]
fn gdb_reads_the_debug_information_of_spirv() {
    if is_installed("gdb") && is_installed("clang-15") && is_installed("llvm-spirv-15") {
        let [bitcode, module] = ["steps.bc", "steps.spv"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        let options = "-target spir64 -cl-std=CL3.0 -g -O0 -c -emit-llvm steps.cl -o".split(' ');
        output(Command::new("clang-15").current_dir(FOLDER).args(options).arg(&bitcode));
        output(Command::new("llvm-spirv-15").arg(bitcode).arg("-o").arg(&module));
        step_through(module.to_str().unwrap(), "", "1");
    }
}

#[test]
fn pyopencls_cache_is_off_only_where_source_is_shown() {
    let setting = |debug| {
        let mut command = oxcl(&["run", "--", "sh", "-c", "echo ${PYOPENCL_NO_CACHE-unset}"]);
        output(command.env_remove("PYOPENCL_NO_CACHE").env("OXCL_DEBUG", debug))[0].clone()
    };
    assert_eq!(["0", "1"].map(setting), ["unset\n", "1\n"]);
}

#[test]
fn a_crash_in_optimised_code_has_its_kernel_and_line() {
    if is_installed("gdb") {
        for path in ["default", "scalar", "cranelift", "avx2"] {
            let mut command = gdb(&["run", "backtrace"], &["crash.cl", "", "64", "0"]);
            let [text, _] = output(command.env("OXCL_CODEGEN", path));
            assert_in_order(&text, &["SIGSEGV", "#0 ", "k () at <source>:2\n", "#1 ", "oxcl"]);
        }
    }
}

#[test]
fn run_names_the_kernel_in_which_a_program_dies() {
    let (code, errors) = ended(&mut launch(&[], &[], &["crash.cl", "", "64", "0"]));
    assert_in_order(&errors, &["the program died while it was running the kernel 'k'", "--check"]);
    assert_eq!(code, -1);
}

/// The records of `counted.cl` that start with one of these words.
fn coverage(report: &Path, words: &[&str]) -> Vec<String> {
    let text = fs::read_to_string(report).unwrap();
    assert!(text.contains(&format!("SF:{FOLDER}/counted.cl\n")), "{text}");
    text.lines().filter(|line| words.iter().any(|word| line.starts_with(word))).map(str::to_owned).collect()
}

#[test]
fn coverage_counts_what_each_work_item_does_on_every_path() {
    let report = empty_folder("coverage").join("kernels.info");
    // Each id under 100 calls `classify` `id % 3` times.
    let calls = |test: fn(u32) -> bool| (0..100).filter(|&id| test(id)).map(|id| id % 3).sum::<u32>();
    let (all, [zero, one, two, three]) =
        (calls(|_| true), [calls(|n| n % 4 == 0), calls(|n| n % 4 == 1), calls(|n| n % 4 == 2), calls(|n| n % 4 == 3)]);
    let (large, odd) = (calls(|n| n % 4 == 3 && n > 50), calls(|n| n % 8 == 3 && n > 50));
    // The first outcome of the `switch` is that no case matches.
    let branches = [
        (2, 0, &[three, zero, one, two][..]),
        (9, 0, &[large, three - large]),
        (9, 1, &[odd, large - odd]),
        (18, 0, &[28, 100]),
        (21, 0, &[all, 100]),
    ];
    let branches = branches.iter().flat_map(|(line, index, counts)| {
        counts.iter().enumerate().map(move |(outcome, count)| format!("BRDA:{line},{index},{outcome},{count}"))
    });
    let helpers = [(2, all), (4, zero), (7, one + two), (9, three), (13, 0)];
    let kernel = [(17, 128), (18, 128), (19, 28), (20, 100), (21, all + 100), (22, all), (23, 100), (24, 100)];
    let lines = helpers.iter().chain(&kernel).map(|(line, count)| format!("DA:{line},{count}"));
    let wanted = Vec::from_iter(branches.chain(lines));

    let options = ["--coverage", report.to_str().unwrap()];
    let paths = ["default", "scalar", "cranelift", "avx2", "avx512"].map(|path| ("OXCL_CODEGEN", path));
    for (name, value) in paths.into_iter().chain([("OXCL_DEBUG", "1"), ("OXCL_CHECK", "1")]) {
        output(launch(&options, &[], &["counted.cl", "", "128", "0"]).env(name, value));
        assert_eq!(coverage(&report, &["BRDA:", "DA:"]), wanted, "{name}={value}");
    }

    // Two processes, each with a child that ends without its exit handlers.
    output(&mut launch(&options, &["sh", "-c", r#""$0" "$@"; "$0" "$@""#], &["counted.cl", "", "128", "0", "fork"]));
    assert_eq!(coverage(&report, &["FNDA:"]), [&format!("FNDA:{},classify", 4 * all), "FNDA:512,k", "FNDA:0,never"]);
}

#[test]
fn the_profile_gives_a_kernels_path_and_hottest_line() {
    let trace = empty_folder("hot lines").join("trace.json");
    let mut command = launch(&["--profile", trace.to_str().unwrap()], &[], &["slow.cl", "", "100000", "0"]);
    let [_, errors] = output(command.env("OXCL_CODEGEN", "scalar"));
    assert_in_order(&errors, &["\nk\n  making code: ", "path: "]);
    let hottest = errors.lines().find(|line| line.contains("%  "));
    assert!(hottest.is_some_and(|line| line.ends_with(":5  sum = tan(sum) + lgamma(sum);")), "{errors}");
}

#[test]
fn thread_sanitizer_reports_only_the_clients_own_race() {
    let program = compile("sanitized", &["-fsanitize=thread"]);
    let reports = |mode| {
        // Older sanitizers cannot start where addresses are widely randomised.
        let mut command = oxcl(&["run", "--no-loader", "--", "setarch", "-R"]);
        let (code, errors) =
            ended(command.current_dir(FOLDER).arg(&program).args(["steps.cl", "", "40000", "4", mode]));
        (code == 0, errors.matches("WARNING: ThreadSanitizer").count(), errors.contains("'unguarded'"))
    };
    assert_eq!([reports("threads"), reports("race")], [(true, 0, false), (false, 1, true)]);
}

#[test]
fn valgrind_is_quiet_about_accesses_at_the_end_of_a_buffer() {
    if is_installed("valgrind") {
        let mut command = launch(&[], &["valgrind", "--quiet"], &["edges.cl", "", "400012", "0"]);
        assert_eq!(output(&mut command)[1], "");
    }
}
