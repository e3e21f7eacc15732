//! What all objects share: the layout that loaders expect, a type tag, and the client's reference count.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use opencl_sys::cl_int;
use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::{check, fork};

/// The tag of an object that has been destroyed.
const GONE: u32 = u32::from_ne_bytes(*b"gone");

/// The data of one type of object.
pub trait Kind: Send + Sync + 'static {
    /// Tells this type's handles from all others.
    const TAG: [u8; 4];
    /// The error for a handle that is not of this type, and the type's name.
    const INVALID: (cl_int, &'static str);

    /// Runs when the last owner has gone, just before the data is dropped.
    fn destroy(&mut self, _handle: usize) {}
}

/// An object, always inside an `Arc`. Its address is its handle.
///
/// Each of the client's references owns one of the `Arc`'s, but they are also counted apart, so that a
/// release too many cannot take the object from its owners inside the driver.
#[repr(C)]
pub struct Object<T: Kind> {
    dispatch: usize,
    tag: AtomicU32,
    client_references: AtomicU32,
    data: T,
}

impl<T: Kind> Object<T> {
    pub(crate) fn with_dispatch(dispatch: usize, data: T) -> Arc<Self> {
        let tag = AtomicU32::new(u32::from_ne_bytes(T::TAG));
        Arc::new(Self { dispatch, tag, client_references: AtomicU32::new(0), data })
    }

    /// A new object of the same platform.
    pub(crate) fn create<U: Kind>(&self, data: U) -> Arc<Object<U>> {
        Object::with_dispatch(self.dispatch, data)
    }

    /// # Safety
    /// `handle` must be null, or the handle of an OpenCL object of any type that lives for `'a`.
    #[inline]
    pub unsafe fn from_handle<'a>(handle: *const Self) -> Result<&'a Self> {
        // SAFETY: every object starts with the same header, and the tag proves the type of the rest.
        let tag = unsafe {
            let tag = if handle.is_null() { 0 } else { (*handle).tag.load(Ordering::Relaxed) };
            if tag == u32::from_ne_bytes(T::TAG) {
                return Ok(&*handle);
            }
            tag
        };
        let (code, name) = T::INVALID;
        Err(if tag == GONE {
            Self::released()
        } else {
            Error::new(code, format_args!("{handle:p} is not a valid {name}"))
        })
    }

    #[cold]
    fn released() -> Error {
        let (code, name) = T::INVALID;
        Error {
            is_after_release: true,
            ..Error::new(code, format_args!("the client holds no reference to this {name}"))
        }
    }

    pub fn handle(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    /// A pointer that may be handed to `Arc`, which needs more of the allocation than `&self` covers.
    fn as_raw(&self) -> *const Self {
        std::ptr::with_exposed_provenance(self.handle())
    }

    /// Becomes an owner, without the client seeing it.
    #[inline]
    pub fn share(&self) -> Arc<Self> {
        // SAFETY: objects exist only inside an `Arc`, and the borrow proves that it has an owner.
        unsafe {
            Arc::increment_strong_count(self.as_raw());
            Arc::from_raw(self.as_raw())
        }
    }

    /// A reference that does not keep the object alive.
    #[inline]
    pub(crate) fn watch(&self) -> Weak<Self> {
        // SAFETY: as in `share`; and the `Arc` is never dropped, so it needs no count of its own.
        Arc::downgrade(&ManuallyDrop::new(unsafe { Arc::from_raw(self.as_raw()) }))
    }

    /// Turns an owner into a reference of the client's.
    pub fn into_handle(self: Arc<Self>) -> *const Self {
        if self.client_references.fetch_add(1, Ordering::Relaxed) == 0 && check::enabled() {
            check::objects::hold(T::INVALID.1);
        }
        Arc::into_raw(self)
    }

    pub fn retain(&self) {
        self.share().into_handle();
    }

    /// Takes back one of the client's references, to be dropped once `self` is no longer borrowed.
    pub fn release(&self) -> Result<Arc<Self>> {
        let taken =
            self.client_references.fetch_update(Ordering::AcqRel, Ordering::Acquire, |count| count.checked_sub(1));
        if taken.map_err(|_| Self::released())? == 1 && check::enabled() {
            check::objects::let_go(T::INVALID.1, Box::new(self.watch()));
        }
        // SAFETY: the reference just taken came from `into_handle`.
        Ok(unsafe { Arc::from_raw(self.as_raw()) })
    }

    pub(crate) fn reference_count(&self) -> u32 {
        self.client_references.load(Ordering::Relaxed)
    }
}

impl<T: Kind> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.data
    }
}

impl<T: Kind> PartialEq for Object<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T: Kind> Drop for Object<T> {
    fn drop(&mut self) {
        self.tag.store(GONE, Ordering::Relaxed);
        let handle = self.handle();
        self.data.destroy(handle);
    }
}

/// Receives the handle of an object that is being destroyed.
pub type Destructor = Box<dyn FnOnce(usize) + Send>;

#[derive(Default)]
pub struct Destructors(Mutex<Vec<Destructor>>);

impl Destructors {
    pub fn add(&self, destructor: Destructor) {
        self.0.lock().push(destructor);
    }

    pub(crate) fn run(&mut self, handle: usize) {
        self.0.get_mut().drain(..).rev().for_each(|destructor| fork::outside(|| destructor(handle)));
    }
}
