//! The envelope of a program binary. `docs/binaries.md` gives the format.

use std::sync::Arc;

use oxcl_frontend::backend::BinaryKind;
use oxcl_opencl_c::Revision;
use serde::{Deserialize, Serialize};

use super::{Content, Unit};

const MAGIC: &[u8; 8] = b"OxCL\0\r\n\x1a";

/// A kind is stored as its place here.
const KINDS: [BinaryKind; 3] = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];

/// The version of the format that brought a revision of the language.
const VERSIONS: [(u32, Revision); 2] = [(1, Revision::First), (2, Revision::Second)];

/// Version 1 holds plain units, and version 2 each with the version that first held it.
#[derive(Serialize, Deserialize)]
struct Payload<U> {
    kind: usize,
    units: Vec<U>,
}

#[derive(Serialize, Deserialize)]
enum StoredUnit<'a> {
    Text { options: &'a str, text: &'a [u8] },
    Spirv { options: &'a str, module: &'a [u8], constants: Vec<(u32, Vec<u8>)> },
}

impl<'a> StoredUnit<'a> {
    fn new(unit: &'a Unit) -> Self {
        match &unit.content {
            Content::Text(text) => Self::Text { options: &unit.options, text },
            Content::Spirv { module, constants } => {
                Self::Spirv { options: &unit.options, module, constants: constants.clone() }
            }
        }
    }

    fn into_unit(self, revision: Revision) -> Unit {
        let (options, content) = match self {
            Self::Text { options, text } => (options, Content::Text(text.to_vec())),
            Self::Spirv { options, module, constants } => {
                (options, Content::Spirv { module: module.to_vec(), constants })
            }
        };
        Unit { revision, options: options.to_owned(), content }
    }
}

fn version_of(unit: &Unit) -> u32 {
    VERSIONS.iter().find(|known| known.1 == unit.revision).expect("every revision is listed").0
}

fn revision_of(version: u32) -> Option<Revision> {
    VERSIONS.iter().find(|known| known.0 == version).map(|known| known.1)
}

/// In the oldest version that can hold the units, so a program that is only loaded and built comes back as it was.
pub(super) fn write(kind: BinaryKind, units: &[Arc<Unit>]) -> Vec<u8> {
    let kind = KINDS.iter().position(|&known| known == kind).expect("every kind is listed");
    let version = units.iter().map(|unit| version_of(unit)).fold(1, u32::max);
    let units = units.iter().map(|unit| (version_of(unit), StoredUnit::new(unit)));
    let payload = match version {
        1 => postcard::to_stdvec(&Payload { kind, units: units.map(|(_, unit)| unit).collect() }),
        _ => postcard::to_stdvec(&Payload { kind, units: units.collect() }),
    };
    let payload = payload.expect("a vector takes any payload");
    [MAGIC, &version.to_le_bytes()[..], &crc32fast::hash(&payload).to_le_bytes(), &payload].concat()
}

pub(super) fn read(binary: &[u8]) -> Result<(BinaryKind, Vec<Arc<Unit>>), String> {
    const DAMAGED: &str = "the binary is damaged";
    let rest = binary.strip_prefix(MAGIC).ok_or("the binary was not made by OxCL")?;
    let (&version, rest) = rest.split_first_chunk().ok_or(DAMAGED)?;
    let (&checksum, payload) = rest.split_first_chunk().ok_or(DAMAGED)?;
    let (version, latest) = (u32::from_le_bytes(version), VERSIONS.len());
    if revision_of(version).is_none() {
        return Err(format!("the binary has format version {version}, and this release reads versions 1 to {latest}"));
    }
    if crc32fast::hash(payload) != u32::from_le_bytes(checksum) {
        return Err(DAMAGED.into());
    }
    let parsed: postcard::Result<Payload<(u32, StoredUnit)>> = match version {
        1 => postcard::from_bytes(payload)
            .map(|Payload { kind, units }| Payload { kind, units: std::iter::repeat(1).zip(units).collect() }),
        _ => postcard::from_bytes(payload),
    };
    let Payload { kind, units } = parsed.map_err(|_| DAMAGED)?;
    let unit = |(version, stored): (u32, StoredUnit)| Some(Arc::new(stored.into_unit(revision_of(version)?)));
    Ok((*KINDS.get(kind).ok_or(DAMAGED)?, units.into_iter().map(unit).collect::<Option<_>>().ok_or(DAMAGED)?))
}

#[cfg(test)]
mod tests {
    use oxcl_frontend::backend::Compiler;

    use super::*;
    use crate::program::CpuCompiler;

    /// Clients keep binaries in their caches, so this one must open in every later release.
    const VERSION_1: &[u8] = include_bytes!("../../fixtures/executable-v1.bin");

    #[test]
    fn a_stored_version_1_binary_builds_and_is_written_back_unchanged() {
        let loaded = CpuCompiler::OWN.load(VERSION_1).unwrap();
        let built = CpuCompiler::OWN.build_loaded(&loaded, "").map(|built| built.program).unwrap();
        assert_eq!(built.kind(), BinaryKind::Executable);
        assert_eq!(built.kernels()[0].name, "scale");
        assert_eq!(built.binary(), VERSION_1);
    }

    #[test]
    fn every_truncation_and_flipped_bit_is_refused() {
        for binary in [VERSION_1, include_bytes!("../../fixtures/object-v2.bin")] {
            for index in 0..binary.len() {
                assert!(read(&binary[..index]).is_err());
                for bit in 0..8 {
                    let mut damaged = binary.to_vec();
                    damaged[index] ^= 1 << bit;
                    assert!(read(&damaged).is_err());
                }
            }
        }
    }
}
