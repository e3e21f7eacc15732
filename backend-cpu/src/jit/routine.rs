//! Machine code for one plan of one body.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use oxcl_codegen::{Effort, Generator};
use oxcl_frontend::backend::LaunchError;
use oxcl_frontend::log::{self, Level};
use oxcl_passes::abi::Task;
use oxcl_passes::{Body, Gang, Inputs, Lowered, Plan, Rows};

use super::source::{Source, generate};
use super::subroutines::Footprint;
use crate::inspect::{Published, records};

oxcl_os::kernel_abi! {
    /// As [`oxcl_passes::abi`] says.
    type Entry = unsafe fn(launch: *const u64, task: *mut Task);
}

pub(crate) struct Routine {
    pub body: Arc<Body>,
    pub plan: Plan,
    pub generator: Generator,
    code: Arc<Published>,
    callees: Footprint,
    gang_bytes: u64,
    gangs_interleave: bool,
    pub may_bail_out: bool,
    was_used: AtomicBool,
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
        let (name, path) = (&source.kernel.name, Path { body: &body, plan, generator, may_bail_out });
        if log::enabled(Level::Info) {
            let bytes = code.bytes().len();
            log::write(format_args!("compiled {name}: {path}, {bytes} bytes, in {:.2?}", started.elapsed()));
        }
        let code = Published::new((code, generator), (name, &path), (source.program.module(), &function), None);
        let was_used = AtomicBool::new(false);
        Ok(Arc::new(Self {
            body,
            plan,
            generator,
            code,
            callees,
            gang_bytes,
            gangs_interleave,
            may_bail_out,
            was_used,
        }))
    }

    /// Tells a profile that launches run it, and if it is scalar, why.
    pub fn note_use(&self, source: Source, rows: [u16; 3], inputs: Inputs) {
        if !self.was_used.swap(true, Relaxed) {
            let why = (self.plan.gang().is_none()).then(|| source.why_scalar(&self.body, rows, inputs));
            let path = why.map_or(self.to_string(), |why| format!("{self}; not vectorised across work-items: {why}"));
            records::note_use(&source.kernel.name, self.code.code.address() as u64, path);
        }
    }

    /// It is valid for as long as the routine lives.
    pub fn entry(&self) -> Entry {
        // SAFETY: a body is lowered to a function of this type.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.code.code.address()) }
    }

    pub fn frame_bytes(&self) -> u32 {
        self.code.code.frame_bytes().saturating_add(self.callees.stack_bytes)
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
        let Self { ref body, plan, generator, may_bail_out, .. } = *self;
        Path { body, plan, generator, may_bail_out }.fmt(f)
    }
}

/// What kind of code a routine is, in words.
struct Path<'a> {
    body: &'a Body,
    plan: Plan,
    generator: Generator,
    may_bail_out: bool,
}

impl std::fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let has_assumed_nothing = |gang: &Gang| gang.rows == Rows::Speculative && !self.may_bail_out;
        let plain = self.plan.gang().filter(has_assumed_nothing).map(|gang| Gang { rows: Rows::Whole, ..gang });
        let calls = if self.body.callees().next().is_some() { ", with calls" } else { "" };
        write!(f, "{}{calls}, {:?}", plain.map_or(self.plan, |gang| self.plan.with(gang)), self.generator)
    }
}
