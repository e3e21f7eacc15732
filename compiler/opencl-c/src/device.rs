//! What a program may use when it is held to another device's language. With no such device it may use everything.

use crate::features::{DeviceLanguage, Version};
use crate::session::{Result, Session, bail};
use crate::source::Loc;
use std::fmt::Display;

pub const GENERIC_ADDRESSES: &str = "__opencl_c_generic_address_space";
pub const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";
pub const IMAGES: &str = "__opencl_c_images";
pub const HALF: &str = "cl_khr_fp16";

/// OpenCL C 3.0 made these optional, and a device that has 2.0 need not list them.
const CORE_IN_VERSION_2: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    DEVICE_ENQUEUE,
    GENERIC_ADDRESSES,
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
];

/// The first version in which an extension or feature can be used.
fn first_version(name: &str) -> Version {
    let is_optional_core = name.starts_with("__opencl_c_") && name != IMAGES;
    if is_optional_core || name == "cl_khr_subgroups" { Version::V2_0 } else { Version::V1_0 }
}

impl Session<'_> {
    /// The text from a binary has been accepted before, and has lost the pragmas that enabled its extensions.
    pub fn device(&self) -> Option<&'static DeviceLanguage> {
        self.options.device.filter(|_| !self.is_rebuild)
    }

    pub fn is_strict(&self) -> bool {
        self.device().is_some()
    }

    /// Whether the device has this extension or feature, in the version being compiled.
    pub fn has(&self, name: &str) -> bool {
        self.device().is_none_or(|device| {
            self.version >= first_version(name) && device.names.contains(&name)
                || self.version == Version::V2_0 && CORE_IN_VERSION_2.contains(&name)
        })
    }

    /// Any one of `names` will do.
    pub fn require(&self, what: impl Display, names: &[&str], loc: Loc) -> Result<()> {
        let Some(device) = self.device().filter(|_| !names.iter().any(|name| self.has(name))) else { return Ok(()) };
        let has_version_2 = device.versions.contains(&Version::V2_0);
        let is_offered =
            |name: &str| device.names.contains(&name) || has_version_2 && CORE_IN_VERSION_2.contains(&name);
        if let Some(name) = names.iter().find(|name| is_offered(name) && self.version < first_version(name)) {
            return self.require_version(what, first_version(name), loc);
        }
        bail!(loc, "{what} needs {}, which the device lacks", names.join(" or "));
    }

    pub fn require_version(&self, what: impl Display, least: Version, loc: Loc) -> Result<()> {
        let Some(device) = self.device().filter(|_| self.version < least) else { return Ok(()) };
        match device.versions.iter().filter(|&&version| version >= least).min() {
            Some(version) => bail!(loc, "{what} needs -cl-std=CL{version}"),
            None => bail!(loc, "{what} needs OpenCL C {least}, which the device lacks"),
        }
    }

    /// For what no device's compiler accepts.
    pub fn forbid(&self, rule: impl Display, loc: Loc) -> Result<()> {
        if self.is_strict() {
            bail!(loc, "in standard OpenCL C, {rule}");
        }
        Ok(())
    }
}
