//! Memory, and the transfers that the host asks for.
//!
//! An allocation's address is the device's. The host can follow it only if the device is not discrete, or has SVM; the
//! front end reaches the content of memory objects through [`Memory`] alone.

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

/// Whose addresses a copy has. SVM counts as the device's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
    OnDevice,
}

/// Why a transfer failed. The command fails, and the text goes to the log and the context's callback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryError(pub String);

/// An `extent` below is the bytes in a row, the rows in a slice, and the slices.
pub trait Memory: Send + Sync {
    /// At least `size` bytes of unspecified content, or `None` if they cannot be had.
    /// `alignment` is a power of two no larger than a page.
    fn allocate(&self, size: usize, alignment: usize) -> Option<Box<dyn Allocation>>;

    /// # Safety
    /// Both regions must be valid throughout, and either the same or disjoint.
    unsafe fn copy(
        &self,
        direction: Direction,
        from: Strided,
        to: Strided,
        extent: [usize; 3],
    ) -> Result<(), MemoryError>;

    /// Repeats `pattern`, whose length is a power of two up to 128 that divides that of a row.
    ///
    /// # Safety
    /// The region must be valid throughout.
    unsafe fn fill(&self, to: Strided, extent: [usize; 3], pattern: &[u8]) -> Result<(), MemoryError>;

    /// Lets the client use the region at its own address. A discrete device is asked this only for SVM and the buffers
    /// of native kernels; the mappings of its objects are copies.
    fn map(&self, _region: Strided, _extent: [usize; 3], _is_writable: bool) -> Result<(), MemoryError> {
        Ok(())
    }

    /// Whether it is known that nothing has written any of the region.
    fn is_unwritten(&self, _region: Strided, _extent: [usize; 3]) -> bool {
        false
    }

    /// One pixel of a supported format.
    fn pack_color(&self, format: ImageFormat, color: FillColor) -> SmallVec<[u8; 16]>;
}
