//! Calls machine code for a box of ids: first its gangs, and then other code for what those leave over.

use std::time::{Duration, Instant};

use oxcl_frontend::backend::LaunchError;
use oxcl_passes::FalseClaim;
use oxcl_passes::abi::Task;

use super::execute::Job;
use super::range::Tile;
use super::scratch::Scratch;
use crate::jit::{Contender, Rest, Routine, on_large_stack, self_check_failure};

const FRAME_ON_ANY_STACK: u32 = 64 << 10;

pub(super) fn with_room_for(
    frame_bytes: u32,
    work: impl FnOnce() -> Result<(), LaunchError> + Send,
) -> Result<(), LaunchError> {
    if frame_bytes <= FRAME_ON_ANY_STACK { work() } else { on_large_stack(frame_bytes as usize, work) }
}

#[derive(Clone, Copy)]
pub(super) struct Caller<'a> {
    pub job: &'a Job<'a>,
    pub contender: &'a Contender,
    /// As [`oxcl_passes::abi`] says.
    pub launch: &'a [u64],
    pub scratch: &'a Scratch,
}

/// The work-items that gangs did not run.
#[derive(Default)]
pub(super) struct Left {
    pub bailed_out: u64,
    /// With those that bailed out.
    pub all: u64,
    /// What other code took for them.
    pub time: Duration,
}

impl Caller<'_> {
    /// Runs every work-item of the tile.
    ///
    /// # Safety
    /// The launch must be of the kind that the code was made for. The scratch memory must be this thread's, large
    /// enough for the local and private memory and for a list of all gangs of the tile.
    pub unsafe fn run(&self, tile: Tile) -> Result<Left, LaunchError> {
        let (Self { job, launch, scratch, .. }, routine) = (*self, &*self.contender.routine);
        if job.range.by_groups || routine.plan.takes_any_row() {
            // SAFETY: as the caller promises.
            return unsafe { call(routine, launch, scratch, tile) }.map(|_| Left::default());
        }
        let (along, lanes) = (usize::from(routine.plan.dimension()), u64::from(routine.plan.lanes()));
        let (start, end) = (tile.start[along], tile.end[along]);
        let first = end.min(start + job.range.geometry.global_offset[along].wrapping_sub(start) % lanes);
        let whole = tile.with(along, first, end - (end - first) % lanes);
        // SAFETY: as the caller promises; and aligned gangs fill `whole` exactly.
        let bailed_out = if whole.volume() > 0 { unsafe { call(routine, launch, scratch, whole) }? } else { &[] };
        let bailed_items = bailed_out.len() as u64 * lanes;
        let left = Left {
            bailed_out: bailed_items,
            all: bailed_items + (tile.volume() - whole.volume()),
            time: Duration::ZERO,
        };
        if left.all == 0 {
            return Ok(left);
        }
        let other = match &self.contender.rest {
            Rest::Own(other) => other,
            Rest::General => job.variant.general.for_rest(job.source)?,
        };
        let (mut own, started) = (Scratch::new(0, other.private_bytes([1; 3]), 0)?, Instant::now());
        own.counters = scratch.counters;
        let run = |rest: Tile| match rest.volume() {
            0 => Ok(()),
            // SAFETY: that code takes rows of any length and keeps no list, and rows have no local memory.
            _ => unsafe { call(other, launch, &own, rest) }.map(drop),
        };
        // Gangs that bail out at a bound lie one after another across the rows.
        let across = usize::from(along == 0);
        let is_next = |a: &[u64; 3], b: &[u64; 3]| (0..3).all(|d| b[d] == a[d] + u64::from(d == across));
        let run_rest = || {
            for gangs in bailed_out.chunk_by(is_next) {
                let (first, last) = (gangs[0], gangs[gangs.len() - 1]);
                run(Tile { start: first, end: last.map(|id| id + 1) }.with(along, first[along], first[along] + lanes))?;
            }
            run(tile.with(along, start, first))?;
            run(tile.with(along, whole.end[along], end))
        };
        with_room_for(other.frame_bytes(), run_rest)?;
        Ok(Left { time: started.elapsed(), ..left })
    }
}

/// Gives the first ids of the gangs that bailed out.
unsafe fn call<'a>(
    routine: &Routine,
    launch: &[u64],
    scratch: &'a Scratch,
    tile: Tile,
) -> Result<&'a [[u64; 3]], LaunchError> {
    let mut task = Task { start: tile.start, end: tile.end, ..scratch.task() };
    // SAFETY: the caller vouches for the arguments.
    unsafe { routine.entry()(launch.as_ptr(), &raw mut task) };
    if let Some(claim) = FalseClaim::decode(task.false_claim) {
        return Err(self_check_failure(&format_args!("{claim}, in code that is {routine}")));
    }
    Ok(match (task.bailed_out - scratch.list) as usize / size_of::<[u64; 3]>() {
        0 => &[],
        // SAFETY: the code has just written this many entries.
        count => unsafe { std::slice::from_raw_parts(scratch.list as *const _, count) },
    })
}
