//! What a device can run, so that the generator asks for no more.

use anyhow::Result;
use opencl_sys::*;

use super::case::ALIGNMENT;
use super::program::{Program, Storage};
use super::source::source;
use crate::client::{Info, Session};
use crate::support::{alignment, is_oxcl, reports, require, version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Abilities {
    /// OpenCL C 3.0, and correctly rounded division and roots of floats.
    pub modern: bool,
    pub uneven_groups: bool,
    pub generic_pointers: bool,
    pub halves: bool,
    pub doubles: bool,
    pub long_atomics: bool,
    /// Before OpenCL 3.1, a saturated conversion of NaN only should give 0.
    pub saturates_nan: bool,
    /// Sequentially consistent atomics for the whole device.
    pub ordered_atomics: bool,
    pub group_functions: bool,
    /// OxCL's: runs of consecutive work-items, of a size that the kernel picks.
    pub sub_groups: bool,
    /// Pointers and sub-buffers into a buffer that the same launch writes, which the specification leaves undefined.
    pub overlapping_parts: bool,
    /// The rest of what only OxCL promises: loops with two entries, `__builtin_memcpy`, exact logarithms of powers of
    /// two, and progress for work-items that wait for each other.
    pub promises: bool,
    pub group_items: usize,
    pub group_sides: [usize; 3],
    pub local_bytes: usize,
}

impl Abilities {
    /// No kernel needs more.
    #[cfg(test)]
    pub const ALL: Self = Self::uniform(true, 256, 1 << 20);

    /// Everything or nothing, with these limits.
    #[cfg(test)]
    pub const fn uniform(has: bool, group_items: usize, local_bytes: usize) -> Self {
        Self {
            modern: has,
            uneven_groups: has,
            generic_pointers: has,
            halves: has,
            doubles: has,
            long_atomics: has,
            saturates_nan: has,
            ordered_atomics: has,
            group_functions: has,
            sub_groups: has,
            overlapping_parts: has,
            promises: has,
            group_items,
            group_sides: [group_items; 3],
            local_bytes,
        }
    }

    pub fn of(session @ Session { device, .. }: &Session) -> Result<Self> {
        let floats: u64 = device.info(CL_DEVICE_SINGLE_FP_CONFIG)?;
        require(floats & CL_FP_DENORM != 0, "denormals")?;
        require(device.info::<u32>(CL_DEVICE_ADDRESS_BITS)? == 64, "64-bit addresses")?;
        // An older device refuses these queries, and has none of the bits.
        let has_bits = |query, bits| device.info::<u64>(query).is_ok_and(|found| found & bits == bits);
        let has = |extension| device.has_extension(extension);
        let (promises, sides) = (is_oxcl(session)?, device.info_list::<usize>(CL_DEVICE_MAX_WORK_ITEM_SIZES)?);
        let modern = version(session)? >= [3, 0] && floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let ordered_atomics = has_bits(
            CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
            CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE,
        );
        Ok(Self {
            modern,
            uneven_groups: reports(session, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT),
            generic_pointers: reports(session, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT),
            halves: has("cl_khr_fp16")? && has_bits(CL_DEVICE_HALF_FP_CONFIG, CL_FP_DENORM | CL_FP_ROUND_TO_NEAREST),
            doubles: has("cl_khr_fp64")?,
            long_atomics: has("cl_khr_int64_base_atomics")? && has("cl_khr_int64_extended_atomics")?,
            saturates_nan: version(session)? >= [3, 1],
            ordered_atomics: modern && ordered_atomics,
            group_functions: modern && reports(session, CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT),
            sub_groups: promises && has("cl_intel_required_subgroup_size")?,
            overlapping_parts: promises
                && has_bits(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
                && alignment(session)? <= ALIGNMENT,
            promises,
            group_items: device.info(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
            group_sides: std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1)),
            local_bytes: device.info(CL_DEVICE_LOCAL_MEM_SIZE)?,
        })
    }

    pub fn fits_group(&self, sides: &[usize]) -> bool {
        sides.iter().product::<usize>() <= self.group_items
            && sides.iter().zip(self.group_sides).all(|(&side, most)| side <= most)
    }

    /// Judges what arises in too many places for the generator to avoid.
    pub fn can_run(&self, program: &Program) -> bool {
        let local_bytes = |variable: usize| match program.variables[variable].storage {
            Storage::Local { length, .. } => {
                (length * program.layout(program.variables[variable].ty).1).next_multiple_of(ALIGNMENT)
            }
            _ => 0,
        };
        let avoids = |word| !source(program).contains(word);
        program.common_variables().into_iter().map(local_bytes).sum::<usize>() <= self.local_bytes
            && (self.doubles || avoids("double"))
            && (self.long_atomics || avoids("atom_"))
    }
}
