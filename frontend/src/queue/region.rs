//! Regions of memory, and the three things that commands do with them: copy, fill and map.

use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use super::{Command, Enqueued};
use crate::area::{Access, Area};
use crate::backend::{Direction, Strided};
use crate::error::Result;
use crate::mem::mapping::Mapping;
use crate::mem::{HostAccess, Mem};
use crate::{ensure, require};

/// A transfer up to this size takes about as long as handing it to another thread and waiting for it.
const BRIEF_BYTES: usize = 1 << 20;

/// The place of a box in linear memory, as the client gives it. A pitch of 0 means no padding.
#[derive(Clone, Copy, Default)]
pub struct Rect {
    pub origin: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// Memory that has been checked to hold a box of `extent`.
pub(super) struct Region {
    pub place: Strided,
    pub extent: [usize; 3],
    /// `None` for the client's memory.
    pub owner: Option<Arc<Mem>>,
}

impl Rect {
    /// The box within the `size` bytes at `address`.
    pub(super) fn locate(self, address: usize, size: usize, extent: [usize; 3]) -> Result<Strided> {
        ensure!(!extent.contains(&0), CL_INVALID_VALUE, "the region {extent:?} is empty");
        let row_pitch = if self.row_pitch == 0 { extent[0] } else { self.row_pitch };
        ensure!(row_pitch >= extent[0], CL_INVALID_VALUE, "the row pitch {row_pitch} is less than a row");
        let slice = row_pitch.saturating_mul(extent[1]);
        let slice_pitch = if self.slice_pitch == 0 { slice } else { self.slice_pitch };
        ensure!(slice_pitch >= slice, CL_INVALID_VALUE, "the slice pitch {slice_pitch} is less than a slice");
        let offset = |[x, y, z]: [usize; 3]| {
            x.saturating_add(y.saturating_mul(row_pitch)).saturating_add(z.saturating_mul(slice_pitch))
        };
        let start = offset(self.origin);
        let end = start.saturating_add(offset([extent[0], extent[1] - 1, extent[2] - 1]));
        ensure!(end <= size, CL_INVALID_VALUE, "the region ends at byte {end} of {size}");
        Ok(Strided { address: address + start, row_pitch, slice_pitch })
    }
}

impl Region {
    #[inline]
    pub fn linear(address: usize, size: usize, owner: Option<Arc<Mem>>) -> Self {
        Self { place: Strided { address, row_pitch: size, slice_pitch: size }, extent: [size, 1, 1], owner }
    }

    #[inline]
    pub fn host(address: usize, size: usize) -> Result<Self> {
        ensure!(address != 0, CL_INVALID_VALUE, "the pointer is null");
        ensure!(address.checked_add(size).is_some(), CL_INVALID_VALUE, "size {size} passes the end of memory");
        Ok(Self::linear(address, size, None))
    }

    pub fn host_rect(address: usize, rect: Rect, extent: [usize; 3]) -> Result<Self> {
        ensure!(address != 0, CL_INVALID_VALUE, "the pointer is null");
        Ok(Self { place: rect.locate(address, usize::MAX - address, extent)?, extent, owner: None })
    }

    fn is_brief(&self) -> bool {
        self.extent.iter().product::<usize>() <= BRIEF_BYTES
    }

    pub fn area(&self) -> Area {
        Area { place: self.place, extent: self.extent }
    }

    fn access(&self, writes: bool) -> Access {
        Access::new(self.owner.as_deref(), self.area(), !writes, writes)
    }
}

impl Command<'_> {
    /// # Safety
    /// A region in the client's memory must stay valid until the command ends.
    #[inline]
    pub(super) unsafe fn copy(self, from: Region, to: Region) -> Enqueued {
        let backend = self.queue.context.backend;
        let direction = match (&from.owner, &to.owner) {
            (None, Some(_)) => Direction::ToDevice,
            (Some(_), None) => Direction::ToHost,
            _ => Direction::OnDevice,
        };
        let accesses = if self.is_discrete() { vec![from.access(false), to.access(true)] } else { Vec::new() };
        self.submit_or_record(from.is_brief(), accesses, move || {
            // The closure must own the whole of each.
            let (from, to) = (&from, &to);
            // SAFETY: the regions own their memory objects, and the caller answers for the client's memory.
            Ok(unsafe { backend.memory().copy(direction, from.place, to.place, from.extent) }?)
        })
    }

    /// # Safety
    /// `host` must stay valid until the command ends.
    #[inline]
    pub(super) unsafe fn transfer(self, access: HostAccess, object: Region, host: Region) -> Enqueued {
        object.owner.iter().try_for_each(|owner| owner.check_host_access(access))?;
        let (from, to) = if access == HostAccess::Read { (object, host) } else { (host, object) };
        // SAFETY: as this function requires.
        unsafe { self.copy(from, to) }
    }

    /// # Safety
    /// As for `copy`.
    pub(super) unsafe fn copy_disjoint(self, from: Region, to: Region) -> Enqueued {
        let may_overlap = from.owner.as_deref().map(Mem::root) == to.owner.as_deref().map(Mem::root);
        ensure!(
            !(may_overlap && from.area().overlaps(&to.area())),
            CL_MEM_COPY_OVERLAP,
            "the source and the destination overlap"
        );
        // SAFETY: as this function requires.
        unsafe { self.copy(from, to) }
    }

    pub(super) fn copy_between_objects(self, from: Region, to: Region) -> Enqueued {
        assert!(from.owner.is_some() && to.owner.is_some());
        // SAFETY: neither region is in the client's memory.
        unsafe { self.copy_disjoint(from, to) }
    }

    /// # Safety
    /// As for `copy`.
    pub(super) unsafe fn fill(self, to: Region, pattern: &[u8]) -> Enqueued {
        let backend = self.queue.context.backend;
        let pattern = SmallVec::<[u8; 16]>::from_slice(pattern);
        let accesses = if self.is_discrete() { vec![to.access(true)] } else { Vec::new() };
        self.submit_or_record(to.is_brief(), accesses, move || {
            // The closure must own the whole of it.
            let to = &to;
            // SAFETY: the region owns its memory object, and the caller answers for the client's memory.
            Ok(unsafe { backend.memory().fill(to.place, to.extent, &pattern) }?)
        })
    }

    /// Sets `mapped` to the address of the mapping.
    pub(super) fn map(self, object: &Mem, region: Region, flags: cl_map_flags, mapped: &mut usize) -> Enqueued {
        check_map_flags(flags)?;
        if flags & CL_MAP_READ != 0 {
            object.check_host_access(HostAccess::Read)?;
        }
        if flags & !CL_MAP_READ != 0 {
            object.check_host_access(HostAccess::Write)?;
        }
        let mapping = Mapping { area: region.area(), flags };
        let (address, enqueued) = match &object.root().host_copy {
            Some(copy) => self.map_copy(object, copy, mapping)?,
            None => (region.place.address, self.map_in_place(region, flags)),
        };
        *mapped = address;
        enqueued.inspect(|_| object.add_mapping(address, mapping))
    }

    /// The mapping is the memory itself, so the command only waits its turn.
    pub(super) fn map_in_place(self, region: Region, flags: cl_map_flags) -> Enqueued {
        let context = self.queue.context.clone();
        self.submit(true, move || context.map_in_place(region.area(), flags != CL_MAP_READ))
    }

    pub fn unmap(self, object: &Mem, address: usize) -> Enqueued {
        self.check_context(object)?;
        let mapping = object.remove_mapping(address);
        let mapping = require!(mapping, CL_INVALID_VALUE, "mapped_ptr is not a mapping of this object");
        let enqueued = match &object.root().host_copy {
            Some(copy) => self.unmap_copy(object, copy, mapping),
            None => self.hold(object.share()),
        };
        enqueued.inspect_err(|_| object.add_mapping(address, mapping))
    }
}

pub(super) fn check_map_flags(flags: cl_map_flags) -> Result {
    let is_valid = flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure!(is_valid, CL_INVALID_VALUE, "map_flags {flags:#x} are not valid");
    Ok(())
}

/// `start` is the offset or address at which `size` bytes are to be filled.
pub(super) fn check_pattern(pattern: &[u8], start: usize, size: usize) -> Result {
    let length = pattern.len();
    ensure!(length.is_power_of_two() && length <= 128, CL_INVALID_VALUE, "the pattern is not of 1, 2, 4 ... 128 bytes");
    ensure!(
        (start | size).is_multiple_of(length),
        CL_INVALID_VALUE,
        "the start or the size is not a multiple of pattern_size"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_whose_end_overflows_is_refused() {
        let rect = Rect { origin: [0, usize::MAX / 8 + 1, 0], row_pitch: 8, slice_pitch: 0 };
        assert_eq!(rect.locate(4096, 64, [1, 1, 1]).unwrap_err().code, CL_INVALID_VALUE);
    }
}
