//! A thread's local and private memory. It is not on the stack, whose size is the client's choice, and not in a
//! thread-local, which is gone when exit handlers run.

use crossbeam_utils::CachePadded;
use memmap2::{MmapMut, MmapRaw};
use oxcl_frontend::backend::LaunchError;
use oxcl_passes::abi::{SCRATCH_ALIGNMENT, SCRATCH_PADDING, Task};
use parking_lot::{Mutex, MutexGuard};

use crate::inspect::coverage::Counters;

/// A larger mapping is not kept for the next launch.
const LARGEST_KEPT: usize = 4 << 20;
const SMALLEST: usize = 256 << 10;

/// By seat, so that a thread finds its own memory in its own cache. No lock is waited for, so that a `fork()` that
/// finds one held does no harm.
static SPARE: [CachePadded<Mutex<Vec<MmapRaw>>>; 256] = [const { CachePadded::new(Mutex::new(Vec::new())) }; _];

fn spare() -> Option<MutexGuard<'static, Vec<MmapRaw>>> {
    SPARE[crate::pool::seat() % SPARE.len()].try_lock()
}

#[derive(Default)]
pub(super) struct Scratch {
    memory: Option<MmapRaw>,
    /// As in [`Task::scratch`].
    pub bounds: [u64; 3],
    /// The address of the list of gangs that bailed out.
    pub list: u64,
    /// As in [`Task::counters`].
    pub counters: u64,
}

impl Scratch {
    pub fn new(local_bytes: u64, private_bytes: u64, list_bytes: u64) -> Result<Self, LaunchError> {
        if local_bytes + private_bytes + list_bytes == 0 {
            return Ok(Self::default());
        }
        let after =
            |start: usize, bytes: u64| (start + bytes as usize).next_multiple_of(SCRATCH_ALIGNMENT) + SCRATCH_PADDING;
        let local = SCRATCH_PADDING;
        let private = after(local, local_bytes);
        let list = after(private, private_bytes);
        let bytes = list + list_bytes as usize;
        let spare = spare().and_then(|mut spare| spare.pop()).filter(|memory| memory.len() >= bytes);
        let fresh = || MmapMut::map_anon(bytes.max(SMALLEST)).map(MmapRaw::from);
        let memory = spare
            .map_or_else(fresh, Ok)
            .map_err(|error| LaunchError(format!("no memory for a work-group: {error}")))?;
        let address = |offset: usize| memory.as_ptr() as u64 + offset as u64;
        Ok(Self { bounds: [local, private, list].map(address), list: address(list), memory: Some(memory), counters: 0 })
    }

    pub fn counting(mut self, counters: Option<&mut Counters>) -> Self {
        self.counters = counters.map_or(0, Counters::address);
        self
    }

    /// With no work yet.
    pub fn task(&self) -> Task {
        Task { scratch: self.bounds, bailed_out: self.list, counters: self.counters, ..Task::default() }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(memory) = self.memory.take().filter(|memory| memory.len() <= LARGEST_KEPT)
            && let Some(mut spare) = spare()
        {
            spare.push(memory);
        }
    }
}
