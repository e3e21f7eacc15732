//! Shared virtual memory.

use opencl_sys::{CL_DEVICE_SVM_CAPABILITIES, CL_INVALID_OPERATION, CL_MEM_READ_WRITE, CL_OUT_OF_RESOURCES};

use super::api::{Table, status};
use super::{Context, Error, Info, Kernel, Object, Result, Session};

/// A coarse-grained allocation. Commands that use it must end before it is dropped.
pub struct Svm {
    context: Context,
    start: *mut u8,
}

impl Session {
    pub fn svm(&self, bytes: usize) -> Result<Svm> {
        let fail = |code| Err(Error { function: "clSVMAlloc", code });
        if self.device.info::<u64>(CL_DEVICE_SVM_CAPABILITIES)? == 0 {
            return fail(CL_INVALID_OPERATION);
        }
        let mut svm = Svm { context: self.context.clone(), start: std::ptr::null_mut() };
        // SAFETY: the handle is alive.
        svm.start = unsafe { svm.table().clSVMAlloc.unwrap()(svm.context.raw(), CL_MEM_READ_WRITE, bytes, 0) }.cast();
        if svm.start.is_null() { fail(CL_OUT_OF_RESOURCES) } else { Ok(svm) }
    }
}

impl Svm {
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    fn table(&self) -> &Table {
        // SAFETY: an object begins with its table, which has the entries for SVM, since the device has SVM.
        unsafe { &**self.context.raw().cast::<*const Table>() }
    }
}

impl Drop for Svm {
    fn drop(&mut self) {
        // SAFETY: the allocation is of this context, or null.
        unsafe { self.table().clSVMFree.unwrap()(self.context.raw(), self.start.cast()) };
    }
}

impl Kernel {
    /// Passes a pointer `offset` bytes into the allocation.
    pub fn set_svm_arg(&self, index: u32, svm: &Svm, offset: usize) -> Result<()> {
        let (set, pointer) = (svm.table().clSetKernelArgSVMPointer.unwrap(), svm.start.wrapping_add(offset));
        // SAFETY: the handle is alive, and the call does not follow the pointer.
        status("clSetKernelArgSVMPointer", unsafe { set(self.raw(), index, pointer.cast()) })
    }
}
