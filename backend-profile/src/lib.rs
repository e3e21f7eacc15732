//! A backend that wraps another and behaves as a described device; see `docs/devices.md`.

mod catalogue;
mod describe;
mod formats;
mod kernel;
mod language;
mod memory;
mod program;
mod report;

use std::ffi::OsStr;
use std::sync::Arc;

pub use catalogue::{absolute, built_in};
use oxcl_frontend::backend::{AccessQualifier, Compiler, Device, DeviceDescription, ImageFormat, Memory};
pub use program::wrapped_program;

use crate::describe::Described;
use crate::memory::OwnMemory;
use crate::program::ProfileCompiler;

pub struct Profile {
    inner: &'static dyn Device,
    description: Arc<DeviceDescription>,
    name: String,
    formats: Vec<ImageFormat>,
    memory: OwnMemory,
    compiler: ProfileCompiler,
    /// What the report lists and `inner` cannot do, in words.
    pub shortfalls: Vec<String>,
}

impl Profile {
    /// `choice` is a built-in name, or a file with an optional `#` and the number or a part of the name of a device.
    pub fn open(choice: &OsStr, inner: &'static dyn Device) -> Result<Self, String> {
        let open = || Self::new(&catalogue::find(choice)?, inner);
        open().map_err(|problem| format!("{}: {problem}", choice.display()))
    }

    fn new(report: &report::Report, inner: &'static dyn Device) -> Result<Self, String> {
        let Described { description, flushes_denormals, shortfalls } = describe::describe(report, inner.description())?;
        let description = Arc::new(description);
        Ok(Self {
            inner,
            name: format!("OxCL as {}", report.name()),
            formats: formats::listed(report, &description)?,
            memory: OwnMemory::new(inner.memory(), description.global_memory_size),
            compiler: ProfileCompiler::new(inner, description.clone(), flushes_denormals),
            description,
            shortfalls,
        })
    }
}

impl Device for Profile {
    fn description(&self) -> &DeviceDescription {
        &self.description
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn clock_megahertz(&self) -> u32 {
        self.inner.clock_megahertz()
    }

    fn cache_size(&self) -> u64 {
        self.inner.cache_size()
    }

    fn memory(&self) -> &dyn Memory {
        &self.memory
    }

    fn compiler(&self) -> &dyn Compiler {
        &self.compiler
    }

    fn pipe_header(&self, packet_size: u32, packets: u32) -> Vec<u8> {
        self.inner.pipe_header(packet_size, packets)
    }

    fn image_formats(&self, access: AccessQualifier) -> Vec<ImageFormat> {
        let is_able = access != AccessQualifier::ReadWrite || self.description.supports("__opencl_c_read_write_images");
        self.inner.image_formats(access).into_iter().filter(|format| is_able && self.formats.contains(format)).collect()
    }
}

#[cfg(test)]
mod tests;
