//! Allocating memory, and copying and filling it on all cores.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use memmap2::MmapMut;
use oxcl_frontend::backend::{Allocation, Direction, FillColor, ImageFormat, Memory, MemoryError, Strided};
use oxcl_os::float_mode::KernelFloatMode;
use oxcl_os::memory::advise_huge_pages;
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{pixel, pool};

/// The size of the widest type, `long16`.
pub const ALIGNMENT: usize = 128;

const HUGE_PAGE: usize = 2 << 20;

/// A smaller transfer ends before a worker has woken.
const PARALLEL_BYTES: usize = 1 << 20;

/// What a thread takes of a transfer at a time. Every pattern's length divides it.
const SHARE_BYTES: usize = 256 << 10;

/// The system promises more memory than it has, and kills the process later; so the driver counts for itself.
static ALLOCATED: AtomicU64 = AtomicU64::new(0);

pub struct HostMemory {
    capacity: u64,
    threads: usize,
}

/// Bytes counted in `ALLOCATED`.
struct Reservation(u64);

impl Drop for Reservation {
    fn drop(&mut self) {
        ALLOCATED.fetch_sub(self.0, Ordering::Relaxed);
    }
}

struct HeapBlock {
    address: usize,
    layout: Layout,
    _reservation: Reservation,
}

impl Allocation for HeapBlock {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for HeapBlock {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { alloc::dealloc(pointer(self.address), self.layout) };
    }
}

/// Starts at the first huge page inside its mapping.
struct MappedBlock {
    /// There until the block is dropped.
    mapping: Option<MmapMut>,
    address: usize,
    _reservation: Reservation,
}

/// Clearing fresh pages costs more than filling them, so the last few mappings are kept for buffers of their size.
/// The lock is only ever tried, since `fork()` may have left it held.
static SPARE_MAPPINGS: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());
const MOST_SPARE_BYTES: usize = 128 << 20;

/// As an offset.
fn first_huge_page(mapping: &MmapMut) -> usize {
    mapping.as_ptr().addr().wrapping_neg() % HUGE_PAGE
}

impl MappedBlock {
    fn new(size: usize, _reservation: Reservation) -> Option<Self> {
        // Buffers of nearly one size share their mappings, and waste a sixteenth at most.
        let size = size.next_multiple_of((size.next_power_of_two() / 32).min(HUGE_PAGE));
        let length = size + HUGE_PAGE;
        let spare = SPARE_MAPPINGS.try_lock().and_then(|mut spares| {
            let index = spares.iter().rposition(|spare| spare.len() == length)?;
            Some(spares.remove(index))
        });
        let mapping = spare.or_else(|| {
            let without_spares = |_| {
                SPARE_MAPPINGS.try_lock().into_iter().for_each(|mut spares| spares.clear());
                MmapMut::map_anon(length)
            };
            let mapping = MmapMut::map_anon(length).or_else(without_spares).ok()?;
            // A huge page that the block only reaches into would take its whole size.
            let end = first_huge_page(&mapping) + size / HUGE_PAGE * HUGE_PAGE;
            advise_huge_pages(&mapping, 0..length, true);
            if !size.is_multiple_of(HUGE_PAGE) {
                advise_huge_pages(&mapping, end..length, false);
            }
            Some(mapping)
        })?;
        let address = mapping.as_ptr().expose_provenance() + first_huge_page(&mapping);
        Some(Self { mapping: Some(mapping), address, _reservation })
    }
}

impl Drop for MappedBlock {
    fn drop(&mut self) {
        let Some(mut spares) = SPARE_MAPPINGS.try_lock() else { return };
        spares.extend(self.mapping.take_if(|mapping| mapping.len() <= MOST_SPARE_BYTES));
        while spares.iter().map(|spare| spare.len()).sum::<usize>() > MOST_SPARE_BYTES {
            spares.remove(0);
        }
    }
}

impl Allocation for MappedBlock {
    fn address(&self) -> usize {
        self.address
    }
}

fn pointer(address: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address)
}

impl HostMemory {
    pub fn new(capacity: u64, threads: usize) -> Self {
        Self { capacity, threads }
    }

    /// Calls `piece` with its address in each of `places` and its length, for pieces of rows that cover `extent`.
    #[inline]
    fn for_each_piece<const N: usize>(
        &self,
        places: [Strided; N],
        extent: [usize; 3],
        piece: impl Fn([usize; N], usize) + Sync,
    ) {
        let [width, rows, slices] = extent;
        let total = width * rows * slices;
        let is_contiguous = places
            .iter()
            .all(|place| (rows == 1 || place.row_pitch == width) && (slices == 1 || place.slice_pitch == width * rows));
        // `start` and `end` count the box's bytes without its padding.
        let cover = |mut start: usize, end: usize| {
            if is_contiguous {
                return piece(places.map(|place| place.address + start), end - start);
            }
            let (mut x, mut row, mut slice) = (start % width, start / width % rows, start / width / rows);
            while start < end {
                let length = (width - x).min(end - start);
                piece(
                    places.map(|place| place.address + slice * place.slice_pitch + row * place.row_pitch + x),
                    length,
                );
                start += length;
                (x, row, slice) = if row + 1 == rows { (0, 0, slice + 1) } else { (0, row + 1, slice) };
            }
        };
        if total < PARALLEL_BYTES || self.threads == 1 {
            return cover(0, total);
        }
        let next = AtomicUsize::new(0);
        pool::run(self.threads.min(total / SHARE_BYTES), &|| {
            let starts = std::iter::repeat_with(|| next.fetch_add(SHARE_BYTES, Ordering::Relaxed));
            starts.take_while(|&start| start < total).for_each(|start| cover(start, total.min(start + SHARE_BYTES)));
        });
    }
}

impl Memory for HostMemory {
    fn allocate(&self, size: usize, alignment: usize) -> Option<Box<dyn Allocation>> {
        let grow = |allocated: u64| allocated.checked_add(size as u64).filter(|&total| total <= self.capacity);
        ALLOCATED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).ok()?;
        let _reservation = Reservation(size as u64);
        if size >= HUGE_PAGE {
            return Some(Box::new(MappedBlock::new(size, _reservation)?));
        }
        let layout = Layout::from_size_align(size.max(1), alignment).ok()?.pad_to_align();
        // SAFETY: the layout is not empty.
        let address = unsafe { alloc::alloc(layout) }.expose_provenance();
        if address == 0 { None } else { Some(Box::new(HeapBlock { address, layout, _reservation })) }
    }

    unsafe fn copy(&self, _: Direction, from: Strided, to: Strided, extent: [usize; 3]) -> Result<(), MemoryError> {
        self.for_each_piece([from, to], extent, |[from, to], length| {
            // SAFETY: both pieces lie in regions that the caller vouches for.
            unsafe { ptr::copy(pointer(from), pointer(to), length) }
        });
        Ok(())
    }

    unsafe fn fill(&self, to: Strided, extent: [usize; 3], pattern: &[u8]) -> Result<(), MemoryError> {
        let mut block = [0; ALIGNMENT];
        block[..pattern.len()].copy_from_slice(pattern);
        for doubling in pattern.len().ilog2()..ALIGNMENT.ilog2() {
            block.copy_within(..1 << doubling, 1 << doubling);
        }
        let is_one_byte = pattern.iter().all(|&byte| byte == block[0]);
        self.for_each_piece([to], extent, |[to], length| {
            // SAFETY: the piece lies in a region that the caller vouches for, and no other piece overlaps it.
            let piece = unsafe { std::slice::from_raw_parts_mut(pointer(to), length) };
            if is_one_byte {
                return piece.fill(block[0]);
            }
            let (blocks, rest) = piece.as_chunks_mut();
            blocks.fill(block);
            rest.copy_from_slice(&block[..rest.len()]);
        });
        Ok(())
    }

    fn pack_color(&self, format: ImageFormat, color: FillColor) -> SmallVec<[u8; 16]> {
        let _mode = KernelFloatMode::enter();
        pixel::pack(format, color)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parallel_fill_and_copy_touch_their_box_and_nothing_else() {
        let (extent, row_pitch, slice_pitch) = ([1004, 600, 3], 1011, 1011 * 601);
        let (mut padded, mut packed) = (vec![0u8; slice_pitch * 3], vec![0u8; 1004 * 600 * 3]);
        let padded_place = Strided { address: padded.as_mut_ptr().expose_provenance(), row_pitch, slice_pitch };
        let packed_place =
            Strided { address: packed.as_mut_ptr().expose_provenance(), row_pitch: 1004, slice_pitch: 1004 * 600 };
        let memory = HostMemory::new(0, 4);
        // SAFETY: both vectors hold the box.
        unsafe {
            memory.fill(padded_place, extent, &[1, 2, 3, 4]).unwrap();
            memory.copy(Direction::OnDevice, padded_place, packed_place, extent).unwrap();
        }
        assert!(packed.chunks(4).all(|pattern| pattern == [1, 2, 3, 4]));
        assert_eq!(padded.iter().filter(|&&byte| byte != 0).count(), packed.len());
    }

    #[test]
    fn an_allocation_past_the_capacity_is_refused() {
        assert!(HostMemory::new(1 << 20, 1).allocate(2 << 20, ALIGNMENT).is_none());
    }
}
