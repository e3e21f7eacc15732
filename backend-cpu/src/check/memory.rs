//! Remembers which bits of the driver's allocations have been written.

use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memmap2::MmapRaw;
use oxcl_frontend::backend::{Allocation, Direction, FillColor, ImageFormat, Memory, MemoryError, Strided};
use parking_lot::RwLock;
use smallvec::SmallVec;

use crate::memory::HostMemory;

/// Below this, clearing memory is quicker than mapping it.
const SMALLEST_MAPPING: u64 = 64 << 10;

/// Cleared memory that is reached by its address. A large block costs only the pages that are touched.
pub(super) enum Zeroed {
    Heap(Box<[AtomicU64]>),
    Mapped(MmapRaw),
}

impl Zeroed {
    /// `is_dense` says that most of it will be touched.
    pub fn new(bytes: u64, is_dense: bool) -> Option<Self> {
        if bytes < SMALLEST_MAPPING {
            return Some(Self::Heap(iter::repeat_with(AtomicU64::default).take(bytes.div_ceil(8) as usize).collect()));
        }
        Some(Self::Mapped(oxcl_os::memory::map_sparse(bytes as usize, is_dense).ok()?.into()))
    }

    pub fn address(&self) -> u64 {
        match self {
            Self::Heap(words) => words.as_ptr() as u64,
            Self::Mapped(mapping) => mapping.as_ptr() as u64,
        }
    }
}

/// Has a bit set for each bit of an allocation that is initialised.
pub(super) struct Mirror {
    pub start: u64,
    pub size: u64,
    bits: Zeroed,
    /// At least this many of the first bytes are initialised.
    prefix: AtomicU64,
}

/// By start.
static MIRRORS: RwLock<BTreeMap<u64, Arc<Mirror>>> = RwLock::new(BTreeMap::new());

impl Mirror {
    /// Of the allocation that holds this address, or ends there.
    pub fn around(address: u64) -> Option<Arc<Self>> {
        let mirrors = MIRRORS.read();
        mirrors.range(..=address).next_back().map(|(_, it)| it).filter(|it| address - it.start <= it.size).cloned()
    }

    pub fn holding(address: u64, size: u64) -> Option<Arc<Self>> {
        Self::around(address).filter(|mirror| size <= mirror.start + mirror.size - address)
    }

    /// What to add to an address in the allocation.
    pub fn distance(&self) -> u64 {
        self.bits.address().wrapping_sub(self.start)
    }

    /// Says that the bytes from this address on may have lost their values.
    pub fn spoil(&self, address: u64) {
        if address - self.start < self.prefix.load(Relaxed) {
            self.prefix.fetch_min(address - self.start, Relaxed);
        }
    }

    /// How many of the `size` bytes at `address` are known to be initialised without a gap.
    pub fn initialised(&self, address: u64, size: u64) -> u64 {
        let (known, offset) = (self.prefix.load(Relaxed), address - self.start);
        let unknown = (offset + size).saturating_sub(known) as usize;
        // SAFETY: the range lies in the mirror.
        let rest = unsafe { std::slice::from_raw_parts((self.bits.address() + known) as *const u8, unknown) };
        let blocks = 64 * rest.as_chunks::<64>().0.iter().take_while(|&block| *block == [!0; 64]).count();
        let prefix = known + (blocks + rest[blocks..].iter().take_while(|&&byte| byte == !0).count()) as u64;
        // A change meanwhile is to a lower or an equally true value.
        let _ = self.prefix.compare_exchange(known, prefix, Relaxed, Relaxed);
        prefix.saturating_sub(offset).min(size)
    }
}

struct Mirrored(Box<dyn Allocation>);

impl Allocation for Mirrored {
    fn address(&self) -> usize {
        self.0.address()
    }
}

impl Drop for Mirrored {
    fn drop(&mut self) {
        MIRRORS.write().remove(&(self.address() as u64));
    }
}

pub struct CheckedMemory(pub HostMemory);

/// From a region's first byte to the end of its last row, if it has one.
fn reach(region: Strided, [width, rows, slices]: [usize; 3]) -> Option<u64> {
    Some((slices.checked_sub(1)? * region.slice_pitch + rows.checked_sub(1)? * region.row_pitch + width) as u64)
}

/// The mirror of a region, and the region's place in it.
fn reflect(region: Strided, extent: [usize; 3]) -> Option<(Arc<Mirror>, Strided)> {
    let mirror = Mirror::holding(region.address as u64, reach(region, extent)?)?;
    let address = region.address.wrapping_add(mirror.distance() as usize);
    Some((mirror, Strided { address, ..region }))
}

impl Memory for CheckedMemory {
    fn allocate(&self, size: usize, alignment: usize) -> Option<Box<dyn Allocation>> {
        let (memory, size) = (self.0.allocate(size, alignment)?, size as u64);
        let (start, bits) = (memory.address() as u64, Zeroed::new(size, true)?);
        MIRRORS.write().insert(start, Arc::new(Mirror { start, size, bits, prefix: AtomicU64::new(0) }));
        Some(Box::new(Mirrored(memory)))
    }

    unsafe fn copy(
        &self,
        direction: Direction,
        from: Strided,
        to: Strided,
        extent: [usize; 3],
    ) -> Result<(), MemoryError> {
        // SAFETY: as the caller promises.
        unsafe { self.0.copy(direction, from, to, extent) }?;
        let has_gaps = |(mirror, _): &(Arc<Mirror>, _)| {
            reach(from, extent).is_some_and(|size| mirror.initialised(from.address as u64, size) < size)
        };
        let Some(((_source, from), (target, reflected))) =
            reflect(from, extent).filter(has_gaps).zip(reflect(to, extent))
        else {
            return self.map(to, extent, true);
        };
        // SAFETY: the regions lie in their mirrors, as they lie to one another in the allocations.
        unsafe { self.0.copy(direction, from, reflected, extent) }?;
        target.spoil(to.address as u64);
        Ok(())
    }

    unsafe fn fill(&self, to: Strided, extent: [usize; 3], pattern: &[u8]) -> Result<(), MemoryError> {
        // SAFETY: as the caller promises.
        unsafe { self.0.fill(to, extent, pattern) }?;
        self.map(to, extent, true)
    }

    /// What the client may write counts as written.
    fn map(&self, region: Strided, extent: [usize; 3], is_writable: bool) -> Result<(), MemoryError> {
        let Some((_mirror, reflected)) = reflect(region, extent).filter(|_| is_writable) else { return Ok(()) };
        // SAFETY: the region lies in the mirror.
        unsafe { self.0.fill(reflected, extent, &[!0]) }
    }

    fn is_unwritten(&self, region: Strided, extent: [usize; 3]) -> bool {
        let Some(((_mirror, reflected), size)) = reflect(region, extent).zip(reach(region, extent)) else {
            return false;
        };
        // SAFETY: the region lies in the mirror.
        let bits = unsafe { std::slice::from_raw_parts(reflected.address as *const u8, size as usize) };
        size > 0 && bits.iter().all(|&byte| byte == 0)
    }

    fn pack_color(&self, format: ImageFormat, color: FillColor) -> SmallVec<[u8; 16]> {
        self.0.pack_color(format, color)
    }
}

/// Whether the process has memory there.
pub(super) fn is_mapped(address: u64, bytes: u64) -> bool {
    address.checked_add(bytes).is_some_and(|end| oxcl_os::pages::exist(&(address as usize..end as usize)))
}
