//! The envelope of a program binary. `docs/binaries.md` gives the format.

use std::sync::Arc;

use oxcl_frontend::backend::BinaryKind;
use serde::{Deserialize, Serialize};

use super::{Content, Unit};

const MAGIC: &[u8; 8] = b"OxCL\0\r\n\x1a";
const VERSION: u32 = 1;

/// A kind is stored as its place here.
const KINDS: [BinaryKind; 3] = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];

#[derive(Serialize, Deserialize)]
struct Payload<'a> {
    kind: usize,
    #[serde(borrow)]
    units: Vec<StoredUnit<'a>>,
}

#[derive(Serialize, Deserialize)]
enum StoredUnit<'a> {
    Text { options: &'a str, text: &'a [u8] },
    Spirv { options: &'a str, module: &'a [u8], constants: Vec<(u32, Vec<u8>)> },
}

pub(super) fn write(kind: BinaryKind, units: &[Arc<Unit>]) -> Vec<u8> {
    let payload = Payload {
        kind: KINDS.iter().position(|&known| known == kind).expect("every kind is listed"),
        units: units
            .iter()
            .map(|unit| match &unit.content {
                Content::Text(text) => StoredUnit::Text { options: &unit.options, text },
                Content::Spirv { module, constants } => {
                    StoredUnit::Spirv { options: &unit.options, module, constants: constants.clone() }
                }
            })
            .collect(),
    };
    let payload = postcard::to_stdvec(&payload).expect("a vector takes any payload");
    [MAGIC, &VERSION.to_le_bytes()[..], &crc32fast::hash(&payload).to_le_bytes(), &payload].concat()
}

pub(super) fn read(binary: &[u8]) -> Result<(BinaryKind, Vec<Arc<Unit>>), String> {
    const DAMAGED: &str = "the binary is damaged";
    let rest = binary.strip_prefix(MAGIC).ok_or("the binary was not made by OxCL")?;
    let (&version, rest) = rest.split_first_chunk().ok_or(DAMAGED)?;
    let (&checksum, payload) = rest.split_first_chunk().ok_or(DAMAGED)?;
    let version = u32::from_le_bytes(version);
    if version != VERSION {
        return Err(format!("the binary has format version {version}, and this release reads version {VERSION}"));
    }
    if crc32fast::hash(payload) != u32::from_le_bytes(checksum) {
        return Err(DAMAGED.into());
    }
    let Payload { kind, units } = postcard::from_bytes(payload).map_err(|_| DAMAGED)?;
    let unit = |stored| {
        let (options, content) = match stored {
            StoredUnit::Text { options, text } => (options, Content::Text(text.to_vec())),
            StoredUnit::Spirv { options, module, constants } => {
                (options, Content::Spirv { module: module.to_vec(), constants })
            }
        };
        Arc::new(Unit { options: options.to_owned(), content })
    };
    Ok((*KINDS.get(kind).ok_or(DAMAGED)?, units.into_iter().map(unit).collect()))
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
        let loaded = CpuCompiler.load(VERSION_1).unwrap();
        let built = CpuCompiler.build_loaded(&loaded, "").map(|built| built.program).unwrap();
        assert_eq!(built.kind(), BinaryKind::Executable);
        assert_eq!(built.kernels()[0].name, "scale");
        assert_eq!(built.binary(), VERSION_1);
    }

    #[test]
    fn every_truncation_and_flipped_bit_is_refused() {
        for index in 0..VERSION_1.len() {
            assert!(read(&VERSION_1[..index]).is_err());
            for bit in 0..8 {
                let mut damaged = VERSION_1.to_vec();
                damaged[index] ^= 1 << bit;
                assert!(read(&damaged).is_err());
            }
        }
    }
}
