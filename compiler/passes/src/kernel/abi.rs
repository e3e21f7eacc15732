//! How the backend calls a lowered kernel.
//!
//! Its entry takes two addresses. The first, the launch, has a [`Geometry`] and then one word for each argument: a
//! scalar's bits, the address of a vector, struct, buffer or image descriptor, or the offset of a local argument in local
//! memory. The second has a [`Task`].

/// A vector access to local or private memory may reach this far outside it.
pub const SCRATCH_PADDING: usize = 512;
/// Of local and of private memory: that of the largest OpenCL type. Code that needs more rounds their starts up.
pub const SCRATCH_ALIGNMENT: usize = 128;

/// What all work-items of a launch, or of its part with one local size, share.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    pub local_size: [u64; 3],
    pub enqueued_local_size: [u64; 3],
    pub groups: [u64; 3],
    /// The first argument of the host's `printf`, and of its other services.
    pub sink: u64,
}

impl Geometry {
    /// As it lies in memory.
    pub fn words(&self) -> [u64; 16] {
        let triples = [self.global_size, self.global_offset, self.local_size, self.enqueued_local_size, self.groups];
        std::array::from_fn(|index| triples.as_flattened().get(index).copied().unwrap_or(self.sink))
    }
}

/// The work of one call.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Task {
    /// A box, not empty, of group ids or of global ids. Without a mask, gangs must fill it exactly, and
    /// start a multiple of their length after the global offset.
    pub start: [u64; 3],
    pub end: [u64; 3],
    /// Where local memory starts, where private memory starts, and where that ends.
    pub scratch: [u64; 3],
    /// Where the next gang that bails out writes its first ids, as a `[u64; 3]`; the call advances it.
    pub bailed_out: u64,
    /// Zero, until self-checking code puts a [`FalseClaim`](crate::FalseClaim) here.
    pub false_claim: u64,
    /// The address of this thread's `u64` for each [`Op::Count`](oxcl_ir::Op::Count).
    pub counters: u64,
}

/// Takes the place of the task in [code for a debugger](super::Stepwise), which runs one work-item.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct WorkItem {
    /// Only its scratch memory and its counters are used.
    pub task: Task,
    pub global_id: [u64; 3],
    pub local_id: [u64; 3],
    pub group_id: [u64; 3],
    pub local_size: [u64; 3],
    pub linear_local_id: u64,
    pub dimensions: u64,
    /// For the host's function that pauses the work-item.
    pub context: u64,
}
