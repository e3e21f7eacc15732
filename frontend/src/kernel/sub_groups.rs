//! What follows from a kernel's sub-groups: the queries, and the local sizes that give a required number of them.

use opencl_sys::*;

use super::Kernel;
use super::launch::{padded, work_items};
use crate::backend;
use crate::device::Device;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::{ensure, require};

fn size_in(code: &dyn backend::Kernel, local: [usize; 3]) -> Result<usize> {
    Ok(require!(code.sub_group_size(local), CL_INVALID_OPERATION, "the device has no sub-groups"))
}

fn count_in(code: &dyn backend::Kernel, local: [usize; 3]) -> Result<usize> {
    Ok(work_items(local).div_ceil(size_in(code, local)?))
}

impl Kernel {
    /// Refuses a local size that does not give the required number of sub-groups.
    pub(super) fn check_sub_groups(&self, code: &dyn backend::Kernel, local: [usize; 3]) -> Result {
        let Some(required) = self.info.required_sub_groups else { return Ok(()) };
        let count = count_in(code, local)?;
        ensure!(count == required, CL_INVALID_WORK_GROUP_SIZE, "{local:?} has {count} sub-groups, not {required}");
        Ok(())
    }

    /// A local size with the required number of sub-groups, if the kernel requires one. It divides `global` if any does.
    pub(super) fn size_for_sub_groups(&self, code: &dyn backend::Kernel, global: [usize; 3]) -> Option<[usize; 3]> {
        let (required, most) = (self.info.required_sub_groups?, self.max_work_group_size(code));
        let divisors = |size: usize, room: usize| (1..=room.min(size)).rev().filter(move |&it| size.is_multiple_of(it));
        let planes = divisors(global[0], most).flat_map(|x| divisors(global[1], most / x).map(move |y| (x, y)));
        let mut shapes = planes.flat_map(|(x, y)| divisors(global[2], most / (x * y)).map(move |z| [x, y, z]));
        let found = shapes.find(|&local| count_in(code, local).is_ok_and(|count| count == required));
        Some(found.unwrap_or([most, 1, 1]))
    }

    /// `input` is a local size or a count of sub-groups. `dimensions` is how many sizes the client has room for.
    pub fn sub_group_info(
        &self,
        device: Option<&Device>,
        name: cl_kernel_sub_group_info,
        input: &[usize],
        dimensions: usize,
    ) -> Result<Info> {
        let code = &**self.code_for_query(device)?;
        let limit = self.max_work_group_size(code);
        let widest = size_in(code, [limit, 1, 1])?;
        let local = || {
            let is_valid = (1..=3).contains(&input.len()) && !input.contains(&0);
            ensure!(is_valid, CL_INVALID_VALUE, "input_value is not a local size");
            Ok(padded(input, 1))
        };
        let required = self.info.required_work_group_size;
        match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => answer(size_in(code, local()?)?),
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => answer(count_in(code, local()?)?),
            CL_KERNEL_MAX_NUM_SUB_GROUPS => answer(count_in(code, required.unwrap_or([limit, 1, 1]))?),
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => answer(self.info.required_sub_groups.unwrap_or(0)),
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => answer(self.info.required_sub_group_size.unwrap_or(0)),
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                ensure!(input.len() == 1, CL_INVALID_VALUE, "input_value is not one size_t");
                let local = required.unwrap_or([input[0].saturating_mul(widest), 1, 1]);
                let fits = (1..=limit).contains(&work_items(local))
                    && count_in(code, local)? == input[0]
                    && self.info.required_sub_groups.is_none_or(|count| count == input[0]);
                answer(&(if fits { local } else { [0; 3] })[..dimensions.clamp(1, 3)])
            }
            _ => Err(unknown_query(name)),
        }
    }
}
