//! Runs kernels so that their faults are reported; see `docs/checking.md`.
//!
//! [`oxcl_passes::check`] makes a second program of each kernel, which is launched like any other and calls back here.

mod accesses;
mod barriers;
mod bounds;
mod calls;
mod memory;
mod order;
mod races;
mod report;
mod shortcuts;
mod spans;
mod worker;

use std::sync::{Arc, LazyLock, OnceLock};

use oxcl_frontend::backend::{Kernel, Launch, LaunchError, NdRange};
use oxcl_frontend::fork;
use oxcl_passes::check::{Checked, instrument};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub use self::memory::CheckedMemory;
use crate::launch::{CpuKernel, LinkedProgram, RunOptions};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Off,
    On,
    /// Work-items that write the same value race too.
    Strict,
}

static MODE: LazyLock<Mode> = LazyLock::new(|| match std::env::var("OXCL_CHECK").as_deref() {
    Err(_) | Ok("" | "0" | "off") => Mode::Off,
    Ok("strict") => Mode::Strict,
    Ok(_) => Mode::On,
});

pub fn enabled() -> bool {
    *MODE != Mode::Off
}

/// Those of one program, by index.
#[derive(Default)]
pub struct CheckedKernels(Mutex<FxHashMap<usize, Arc<CheckedKernel>>>);

impl CheckedKernels {
    pub fn get(&self, program: &Arc<LinkedProgram>, index: usize) -> Arc<dyn Kernel> {
        let create = || {
            let (plain, code) = (program.kernel(index), OnceLock::new());
            Arc::new(CheckedKernel { program: program.clone(), index, plain, code })
        };
        self.0.lock().entry(index).or_insert_with(create).clone()
    }
}

struct CheckedKernel {
    program: Arc<LinkedProgram>,
    index: usize,
    /// Answers the client's queries, and never runs.
    plain: Arc<CpuKernel>,
    code: OnceLock<Result<(Checked, Arc<CpuKernel>), LaunchError>>,
}

/// A kernel, and what the pass has found out about it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    module: &'a oxcl_ir::Module,
    kernel: &'a oxcl_ir::Kernel,
    checked: &'a Checked,
}

impl CheckedKernel {
    fn compile(&self) -> Result<(Checked, Arc<CpuKernel>), LaunchError> {
        let _delay = fork::Delay::begin();
        let variable = |symbol: &str| self.program.address_of(symbol);
        let kernel = &self.program.module().kernels[self.index];
        let (checked, module) = instrument(&self.program.for_passes(), kernel, &calls::runtime(&variable))
            .map_err(|error| LaunchError(error.to_string()))?;
        // Lanes gain nothing where each access is a call.
        let options = RunOptions { optimise: false, is_checked: true, ..self.program.options() };
        Ok((checked, LinkedProgram::new(module, options).map_err(LaunchError)?.kernel(0)))
    }
}

impl Kernel for CheckedKernel {
    unsafe fn launch(&self, launch: &Launch) -> Result<(), LaunchError> {
        let (checked, code) = self.code.get_or_init(|| self.compile()).as_ref().map_err(Clone::clone)?;
        let module = self.program.module();
        let subject = Subject { module, kernel: &module.kernels[self.index], checked };
        let local = launch.range.local.unwrap_or_else(|| self.suggested_local_size(launch));
        let grid = order::Grid::new(&launch.range, local, checked)?;
        let objects = spans::Objects::new(subject, launch.arguments, &self.program, grid.items())?;
        let run = worker::Run { subject, grid, objects, reports: report::Reports::default() };
        let crew = worker::Crew::new(&run);
        let arguments = &[launch.arguments, &[crew.as_argument()], &run.objects.gates].concat();
        let range = NdRange { local: Some(local), ..launch.range };
        // SAFETY: the caller vouches for its arguments, and the others are those that the pass has added.
        let result = unsafe { code.launch(&Launch { range, arguments, ..*launch }) };
        run.reports.sum_up(crew.tallies());
        result
    }

    fn is_brief(&self, _: &Launch) -> bool {
        false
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
