//! From the system's calls and the registry.

use windows_registry::{Key, LOCAL_MACHINE};
use windows_sys::Win32::System::SystemInformation::*;

/// Bytes of physical memory.
pub fn memory() -> u64 {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure has its size.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

fn first_processor() -> Option<Key> {
    LOCAL_MACHINE.open(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0").ok()
}

pub fn processor_name() -> Option<String> {
    Some(first_processor()?.get_string("ProcessorNameString").ok()?.trim().to_owned())
}

pub fn megahertz() -> Option<u32> {
    first_processor()?.get_u32("~MHz").ok()
}

/// Bytes in the largest cache.
pub fn cache_size() -> Option<u64> {
    // The call describes at most 64 processors.
    let mut parts = vec![SYSTEM_LOGICAL_PROCESSOR_INFORMATION::default(); 1024];
    // SAFETY: the size is the vector's, and the relationship says which field of the union is set.
    unsafe {
        GetLogicalProcessorInformation(parts.as_mut_ptr(), &mut (size_of_val(&parts[..]) as u32));
        parts
            .iter()
            .filter(|part| part.Relationship == RelationCache)
            .map(|part| part.Anonymous.Cache.Size.into())
            .max()
    }
}
