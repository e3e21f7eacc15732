//! A record of each build and command, appended to the file that `OXCL_TRACE` names.
//!
//! A line is the category, the process, the thread, the start and the end in nanoseconds, and the name.
//! Each is written at once and whole, so processes can share the file and a crash loses nothing.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use opencl_sys::*;
use oxcl_os::clock;

use crate::log;

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = oxcl_settings::SETTINGS.trace.as_ref()?;
    let opened = File::options().create(true).append(true).open(path);
    opened.inspect_err(|error| log::write(format_args!("OXCL_TRACE: cannot open {}: {error}", path.display()))).ok()
});

#[inline]
pub fn enabled() -> bool {
    FILE.is_some()
}

#[inline]
pub fn span<T>(category: &str, name: &str, body: impl FnOnce() -> T) -> T {
    let Some(mut file) = FILE.as_ref() else { return body() };
    let start = clock::now();
    let outcome = body();
    // A full disk is no reason to fail the client's command.
    let _ = file.write_all(record(category, name, start).as_bytes());
    outcome
}

fn record(category: &str, name: &str, start: u64) -> String {
    let (end, process, thread) = (clock::now(), std::process::id(), oxcl_os::thread::id());
    format!("{category} {process} {thread} {start} {end} {}\n", log::one_line(name))
}

pub(crate) fn command_name(command_type: cl_command_type) -> &'static str {
    match command_type {
        CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => "read",
        CL_COMMAND_WRITE_BUFFER | CL_COMMAND_WRITE_BUFFER_RECT | CL_COMMAND_WRITE_IMAGE => "write",
        CL_COMMAND_COPY_BUFFER
        | CL_COMMAND_COPY_BUFFER_RECT
        | CL_COMMAND_COPY_IMAGE
        | CL_COMMAND_COPY_IMAGE_TO_BUFFER
        | CL_COMMAND_COPY_BUFFER_TO_IMAGE
        | CL_COMMAND_MEMCPY_INTEL
        | CL_COMMAND_SVM_MEMCPY => "copy",
        CL_COMMAND_FILL_BUFFER | CL_COMMAND_FILL_IMAGE | CL_COMMAND_SVM_MEMFILL | CL_COMMAND_MEMFILL_INTEL => "fill",
        CL_COMMAND_MAP_BUFFER | CL_COMMAND_MAP_IMAGE | CL_COMMAND_SVM_MAP => "map",
        CL_COMMAND_UNMAP_MEM_OBJECT | CL_COMMAND_SVM_UNMAP => "unmap",
        CL_COMMAND_MIGRATE_MEM_OBJECTS | CL_COMMAND_SVM_MIGRATE_MEM | CL_COMMAND_MIGRATEMEM_INTEL => "migrate",
        CL_COMMAND_NDRANGE_KERNEL | CL_COMMAND_TASK => "empty launch",
        CL_COMMAND_NATIVE_KERNEL => "native kernel",
        CL_COMMAND_SVM_FREE => "free",
        CL_COMMAND_COMMAND_BUFFER_KHR => "command buffer",
        CL_COMMAND_BARRIER => "barrier",
        _ => "marker",
    }
}

#[cfg(test)]
mod tests {
    /// SPIR-V allows any name.
    #[test]
    fn a_kernels_name_cannot_start_a_record_or_steer_a_terminal() {
        let record = super::record("kernel", "a \"b\"\nkernel 1 1 0 9 c\x1b[2J", 0);
        assert_eq!(record.splitn(6, ' ').last(), Some("a \"b\"\u{fffd}kernel 1 1 0 9 c\u{fffd}[2J\n"));
    }
}
