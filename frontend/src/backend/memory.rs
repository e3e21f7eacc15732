//! Memory, and the transfers that the host asks for.

use smallvec::SmallVec;

use super::{FillColor, ImageFormat};

/// Memory that is freed when this is dropped.
pub trait Allocation: Send + Sync {
    fn address(&self) -> usize;
}

/// Rows of bytes, in slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Strided {
    /// One row, and its extent.
    pub fn row(address: usize, size: usize) -> (Self, [usize; 3]) {
        (Self { address, row_pitch: size, slice_pitch: size }, [size, 1, 1])
    }
}

/// An `extent` below is the bytes in a row, the rows in a slice, and the slices.
pub trait Memory: Send + Sync {
    /// At least `size` bytes of unspecified content, or `None` if they cannot be had.
    /// `alignment` is a power of two no larger than a page.
    fn allocate(&self, size: usize, alignment: usize) -> Option<Box<dyn Allocation>>;

    /// # Safety
    /// Both regions must be valid throughout, and either the same or disjoint.
    unsafe fn copy(&self, from: Strided, to: Strided, extent: [usize; 3]);

    /// Repeats `pattern`, whose length is a power of two up to 128 that divides that of a row.
    ///
    /// # Safety
    /// The region must be valid throughout.
    unsafe fn fill(&self, to: Strided, extent: [usize; 3], pattern: &[u8]);

    /// Says that the client has been given the region's address, and may write to it from now on.
    fn expose(&self, _region: Strided, _extent: [usize; 3]) {}

    /// Whether it is known that nothing has written any of the region.
    fn is_unwritten(&self, _region: Strided, _extent: [usize; 3]) -> bool {
        false
    }

    /// One pixel of a supported format.
    fn pack_color(&self, format: ImageFormat, color: FillColor) -> SmallVec<[u8; 16]>;
}
