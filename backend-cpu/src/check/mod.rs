//! Runs kernels so that their faults are reported; see `docs/checking.md`.
//!
//! [`oxcl_check`] makes a second program of each kernel, which is launched like any other and calls back here.

mod accesses;
mod async_copies;
mod barriers;
mod bounds;
mod calls;
mod identity;
mod memory;
mod order;
mod races;
mod report;
mod restrict;
mod shortcuts;
mod spans;
mod worker;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use oxcl_check::{Checked, instrument};
use oxcl_frontend::backend::{Kernel, Launch, LaunchError, Length, NdRange};
use oxcl_frontend::fork;
use oxcl_os::float_mode::KernelFloatMode;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use oxcl_frontend::check::enabled;

pub use self::memory::CheckedMemory;
use crate::family::{self, Family};
use crate::jit::{LinkedProgram, RunOptions};
use crate::run::{CpuKernel, run_alone};

/// Those of one program, by index.
#[derive(Default)]
pub struct CheckedKernels(Mutex<FxHashMap<usize, Arc<CheckedKernel>>>);

impl CheckedKernels {
    pub fn get(&self, program: &Arc<LinkedProgram>, index: usize) -> Arc<CheckedKernel> {
        let create = || {
            let (plain, (code, fingerprint, relatives)) = (CpuKernel::new(program.clone(), index), Default::default());
            Arc::new(CheckedKernel { program: program.clone(), index, plain, code, fingerprint, relatives })
        };
        self.0.lock().entry(index).or_insert_with(create).clone()
    }
}

pub struct CheckedKernel {
    program: Arc<LinkedProgram>,
    index: usize,
    /// Answers the client's queries, and never runs.
    plain: Arc<CpuKernel>,
    code: OnceLock<Result<(Checked, Arc<LinkedProgram>), LaunchError>>,
    /// Of the program, once a report has needed it.
    fingerprint: OnceLock<u64>,
    /// The kernels that have run as part of its launches.
    relatives: CheckedKernels,
}

/// A kernel, and what the pass has found out about it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    module: &'a oxcl_ir::Module,
    kernel: &'a oxcl_ir::Kernel,
    checked: &'a Checked,
    owner: &'a CheckedKernel,
}

impl CheckedKernel {
    fn compile(&self) -> Result<(Checked, Arc<LinkedProgram>), LaunchError> {
        let (_mode, _delay) = (KernelFloatMode::enter(), fork::Delay::begin());
        let variable = |symbol: &str| self.program.address_of(symbol);
        let kernel = &self.program.module().kernels[self.index];
        let (checked, module) =
            instrument(&self.program.for_passes(), kernel, self.program.options().layouts, &calls::runtime(&variable))
                .map_err(|error| LaunchError(error.to_string()))?;
        // Lanes gain nothing where each access is a call.
        let options = RunOptions { optimise: false, is_checked: true, ..self.program.options() };
        Ok((checked, LinkedProgram::new(module, options, self.program.coverage.clone()).map_err(LaunchError)?))
    }

    fn code(&self) -> Result<&(Checked, Arc<LinkedProgram>), LaunchError> {
        self.code.get_or_init(|| self.compile()).as_ref().map_err(Clone::clone)
    }

    fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| identity::fingerprint(self.program.module()))
    }

    fn report_unchecked(&self, reason: &str) {
        report::unchecked(self.fingerprint(), &self.program.module().kernels[self.index].name, reason);
    }

    /// A client may ignore the error of a launch, and must not pass the check by that.
    fn reporting_failure<T>(&self, work: impl FnOnce() -> Result<T, LaunchError>) -> Result<T, LaunchError> {
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            self.report_unchecked("the driver has met an internal error");
            resume_unwind(panic)
        });
        result.inspect_err(|LaunchError(reason)| self.report_unchecked(reason))
    }

    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn run(&self, launch: &Launch, family: Option<&Family>) -> Result<(), LaunchError> {
        let (checked, code) = self.code()?;
        let module = self.program.module();
        let subject = Subject { module, kernel: &module.kernels[self.index], checked, owner: self };
        let local = launch.range.local.unwrap_or_else(|| self.suggested_local_size(launch));
        let sub_group_size = self.program.source(self.index).needs.sub_group_size.into();
        let grid = order::Grid::new(&launch.range, local, sub_group_size, checked)?;
        let objects = spans::Objects::new(subject, launch.arguments, &self.program, grid.items())?;
        let run = worker::Run { subject, grid, objects, reports: report::Reports::default() };
        let crew = worker::Crew::new(&run);
        let arguments = &[launch.arguments, &[crew.as_argument()], &run.objects.gates].concat();
        let range = NdRange { local: Some(local), ..launch.range };
        // SAFETY: the caller vouches for its arguments, and the others are those that the pass has added.
        let result = unsafe { run_alone(code.source(0), &Launch { range, arguments, ..*launch }, family) };
        run.reports.sum_up(crew.tallies());
        if run.grid.has_stopped_clock.load(Relaxed) {
            self.report_unchecked("a work-group has synchronised too often to be checked for more data races");
        }
        if run.objects.lacks_memory.load(Relaxed) {
            self.report_unchecked(spans::NO_MEMORY);
        }
        if run.objects.has_foreign_access.load(Relaxed) {
            self.report_unchecked(
                "it accesses memory that OpenCL did not allocate, where bounds and races go unchecked",
            );
        }
        result
    }
}

impl Kernel for CheckedKernel {
    unsafe fn launch(&self, launch: &Launch) -> Result<(), LaunchError> {
        let run = |index, launch: &Launch, family: Option<&Family>| {
            let relative = (index != self.index).then(|| self.relatives.get(&self.program, index));
            // SAFETY: the caller's promise covers what its kernel enqueues.
            unsafe { relative.as_deref().unwrap_or(self).run(launch, family) }
        };
        self.reporting_failure(|| family::launch(&self.program, self.index, launch, &run))
    }

    fn admit(&self, launch: &Launch) -> Result<Length, LaunchError> {
        self.reporting_failure(|| self.code())?;
        self.plain.admit(launch).map(|_| Length::Long)
    }

    fn reads_and_writes(&self, index: usize) -> [bool; 2] {
        let Ok((checked, _)) = self.code() else { return [true; 2] };
        let usage = checked.objects[index].usage;
        [usage.is_read || usage.has_atomics, usage.is_written || usage.has_atomics]
    }

    /// Any launch may report a fault.
    fn has_output(&self) -> bool {
        true
    }

    fn abandon(&self) {
        self.report_unchecked("the process ended before a launch did");
        self.plain.abandon();
    }

    fn max_work_group_size(&self) -> usize {
        self.plain.max_work_group_size()
    }

    fn suggested_local_size(&self, launch: &Launch) -> [usize; 3] {
        self.plain.suggested_local_size(launch)
    }

    fn local_memory_size(&self) -> u64 {
        self.plain.local_memory_size()
    }

    fn private_memory_size(&self) -> u64 {
        self.plain.private_memory_size()
    }

    fn sub_group_size(&self, local: [usize; 3]) -> Option<usize> {
        self.plain.sub_group_size(local)
    }
}
