//! The machine code of a program's subroutines, which all its kernels share.

use std::sync::Arc;

use oxcl_codegen::{Code, Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_ir::Symbol;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Source;

struct Compiled {
    code: Code,
    /// With its callees'.
    stack_bytes: u32,
}

#[derive(Default)]
pub(crate) struct Subroutines(Mutex<FxHashMap<Symbol, Arc<Compiled>>>);

impl Subroutines {
    /// Compiles these and what they call, and gives the most stack that one of them takes.
    pub fn prepare<'a>(
        &self,
        source: Source,
        mut callees: impl Iterator<Item = &'a Symbol>,
    ) -> Result<u32, LaunchError> {
        callees.try_fold(0, |most, callee| Ok(most.max(self.compiled(source, callee)?.stack_bytes)))
    }

    /// Zero for one that has not been prepared.
    pub fn address(&self, symbol: &Symbol) -> u64 {
        self.0.lock().get(symbol).map_or(0, |compiled| compiled.code.address() as u64)
    }

    fn compiled(&self, source: Source, symbol: &Symbol) -> Result<Arc<Compiled>, LaunchError> {
        if let Some(compiled) = self.0.lock().get(symbol) {
            return Ok(compiled.clone());
        }
        let subroutine = source.program.for_passes().subroutine(symbol, oxcl_codegen::has_fma());
        let subroutine = subroutine.map_err(|error| LaunchError(error.to_string()))?;
        let below = self.prepare(source, subroutine.callees())?;
        let generator = source.generator().unwrap_or(Generator::Cranelift);
        let function = source.with_host(generator, |host| subroutine.lower(host));
        let (code, generator) = super::source::generate(&function, generator, Effort::Quick)?;
        super::report::publish(symbol, format_args!("subroutine, {generator:?}"), &function, generator, &code);
        let compiled = Compiled { stack_bytes: below.saturating_add(code.frame_bytes()), code };
        // Another thread's copy may be in use already.
        Ok(self.0.lock().entry(symbol.clone()).or_insert_with(|| Arc::new(compiled)).clone())
    }
}
