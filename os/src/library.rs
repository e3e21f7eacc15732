//! The driver as a shared library in the client's process.

use std::ffi::CStr;
use std::path::{Path, PathBuf};

/// The ICD loader's library.
pub const LOADER: &str = cfg_select! {
    windows => "OpenCL.dll",
    target_os = "macos" => "libOpenCL.1.dylib",
    _ => "libOpenCL.so.1",
};

/// The driver's library.
pub const DRIVER: &str = cfg_select! {
    windows => "oxcl.dll",
    target_os = "macos" => "liboxcl.dylib",
    _ => "liboxcl.so",
};

/// Has the system call two `extern "C" fn()`: one before any thread can call in, and one as the process ends.
///
/// The library is never unloaded, since threads and exit handlers run its code.
#[macro_export]
macro_rules! library_hooks {
    ($on_load:path, $on_end:path) => {
        #[cfg(unix)]
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        static ON_LOAD: extern "C" fn() = $on_load;

        #[cfg(unix)]
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_term_func"))]
        static ON_END: extern "C" fn() = $on_end;

        #[cfg(windows)]
        #[unsafe(no_mangle)]
        extern "system" fn DllMain(_: usize, reason: u32, _: usize) -> i32 {
            $crate::library::notify(reason, $on_load, $on_end);
            1
        }
    };
}

/// Whether that file is another than the one which this code was loaded from. False if either cannot be found.
pub fn is_other_file(path: &Path) -> bool {
    own_path().and_then(|own| identity(&own)).zip(identity(path)).is_some_and(|(own, other)| own != other)
}

cfg_select! {
    unix => {
        use std::os::unix::ffi::OsStrExt;
        use std::os::unix::fs::MetadataExt;

        /// A function that any library in the process's global scope defines.
        ///
        /// # Safety
        /// `F` must be the function's type.
        pub(crate) unsafe fn find_global<F>(name: &CStr) -> Option<F> {
            // SAFETY: the name is a C string, and the caller vouches for the type. No error stays for the client.
            unsafe {
                let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
                libc::dlerror();
                (!address.is_null()).then(|| std::mem::transmute_copy(&address))
            }
        }

        fn own_path() -> Option<PathBuf> {
            let mut found = std::mem::MaybeUninit::uninit();
            // SAFETY: a successful call fills in the name of this library, which is never unloaded.
            unsafe {
                (libc::dladdr(own_path as *const _, found.as_mut_ptr()) != 0)
                    .then(|| std::ffi::OsStr::from_bytes(CStr::from_ptr(found.assume_init().dli_fname).to_bytes()).into())
            }
        }

        fn identity(path: &Path) -> Option<(u64, u64)> {
            path.metadata().map(|file| (file.dev(), file.ino())).ok()
        }
    }
    windows => {
        use std::os::windows::ffi::OsStringExt;

        use windows_sys::Win32::Foundation::HMODULE;
        use windows_sys::Win32::System::LibraryLoader::*;

        /// Windows has no global scope of symbols.
        pub(crate) unsafe fn find_global<F>(_: &CStr) -> Option<F> {
            None
        }

        /// Also keeps the library from being unloaded.
        fn own_module() -> HMODULE {
            let (mut module, flags) =
                (std::ptr::null_mut(), GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN);
            // SAFETY: with these flags the name is any address in the module, and `module` is valid for writing.
            unsafe { GetModuleHandleExW(flags, own_module as *const _, &mut module) };
            module
        }

        #[doc(hidden)]
        pub fn notify(reason: u32, on_load: extern "C" fn(), on_end: extern "C" fn()) {
            const PROCESS_DETACH: u32 = 0;
            const PROCESS_ATTACH: u32 = 1;
            if reason == PROCESS_ATTACH {
                own_module();
                on_load();
            } else if reason == PROCESS_DETACH {
                on_end();
            }
        }

        fn own_path() -> Option<PathBuf> {
            let mut name = vec![0; 1 << 15];
            // SAFETY: the size is the buffer's.
            let length = unsafe { GetModuleFileNameW(own_module(), name.as_mut_ptr(), name.len() as u32) };
            (length > 0).then(|| std::ffi::OsString::from_wide(&name[..length as usize]).into())
        }

        fn identity(path: &Path) -> Option<PathBuf> {
            path.canonicalize().ok()
        }
    }
}
