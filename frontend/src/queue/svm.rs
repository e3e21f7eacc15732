//! Commands on shared virtual memory, which may be any memory of the client's.

use opencl_sys::*;

use super::region::{Region, check_map_flags, check_pattern};
use super::{Command, Enqueued, check_migration_flags};
use crate::ensure;
use crate::error::Result;

impl Command<'_> {
    fn is_coarse(&self, address: usize) -> bool {
        self.is_discrete() && self.queue.context.coarse.contain(address)
    }

    fn svm_region(&self, address: usize, size: usize) -> Result<Region> {
        self.queue.context.check_has_pointers()?;
        let available = self.queue.context.pointers.bytes_from(address).unwrap_or(size);
        ensure!(size <= available, CL_INVALID_VALUE, "size {size} passes the end of the allocation, {available} away");
        Region::host(address, size)
    }

    /// # Safety
    /// Both ranges must stay valid until the command ends.
    pub unsafe fn copy_svm(self, from: usize, to: usize, size: usize) -> Enqueued {
        // SAFETY: as this function requires.
        unsafe { self.copy_disjoint(self.svm_region(from, size)?, self.svm_region(to, size)?) }
    }

    /// # Safety
    /// The range must stay valid until the command ends.
    pub unsafe fn fill_svm(self, address: usize, pattern: &[u8], size: usize) -> Enqueued {
        check_pattern(pattern, address, size)?;

        // SAFETY: as this function requires.
        unsafe { self.fill(self.svm_region(address, size)?, pattern) }
    }

    pub fn map_svm(self, flags: cl_map_flags, address: usize, size: usize) -> Enqueued {
        let region = self.svm_region(address, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        check_map_flags(flags)?;
        if self.is_coarse(address) { self.map_coarse(region, flags) } else { self.map_in_place(region, flags) }
    }

    pub fn unmap_svm(self, address: usize) -> Enqueued {
        self.svm_region(address, 0)?;
        if self.is_coarse(address) { self.unmap_coarse(address) } else { self.synchronize() }
    }

    /// `sizes` may be empty, for whole allocations.
    pub fn migrate_svm(self, addresses: &[usize], sizes: &[usize], flags: cl_mem_migration_flags) -> Enqueued {
        ensure!(!addresses.is_empty(), CL_INVALID_VALUE, "the list of pointers is empty");
        for (index, &address) in addresses.iter().enumerate() {
            self.svm_region(address, sizes.get(index).copied().unwrap_or(0))?;
        }
        check_migration_flags(flags)?;
        self.synchronize()
    }

    pub fn free_svm(self, addresses: Vec<usize>) -> Enqueued {
        let context = self.queue.context.clone();
        self.submit(true, move || addresses.into_iter().try_for_each(|address| context.take_svm(address).map(drop)))
    }
}
