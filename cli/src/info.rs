//! `oxcl info`. It asks the driver that `oxcl run` would use, so it also shows that the driver loads.

use std::io::Write;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use opencl_sys::cl_function_types::{clGetDeviceIDs_t, clGetDeviceInfo_t};
use opencl_sys::*;

use crate::{device, driver};

type Format = fn(&[u8]) -> String;

const ROWS: [(&str, cl_device_info, Format); 12] = [
    ("Device", CL_DEVICE_NAME, text),
    ("Version", CL_DEVICE_VERSION, text),
    ("Reported type", CL_DEVICE_TYPE, device_type),
    ("Threads", CL_DEVICE_MAX_COMPUTE_UNITS, count),
    ("Floats in a vector", CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, count),
    ("Global memory", CL_DEVICE_GLOBAL_MEM_SIZE, memory),
    ("Largest buffer", CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory),
    ("Local memory", CL_DEVICE_LOCAL_MEM_SIZE, memory),
    ("Largest work-group", CL_DEVICE_MAX_WORK_GROUP_SIZE, count),
    ("Largest image side", CL_DEVICE_IMAGE2D_MAX_WIDTH, count),
    ("OpenCL C features", CL_DEVICE_OPENCL_C_FEATURES, names),
    ("Extensions", CL_DEVICE_EXTENSIONS, words),
];

const LABEL_WIDTH: usize = 20;

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

fn integer(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn count(bytes: &[u8]) -> String {
    integer(bytes).to_string()
}

fn memory(bytes: &[u8]) -> String {
    match integer(bytes) >> 10 {
        kibibytes @ ..1024 => format!("{kibibytes} KiB"),
        kibibytes => format!("{} MiB", kibibytes >> 10),
    }
}

fn device_type(bytes: &[u8]) -> String {
    let name = match integer(bytes) {
        CL_DEVICE_TYPE_GPU => "GPU",
        CL_DEVICE_TYPE_ACCELERATOR => "accelerator",
        _ => "CPU",
    };
    name.to_owned()
}

fn names(bytes: &[u8]) -> String {
    let names = bytes.chunks(size_of::<cl_name_version>()).map(|entry| text(&entry[size_of::<cl_version>()..]));
    column(&names.collect::<Vec<_>>())
}

fn words(bytes: &[u8]) -> String {
    column(&text(bytes).split(' ').map(str::to_owned).collect::<Vec<_>>())
}

fn column(lines: &[String]) -> String {
    lines.join(&format!("\n{:LABEL_WIDTH$}", ""))
}

pub fn print(choice: &device::Choice) -> Result<()> {
    if let Some(choice) = choice.given() {
        // SAFETY: this process has no other thread.
        unsafe { std::env::set_var("OXCL_DEVICE", choice) };
    }
    let (profile, path, library) = (choice.open()?, driver::locate()?, driver::load()?);
    // SAFETY: the types are those of the symbols.
    let (get_devices, get_info) = unsafe {
        (*library.get::<clGetDeviceIDs_t>(b"clGetDeviceIDs")?, *library.get::<clGetDeviceInfo_t>(b"clGetDeviceInfo")?)
    };
    let (get_devices, get_info) = get_devices.zip(get_info).context("the driver lacks an entry point")?;
    let mut device = null_mut();
    // SAFETY: there is room for one device.
    let status = unsafe { get_devices(null_mut(), CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()) };
    ensure!(status == CL_SUCCESS, "clGetDeviceIDs returned {status}");

    let mut output = std::io::stdout().lock();
    writeln!(output, "{:LABEL_WIDTH$}{}", "Driver", path.display())?;
    for (label, name, format) in ROWS {
        let (mut value, mut size) = (vec![0u8; 1 << 16], 0);
        // SAFETY: the size given is that of the vector.
        let status = unsafe { get_info(device, name, value.len(), value.as_mut_ptr().cast(), &mut size) };
        // Devices before OpenCL 3.0 have no list of features.
        if (name, status) == (CL_DEVICE_OPENCL_C_FEATURES, CL_INVALID_VALUE) {
            continue;
        }
        let label = if name == CL_DEVICE_MAX_COMPUTE_UNITS && profile.is_some() { "Compute units" } else { label };
        ensure!(status == CL_SUCCESS, "clGetDeviceInfo returned {status} for {name:#x}");
        writeln!(output, "{label:LABEL_WIDTH$}{}", format(&value[..size]))?;
    }
    if let Some(profile) = profile.filter(|profile| !profile.shortfalls.is_empty()) {
        writeln!(output, "{:LABEL_WIDTH$}{}", "Unlike the device", column(&profile.shortfalls))?;
    }
    Ok(())
}
