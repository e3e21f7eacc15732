//! The answers to `clGet*Info` queries, as the bytes that the client receives.

use std::ffi::CStr;
use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use crate::backend::{NamedVersion, Version};
use crate::error::{Error, Result};
use crate::object::{Kind, Object};

pub type Info = SmallVec<[u8; 32]>;

/// A value that has a C representation.
pub trait Answer {
    fn append_to(&self, info: &mut Info);
}

pub(crate) fn answer(value: impl Answer) -> Result<Info> {
    let mut info = Info::new();
    value.append_to(&mut info);
    Ok(info)
}

pub(crate) fn unknown_query(name: cl_uint) -> Error {
    crate::error!(CL_INVALID_VALUE, "param_name {name:#x} is not a query for this object")
}

/// The names, separated by spaces.
pub(crate) fn names(entries: &[NamedVersion]) -> String {
    entries.iter().map(|entry| entry.name).collect::<Vec<_>>().join(" ")
}

macro_rules! integer_answers {
    ($($integer:ty),*) => {$(
        impl Answer for $integer {
            fn append_to(&self, info: &mut Info) {
                info.extend_from_slice(&self.to_ne_bytes());
            }
        }
    )*};
}
integer_answers!(i32, u32, u64, isize, usize);

impl Answer for bool {
    fn append_to(&self, info: &mut Info) {
        cl_bool::from(*self).append_to(info);
    }
}

impl Answer for str {
    fn append_to(&self, info: &mut Info) {
        info.extend_from_slice(self.as_bytes());
        info.push(0);
    }
}

impl Answer for String {
    fn append_to(&self, info: &mut Info) {
        self.as_str().append_to(info);
    }
}

/// As a pointer, which the client may keep.
impl Answer for &'static CStr {
    fn append_to(&self, info: &mut Info) {
        self.as_ptr().expose_provenance().append_to(info);
    }
}

impl Answer for Version {
    fn append_to(&self, info: &mut Info) {
        make_version(self.0, self.1, self.2).append_to(info);
    }
}

impl Answer for NamedVersion {
    fn append_to(&self, info: &mut Info) {
        self.version.append_to(info);
        info.extend(self.name.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE));
    }
}

impl<T: Kind> Answer for Arc<Object<T>> {
    fn append_to(&self, info: &mut Info) {
        self.handle().append_to(info);
    }
}

impl<T: Kind> Answer for Option<Arc<Object<T>>> {
    fn append_to(&self, info: &mut Info) {
        self.as_ref().map_or(0, |object| object.handle()).append_to(info);
    }
}

impl<T: Answer> Answer for [T] {
    fn append_to(&self, info: &mut Info) {
        self.iter().for_each(|element| element.append_to(info));
    }
}

impl<T: Answer> Answer for Vec<T> {
    fn append_to(&self, info: &mut Info) {
        self.as_slice().append_to(info);
    }
}

impl<T: Answer, const N: usize> Answer for [T; N] {
    fn append_to(&self, info: &mut Info) {
        self.as_slice().append_to(info);
    }
}

impl<T: Answer + ?Sized> Answer for &T {
    fn append_to(&self, info: &mut Info) {
        (**self).append_to(info);
    }
}
