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
    /// Gives the case its module, if that was asked for. The result is the output of a command that refused.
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
        case.spirv = Some(std::fs::read(module)?);
        Ok(None)
    }
}
