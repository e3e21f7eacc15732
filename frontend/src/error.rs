//! Errors that carry their OpenCL code and the rule that was broken.

use std::borrow::Cow;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_MAP_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, cl_int};

use crate::backend::MemoryError;

#[derive(Clone, Debug)]
pub struct Error {
    pub code: cl_int,
    pub reason: Cow<'static, str>,
    /// The call named an object that the client had released, which is never a fair way to probe a driver.
    pub is_after_release: bool,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(code: cl_int, reason: fmt::Arguments) -> Self {
        let reason = reason.as_str().map_or_else(|| reason.to_string().into(), Cow::Borrowed);
        Self { code, reason, is_after_release: false }
    }
}

impl From<std::collections::TryReserveError> for Error {
    fn from(error: std::collections::TryReserveError) -> Self {
        crate::error!(CL_OUT_OF_HOST_MEMORY, "{error}")
    }
}

impl From<MemoryError> for Error {
    fn from(MemoryError(reason): MemoryError) -> Self {
        crate::error!(CL_OUT_OF_RESOURCES, "{reason}")
    }
}

/// An [`Error`] from the name of its code and a reason.
#[macro_export]
macro_rules! error {
    ($code:ident, $($reason:tt)+) => {
        $crate::error::Error::new($code, format_args!("{}: {}", stringify!($code), format_args!($($reason)+)))
    };
}

/// Returns an [`Error`] unless the condition holds. The reason costs nothing when it does.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $code:ident, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::error!($code, $($reason)+));
        }
    };
}

/// The value in an `Option`, or returns an [`Error`].
#[macro_export]
macro_rules! require {
    ($option:expr, $code:ident, $($reason:tt)+) => {
        match $option {
            Some(value) => value,
            None => return Err($crate::error!($code, $($reason)+)),
        }
    };
}

/// Turns a panic into an error, so that a fault of ours never unwinds into the client.
#[inline]
pub fn contain_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Err(crate::error!(CL_OUT_OF_RESOURCES, "internal error: {}", message.unwrap_or_default()))
    })
}

pub(crate) fn map_failure(MemoryError(reason): MemoryError) -> Error {
    crate::error!(CL_MAP_FAILURE, "{reason}")
}

/// For work that takes about this much memory, and cannot stop halfway.
pub(crate) fn check_room(bytes: usize) -> Result {
    oxcl_os::memory::check_room(bytes).map_err(|error| crate::error!(CL_OUT_OF_HOST_MEMORY, "{bytes} bytes: {error}"))
}

/// A copy of data whose size the client chose.
pub fn try_copy<T: Copy>(data: &[T]) -> Result<Vec<T>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(data.len())?;
    copy.extend_from_slice(data);
    Ok(copy)
}
