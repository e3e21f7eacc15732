//! Runs a launch for a debugger: in the order of the ids, and on one thread unless work-items may wait for one another.
//!
//! Each work-item is a coroutine that pauses at a barrier. To a debugger a barrier is then a call that returns, so
//! stepping over it stays with the same work-item.

use std::array::from_fn;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use oxcl_frontend::backend::LaunchError;
use oxcl_os::float_mode::KernelFloatMode;
use oxcl_os::kernel_abi;
use oxcl_passes::abi::{Geometry, SCRATCH_ALIGNMENT, WorkItem};

use super::arguments::Arguments;
use super::range::Range;
use super::scratch::Scratch;
use crate::inspect::records;
use crate::jit::{Source, StepwiseCode};
use crate::pool;
use crate::services::Sink;

/// For `printf` and the host's other services, and for a signal handler of the client's.
const HOST_STACK_BYTES: u64 = 128 << 10;

/// A work-item's part of the private memory, where `to_private` expects its variables.
struct PrivateStack(std::ops::Range<u64>);

// SAFETY: it is aligned, and larger than all that the code puts on it, so it needs no guard page.
unsafe impl Stack for PrivateStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end as usize).expect("memory is not at zero")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start as usize).expect("memory is not at zero")
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        let (base, limit) = (self.0.end as usize, self.0.start as usize);
        corosensei::stack::StackTebFields {
            StackBase: base,
            StackLimit: limit,
            DeallocationStack: limit,
            GuaranteedStackBytes: 0,
        }
    }

    /// All of it is committed, so its limit never moves.
    #[cfg(windows)]
    fn update_teb_fields(&mut self, _: usize, _: usize) {}
}

kernel_abi! {
    fn pause(context: &Yielder<(), bool>, has_ended: bool) {
        context.suspend(has_ended);
    }
}

fn ids(index: u64, size: [u64; 3]) -> [u64; 3] {
    [index % size[0], index / size[0] % size[1], index / size[0] / size[1]]
}

struct Run<'a> {
    code: &'a StepwiseCode,
    range: &'a Range,
    launch: &'a [u64],
    stack_bytes: u64,
}

/// # Safety
/// As for [`Kernel::launch`](oxcl_frontend::backend::Kernel::launch).
pub(super) unsafe fn run(
    source: Source,
    range: &Range,
    arguments: &Arguments,
    sink: &Sink,
    threads: usize,
) -> Result<(), LaunchError> {
    let code = source.stepwise_code(pause as *const () as u64)?;
    let geometry = Geometry { sink: &raw const *sink as u64, ..range.geometry };
    let launch = &[&geometry.words()[..], &arguments.words].concat();
    let stack_bytes = (code.stack_bytes + HOST_STACK_BYTES).next_multiple_of(SCRATCH_ALIGNMENT as u64);
    let stacks = if source.needs.has_barriers { geometry.local_size.iter().product() } else { 1 };
    let (run, next, failure) = (Run { code, range, launch, stack_bytes }, AtomicU64::new(0), OnceLock::new());
    let groups = geometry.groups.iter().fold(1, |count: u64, &length| count.saturating_mul(length));
    let take_groups = || {
        let _mode = KernelFloatMode::flushing(source.program.options().flush_denormals);
        let (_entry, mut counters) = (records::enter(&source.kernel.name), source.program.counters());
        let scratch = Scratch::new(arguments.local_bytes, stacks * stack_bytes, 0)?.counting(counters.as_mut());
        while let Some(group) = Some(next.fetch_add(1, Relaxed)).filter(|&group| group < groups) {
            // SAFETY: the caller vouches for the arguments, and the scratch memory has the stacks.
            unsafe { run.group(ids(group, geometry.groups), &scratch) };
        }
        Ok(())
    };
    let threads = if source.needs.may_wait() { threads } else { 1 };
    pool::run(threads, &|| _ = take_groups().map_err(|error| failure.set(error)));
    failure.into_inner().map_or(Ok(()), Err)
}

impl Run<'_> {
    unsafe fn group(&self, group_id: [u64; 3], scratch: &Scratch) {
        let Geometry { global_size, global_offset, enqueued_local_size: full, .. } = self.range.geometry;
        let local_size = from_fn(|d| full[d].min(global_size[d] - group_id[d] * full[d]));
        let (entry, launch, mut paused) = (self.code.entry(), self.launch.as_ptr(), Vec::new());
        for linear_local_id in 0..local_size.iter().product() {
            let (task, local_id, dimensions) =
                (scratch.task(), ids(linear_local_id, local_size), self.range.dimensions.into());
            let global_id = from_fn(|d| global_offset[d] + group_id[d] * full[d] + local_id[d]);
            let item =
                WorkItem { task, global_id, local_id, group_id, local_size, linear_local_id, dimensions, context: 0 };
            let start = scratch.bounds[1] + paused.len() as u64 * self.stack_bytes;
            let mut item = Coroutine::with_stack(PrivateStack(start..start + self.stack_bytes), move |context, ()| {
                // SAFETY: as the caller promises.
                unsafe { entry(launch, &WorkItem { context: &raw const *context as u64, ..item }, 0) }
            });
            if reaches_barrier(&mut item) {
                paused.push(item);
            }
        }
        while !paused.is_empty() {
            paused.retain_mut(reaches_barrier);
        }
    }
}

fn reaches_barrier(item: &mut Coroutine<(), bool, (), PrivateStack>) -> bool {
    let reaches = item.resume(()) == CoroutineResult::Yield(false);
    if !reaches {
        // SAFETY: a work-item that has trapped leaves nothing on its stack that must be dropped.
        unsafe { item.force_reset() };
    }
    reaches
}
