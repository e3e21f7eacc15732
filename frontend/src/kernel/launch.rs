//! Validating and enqueuing a launch.

use std::sync::Arc;

use opencl_sys::*;

use super::Kernel;
use super::arguments::{Arguments, Owners};
use crate::area::Access;
use crate::backend::{self, Launch, LaunchError, NdRange, Version};
use crate::error::{Error, Result};
use crate::queue::{Command, Enqueued, Queue};
use crate::scheduler::Profile;
use crate::{ensure, require};

/// The client's arrays. Each is empty if it was null, and otherwise as long as `dimensions`.
#[derive(Clone, Copy)]
pub struct RangeRequest<'a> {
    pub dimensions: u32,
    pub offset: &'a [usize],
    pub global: &'a [usize],
    pub local: &'a [usize],
}

#[inline]
pub(super) fn padded(sizes: &[usize], padding: usize) -> [usize; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(padding))
}

#[inline]
pub(super) fn work_items(sizes: [usize; 3]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

fn out_of_resources(LaunchError(reason): LaunchError) -> Error {
    crate::error!(CL_OUT_OF_RESOURCES, "{reason}")
}

/// A launch that has been validated, and owns all that it needs.
pub(crate) struct ReadyLaunch {
    code: Arc<dyn backend::Kernel>,
    range: NdRange,
    arguments: triomphe::Arc<Arguments>,
    threads: usize,
    default_queue: usize,
    _owners: Owners,
    accesses: Vec<Access>,
}

impl ReadyLaunch {
    #[inline]
    fn for_backend(&self) -> Launch<'_> {
        let Self { range, threads, default_queue, .. } = *self;
        Launch { range, arguments: &self.arguments.values, threads, default_queue }
    }

    #[inline]
    pub fn admit(&self) -> Result<Profile> {
        let length = self.code.admit(&self.for_backend()).map_err(out_of_resources)?;
        let accesses = if self.accesses.is_empty() { Vec::new() } else { self.accesses.clone() };
        Ok(Profile { length, printer: self.code.has_output().then(|| self.code.clone()), accesses })
    }

    /// # Safety
    /// As for [`Kernel::enqueue`].
    #[inline]
    pub unsafe fn run(&self) -> Result {
        // SAFETY: each argument was checked against its parameter, and the owners keep the memory objects alive.
        unsafe { self.code.launch(&self.for_backend()) }.map_err(out_of_resources)
    }
}

impl Kernel {
    /// `None` if there are no work-items.
    #[inline]
    fn range(&self, code: &dyn backend::Kernel, request: RangeRequest) -> Result<Option<NdRange>> {
        let dimensions = request.dimensions;
        ensure!((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "work_dim {dimensions} is not 1, 2 or 3");
        let (offset, global) = (padded(request.offset, 0), padded(request.global, 1));
        if request.global.is_empty() || global.contains(&0) {
            let may_be_empty = self.program.context.description.version >= Version(2, 1, 0);
            ensure!(may_be_empty, CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or holds a 0");
            return Ok(None);
        }
        ensure!(work_items(global) < usize::MAX, CL_INVALID_GLOBAL_WORK_SIZE, "{global:?} has too many work-items");
        let ids_fit = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
        ensure!(ids_fit, CL_INVALID_GLOBAL_OFFSET, "the offset {offset:?} takes ids past the largest size_t");

        let required = self.info.required_work_group_size;
        let local = match request.local {
            [] => required.or_else(|| self.size_for_sub_groups(code, global)),
            given => Some(padded(given, 1)),
        };
        if let Some(local) = local {
            let description = self.program.context.description;
            let required = required.unwrap_or(local);
            ensure!(local == required, CL_INVALID_WORK_GROUP_SIZE, "the kernel requires {required:?}, not {local:?}");
            let limits = description.max_work_item_sizes;
            let fits = (0..3).all(|axis| local[axis] <= limits[axis]);
            ensure!(fits, CL_INVALID_WORK_ITEM_SIZE, "{local:?} exceeds {limits:?}");
            let (items, limit) = (work_items(local), code.max_work_group_size());
            ensure!((1..=limit).contains(&items), CL_INVALID_WORK_GROUP_SIZE, "{local:?} is empty or exceeds {limit}");
            self.check_sub_groups(code, local)?;
            ensure!(
                !self.info.uniform_work_groups && description.has_non_uniform_groups
                    || (0..3).all(|axis| global[axis] % local[axis] == 0),
                CL_INVALID_WORK_GROUP_SIZE,
                "{local:?} does not divide {global:?}, which needs -cl-std=CL2.0 or later, and a device that allows it"
            );
        }
        Ok(Some(NdRange { dimensions, offset, global, local }))
    }

    #[inline]
    fn code_for_queue(&self, queue: &Queue) -> Result<&Arc<dyn backend::Kernel>> {
        queue.context.check_same(&self.program.context, "the kernel")?;
        let code = self.code_for(&queue.device);
        Ok(require!(code, CL_INVALID_PROGRAM_EXECUTABLE, "the program was not built for the queue's device"))
    }

    /// The local size that a launch would get if it named none.
    pub fn suggested_local_size(&self, queue: &Queue, request: RangeRequest) -> Result<[usize; 3]> {
        let code = self.code_for_queue(queue)?;
        let arguments = self.arguments.lock().clone();
        arguments.owners(true)?;
        let range = self.range(&**code, request)?;
        let range = require!(range, CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null or holds a 0");
        let launch =
            Launch { range, arguments: &arguments.values, threads: queue.device.compute_units, default_queue: 0 };
        Ok(range.local.unwrap_or_else(|| code.suggested_local_size(&launch)))
    }

    pub(crate) fn has_all_arguments(&self) -> bool {
        self.arguments.lock().are_all_set()
    }

    /// Validates all of a launch that does not depend on its arguments.
    pub(crate) fn prepare_without_arguments(&self, queue: &Queue, request: RangeRequest) -> Result<Owners> {
        self.range(&**self.code_for_queue(queue)?, request)?;
        self.arguments.lock().owners(false)
    }

    /// `None` if there are no work-items.
    #[inline(always)]
    pub(crate) fn prepare(&self, queue: &Queue, request: RangeRequest) -> Result<Option<ReadyLaunch>> {
        let code = self.code_for_queue(queue)?.clone();
        let arguments = self.arguments.lock().clone();
        let _owners = arguments.owners(true)?;
        let Some(range) = self.range(&*code, request)? else { return Ok(None) };
        let needed = code.local_memory_size().saturating_add(arguments.local_bytes());
        let limit = queue.context.description.local_memory_size;
        ensure!(
            needed <= limit,
            CL_OUT_OF_RESOURCES,
            "the kernel needs {needed} bytes of local memory; the limit is {limit}"
        );
        let default_queue = queue.context.default_queues.get(&queue.device).map_or(0, |queue| queue.handle());
        let (threads, is_discrete) = (queue.device.compute_units, queue.context.description.is_discrete);
        let accesses = if is_discrete { arguments.accesses(self, &*code) } else { Vec::new() };
        Ok(Some(ReadyLaunch { code, range, arguments, threads, default_queue, _owners, accesses }))
    }

    /// # Safety
    /// The kernel runs in the client's process: it must keep to its memory, and SVM arguments must stay valid.
    #[inline]
    pub unsafe fn enqueue(&self, command: Command, request: RangeRequest) -> Enqueued {
        let Some(launch) = self.prepare(command.queue, request)? else { return command.synchronize() };
        // SAFETY: as this function requires.
        command.submit_named(Some(&self.info.name), launch.admit()?, move || unsafe { launch.run() })
    }
}
