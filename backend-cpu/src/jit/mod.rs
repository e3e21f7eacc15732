//! A program's kernels, and the making of their machine code.
//!
//! Each kernel has [general] code, which serves any launch and is made ahead where it can be. Each kind of
//! launch that runs for long enough gets a [variant] with better code, which is made in the
//! [background].

mod background;
mod describe;
mod general;
mod kernel;
mod limits;
mod orders;
mod routine;
mod source;
mod stepwise;
mod subroutines;
#[cfg(test)]
mod tests;
mod variables;
mod variant;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use oxcl_builtins::Builtins;
use oxcl_frontend::backend::LaunchError;
use oxcl_ir::{KernelRole, Module};
use oxcl_passes::{Needs, OptimisedFunctions, Program};
use rustc_hash::FxHashMap;

pub use describe::Emit;
use kernel::KernelCode;
pub(crate) use routine::Routine;
pub(crate) use source::{Source, on_large_stack, self_check_failure, without_recursion};
pub(crate) use stepwise::StepwiseCode;
use subroutines::Subroutines;
use variables::Variables;
pub(crate) use variant::{Contender, Contenders, Demand, Lineup, Rest, Variant};

use crate::inspect::coverage::{Counters, Coverage};
use crate::strategy::{STRATEGY, Tuning};

/// A function with more instructions can be a subroutine.
const LARGEST_INLINED_FUNCTION: u64 = 200;

/// The build options that bear on how kernels run.
#[derive(Clone, Copy)]
pub struct RunOptions {
    /// For the kernels that require none.
    pub sub_group_size: u16,
    /// For the checker.
    pub layouts: oxcl_check::Layouts,
    /// Without it, kernels stay on the scalar path.
    pub optimise: bool,
    pub flush_denormals: bool,
    /// The program is the checker's, whose scalar code is final.
    pub is_checked: bool,
    /// Its kernels get [code for a debugger](stepwise).
    pub is_debugged: bool,
}

/// An executable program, and the code made for its kernels so far.
pub struct LinkedProgram {
    module: Module,
    optimised: OptimisedFunctions,
    subroutines: Subroutines,
    variables: Variables,
    options: RunOptions,
    /// Set if the module has counters.
    pub(crate) coverage: Option<Arc<Coverage>>,
    kernels: Vec<OnceLock<KernelCode>>,
    /// The instructions of the kernels that have been compiled before any launch.
    compiled_ahead: AtomicU64,
    /// The indices of the kernels that are blocks, by their tokens' addresses.
    children: FxHashMap<u64, usize>,
    /// How the initializers have ended, if there are any.
    pub(crate) initialisation: Option<OnceLock<Result<(), LaunchError>>>,
}

impl LinkedProgram {
    pub fn new(module: Module, options: RunOptions, coverage: Option<Arc<Coverage>>) -> Result<Arc<Self>, String> {
        let largest_inlined = if STRATEGY.tuning == Tuning::All { 0 } else { LARGEST_INLINED_FUNCTION };
        let (optimised, variables) = (OptimisedFunctions::new(&module, largest_inlined), Variables::new(&module)?);
        let kernels = module.kernels.iter().map(|_| OnceLock::new()).collect();
        let (subroutines, compiled_ahead) = Default::default();
        let child = |(index, kernel): (usize, &oxcl_ir::Kernel)| match &kernel.role {
            KernelRole::Child(token) if module.variables.contains_key(token) => Some((variables.address(token), index)),
            _ => None,
        };
        let children = module.kernels.iter().enumerate().filter_map(child).collect();
        let initialisation = module.kernels.iter().any(|it| it.role == KernelRole::Initializer).then(OnceLock::new);
        Ok(Arc::new(Self {
            module,
            optimised,
            subroutines,
            variables,
            options,
            coverage,
            kernels,
            compiled_ahead,
            children,
            initialisation,
        }))
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// All objects for one kernel share its code.
    #[inline]
    pub(crate) fn source(self: &Arc<Self>, index: usize) -> Source<'_> {
        let kernel = &self.module.kernels[index];
        let needs = || Needs::of(&self.for_passes(), kernel, self.options.sub_group_size);
        let code = self.kernels[index].get_or_init(|| KernelCode::new(needs()));
        Source { program: self, index, kernel, needs: &code.needs, code }
    }

    pub(crate) fn child(self: &Arc<Self>, token: u64) -> Option<Source<'_>> {
        self.children.get(&token).map(|&index| self.source(index))
    }

    pub(crate) fn options(&self) -> RunOptions {
        self.options
    }

    /// For a thread that runs its code.
    #[inline]
    pub(crate) fn counters(&self) -> Option<Counters<'_>> {
        self.coverage.as_deref().map(Coverage::counters)
    }

    /// Of a variable that is not local.
    pub(crate) fn address_of(&self, variable: &str) -> u64 {
        self.variables.address(variable)
    }

    /// The addresses of all such variables.
    pub(crate) fn variables_extent(&self) -> Option<Range<usize>> {
        self.variables.extent()
    }

    pub(crate) fn for_passes(&self) -> Program<'_> {
        Program { module: &self.module, optimised: &self.optimised, library: &Builtins }
    }
}
