//! What a running kernel asks of the driver.

use std::sync::OnceLock;

use oxcl_frontend::backend::LaunchError;
use oxcl_ir::{Service, TrapCause};
use oxcl_os::clock;
use oxcl_os::kernel_abi;

use crate::family::Family;
use crate::printf::Output;

/// What the work-items of one launch report to.
#[derive(Default)]
pub(crate) struct Sink<'a> {
    pub output: Output,
    /// The first [`TrapCause`].
    trap: OnceLock<u32>,
    /// A kernel that uses any [`Service`] has one.
    family: Option<&'a Family<'a>>,
}

impl<'a> Sink<'a> {
    #[inline]
    pub fn new(family: Option<&'a Family<'a>>) -> Self {
        Self { family, ..Self::default() }
    }

    /// Fails if a work-item of the kernel has trapped.
    pub fn outcome(&self, kernel: &str) -> Result<(), LaunchError> {
        self.trap.get().map_or(Ok(()), |&cause| {
            let is_deep = cause == TrapCause::DeepRecursion as u32;
            let what = if is_deep { "recursed past the limit" } else { "trapped, or failed an assertion" };
            Err(LaunchError(format!("a work-item of '{kernel}' {what}")))
        })
    }
}

kernel_abi! {
    pub(crate) fn trap(sink: &Sink, cause: u32) {
        sink.trap.get_or_init(|| cause);
    }
}

kernel_abi! {
    pub(crate) fn read_clock() -> u64 {
        clock::now()
    }
}

kernel_abi! {
    /// # Safety
    /// The operands must be what the service takes.
    pub(crate) unsafe fn serve(sink: &Sink, service: usize, first: u64, second: u64) -> u64 {
        // SAFETY: as the caller promises.
        sink.family.zip(Service::from_repr(service)).map_or(0, |(it, service)| unsafe { it.serve(service, first, second) })
    }
}
