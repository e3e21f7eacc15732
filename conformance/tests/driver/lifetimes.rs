//! Object lifetimes, exit, `fork` and leaks. These need a process of their own, so the clients are written in C.

use std::path::Path;
use std::process::Command;

use opencl_sys::*;
use oxcl_conformance::client::{FUNCTION_SLOTS, LOADER};
use oxcl_conformance::process::Launcher;
use tempfile::TempDir;

use crate::{succeed, target};

macro_rules! constants {
    ($($name:ident),* $(,)?) => { [$((stringify!($name), $name as i64)),*] };
}

/// What the clients would otherwise take from the OpenCL headers, which may not be installed.
fn generated_header() -> String {
    let constants = constants![
        CL_BUILD_ERROR,
        CL_BUILD_SUCCESS,
        CL_COMPLETE,
        CL_CONTEXT_DEVICES,
        CL_DEVICE_MAX_COMPUTE_UNITS,
        CL_DEVICE_PARTITION_EQUALLY,
        CL_DEVICE_TYPE_ALL,
        CL_EVENT_CONTEXT,
        CL_INVALID_CONTEXT,
        CL_INVALID_DEVICE,
        CL_INVALID_VALUE,
        CL_KERNEL_CONTEXT,
        CL_MEM_CONTEXT,
        CL_MEM_READ_WRITE,
        CL_PROGRAM_BUILD_STATUS,
        CL_PROGRAM_CONTEXT,
        CL_QUEUE_CONTEXT,
    ];
    let constants = constants.iter().map(|(name, value)| format!("#define {name} ({value})\n"));
    constants.chain(FUNCTION_SLOTS.iter().map(|(name, slot)| format!("#define SLOT_{name} {slot}\n"))).collect()
}

struct Client {
    folder: TempDir,
    launcher: Launcher,
}

impl Client {
    fn compile(compiler: &str, file: &str) -> Self {
        let (folder, sources) =
            (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/clients"));
        std::fs::write(folder.path().join("generated.h"), generated_header()).unwrap();
        let mut command = Command::new(compiler);
        command.args(["-g", "-Wall", "-Werror", "-pthread", "-I.", "-o", "client"]).arg(sources.join(file)).arg("-ldl");
        succeed(command.current_dir(&folder));
        Self { folder, launcher: Launcher::new(target()).unwrap() }
    }

    /// Runs one case. `wrapper` is a program to run it under, with its options.
    fn pass(&self, wrapper: &[&str], case: &str) {
        let target = &self.launcher.target;
        let library = target.driver.as_deref().filter(|_| !target.loader).unwrap_or(Path::new(LOADER));
        let mut command = self.launcher.command("env");
        let output = succeed(command.args(wrapper).arg(self.folder.path().join("client")).arg(library).arg(case));
        assert_eq!(output, "done\n", "{case}");
    }
}

fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    // CI, which goes through the loader, must not pass by leaving a test out.
    assert!(found || !target().loader, "{program} is not installed");
    found
}

macro_rules! cases {
    ($($case:ident),* $(,)?) => {$(
        #[test]
        fn $case() {
            Client::compile("cc", "lifetimes.c").pass(&[], stringify!($case));
        }
    )*};
}

cases![
    callbacks_keep_programs_alive,
    exit_handlers_can_call_in,
    objects_can_be_released_in_any_order,
    a_context_outlives_its_last_release,
    over_released_sub_devices_stay_usable,
    threads_build_the_same_source,
    null_buffers_are_valid_arguments,
    kernels_run_after_fork,
    machine_code_is_unmapped,
];

#[test]
fn a_static_destructor_can_release_a_program() {
    if is_installed("c++") {
        Client::compile("c++", "static_cache.cpp").pass(&[], "cache");
    }
}

#[test]
fn nothing_is_lost_once_everything_is_released() {
    if !is_installed("valgrind") {
        return;
    }
    let valgrind = [
        "valgrind",
        "--quiet",
        "--error-exitcode=1",
        "--leak-check=full",
        "--default-suppressions=no",
        "--show-leak-kinds=definite,indirect,possible",
        "--errors-for-leak-kinds=definite,indirect,possible",
        // Optimised code may compare the padding of an enum before it looks at the tag.
        "--undef-value-errors=no",
        // Spinning threads would starve the others under its default scheduler.
        "--fair-sched=yes",
    ];
    Client::compile("cc", "lifetimes.c").pass(&valgrind, "release_everything");
}
