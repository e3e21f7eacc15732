//! Compiles kernels when they are launched, and runs them on all cores.

mod agenda;
mod arguments;
mod comparison;
mod describe;
mod execute;
mod float_mode;
mod kernel;
mod limits;
mod plan;
mod range;
mod report;
mod routine;
mod scratch;
mod settings;
mod subroutines;
#[cfg(test)]
mod tests;
mod tuning;
mod variables;
mod variant;

use std::sync::{Arc, OnceLock};

use oxcl_builtins::Builtins;
use oxcl_ir::Module;
use oxcl_passes::{OptimisedFunctions, Program};

pub use describe::Emit;
pub(crate) use float_mode::KernelFloatMode;
pub use kernel::CpuKernel;
use kernel::Variants;
use settings::{SETTINGS, Tuning};
use subroutines::Subroutines;
use variables::Variables;

/// A function with more instructions can be a subroutine.
const LARGEST_INLINED_FUNCTION: u64 = 200;

/// The build options that bear on how kernels run.
#[derive(Clone, Copy)]
pub struct RunOptions {
    /// Without it, kernels stay on the scalar path.
    pub optimise: bool,
    pub flush_denormals: bool,
    /// The program is the checker's, whose scalar code is final.
    pub is_checked: bool,
}

/// An executable program, and the code made for its kernels so far.
pub struct LinkedProgram {
    module: Module,
    optimised: OptimisedFunctions,
    subroutines: Subroutines,
    variables: Variables,
    options: RunOptions,
    kernels: Vec<OnceLock<Variants>>,
}

impl LinkedProgram {
    pub fn new(module: Module, options: RunOptions) -> Result<Arc<Self>, String> {
        let largest_inlined = if SETTINGS.tuning == Tuning::All { 0 } else { LARGEST_INLINED_FUNCTION };
        let (optimised, variables) = (OptimisedFunctions::new(&module, largest_inlined), Variables::new(&module)?);
        let kernels = module.kernels.iter().map(|_| OnceLock::new()).collect();
        Ok(Arc::new(Self { module, optimised, subroutines: Subroutines::default(), variables, options, kernels }))
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// All objects for one kernel share its code.
    pub fn kernel(self: &Arc<Self>, index: usize) -> Arc<CpuKernel> {
        Arc::new(CpuKernel::new(self.clone(), index))
    }

    pub(crate) fn options(&self) -> RunOptions {
        self.options
    }

    /// Of a variable that is not local.
    pub(crate) fn address_of(&self, variable: &str) -> u64 {
        self.variables.address(variable)
    }

    pub(crate) fn for_passes(&self) -> Program<'_> {
        Program { module: &self.module, optimised: &self.optimised, library: &Builtins }
    }
}
