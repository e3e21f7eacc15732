//! Saves what each build was given in the folder that `OXCL_DUMP` names.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io};

use crate::backend::{Header, Source};
use crate::log;

pub fn save(source: Source, headers: &[Header], options: &str) {
    if let Some(folder) = &oxcl_settings::SETTINGS.dump
        && let Err(error) = write(folder, source, headers, options)
    {
        log::write(format_args!("OXCL_DUMP: cannot write to {}: {error}", folder.display()));
    }
}

fn write(folder: &Path, source: Source, headers: &[Header], options: &str) -> io::Result<()> {
    static BUILDS: AtomicUsize = AtomicUsize::new(0);
    let stem = format!("{}-{:04}", std::process::id(), BUILDS.fetch_add(1, Ordering::Relaxed));
    let write = |suffix: &str, content: &[u8]| fs::write(folder.join(format!("{stem}.{suffix}")), content);
    fs::create_dir_all(folder)?;
    match source {
        Source::Text(text) => write("cl", text)?,
        Source::Il { module, .. } => write("spv", module)?,
    }
    for header in headers {
        write(&format!("header.{}", header.name.replace('/', "_")), header.text)?;
    }
    write("options", options.as_bytes())
}
