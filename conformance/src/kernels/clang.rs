//! Turning a case's source into SPIR-V with Clang, whose optimiser leaves forms that no source has.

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
    /// Skip the modules that this validator refuses: the translator makes some that are invalid, or mean something else
    #[arg(long, value_name = "COMMAND", requires = "clang")]
    spirv_val: Option<String>,
}

impl Clang {
    /// Gives the case its module, if that was asked for. The result says why there is none.
    pub fn translate(&self, case: &mut Case) -> anyhow::Result<Option<String>> {
        let Some((clang, llvm_spirv)) = self.clang.as_ref().zip(self.llvm_spirv.as_ref()) else { return Ok(None) };
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("kernel.cl"), &case.source)?;
        let compile = format!("-c -w -target spir64 -emit-llvm -O2 {} kernel.cl -o kernel.bc", case.options);
        let stages = [(clang, &compile[..]), (llvm_spirv, "--spirv-max-version=1.4 kernel.bc -o kernel.spv")];
        for (line, arguments) in stages.into_iter().chain(self.spirv_val.iter().map(|line| (line, "kernel.spv"))) {
            let in_folder =
                |word: &str| if word.starts_with("kernel.") { folder.path().join(word) } else { word.into() };
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap_or_default());
            // The user's options come last, and so win.
            let finished =
                process::run(command.args(arguments.split_whitespace().map(in_folder)).args(words), TIMEOUT)?;
            if finished.end != End::Exit(0) {
                return Ok(Some(finished.output));
            }
        }
        case.spirv = Some(std::fs::read(folder.path().join("kernel.spv"))?);
        Ok(None)
    }
}
