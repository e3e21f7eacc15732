//! What surrounds every entry point: the panic barrier, the log and the ways of returning a result.

use std::any::type_name;
use std::sync::Arc;

use opencl_sys::*;
use oxcl_frontend::error::{Error, Result, contain_panic};
use oxcl_frontend::info::Info;
use oxcl_frontend::object::{Destructors, Kind, Object};
use oxcl_frontend::{check, ensure, fork, log, require};
use oxcl_os::sanitizer;

use crate::abi::{Handle, Out, UserData};
use crate::reserve;

/// `Site` is the type of a closure inside the entry point, whose path names it in the log.
#[inline]
pub fn status_of<Site>(body: impl FnOnce() -> Result) -> cl_int {
    let _visit = fork::enter();
    unannounced::<Site>(body)
}

#[inline]
fn unannounced<Site>(body: impl FnOnce() -> Result) -> cl_int {
    let _passage = sanitizer::enter_driver();
    contain_panic(body).map_or_else(|error| report(type_name::<Site>(), error), |()| CL_SUCCESS)
}

#[cold]
fn report(path: &str, error: Error) -> cl_int {
    let name = path.split([':', '<']).find(|part| part.starts_with("cl")).unwrap_or(path);
    log::error(format_args!("{name} returned {}: {}", error.code, error.reason));
    check::failed_call(name, &error);
    error.code
}

#[inline]
pub fn status<F: FnOnce() -> Result>(body: F) -> cl_int {
    status_of::<F>(body)
}

/// For frequent calls that `fork()` need not wait for, since they lock nothing that another thread may use meanwhile.
#[inline]
pub fn quick_status<F: FnOnce() -> Result>(body: F) -> cl_int {
    unannounced::<F>(body)
}

/// For calls that leave something new in memory.
#[inline]
pub fn growing<F: FnOnce() -> Result>(body: F) -> cl_int {
    status_of::<F>(|| reserve::check().and_then(|()| body()))
}

/// For calls that return an object, and their status through a pointer.
pub fn create<T: Kind, F: FnOnce() -> Result<Arc<Object<T>>>>(errcode: Out<cl_int>, body: F) -> Handle<Object<T>> {
    let mut handle = Handle::default();
    errcode.set(status_of::<F>(|| {
        reserve::check()?;
        body().map(|object| handle = Handle::give(object))
    }));
    handle
}

/// For the `clGet*Info` calls.
pub fn query<F: FnOnce() -> Result<Info>>(size: usize, value: Out<u8>, size_ret: Out<usize>, body: F) -> cl_int {
    status_of::<F>(|| {
        let info = body()?;
        check_room(size, value, info.len())?;
        value.set_all(&info);
        size_ret.set(info.len());
        Ok(())
    })
}

pub fn check_room(size: usize, value: Out<u8>, needed: usize) -> Result {
    ensure!(value.is_null() || size >= needed, CL_INVALID_VALUE, "param_value_size is {size}, and {needed} is needed");
    Ok(())
}

pub extern "C" fn clRetain<T: Kind>(object: Handle<Object<T>>) -> cl_int {
    quick_status(|| object.get().map(Object::retain))
}

pub extern "C" fn clRelease<T: Kind>(object: Handle<Object<T>>) -> cl_int {
    status(|| object.get()?.release().map(drop))
}

pub type DestructorCallback = Option<extern "C" fn(usize, UserData)>;

pub fn add_destructor(destructors: &Destructors, notify: DestructorCallback, user_data: UserData) -> Result {
    let notify = require!(notify, CL_INVALID_VALUE, "pfn_notify is null");
    destructors.add(Box::new(move |handle| sanitizer::call_client(|| notify(handle, user_data))));
    Ok(())
}
