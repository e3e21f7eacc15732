//! The handles, their reference counts and their queries.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

use bytemuck::Pod;

use super::Result;

/// A handle, kept as an integer so that threads can share it.
pub trait Object {
    fn raw(&self) -> *mut c_void;
}

/// An object, or one side of it, that answers queries.
pub trait Info {
    /// Asks the `clGet...Info` function to fill `value`, unless that is empty, and gives the answer's size.
    fn info_into(&self, name: u32, value: &mut [u8]) -> Result<usize>;

    fn info_list<T: Pod>(&self, name: u32) -> Result<Vec<T>> {
        let mut bytes = vec![0; self.info_into(name, &mut [])?];
        self.info_into(name, &mut bytes)?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    fn info<T: Pod>(&self, name: u32) -> Result<T> {
        let mut value = T::zeroed();
        self.info_into(name, bytemuck::bytes_of_mut(&mut value)).map(|_| value)
    }

    fn info_text(&self, name: u32) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.info_list(name)?).trim_end_matches('\0').into())
    }
}

/// OpenCL wants null for an empty list.
pub(super) fn pointer<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}

pub(super) fn handles<T: Object>(objects: &[&T]) -> Vec<*mut c_void> {
    objects.iter().map(|object| object.raw()).collect()
}

/// A destructor callback.
///
/// # Safety
/// `callback` must be a `Box<F>`, which is given up.
pub(super) unsafe extern "C" fn run_boxed<F: FnOnce()>(_: *mut c_void, callback: *mut c_void) {
    // SAFETY: as this function requires.
    let callback = unsafe { Box::from_raw(callback.cast::<F>()) };
    callback();
}

macro_rules! objects {
    ($($name:ident: $info:ident $(, $retain:ident, $release:ident)?;)*) => {$(
        #[derive(Debug, PartialEq)]
        pub struct $name(pub(super) usize);

        impl Object for $name {
            fn raw(&self) -> *mut c_void {
                self.0 as *mut c_void
            }
        }

        impl Info for $name {
            fn info_into(&self, name: u32, value: &mut [u8]) -> Result<usize> {
                // SAFETY: the handle is alive, and the size is the value's.
                facet(|name, size, value, written| unsafe { call!($info(self.raw(), name, size, value, written)) })
                    .info_into(name, value)
            }
        }

        impl $name {
            /// The handle of an object of another type, for a call that should refuse it.
            ///
            /// # Safety
            /// The platform must check the type of a handle, and `other` must outlive the result.
            pub unsafe fn mistaken(other: &impl Object) -> ManuallyDrop<Self> {
                ManuallyDrop::new(Self(other.raw() as usize))
            }
        }

        $(
            impl Clone for $name {
                fn clone(&self) -> Self {
                    // SAFETY: the handle is alive.
                    unsafe { call!($retain(self.raw())) }.expect("a live object can be retained");
                    Self(self.0)
                }
            }

            impl Drop for $name {
                fn drop(&mut self) {
                    // SAFETY: this gives up the reference that `self` owns.
                    unsafe { call!($release(self.raw())) }.expect("a live object can be released");
                }
            }
        )?
    )*};
}

objects! {
    Platform: clGetPlatformInfo;
    Device: clGetDeviceInfo, clRetainDevice, clReleaseDevice;
    Context: clGetContextInfo, clRetainContext, clReleaseContext;
    Queue: clGetCommandQueueInfo, clRetainCommandQueue, clReleaseCommandQueue;
    Memory: clGetMemObjectInfo, clRetainMemObject, clReleaseMemObject;
    Sampler: clGetSamplerInfo, clRetainSampler, clReleaseSampler;
    Program: clGetProgramInfo, clRetainProgram, clReleaseProgram;
    Kernel: clGetKernelInfo, clRetainKernel, clReleaseKernel;
    Event: clGetEventInfo, clRetainEvent, clReleaseEvent;
}

impl Copy for Platform {}

impl Clone for Platform {
    fn clone(&self) -> Self {
        *self
    }
}

/// A query function with its object bound, such as `clGetImageInfo` for one image.
pub(super) fn facet(ask: impl Fn(u32, usize, *mut c_void, *mut usize) -> Result<()>) -> impl Info {
    struct Facet<F>(F);

    impl<F: Fn(u32, usize, *mut c_void, *mut usize) -> Result<()>> Info for Facet<F> {
        fn info_into(&self, name: u32, value: &mut [u8]) -> Result<usize> {
            let (mut size, place) = (0, if value.is_empty() { null_mut() } else { value.as_mut_ptr() });
            self.0(name, value.len(), place.cast(), &mut size).map(|()| size)
        }
    }

    Facet(ask)
}
