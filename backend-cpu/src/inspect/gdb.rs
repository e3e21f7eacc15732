//! gdb's interface for code that is made at run time, which lldb reads too: a list of ELF files in memory, and a function
//! at which the debugger stops after each change. A core file has the list as well.

use std::ptr::null_mut;

use oxcl_frontend::fork;
use parking_lot::Mutex;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *mut u8,
    bytes: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    changed: *mut Entry,
    first: *mut Entry,
}

const ADDED: u32 = 1;
const REMOVED: u32 = 2;

// They are hidden, or an LLVM in the same process would share the list with us but not the lock.
std::arch::global_asm!(
    ".pushsection .text.__jit_debug_register_code, \"ax\"",
    ".globl __jit_debug_register_code",
    ".hidden __jit_debug_register_code",
    ".type __jit_debug_register_code, %function",
    ".balign 4",
    "__jit_debug_register_code: ret",
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
    ".pushsection .data.__jit_debug_descriptor, \"aw\"",
    ".globl __jit_debug_descriptor",
    ".hidden __jit_debug_descriptor",
    ".type __jit_debug_descriptor, %object",
    ".balign 8",
    "__jit_debug_descriptor: .long 1, 0",
    ".quad 0, 0",
    ".size __jit_debug_descriptor, 24",
    ".popsection",
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    safe fn __jit_debug_register_code();
}

/// Takes its file off the list when dropped.
pub struct Registration(*mut Entry);

// SAFETY: an entry is only touched under the list's lock.
unsafe impl Send for Registration {}
// SAFETY: a shared reference allows nothing.
unsafe impl Sync for Registration {}

fn change_list(action: u32, entry: *mut Entry, change: impl FnOnce(&mut *mut Entry)) {
    static LOCK: Mutex<()> = Mutex::new(());
    let (_delay, _held) = (fork::Delay::begin(), LOCK.lock());
    // SAFETY: the lock is held, and the debugger only reads.
    let descriptor = unsafe { (&raw mut __jit_debug_descriptor).as_mut_unchecked() };
    change(&mut descriptor.first);
    (descriptor.action, descriptor.changed) = (action, entry);
    __jit_debug_register_code();
}

impl Registration {
    pub fn new(file: Box<[u8]>) -> Self {
        let (bytes, file) = (file.len() as u64, Box::into_raw(file).cast());
        let entry = Box::into_raw(Box::new(Entry { next: null_mut(), previous: null_mut(), file, bytes }));
        // SAFETY: the entries of the list are alive, and its lock is held.
        change_list(ADDED, entry, |first| unsafe {
            (*entry).next = std::mem::replace(first, entry);
            (*entry).next.as_mut().into_iter().for_each(|next| next.previous = entry);
        });
        Self(entry)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: as above.
        change_list(REMOVED, self.0, |first| unsafe {
            let Entry { next, previous, .. } = *self.0;
            *previous.as_mut().map_or(first, |previous| &mut previous.next) = next;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
        });
        // SAFETY: both were boxes, and the list no longer leads to them.
        unsafe {
            let entry = Box::from_raw(self.0);
            drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(entry.file, entry.bytes as usize)));
        }
    }
}
