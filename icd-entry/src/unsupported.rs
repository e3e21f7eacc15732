//! The entry points of features that the device does not advertise. Loaders call them without looking.

use opencl_sys::*;
use oxcl_frontend::error;
use oxcl_frontend::error::Result;
use oxcl_frontend::program::Program;

use crate::abi::{Handle, Out};
use crate::call::status;

fn refuse(feature: &str) -> Result {
    Err(error!(CL_INVALID_OPERATION, "the device does not support {feature}"))
}

// In C's calling conventions a function may ignore the arguments at the end, so each of these declares only as many as
// it needs to reach the last that it uses.

pub extern "C" fn clSetProgramReleaseCallback(program: Handle<Program>) -> cl_int {
    status(|| program.get().and_then(|_| refuse("destructors of program-scope variables")))
}

/// Stands for each call of an extension that returns a status.
pub extern "C" fn extension_call() -> cl_int {
    status(|| refuse("this extension"))
}

/// Stands for each call of an extension that creates an object, by the count of arguments before `errcode_ret`.
macro_rules! extension_creators {
    ($($name:ident($($skipped:ty),*))*) => {$(
        pub extern "C" fn $name($(_: $skipped,)* errcode: Out<cl_int>) -> usize {
            errcode.set(extension_call());
            0
        }
    )*};
}

extension_creators! {
    create_after_2(usize, usize)
    create_after_3(usize, usize, usize)
    create_after_4(usize, usize, usize, usize)
    create_after_5(usize, usize, usize, usize, usize)
}
