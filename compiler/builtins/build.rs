//! Compiles `cl/library.cl` into the tables that `src/lib.rs` embeds.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=cl");
    let (compilation, index) = oxcl_opencl_c::compile_library(b"#include \"library.cl\"", Path::new("cl"));
    let Some(mut module) = compilation.module.filter(|_| compilation.log.is_empty()) else {
        eprintln!("The built-in library does not compile cleanly:\n{}", compilation.log);
        process::exit(1);
    };
    for (symbol, (_, function)) in &mut module.functions {
        oxcl_ir::verify(function).map_err(|error| format!("{symbol}: {error}"))?;
        *function = oxcl_passes::optimise(function);
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    write_table(&folder, "overloads", index.iter().map(|(name, overloads)| (name.as_str(), overloads)))?;
    write_table(&folder, "functions", module.functions.iter().map(|(symbol, (_, function))| (&**symbol, function)))?;
    write_table(&folder, "variables", module.variables.iter().map(|(symbol, (_, variable))| (&**symbol, variable)))
}

/// Writes the three parts of a `Table`. The entries are sorted by key.
fn write_table<'k>(
    folder: &Path,
    name: &str,
    entries: impl Iterator<Item = (&'k str, impl serde::Serialize)>,
) -> Result<(), Box<dyn Error>> {
    let (mut rows, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (key, value) in entries {
        for offset in [keys.len(), keys.len() + key.len(), values.len()] {
            rows.extend(u32::try_from(offset)?.to_le_bytes());
        }
        keys.extend(key.bytes());
        values = postcard::to_extend(&value, values)?;
    }
    for (part, bytes) in [("rows", rows), ("keys", keys), ("values", values)] {
        fs::write(folder.join(name).with_extension(part), bytes)?;
    }
    Ok(())
}
