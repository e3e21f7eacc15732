//! Machine code for one plan of one body.

use std::sync::Arc;
use std::time::Instant;

use oxcl_codegen::{Code, Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_passes::abi::Entry;
use oxcl_passes::{Body, Gang, Lowered, Plan, Rows};

use super::source::{Source, generate};
use super::subroutines::Footprint;
use crate::settings::SETTINGS;

pub(crate) struct Routine {
    pub body: Arc<Body>,
    pub plan: Plan,
    pub generator: Generator,
    code: Code,
    callees: Footprint,
    gang_bytes: u64,
    gangs_interleave: bool,
    pub may_bail_out: bool,
}

impl Routine {
    /// Call it within [`Source::compiling`].
    pub fn compile(
        source: Source,
        body: Arc<Body>,
        plan: Plan,
        generator: Generator,
        effort: Effort,
    ) -> Result<Arc<Self>, LaunchError> {
        let started = Instant::now();
        let callees = source.program.subroutines.prepare(source, body.callees(), body.lanes_of_calls(plan))?;
        let Lowered { function, gang_bytes, gangs_interleave, may_bail_out } = source.lower(&body, plan, generator);
        let (code, generator) = generate(&function, generator, effort)?;
        let routine = Self { body, plan, generator, code, callees, gang_bytes, gangs_interleave, may_bail_out };
        let (name, bytes) = (&source.kernel.name, routine.code.bytes().len());
        if log::enabled(Level::Info) {
            log::write(format_args!("compiled {name}: {routine}, {bytes} bytes, in {:.2?}", started.elapsed()));
        }
        super::report::publish(name, &routine, &function, generator, &routine.code);
        let routine = Arc::new(routine);
        // A profiler would take later code at the same address for this.
        std::mem::forget(SETTINGS.perf_map.then(|| routine.clone()));
        Ok(routine)
    }

    /// It is valid for as long as the routine lives.
    pub fn entry(&self) -> Entry {
        // SAFETY: a body is lowered to a function of this type.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.code.address()) }
    }

    pub fn frame_bytes(&self) -> u32 {
        self.code.frame_bytes().saturating_add(self.callees.stack_bytes)
    }

    /// For a work-group of this size.
    pub fn private_bytes(&self, mut size: [u64; 3]) -> u64 {
        // A group that forms one row has no more gangs than one whose rows each round up.
        let along = &mut size[usize::from(self.plan.dimension())];
        *along = along.div_ceil(self.plan.lanes().into());
        let gangs = if self.gangs_interleave { size.iter().product() } else { 1 };
        self.gang_bytes.saturating_mul(gangs).saturating_add(self.callees.private_bytes)
    }
}

impl std::fmt::Display for Routine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let has_assumed_nothing = |gang: &Gang| gang.rows == Rows::Speculative && !self.may_bail_out;
        let plain = self.plan.gang().filter(has_assumed_nothing).map(|gang| Gang { rows: Rows::Whole, ..gang });
        let calls = if self.body.callees().next().is_some() { ", with calls" } else { "" };
        write!(f, "{}{calls}, {:?}", plain.map_or(self.plan, |gang| self.plan.with(gang)), self.generator)
    }
}
