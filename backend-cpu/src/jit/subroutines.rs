//! The machine code of a program's subroutines, which all its kernels share.

use std::sync::Arc;

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_ir::Symbol;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Source;
use crate::inspect::Published;

/// The memory that calls take.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    pub stack_bytes: u32,
    /// At the end of a thread's private memory.
    pub private_bytes: u64,
}

struct Compiled {
    code: Arc<Published>,
    /// With its callees'.
    footprint: Footprint,
}

/// By name and lanes.
#[derive(Default)]
pub(super) struct Subroutines(Mutex<FxHashMap<(Symbol, u16), Arc<Compiled>>>);

impl Subroutines {
    /// Compiles these and what they call, and gives the most memory that one of them takes.
    pub fn prepare<'a>(
        &self,
        source: Source,
        mut callees: impl Iterator<Item = &'a Symbol>,
        lanes: u16,
    ) -> Result<Footprint, LaunchError> {
        callees.try_fold(Footprint::default(), |most, callee| {
            let Footprint { stack_bytes, private_bytes } = self.compiled(source, callee, lanes)?.footprint;
            Ok(Footprint {
                stack_bytes: most.stack_bytes.max(stack_bytes),
                private_bytes: most.private_bytes.max(private_bytes),
            })
        })
    }

    /// Zero for one that has not been prepared.
    pub fn address(&self, symbol: &Symbol, lanes: u16) -> u64 {
        self.0.lock().get(&(symbol.clone(), lanes)).map_or(0, |compiled| compiled.code.code.address() as u64)
    }

    fn compiled(&self, source: Source, symbol: &Symbol, lanes: u16) -> Result<Arc<Compiled>, LaunchError> {
        let key = (symbol.clone(), lanes);
        if let Some(compiled) = self.0.lock().get(&key) {
            return Ok(compiled.clone());
        }
        let subroutine = source.program.for_passes().subroutine(symbol, oxcl_codegen::has_fma());
        let subroutine = subroutine.map_err(|error| LaunchError(error.to_string()))?;
        let below = self.prepare(source, subroutine.callees(), lanes)?;
        let generator = source.generator().unwrap_or(Generator::Cranelift);
        let (function, private_bytes) = source.with_host(generator, |host| match lanes {
            1 => (subroutine.lower(host), 0),
            _ => subroutine.lower_for_gang(lanes, host),
        });
        let (code, generator) = super::source::generate(&function, generator, Effort::Quick)?;
        let footprint = Footprint { stack_bytes: below.stack_bytes.saturating_add(code.frame_bytes()), private_bytes };
        let kind = format_args!("subroutine for {lanes}, {generator:?}");
        let code = Published::new((code, generator), (symbol, &kind), (source.program.module(), &function), None);
        // Another thread's copy may be in use already.
        Ok(self.0.lock().entry(key).or_insert_with(|| Arc::new(Compiled { code, footprint })).clone())
    }
}
