//! What a kernel's source alone says of its launches: which can run, and which are certain to be short.
//!
//! The sizes are those before optimisation, so that no answer depends on the code that a launch happens to get.

use oxcl_frontend::backend::LaunchError;
use oxcl_passes::Calls;

use super::Source;
use crate::device::MAX_WORK_GROUP_SIZE;

/// For the private variables of the work-items that one thread has under way.
const LARGEST_PRIVATE: u64 = 1 << 30;
/// This many instructions take a few milliseconds at worst.
const MOST_SHORT_INSTRUCTIONS: u64 = 1 << 24;
/// A larger kernel takes longer than that to compile, which any launch may have to do.
const LARGEST_SHORT_KERNEL: u64 = 10_000;
/// What a copy moves in the time of an instruction.
const COPIED_BYTES: u64 = 64;

pub(crate) struct Limits {
    /// Why no launch can run.
    pub refusal: Option<LaunchError>,
    pub largest_group: usize,
    /// A launch of no more work-items ends soon, whatever its arguments and its memory hold.
    pub most_short_items: u64,
}

impl Limits {
    pub fn of(source: Source) -> Self {
        let needs = source.needs;
        // Subroutines share their memory among their calls.
        let inlined_bytes = if source.tuned_calls() == Calls::All { 0 } else { needs.array_bytes };
        let item_bytes = needs.private_bytes.max(inlined_bytes).max(1);
        let fewest_bytes = item_bytes.saturating_mul(needs.fewest_lanes().into());
        let refusal = match needs.check_size(source.tuned_calls()) {
            Err(error) => Some(error.to_string()),
            Ok(()) => (fewest_bytes > LARGEST_PRIVATE).then(|| {
                format!("the kernel needs {fewest_bytes} bytes of private memory; the limit is {LARGEST_PRIVATE}")
            }),
        };
        // Without barriers, each work-item ends before the next takes over its memory.
        let fitting = if needs.has_barriers { LARGEST_PRIVATE / item_bytes } else { u64::MAX };
        // Printing waits for whoever reads the output.
        // Code for sub-groups is never quick to make.
        let is_plain = !needs.has_loops && !needs.has_printf && !needs.has_sub_groups;
        let is_bounded = is_plain && !source.is_stepwise() && needs.instructions <= LARGEST_SHORT_KERNEL;
        let item_work = needs.instructions.saturating_mul(needs.largest_copy.div_ceil(COPIED_BYTES).max(1));
        Self {
            refusal: refusal.map(LaunchError),
            largest_group: 1 << fitting.clamp(1, MAX_WORK_GROUP_SIZE as u64).ilog2(),
            most_short_items: if is_bounded { MOST_SHORT_INSTRUCTIONS / item_work.max(1) } else { 0 },
        }
    }
}
