//! Turning a case's source into SPIR-V with Clang, whose optimiser leaves forms that no source has.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use super::case::Case;
use crate::process::{self, End};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Clang {
    /// Build each kernel from the optimised SPIR-V of this Clang command, which may have options of its own
    #[arg(long, value_name = "COMMAND", requires = "llvm_spirv")]
    clang: Option<String>,
    /// The translator that goes with --clang
    #[arg(long, value_name = "COMMAND", requires = "clang")]
    llvm_spirv: Option<String>,
}

impl Clang {
    /// Gives the case its module, if that was asked for. The result says why there is none.
    pub fn translate(&self, case: &mut Case) -> anyhow::Result<Option<String>> {
        let Some((clang, llvm_spirv)) = self.clang.as_ref().zip(self.llvm_spirv.as_ref()) else { return Ok(None) };
        let folder = tempfile::tempdir()?;
        let [source, bitcode, module] = ["kernel.cl", "kernel.bc", "kernel.spv"].map(|name| folder.path().join(name));
        std::fs::write(&source, &case.source)?;
        let flags = format!("-c -w -target spir64 -emit-llvm -O2 {}", case.options);
        for (line, flags, from, to) in
            [(clang, &flags[..], &source, &bitcode), (llvm_spirv, "--spirv-max-version=1.4", &bitcode, &module)]
        {
            // The user's options come last, and so win.
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap_or_default());
            command.args(flags.split_whitespace().chain(words)).args([
                from.as_os_str(),
                OsStr::new("-o"),
                to.as_os_str(),
            ]);
            let finished = process::run(&mut command, TIMEOUT)?;
            if finished.end != End::Exit(0) {
                return Ok(Some(finished.output));
            }
        }
        let module = std::fs::read(module)?;
        if let Some(lanes) = vector_lengths(&module).find(|lanes| ![2, 3, 4, 8, 16].contains(lanes)) {
            return Ok(Some(format!("the translator let through a vector of {lanes} lanes, which is not valid")));
        }
        case.spirv = Some(module);
        Ok(None)
    }
}

/// Of the module's vector types.
fn vector_lengths(module: &[u8]) -> impl Iterator<Item = u32> {
    const HEADER_WORDS: usize = 5;
    const OP_TYPE_VECTOR: u32 = 23;
    let word = |at: usize| module.as_chunks().0.get(at).copied().map(u32::from_le_bytes);
    // An instruction's first word has its length above its opcode.
    let starts = std::iter::successors(Some(HEADER_WORDS), move |&at| Some(at + (word(at)? as usize >> 16).max(1)));
    starts.filter_map(move |at| word(at + 3).filter(|_| word(at).is_some_and(|first| first & 0xffff == OP_TYPE_VECTOR)))
}
