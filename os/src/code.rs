//! Executable memory, and the convention of calls to and from generated code.

use std::fs::File;
use std::io;

use memmap2::{Mmap, MmapMut, MmapOptions};

/// Declares a function that generated code calls, or the type of one that is generated.
///
/// On x86-64 that code has the System V convention on every system, so that all of them run the same instructions.
#[macro_export]
macro_rules! kernel_abi {
    ($(#[$attribute:meta])* $visibility:vis type $name:ident = unsafe fn $($rest:tt)*) => {
        $crate::kernel_abi!(@[$(#[$attribute])* $visibility type $name = unsafe] $($rest)*);
    };
    ($(#[$attribute:meta])* $visibility:vis unsafe fn $($rest:tt)*) => {
        $crate::kernel_abi!(@[$(#[$attribute])* $visibility unsafe] $($rest)*);
    };
    ($(#[$attribute:meta])* $visibility:vis fn $($rest:tt)*) => {
        $crate::kernel_abi!(@[$(#[$attribute])* $visibility] $($rest)*);
    };
    (@[$($start:tt)*] $($rest:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        $($start)* extern "sysv64" fn $($rest)*
        #[cfg(not(target_arch = "x86_64"))]
        $($start)* extern "C" fn $($rest)*
    };
}

/// One function in executable memory, which is freed on drop.
pub struct Executable {
    /// It goes before the memory does.
    #[cfg(windows)]
    _unwinding: unwinding::Registration,
    map: Mmap,
    code_bytes: usize,
}

impl Executable {
    /// `unwind_info` is the function's `UNWIND_INFO`, which only Windows has a use for.
    #[cfg_attr(not(windows), expect(unused_variables))]
    pub fn new(code: &[u8], unwind_info: &[u8]) -> io::Result<Self> {
        #[cfg(windows)]
        let (bytes, entry) = &unwinding::with_table(code, unwind_info);
        #[cfg(not(windows))]
        let bytes = code;
        let mut map = MmapMut::map_anon(bytes.len())?;
        map.copy_from_slice(bytes);
        // Linux brings the instruction cache up to date when it first makes a page executable.
        let map = map.make_exec();
        #[cfg(target_os = "linux")]
        let map = map.or_else(|refusal| map_from_file(bytes).map_err(|_| refusal));
        let map = map?;
        Ok(Self {
            #[cfg(windows)]
            _unwinding: unwinding::Registration::new(&map, *entry)?,
            map,
            code_bytes: code.len(),
        })
    }

    /// Gives it a new address, at which Linux's profilers take it for a part of this file.
    ///
    /// # Safety
    /// The file must hold a copy of the code at `offset`, and must not change. Nothing may use the old address.
    pub unsafe fn move_to(&mut self, file: &File, offset: u64) -> io::Result<()> {
        if !cfg!(target_os = "linux") {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // SAFETY: as the caller promises.
        self.map = unsafe { MmapOptions::new().offset(offset).len(self.code_bytes).map_exec(file) }?;
        Ok(())
    }

    /// The address at which this thread may call it, and through it all code that was made before.
    #[inline]
    pub fn entry(&self) -> *const u8 {
        // An Arm core may have fetched instructions from these addresses before another core wrote them.
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it only makes the core fetch anew.
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags))
        };
        self.map.as_ptr()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map[..self.code_bytes]
    }
}

/// For a process that may not make memory executable once it has been writable, as under `PR_SET_MDWE` or systemd's
/// `MemoryDenyWriteExecute`. A file in memory is executable from the moment that it is mapped.
#[cfg(target_os = "linux")]
fn map_from_file(bytes: &[u8]) -> io::Result<Mmap> {
    use std::io::Write;
    use std::os::fd::FromRawFd;

    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    // Writing past it would end the process with a signal.
    if limit.rlim_cur < bytes.len() as libc::rlim_t {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // SAFETY: the name is a C string.
    let mut file = match unsafe { libc::memfd_create(c"oxcl-code".as_ptr(), libc::MFD_CLOEXEC) } {
        ..0 => return Err(io::Error::last_os_error()),
        // SAFETY: nothing else owns a new descriptor.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(bytes)?;
    // SAFETY: the file has no name and is closed at once, so nothing can change it.
    unsafe { MmapOptions::new().map_exec(&file) }
}

/// Windows walks the stack for exceptions, `longjmp`, debuggers and profilers, and needs a table for each function on it.
#[cfg(windows)]
mod unwinding {
    use std::io;

    use windows_sys::Win32::System::Diagnostics::Debug::*;
    use windows_sys::Win32::System::Threading::GetCurrentProcess;

    /// The address of the table.
    pub struct Registration(usize);

    /// The code, its unwind information and a table with one entry; and the table's offset.
    pub fn with_table(code: &[u8], unwind_info: &[u8]) -> (Vec<u8>, usize) {
        let mut bytes = Vec::new();
        let [info, table] = [code, unwind_info].map(|part| {
            bytes.extend(part);
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            bytes.len()
        });
        bytes.extend([0, code.len(), info].into_iter().flat_map(|offset| (offset as u32).to_le_bytes()));
        (bytes, table)
    }

    impl Registration {
        /// It must be dropped before the memory.
        pub fn new(memory: &[u8], table: usize) -> io::Result<Self> {
            let (start, table) = (memory.as_ptr(), memory[table..].as_ptr());
            // SAFETY: the table's offsets lie in the memory, which outlives the registration.
            let is_added = unsafe {
                FlushInstructionCache(GetCurrentProcess(), start.cast(), memory.len());
                RtlAddFunctionTable(table.cast(), 1, start as u64)
            };
            if is_added { Ok(Self(table as usize)) } else { Err(io::ErrorKind::OutOfMemory.into()) }
        }
    }

    impl Drop for Registration {
        fn drop(&mut self) {
            // SAFETY: the table has been added, and is still there.
            unsafe { RtlDeleteFunctionTable(self.0 as *const _) };
        }
    }
}
