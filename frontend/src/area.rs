//! Boxes of bytes, and what a command does with them.

use std::ops::Range;
use std::sync::Arc;

use crate::backend::Strided;
use crate::mem::Mem;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Area {
    pub place: Strided,
    pub extent: [usize; 3],
}

impl Area {
    pub fn linear(range: Range<usize>) -> Self {
        let (place, extent) = Strided::row(range.start, range.len());
        Self { place, extent }
    }

    /// A box without padding.
    pub fn packed(address: usize, extent: [usize; 3]) -> Self {
        Self { place: Strided { address, row_pitch: extent[0], slice_pitch: extent[0] * extent[1] }, extent }
    }

    /// The same shape elsewhere.
    pub fn at(self, address: usize) -> Self {
        Self { place: Strided { address, ..self.place }, ..self }
    }

    /// From its first byte to the end of its last row.
    pub fn span(&self) -> Range<usize> {
        let (Strided { address, row_pitch, slice_pitch }, [width, rows, slices]) = (self.place, self.extent);
        address..address + (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width
    }

    /// In ascending order.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (Strided { address, row_pitch, slice_pitch }, [width, rows, slices]) = (self.place, self.extent);
        let starts = (0..slices).flat_map(move |z| (0..rows).map(move |y| address + z * slice_pitch + y * row_pitch));
        starts.map(move |start| start..start + width)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        if !intersect(&self.span(), &other.span()) {
            return false;
        }
        let (mut ours, mut theirs) = (self.rows().peekable(), other.rows().peekable());
        while let (Some(our_row), Some(their_row)) = (ours.peek(), theirs.peek()) {
            if intersect(our_row, their_row) {
                return true;
            }
            if our_row.end < their_row.end {
                ours.next()
            } else {
                theirs.next()
            };
        }
        false
    }
}

pub(crate) fn intersect(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// What one command does with one area. Only the commands of a discrete device list these.
#[derive(Clone)]
pub(crate) struct Access {
    /// `None` for memory that the client names by its address.
    pub owner: Option<Arc<Mem>>,
    pub area: Area,
    pub reads: bool,
    pub writes: bool,
    /// If not, the access is only possible, or others may go on beside it.
    pub can_conflict: bool,
}

impl Access {
    pub fn new(owner: Option<&Mem>, area: Area, reads: bool, writes: bool) -> Self {
        Self { owner: owner.map(|owner| owner.root().share()), area, reads, writes, can_conflict: true }
    }

    /// Of a command that may do anything with this part of the client's memory.
    pub fn possible(area: Area) -> Self {
        Self { owner: None, area, reads: true, writes: true, can_conflict: false }
    }

    pub fn anywhere() -> Self {
        Self::possible(Area::linear(0..usize::MAX))
    }
}

/// # Safety
/// The range must be readable while the result lives.
pub(crate) unsafe fn bytes<'a>(range: Range<usize>) -> &'a [u8] {
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(range.start), range.len()) }
}

/// # Safety
/// The range must be writable, and used by nothing else, while the result lives.
pub(crate) unsafe fn bytes_mut<'a>(range: Range<usize>) -> &'a mut [u8] {
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(range.start), range.len()) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn areas_overlap_exactly_if_they_share_a_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut area = || {
            let extent = [random.usize(0..6), random.usize(1..4), random.usize(1..3)];
            let row_pitch = extent[0] + random.usize(0..8);
            let slice_pitch = row_pitch * extent[1] + random.usize(0..8);
            Area { place: Strided { address: random.usize(0..40), row_pitch, slice_pitch }, extent }
        };
        for _ in 0..5000 {
            let pair = [area(), area()];
            let [a, b] = pair.map(|area| area.rows().flatten().collect::<BTreeSet<_>>());
            assert_eq!(pair[0].overlaps(&pair[1]), !a.is_disjoint(&b), "{a:?} {b:?}");
        }
    }
}
