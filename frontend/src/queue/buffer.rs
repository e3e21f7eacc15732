//! Commands on buffers.

use opencl_sys::*;

use super::region::{Rect, Region, check_pattern};
use super::{Command, Enqueued};
use crate::ensure;
use crate::error::Result;
use crate::mem::{HostAccess, Mem};

impl Command<'_> {
    #[inline]
    pub(super) fn buffer_range(&self, buffer: &Mem, offset: usize, size: usize) -> Result<Region> {
        buffer.check_is_buffer()?;
        self.check_context(buffer)?;
        buffer.check_range(offset, size)?;
        Ok(Region::linear(buffer.address + offset, size, Some(buffer.share())))
    }

    pub(super) fn buffer_rect(&self, buffer: &Mem, rect: Rect, extent: [usize; 3]) -> Result<Region> {
        buffer.check_is_buffer()?;
        self.check_context(buffer)?;
        Ok(Region { place: rect.locate(buffer.address, buffer.size, extent)?, extent, owner: Some(buffer.share()) })
    }

    /// # Safety
    /// The `size` bytes at `host` must stay valid until the command ends.
    #[inline]
    pub unsafe fn transfer_buffer(
        self,
        access: HostAccess,
        buffer: &Mem,
        offset: usize,
        size: usize,
        host: usize,
    ) -> Enqueued {
        // SAFETY: as this function requires.
        unsafe { self.transfer(access, self.buffer_range(buffer, offset, size)?, Region::host(host, size)?) }
    }

    /// # Safety
    /// The box at `host` must stay valid until the command ends.
    pub unsafe fn transfer_buffer_rect(
        self,
        access: HostAccess,
        (buffer, buffer_rect): (&Mem, Rect),
        (host, host_rect): (usize, Rect),
        extent: [usize; 3],
    ) -> Enqueued {
        let regions = [self.buffer_rect(buffer, buffer_rect, extent)?, Region::host_rect(host, host_rect, extent)?];
        let [object, host] = check_whole_rows(regions)?;
        // SAFETY: as this function requires.
        unsafe { self.transfer(access, object, host) }
    }

    pub fn copy_buffer(self, from: (&Mem, usize), to: (&Mem, usize), size: usize) -> Enqueued {
        self.copy_between_objects(self.buffer_range(from.0, from.1, size)?, self.buffer_range(to.0, to.1, size)?)
    }

    pub fn copy_buffer_rect(self, from: (&Mem, Rect), to: (&Mem, Rect), extent: [usize; 3]) -> Enqueued {
        let regions = [self.buffer_rect(from.0, from.1, extent)?, self.buffer_rect(to.0, to.1, extent)?];
        let [source, target] = check_whole_rows(regions)?;
        let pitches = |region: &Region| (region.place.row_pitch, region.place.slice_pitch);
        ensure!(
            from.0 != to.0 || pitches(&source) == pitches(&target),
            CL_INVALID_VALUE,
            "a copy within one buffer has different pitches on its two sides"
        );
        self.copy_between_objects(source, target)
    }

    pub fn fill_buffer(self, buffer: &Mem, pattern: &[u8], offset: usize, size: usize) -> Enqueued {
        let region = self.buffer_range(buffer, offset, size)?;
        check_pattern(pattern, offset, size)?;
        // SAFETY: the region is in a memory object.
        unsafe { self.fill(region, pattern) }
    }

    /// Sets `mapped` to the address of the mapping.
    pub fn map_buffer(
        self,
        buffer: &Mem,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        mapped: &mut usize,
    ) -> Enqueued {
        let region = self.buffer_range(buffer, offset, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        self.map(buffer, region, flags, mapped)
    }
}

fn check_whole_rows(regions: [Region; 2]) -> Result<[Region; 2]> {
    let is_whole = regions.iter().all(|region| region.place.slice_pitch % region.place.row_pitch == 0);
    ensure!(is_whole, CL_INVALID_VALUE, "a slice pitch is not a multiple of its row pitch");
    Ok(regions)
}
