//! Clients written in C, for the tests that need a process of their own.

use std::path::Path;
use std::process::Command;

use opencl_sys::*;
use oxcl_conformance::client::FUNCTION_SLOTS;
use oxcl_conformance::process::Launcher;
use oxcl_os::library::LOADER;
use tempfile::TempDir;

use crate::{succeed, target};

macro_rules! constants {
    ($($name:ident),* $(,)?) => { [$((stringify!($name), $name as i64)),*] };
}

macro_rules! slots {
    ($($name:ident),*) => {
        [$((stringify!($name), std::mem::offset_of!(cl_icd::_cl_icd_dispatch, $name) / size_of::<usize>())),*]
    };
}

/// What the clients would otherwise take from the OpenCL headers, which may not be installed.
fn generated_header() -> String {
    let constants = constants![
        CL_BUILD_ERROR,
        CL_BUILD_PROGRAM_FAILURE,
        CL_BUILD_SUCCESS,
        CL_COMPLETE,
        CL_CONTEXT_DEVICES,
        CL_DEVICE_GLOBAL_MEM_SIZE,
        CL_DEVICE_MAX_CLOCK_FREQUENCY,
        CL_DEVICE_MAX_COMPUTE_UNITS,
        CL_DEVICE_PARTITION_EQUALLY,
        CL_DEVICE_TYPE_ALL,
        CL_EVENT_COMMAND_EXECUTION_STATUS,
        CL_EVENT_CONTEXT,
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        CL_FLOAT,
        CL_INVALID_CONTEXT,
        CL_INVALID_DEVICE,
        CL_INVALID_VALUE,
        CL_INVALID_WORK_GROUP_SIZE,
        CL_KERNEL_CONTEXT,
        CL_KERNEL_WORK_GROUP_SIZE,
        CL_MAP_READ,
        CL_MEM_CONTEXT,
        CL_MEM_COPY_HOST_PTR,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        CL_MEM_OBJECT_IMAGE2D,
        CL_MEM_READ_WRITE,
        CL_MEM_SVM_FINE_GRAIN_BUFFER,
        CL_MEM_USE_HOST_PTR,
        CL_OUT_OF_HOST_MEMORY,
        CL_OUT_OF_RESOURCES,
        CL_PROGRAM_BUILD_STATUS,
        CL_PROGRAM_CONTEXT,
        CL_QUEUED,
        CL_QUEUE_CONTEXT,
        CL_RGBA,
        CL_RUNNING,
    ];
    let constants = constants.iter().map(|(name, value)| format!("#define {name} ({value})\n"));
    let newer = slots![clSVMAlloc, clSetKernelArgSVMPointer];
    constants
        .chain(FUNCTION_SLOTS.iter().chain(&newer).map(|(name, slot)| format!("#define SLOT_{name} {slot}\n")))
        .collect()
}

pub struct Client {
    folder: TempDir,
    launcher: Launcher,
}

impl Client {
    pub fn compile(compiler: &str, file: &str) -> Self {
        let (folder, sources) =
            (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/clients"));
        std::fs::write(folder.path().join("generated.h"), generated_header()).unwrap();
        let mut command = Command::new(compiler);
        command.args(["-g", "-Wall", "-Werror", "-pthread", "-I.", "-o", "client"]).arg(sources.join(file)).arg("-ldl");
        succeed(command.arg("-lm").current_dir(&folder));
        Self { folder, launcher: Launcher::new(target()).unwrap() }
    }

    /// `wrapper` is a program to run the client under, with its options.
    pub fn command(&self, wrapper: &[&str]) -> Command {
        let target = &self.launcher.target;
        let library = target.driver.as_deref().filter(|_| !target.loader).unwrap_or(Path::new(LOADER));
        let mut command = self.launcher.command("env");
        command.args(wrapper).arg(self.folder.path().join("client")).arg(library);
        command
    }

    pub fn pass(&self, wrapper: &[&str], case: &str) {
        assert_eq!(succeed(self.command(wrapper).arg(case)), "done\n", "{case}");
    }
}

pub fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    // CI, which goes through the loader, must not pass by leaving a test out.
    assert!(found || !target().loader, "{program} is not installed");
    found
}

/// A test for each of these cases of a client.
macro_rules! cases {
    ($file:literal: $($case:ident),* $(,)?) => {$(
        #[test]
        fn $case() {
            $crate::clients::Client::compile("cc", $file).pass(&[], stringify!($case));
        }
    )*};
}
pub(crate) use cases;
