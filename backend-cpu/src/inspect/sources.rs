//! Gives a file to source that has none, so that other tools can show it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use oxcl_frontend::fork::PerProcess;
use oxcl_frontend::log;
use oxcl_ir::Module;
use oxcl_os::process::at_exit;
use oxcl_settings::SETTINGS;
use parking_lot::Mutex;
use tempfile::TempDir;

/// A `#line` can give any number.
const LAST_LINE: u32 = 1 << 20;

/// It is removed at exit. After a crash it stays, for the core file.
static TEMPORARY: PerProcess<Mutex<Option<TempDir>>> = PerProcess::new();
/// The names and texts that have been saved, and their files.
static SAVED: Mutex<Vec<((String, String), PathBuf)>> = Mutex::new(Vec::new());

/// A name that a file has, made absolute. Else the text that the module has kept for it.
pub fn find(module: &Module, file: u16) -> Result<PathBuf, String> {
    let name = Path::new(&module.files[usize::from(file)]);
    name.canonicalize().ok().filter(|path| path.is_file()).ok_or_else(|| {
        let (mut text, mut written) = (String::new(), 0);
        for (&(_, number), line) in module.lines.range((file, 1)..=(file, LAST_LINE)) {
            text.extend((written + 1..number).map(|_| "\n").chain([line, "\n"]));
            written = number;
        }
        text
    })
}

/// Has each of the module's files name one that exists.
pub fn save(module: &mut Module) {
    for file in (0..u16::MAX).take(module.files.len()) {
        let name = &module.files[usize::from(file)];
        let saved = match find(module, file) {
            Err(text) if text.is_empty() => continue,
            found => found.or_else(|text| save_text(name, text)),
        };
        match saved {
            Ok(path) => module.files[usize::from(file)] = path.to_string_lossy().into_owned(),
            Err(error) => log::write(format_args!("cannot save {} for debugging: {error}", log::one_line(name))),
        }
    }
}

fn save_text(name: &str, text: String) -> io::Result<PathBuf> {
    let (mut saved, key) = (SAVED.lock(), (name.to_owned(), text));
    if let Some((_, path)) = saved.iter().find(|(other, _)| *other == key) {
        return Ok(path.clone());
    }
    let folder = SETTINGS.symbols.as_deref().map_or_else(temporary_folder, own_folder)?;
    let path = match Path::new(name).file_name().filter(|_| !name.starts_with('<')) {
        Some(name) => folder.join(saved.len().to_string()).join(name),
        None => folder.join(format!("source-{}.cl", 1 + saved.iter().filter(|it| it.0.0.starts_with('<')).count())),
    };
    fs::create_dir_all(path.parent().unwrap_or(&folder))?;
    fs::write(&path, &key.1)?;
    saved.push((key, path.clone()));
    Ok(path)
}

/// This process's part of a folder.
pub(super) fn own_folder(shared: &Path) -> io::Result<PathBuf> {
    let folder = std::path::absolute(shared.join(std::process::id().to_string()))?;
    fs::create_dir_all(&folder).map(|()| folder)
}

fn temporary_folder() -> io::Result<PathBuf> {
    extern "C" fn remove() {
        TEMPORARY.get().lock().take();
    }
    let folder = match &mut *TEMPORARY.get().lock() {
        Some(folder) => return Ok(folder.path().into()),
        none => none.insert(TempDir::with_prefix("oxcl-")?).path().into(),
    };
    at_exit(remove);
    Ok(folder)
}
