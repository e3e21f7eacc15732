//! The platform and its devices.

use std::ffi::c_char;
use std::sync::{Arc, LazyLock};

use opencl_sys::*;
use oxcl_backend_profile::Profile;
use oxcl_frontend::backend::{self, Version};
use oxcl_frontend::device::Device;
use oxcl_frontend::error::Result;
use oxcl_frontend::platform::Platform;
use oxcl_frontend::{ensure, log};
use oxcl_os::clock;
use oxcl_settings::SETTINGS;

use crate::abi::{Handle, In, Out};
use crate::call::{query, status};
use crate::dispatch;

pub static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
    // The library has its own copy of the standard library, so a Rust client keeps its hook.
    if !cfg!(debug_assertions) {
        std::panic::set_hook(Box::new(|panic| log::error(format_args!("internal error: {panic}"))));
    }
    Platform::new(dispatch::table_address(), backend)
});

/// The device that `OXCL_DEVICE` names, if it is set.
static PROFILE: LazyLock<std::result::Result<Option<Profile>, ()>> = LazyLock::new(|| {
    let profile = SETTINGS.device.as_ref().map(|choice| Profile::open(choice, oxcl_backend_cpu::device())).transpose();
    profile.map_err(|problem| log::write(format_args!("OXCL_DEVICE: {problem}")))
});

fn backend() -> &'static dyn backend::Device {
    if let Ok(Some(profile)) = &*PROFILE { profile } else { oxcl_backend_cpu::device() }
}

/// To go on as the plain device would pass programs that fail on the one that was asked for.
pub fn device_of_type(platform: &Platform, wanted: cl_device_type) -> Result<&Device> {
    ensure!(PROFILE.is_ok(), CL_DEVICE_NOT_FOUND, "OXCL_DEVICE names no usable device");
    platform.device_of_type(wanted)
}

/// There is one platform, so null can only mean that one.
fn platform_or_default(platform: &Handle<Platform>) -> Result<&Platform> {
    Ok(platform.optional()?.unwrap_or(&PLATFORM))
}

fn check_id_outputs<T>(capacity: cl_uint, ids: Out<T>, count: Out<cl_uint>) -> Result {
    ensure!(ids.is_null() || capacity > 0, CL_INVALID_VALUE, "num_entries is 0");
    ensure!(!ids.is_null() || !count.is_null(), CL_INVALID_VALUE, "both outputs are null");
    Ok(())
}

pub extern "C" fn clGetPlatformIDs(capacity: cl_uint, platforms: Out<Handle<Platform>>, count: Out<cl_uint>) -> cl_int {
    status(|| {
        check_id_outputs(capacity, platforms, count)?;
        platforms.set(Handle::of(&PLATFORM));
        count.set(1);
        Ok(())
    })
}

/// Whether `oxcl run` has chosen another copy of the driver. PyOpenCL's loader finds the wheel's copy regardless.
fn is_superseded() -> bool {
    SETTINGS.driver.as_deref().is_some_and(oxcl_os::library::is_other_file)
}

/// How a loader finds the platform.
pub extern "C" fn clIcdGetPlatformIDsKHR(
    capacity: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    if is_superseded() {
        count.set(0);
        return CL_PLATFORM_NOT_FOUND_KHR;
    }
    clGetPlatformIDs(capacity, platforms, count)
}

pub extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || platform_or_default(&platform)?.info(name))
}

pub extern "C" fn clGetExtensionFunctionAddressForPlatform(platform: Handle<Platform>, name: In<c_char>) -> usize {
    if platform.get().is_ok() { dispatch::clGetExtensionFunctionAddress(name) } else { 0 }
}

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}

pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> cl_int {
    status(|| platform.get().map(drop))
}

pub extern "C" fn clGetDeviceIDs(
    platform: Handle<Platform>,
    device_type: cl_device_type,
    capacity: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let platform = platform_or_default(&platform)?;
        check_id_outputs(capacity, devices, count)?;
        let device = device_of_type(platform, device_type);
        count.set(device.is_ok().into());
        device.map(|device| devices.set(Handle::of(device)))
    })
}

pub extern "C" fn clGetDeviceInfo(
    device: Handle<Device>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || device.get()?.info(name))
}

pub extern "C" fn clCreateSubDevices(
    device: Handle<Device>,
    properties: In<cl_device_partition_property>,
    capacity: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| devices.give_all(capacity, count, device.get()?.partition(|index| properties.at(index).unwrap_or(0))?))
}

pub extern "C" fn clRetainDevice(device: Handle<Device>) -> cl_int {
    status(|| if device.get()?.is_root() { Ok(()) } else { device.get().map(Device::retain) })
}

pub extern "C" fn clReleaseDevice(device: Handle<Device>) -> cl_int {
    status(|| if device.get()?.is_root() { Ok(()) } else { device.get()?.release().map(drop) })
}

pub extern "C" fn clGetDeviceAndHostTimer(
    device: Handle<Device>,
    device_time: Out<u64>,
    host_time: Out<u64>,
) -> cl_int {
    status(|| read_timer(device, &[device_time, host_time]))
}

pub extern "C" fn clGetHostTimer(device: Handle<Device>, host_time: Out<u64>) -> cl_int {
    status(|| read_timer(device, &[host_time]))
}

fn read_timer(device: Handle<Device>, timestamps: &[Out<u64>]) -> Result {
    device.get()?.check_version(Version(2, 1, 0))?;
    ensure!(timestamps.iter().all(|timestamp| !timestamp.is_null()), CL_INVALID_VALUE, "a timestamp is null");
    let now = clock::now();
    timestamps.iter().for_each(|timestamp| timestamp.set(now));
    Ok(())
}
