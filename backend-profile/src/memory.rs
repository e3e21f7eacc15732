//! Memory that runs out when the described device's would, and that does not start as zeros.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use oxcl_frontend::backend::{Allocation, Direction, FillColor, ImageFormat, Memory, MemoryError, Strided};
use smallvec::SmallVec;

/// A NaN as a float and as a double, and far from zero as any integer.
const GARBAGE: [u8; 4] = [0xA5, 0xA5, 0xF5, 0x7F];

/// Programs ask for far more than they use, and memory that is written takes real memory.
const MOST_GARBAGE: usize = 256 << 20;

pub struct OwnMemory {
    inner: &'static dyn Memory,
    free: Arc<AtomicU64>,
}

struct Reservation {
    size: u64,
    free: Arc<AtomicU64>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.free.fetch_add(self.size, Relaxed);
    }
}

struct Counted {
    inner: Box<dyn Allocation>,
    _reservation: Reservation,
}

impl Allocation for Counted {
    fn address(&self) -> usize {
        self.inner.address()
    }
}

impl OwnMemory {
    pub fn new(inner: &'static dyn Memory, capacity: u64) -> Self {
        Self { inner, free: AtomicU64::new(capacity).into() }
    }
}

impl Memory for OwnMemory {
    fn allocate(&self, size: usize, alignment: usize) -> Option<Box<dyn Allocation>> {
        self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(size as u64)).ok()?;
        let _reservation = Reservation { size: size as u64, free: self.free.clone() };
        let inner = self.inner.allocate(size, alignment)?;
        // A fill would tell the checker that the memory has been written.
        let start = std::ptr::with_exposed_provenance_mut(inner.address());
        // SAFETY: the memory is new, and at least this long.
        let (words, rest) = unsafe { std::slice::from_raw_parts_mut(start, size.min(MOST_GARBAGE)) }.as_chunks_mut();
        words.fill(GARBAGE);
        rest.fill(GARBAGE[0]);
        Some(Box::new(Counted { inner, _reservation }))
    }

    unsafe fn copy(
        &self,
        direction: Direction,
        from: Strided,
        to: Strided,
        extent: [usize; 3],
    ) -> Result<(), MemoryError> {
        // SAFETY: as the caller promises.
        unsafe { self.inner.copy(direction, from, to, extent) }
    }

    unsafe fn fill(&self, to: Strided, extent: [usize; 3], pattern: &[u8]) -> Result<(), MemoryError> {
        // SAFETY: as the caller promises.
        unsafe { self.inner.fill(to, extent, pattern) }
    }

    fn map(&self, region: Strided, extent: [usize; 3], is_writable: bool) -> Result<(), MemoryError> {
        self.inner.map(region, extent, is_writable)
    }

    fn is_unwritten(&self, region: Strided, extent: [usize; 3]) -> bool {
        self.inner.is_unwritten(region, extent)
    }

    fn pack_color(&self, format: ImageFormat, color: FillColor) -> SmallVec<[u8; 16]> {
        self.inner.pack_color(format, color)
    }
}
