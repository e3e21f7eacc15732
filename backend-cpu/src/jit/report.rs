//! Writes what the user has asked to see of new machine code.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io::Write;

use oxcl_codegen::{Code, Generator};
use oxcl_frontend::log;
use oxcl_ir::Function;

use crate::settings::SETTINGS;

/// A file that cannot be written is no reason to fail a launch.
pub(crate) fn publish(name: &str, kind: impl Display, function: &Function, generator: Generator, code: &Code) {
    let (process, address) = (std::process::id(), code.address() as usize);
    if let Some(folder) = &SETTINGS.dump {
        let assembly = oxcl_codegen::assembly(function, generator).unwrap_or_else(|error| error.to_string());
        // SPIR-V allows any text as a name.
        let name = name.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let _ = fs::write(
            folder.join(format!("{process}-{name}-{address:x}.txt")),
            format!("{kind}\n\n{function}\n{assembly}"),
        );
    }
    if SETTINGS.perf_map
        && let Ok(mut map) = OpenOptions::new().append(true).create(true).open(format!("/tmp/perf-{process}.map"))
    {
        let _ = map
            .write_all(format!("{address:x} {:x} {} ({kind})\n", code.bytes().len(), log::one_line(name)).as_bytes());
    }
}
