//! The command as a user runs it, with the real driver beside it. `.ci/platforms` tries it on Windows.

#![cfg(target_os = "linux")]

mod gate;
mod hazards;
mod inspect;

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// The command, in a folder with the driver that was built beside this test.
static OXCL: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = empty_folder("bin");
    fs::hard_link(std::env::current_exe().unwrap().with_file_name("liboxcl.so"), folder.join("liboxcl.so")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_oxcl"), folder.join("oxcl")).unwrap();
    folder.join("oxcl")
});

fn oxcl(arguments: &[&str]) -> Command {
    let mut command = Command::new(&*OXCL);
    command.args(arguments);
    command
}

/// Standard output and standard error of a command that must succeed.
fn output(command: &mut Command) -> [String; 2] {
    let output = command.output().unwrap();
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?} failed: {texts:?}");
    texts
}

/// The exit code, or -1 after a signal, and standard error.
fn ended(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap_or(-1), String::from_utf8(output.stderr).unwrap())
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A program that asks `libOpenCL.so.1` for versioned symbols, as one built against any loader does.
fn client(folder: &Path) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/client.c");
    fs::write(folder.join("versions"), "OPENCL_1.0 { global: *; };").unwrap();
    let compile =
        |arguments: &str| output(Command::new("cc").current_dir(folder).arg(&source).args(arguments.split(' ')));
    compile("-DLOADER -shared -fPIC -o loader.so -Wl,-soname,libOpenCL.so.1,--version-script,versions");
    compile("loader.so -o client");
    folder.join("client")
}

#[test]
fn info_shows_what_the_variables_choose() {
    let [text, _] = output(oxcl(&["info"]).env("OXCL_THREADS", "3").env("OXCL_DEVICE_TYPE", "gpu"));
    let value = |label| text.lines().find_map(|line| line.strip_prefix(label)).map(str::trim);
    assert_eq!((value("Threads"), value("Reported type")), (Some("3"), Some("GPU")));
}

#[test]
fn run_ends_as_its_program_does() {
    let temporary = empty_folder("temporary");
    for folder in [&temporary, Path::new("/no/such/folder")] {
        let status =
            |program: &[&str]| oxcl(&["run", "--"]).args(program).env("TMPDIR", folder).output().unwrap().status;
        assert_eq!(status(&["sh", "-c", "exit 7"]).code(), Some(7));
        assert_eq!(status(&["sh", "-c", "kill -USR1 $$"]).signal(), Some(libc::SIGUSR1));
        assert_eq!(status(&["/no/such/program"]).code(), Some(127));
    }
    let mut ignoring_children = Command::new("env");
    ignoring_children.arg("--ignore-signal=CHLD").arg(&*OXCL).args(["run", "--", "sh", "-c", "exit 7"]);
    assert_eq!(ignoring_children.status().unwrap().code(), Some(7));
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn run_passes_a_signal_on() {
    let script = "trap 'exit 9' TERM; echo ready; while sleep 0.01; do :; done";
    let mut child = oxcl(&["run", "--no-loader", "--", "sh", "-c", script]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    // SAFETY: the child has not been reaped, so the id is still its own.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    assert_eq!(child.wait().unwrap().code(), Some(9));
}

#[test]
fn the_stand_in_serves_a_client_without_a_warning() {
    let client = client(&empty_folder("stand in"));
    assert_eq!(output(oxcl(&["run", "--no-loader", "--"]).arg(client)), ["42\n", ""]);
}

#[test]
fn the_log_the_dump_and_the_profile_describe_a_run() {
    let folder = empty_folder("profile");
    let mut run = oxcl(&["run", "--no-loader", "--profile", "trace.json", "--"]);
    let [_, errors] =
        output(run.arg(client(&folder)).current_dir(&folder).env("OXCL_LOG", "error").env("OXCL_DUMP", "dump"));
    let refusal = "oxcl: clEnqueueReadBuffer returned -30: CL_INVALID_VALUE: 4 bytes at 1 do not fit in 4";
    assert_eq!(errors.lines().next(), Some(refusal));
    assert!(errors.contains("kernel   answer"), "{errors}");
    assert_eq!(errors.matches("oxcl: clEnqueueReadBuffer").count(), 1);
    assert!(errors.contains("oxcl: 3 times in all: clEnqueueReadBuffer returned -30"), "{errors}");

    let trace: Vec<serde_json::Value> = serde_json::from_slice(&fs::read(folder.join("trace.json")).unwrap()).unwrap();
    let names = |kinds: &[&str]| {
        Vec::from_iter(trace.iter().filter(|it| kinds.iter().any(|kind| it["cat"] == *kind)).map(|it| &it["name"]))
    };
    assert_eq!(names(&["build", "kernel", "command"]), ["build", "answer", "read"]);
    assert_eq!(names(&["compile"])[0], "answer");

    let stem = format!("dump/{}-0000", trace[0]["pid"]);
    let dumped = ["options", "cl"].map(|suffix| fs::read_to_string(folder.join(&stem).with_extension(suffix)).unwrap());
    assert_eq!(dumped, ["-D VALUE=42", "kernel void answer(global int *out) { *out = VALUE; }"]);
}

#[test]
fn an_installed_driver_is_registered_found_and_removed() {
    let prefix = empty_folder("a prefix");
    output(oxcl(&["install", "--prefix"]).arg(&prefix));
    let (library, registration) = (prefix.join("lib/oxcl/liboxcl.so"), prefix.join("etc/OpenCL/vendors/oxcl.icd"));
    assert_eq!(fs::read_to_string(&registration).unwrap(), format!("{}\n", library.display()));

    fs::create_dir(prefix.join("bin")).unwrap();
    fs::hard_link(&*OXCL, prefix.join("bin/oxcl")).unwrap();
    let [description, _] = output(Command::new(prefix.join("bin/oxcl")).arg("info"));
    assert!(description.contains("a prefix/lib/oxcl/liboxcl.so"), "{description}");

    output(oxcl(&["uninstall", "--prefix"]).arg(&prefix));
    assert!(!library.exists() && !registration.exists());

    fs::write(&registration, OXCL.with_file_name("liboxcl.so").as_os_str().as_encoded_bytes()).unwrap();
    output(oxcl(&["uninstall", "--prefix"]).arg(&prefix));
    assert!(registration.exists(), "another copy's registration must stay");
}

#[test]
fn what_root_installs_is_readable_whatever_its_umask() {
    let prefix = empty_folder("umask");
    output(Command::new("sh").args(["-c", r#"umask 077; "$0" install --prefix "$1""#]).args([&OXCL, &prefix]));
    for path in ["lib/oxcl", "lib/oxcl/liboxcl.so", "etc/OpenCL", "etc/OpenCL/vendors/oxcl.icd"] {
        assert_eq!(fs::metadata(prefix.join(path)).unwrap().mode() & 0o044, 0o044, "{path}");
    }
}

#[test]
fn build_reports_errors_and_emits_code() {
    let folder = empty_folder("build");
    fs::write(folder.join("step.h"), "#define NEXT(x) (x + STEP)").unwrap();
    fs::write(folder.join("k.cl"), "#include \"step.h\"\nkernel void bump(global int *n) { *n = NEXT(*n); }").unwrap();
    let build = |arguments: &[&str]| oxcl(&["build"]).arg(folder.join("k.cl")).args(arguments).output().unwrap();

    let failed = build(&[]);
    assert_eq!(failed.status.code(), Some(1));
    assert!(String::from_utf8(failed.stderr).unwrap().contains("STEP"));

    let code = String::from_utf8(build(&["--emit", "ir", "--", "-D", "STEP=(12000 + 345)"]).stdout).unwrap();
    assert!(code.starts_with("; bump: ") && code.contains("12345"), "{code}");
}

#[test]
fn build_makes_code_for_the_named_kernel_alone() {
    let file = empty_folder("one kernel").join("k.cl");
    fs::write(&file, "kernel void first(global int *n) { *n = 1; } kernel void second(global int *n) { *n = 2; }")
        .unwrap();
    let [text, _] = output(oxcl(&["build", "--kernel", "second"]).arg(&file));
    assert!(text.contains("second") && !text.contains("first"), "{text}");
    let (code, errors) = ended(oxcl(&["build", "--kernel", "third"]).arg(&file));
    assert!(code == 1 && errors.contains("third") && errors.contains(r#"["first", "second"]"#), "{errors}");
}

#[test]
fn run_reports_unknown_variables_and_values() {
    let [_, errors] = output(oxcl(&["run", "--", "true"]).env("OXCL_TUNE", "of").env("OXCL_THREAD", "2"));
    assert!(errors.contains("OXCL_TUNE is \"of\"") && errors.contains("OXCL_THREAD is no variable"), "{errors}");
}
