//! The pointers that a client passes, by what the specification lets us do with them.
//!
//! Their values come from C. The client promises that each is null or valid for the length that the
//! specification gives it, and each entry point passes on that length and no other.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;
use std::{ptr, slice};

use opencl_sys::*;
use oxcl_frontend::error::Result;
use oxcl_frontend::object::{Kind, Object};
use oxcl_frontend::{ensure, require};

/// The handle of an object of type `O`, if the client is right.
#[repr(transparent)]
pub struct Handle<O>(*const O);

impl<O> Clone for Handle<O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O> Copy for Handle<O> {}

impl<O> Default for Handle<O> {
    fn default() -> Self {
        Self(ptr::null())
    }
}

impl<T: Kind> Handle<Object<T>> {
    /// Gives the client a reference.
    pub fn give(object: Arc<Object<T>>) -> Self {
        Self(object.into_handle())
    }

    /// Names an object without giving a reference.
    pub fn of(object: &Object<T>) -> Self {
        Self(ptr::with_exposed_provenance(object.handle()))
    }

    /// A handle inside a structure of the client's.
    pub fn from_field(field: *mut c_void) -> Self {
        Self(field.cast())
    }

    #[inline]
    pub fn get(&self) -> Result<&Object<T>> {
        // SAFETY: the client keeps the objects that it passes alive during the call.
        unsafe { Object::from_handle(self.0) }
    }

    #[inline]
    pub fn optional(&self) -> Result<Option<&Object<T>>> {
        if self.0.is_null() { Ok(None) } else { self.get().map(Some) }
    }
}

/// Memory to read.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(ptr::null());

    /// For one entry point to call another, while `value` lives.
    pub fn of(value: &T) -> Self {
        Self(value)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    #[inline]
    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    #[inline]
    pub fn required(self, name: &str) -> Result<T> {
        Ok(require!(self.at(0), CL_INVALID_VALUE, "{name} is null"))
    }

    /// Empty if the pointer is null, or if no array can be that long or start there.
    #[inline]
    pub fn slice<'a>(self, count: usize) -> &'a [T] {
        if self.is_null() || !self.0.is_aligned() || count > isize::MAX as usize / size_of::<T>() {
            return &[];
        }
        // SAFETY: see the module's comment.
        unsafe { slice::from_raw_parts(self.0, count) }
    }

    /// An array that is null exactly if it is empty.
    #[inline]
    pub fn list<'a>(self, count: cl_uint, name: &str) -> Result<&'a [T]> {
        let list = self.slice(count as usize);
        let is_consistent = self.is_null() == (count == 0) && list.len() == count as usize;
        ensure!(is_consistent, CL_INVALID_VALUE, "{name} does not agree with its count, {count}");
        Ok(list)
    }
}

impl<T: Kind> In<Handle<Object<T>>> {
    #[inline]
    pub fn objects<'a>(self, count: cl_uint, name: &str) -> Result<&'a [&'a Object<T>]> {
        let handles = self.list(count, name)?;
        handles.iter().try_for_each(|handle| handle.get().map(drop))?;
        // SAFETY: each handle has just been found to be a pointer to an object, which is what a reference is.
        Ok(unsafe { slice::from_raw_parts(handles.as_ptr().cast(), handles.len()) })
    }
}

impl In<u64> {
    /// Names and values with the zero that ends them, or nothing if the pointer is null.
    pub fn properties<'a>(self) -> &'a [u64] {
        let end = (0..).step_by(2).find(|&index| self.at(index).is_none_or(|name| name == 0));
        self.slice(end.map_or(0, |index| index + 1))
    }
}

impl In<c_char> {
    /// Empty if the pointer is null.
    pub fn c_string<'a>(self) -> &'a [u8] {
        // SAFETY: see the module's comment.
        if self.is_null() { &[] } else { unsafe { CStr::from_ptr(self.0) }.to_bytes() }
    }

    pub fn text<'a>(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.c_string())
    }
}

/// Memory to write, unless it is null.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn as_in<U>(self) -> In<U> {
        In(self.0.cast())
    }

    #[inline]
    pub fn set(self, value: T) {
        self.set_at(0, value);
    }

    #[inline]
    pub fn set_at(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }

    pub fn set_all(self, values: &[T])
    where
        T: Copy,
    {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.cast::<u8>().copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) };
        }
    }
}

impl<T: Kind> Out<Handle<Object<T>>> {
    /// Gives the client all of some new objects, if it has passed an array for them, and their count.
    pub fn give_all(self, capacity: cl_uint, count: Out<cl_uint>, objects: Vec<Arc<Object<T>>>) -> Result {
        let needed = objects.len() as cl_uint;
        if !self.is_null() {
            ensure!(capacity >= needed, CL_INVALID_VALUE, "the array has room for {capacity} of {needed} objects");
            objects.into_iter().enumerate().for_each(|(index, object)| self.set_at(index, Handle::give(object)));
        }
        count.set(needed);
        Ok(())
    }
}

/// A pointer that is only handed back to the client.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: the specification makes the client's callbacks responsible for being thread-safe.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn check_has<F>(self, callback: Option<F>) -> Result {
        ensure!(callback.is_some() || self.0.is_null(), CL_INVALID_VALUE, "user_data is given without pfn_notify");
        Ok(())
    }
}
