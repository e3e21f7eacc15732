//! The samples that inputs are made from.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::input::Format;

pub struct Corpus {
    pub opencl_c: Vec<Vec<u8>>,
    pub spirv: Vec<Vec<u8>>,
    pub wgsl: Vec<Vec<u8>>,
}

impl Corpus {
    pub fn read(folders: &[PathBuf], format: Format) -> Result<Self> {
        let mut paths = Vec::new();
        for folder in folders {
            for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
                paths.push(entry?.path());
            }
        }
        paths.sort();
        let files = |extension: &str, is_needed: bool| {
            let chosen = paths.iter().filter(|path| is_needed && path.extension() == Some(extension.as_ref()));
            let files = chosen.map(fs::read).collect::<Result<Vec<_>, _>>()?;
            ensure!(!is_needed || !files.is_empty(), "there is no .{extension} file among the samples");
            Ok(files)
        };
        Ok(Self {
            opencl_c: files("cl", matches!(format, Format::C | Format::Options | Format::Binary))?,
            spirv: files("spv", matches!(format, Format::Spirv | Format::Binary))?,
            wgsl: files("wgsl", format == Format::Wgsl)?,
        })
    }
}

pub fn pick<'a, T>(random: &mut Rng, list: &'a [T]) -> &'a T {
    &list[random.usize(..list.len())]
}

/// Mostly one or two, which leave a program nearly valid.
pub fn change_count(random: &mut Rng) -> u32 {
    1 + random.u8(1..).trailing_zeros()
}
