//! Makes new machine code known to debuggers, and writes what the user has asked to see of it.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use oxcl_codegen::{Code, Generator};
use oxcl_debuginfo::{CODE_OFFSET, Subject};
use oxcl_frontend::log;
use oxcl_ir::debug::FunctionInfo;
use oxcl_ir::{Function, Module};
use oxcl_passes::StepwiseFunction;
use oxcl_settings::SETTINGS;

use super::{records, sources};

pub(crate) struct Published {
    /// It must go before the code does.
    #[cfg(target_os = "linux")]
    _registration: Option<super::gdb::Registration>,
    pub code: Code,
}

impl Published {
    /// A file that cannot be written is no reason to fail a launch.
    pub fn new(
        (mut code, generator): (Code, Generator),
        (name, kind): (&str, &dyn Display),
        (module, function): (&Module, &Function),
        stepwise: Option<(&StepwiseFunction, &FunctionInfo)>,
    ) -> Arc<Self> {
        let (process, outline) = (std::process::id(), &code.take_outline().unwrap_or_default());
        let subject = Subject { name, outline, files: &module.files, stepwise };
        if let Some(folder) = &SETTINGS.symbols
            && let Err(error) = move_to_library(&mut code, subject, folder)
        {
            log::write(format_args!("OXCL_SYMBOLS: cannot run code from {}: {error}", folder.display()));
        }
        let address = code.address() as u64;
        if let Some(folder) = &SETTINGS.dump {
            let assembly = oxcl_codegen::assembly(function, generator).unwrap_or_else(|error| error.to_string());
            let path = folder.join(format!("{process}-{}-{address:x}.txt", as_file_name(name)));
            let _ = fs::write(path, format!("{kind}\n\n{function}\n{assembly}"));
        }
        if SETTINGS.perf_map
            && let Ok(mut map) = OpenOptions::new().append(true).create(true).open(format!("/tmp/perf-{process}.map"))
        {
            let line = format!("{address:x} {:x} {} ({kind})\n", code.bytes().len(), log::one_line(name));
            let _ = map.write_all(line.as_bytes());
        }
        records::note_code(address, outline, module);
        let published = Arc::new(Self {
            #[cfg(target_os = "linux")]
            _registration: (subject.in_memory(address).map(|file| super::gdb::Registration::new(file.into())))
                .inspect_err(|error| log::error(format_args!("no symbols for {name}: {error}")))
                .ok(),
            code,
        });
        // A profiler would take later code at the same address for this.
        std::mem::forget((SETTINGS.perf_map || records::is_profiled()).then(|| published.clone()));
        published
    }
}

/// SPIR-V allows any text as a name.
fn as_file_name(name: &str) -> String {
    name.chars().take(48).map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect()
}

fn move_to_library(code: &mut Code, subject: Subject, folder: &Path) -> oxcl_debuginfo::Result<()> {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    let name = format!("{}-{}.so", as_file_name(subject.name), COUNT.fetch_add(1, Relaxed));
    let path = sources::own_folder(folder)?.join(name);
    // An earlier process with this id may have left one, which may even be in use.
    let _ = fs::remove_file(&path);
    let mut file = File::create_new(path)?;
    file.write_all(&subject.library(code.bytes())?)?;
    // SAFETY: the file is new and has the code there, and the code's address has not been given out.
    Ok(unsafe { code.move_to(&file, CODE_OFFSET) }?)
}
