//! The rules for `cl_mem_flags`.

use opencl_sys::*;

use crate::backend::AccessQualifier;
use crate::ensure;
use crate::error::Result;

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
pub const ALL: cl_mem_flags = KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER;

pub fn check(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result {
    ensure!(flags & !allowed == 0, CL_INVALID_VALUE, "the flags {:#x} are not allowed here", flags & !allowed);
    ensure!(
        (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & HOST_ACCESS).count_ones() <= 1
            && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR),
        CL_INVALID_VALUE,
        "some of the flags {flags:#x} exclude each other"
    );
    Ok(())
}

pub fn or_default(flags: cl_mem_flags) -> cl_mem_flags {
    if flags == 0 { CL_MEM_READ_WRITE } else { flags }
}

#[inline]
pub fn kernel_access(flags: cl_mem_flags) -> AccessQualifier {
    match flags & KERNEL_ACCESS {
        CL_MEM_READ_ONLY => AccessQualifier::ReadOnly,
        CL_MEM_WRITE_ONLY => AccessQualifier::WriteOnly,
        _ => AccessQualifier::ReadWrite,
    }
}

/// The flags of an object that shares its parent's memory. It may have less access than the parent, never more.
pub fn inherit(flags: cl_mem_flags, parent: cl_mem_flags) -> Result<cl_mem_flags> {
    check(flags, KERNEL_ACCESS | HOST_ACCESS)?;
    let mut inherited = parent & HOST_POINTER;
    for group in [KERNEL_ACCESS, HOST_ACCESS] {
        let (own, parents) = (flags & group, parent & group);
        ensure!(
            matches!(own, 0 | CL_MEM_HOST_NO_ACCESS) || matches!(parents, 0 | CL_MEM_READ_WRITE) || own == parents,
            CL_INVALID_VALUE,
            "the flag {own:#x} allows what the parent's flag {parents:#x} forbids"
        );
        inherited |= if own == 0 { parents } else { own };
    }
    Ok(inherited)
}
