//! A kernel's code for a debugger: a piece for each function of the source.

use std::sync::Arc;

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_ir::debug::FunctionInfo;
use oxcl_ir::{Location, Symbol, Symbols};
use oxcl_passes::abi::WorkItem;
use oxcl_passes::{Host, Stepwise};
use rustc_hash::FxHashMap;

use super::source::{Source, generate};
use crate::inspect::Published;

pub(crate) struct StepwiseCode {
    /// The kernel's own function is the last.
    functions: Vec<Arc<Published>>,
    /// No chain of calls takes more, since none meets a function twice.
    pub stack_bytes: u64,
}

oxcl_os::kernel_abi! { type Entry = unsafe fn(launch: *const u64, item: *const WorkItem, unused: u64); }

impl StepwiseCode {
    pub fn entry(&self) -> Entry {
        let kernel = self.functions.last().expect("a kernel has a function");
        // SAFETY: a function is lowered to one of this type.
        unsafe { std::mem::transmute(kernel.code.address()) }
    }
}

impl<'a> Source<'a> {
    /// The lanes of a sub-group cannot take turns.
    #[inline]
    pub fn is_stepwise(&self) -> bool {
        self.program.options.is_debugged && !self.needs.has_sub_groups
    }

    /// `pause` is as [`Stepwise`] says.
    pub fn stepwise_code(&self, pause: u64) -> Result<&'a StepwiseCode, LaunchError> {
        let compile = || self.stalling(|| self.compiling(|| self.compile_stepwise(pause)));
        self.code.stepwise.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    fn compile_stepwise(&self, pause: u64) -> Result<StepwiseCode, LaunchError> {
        let (program, module, has_fma) = (&self.program.for_passes(), self.program.module(), oxcl_codegen::has_fma());
        let stepwise = Stepwise { program, kernel: self.kernel, needs: self.needs, has_fma, pause };
        let (mut functions, mut stack_bytes, mut addresses) = (Vec::new(), 0, FxHashMap::<&Symbol, u64>::default());
        for symbol in stepwise.functions() {
            let subroutine = &|callee: &Symbol, _| addresses[callee];
            let lower = |host: &Host| stepwise.lower(symbol, &Host { subroutine, ..*host });
            let lowered =
                self.with_host(Generator::Cranelift, lower).map_err(|error| LaunchError(error.to_string()))?;
            let code = generate(&lowered.function, Generator::Cranelift, Effort::Quick)?;
            let unknown = FunctionInfo::new(symbol.to_string(), Location::default());
            let info = module.function(symbol).and_then(|function| function.debug.as_deref()).unwrap_or(&unknown);
            let published =
                Published::new(code, (&info.name, &"stepwise"), (module, &lowered.function), Some((&lowered, info)));
            stack_bytes += u64::from(published.code.frame_bytes());
            addresses.insert(symbol, published.code.address() as u64);
            functions.push(published);
        }
        Ok(StepwiseCode { functions, stack_bytes })
    }
}
