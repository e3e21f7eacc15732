//! The platform and its one root device.

use std::sync::{Arc, OnceLock};

use opencl_sys::*;

use crate::backend;
use crate::device::Device;
use crate::error::Result;
use crate::info::{Info, answer, names, unknown_query};
use crate::object::{Kind, Object};
use crate::{check, ensure, log};

pub(crate) const NAME: &str = "OxCL";
pub(crate) const PROFILE: &str = "FULL_PROFILE";
pub(crate) const DRIVER_VERSION: &str = env!("CARGO_PKG_VERSION");

pub type Platform = Object<PlatformData>;

pub struct PlatformData {
    open_backend: fn() -> &'static dyn backend::Device,
    device: OnceLock<Arc<Device>>,
}

impl Kind for PlatformData {
    const TAG: [u8; 4] = *b"oxPl";
    const INVALID: (cl_int, &str) = (CL_INVALID_PLATFORM, "platform");
}

impl Platform {
    /// `dispatch` is the address of the table of entry points. The backend is opened when a device is first needed.
    pub fn new(dispatch: usize, open_backend: fn() -> &'static dyn backend::Device) -> Arc<Self> {
        Self::with_dispatch(dispatch, PlatformData { open_backend, device: OnceLock::new() })
    }

    fn device(&self) -> &Device {
        self.device.get_or_init(|| {
            oxcl_settings::SETTINGS.problems.iter().for_each(|problem| log::error(format_args!("{problem}")));
            check::start();
            Device::root(self, (self.open_backend)())
        })
    }

    pub fn device_of_type(&self, wanted: cl_device_type) -> Result<&Device> {
        const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
        let is_valid = wanted == CL_DEVICE_TYPE_ALL || (wanted != 0 && wanted & !KNOWN == 0);
        ensure!(is_valid, CL_INVALID_DEVICE_TYPE, "device_type {wanted:#x} is not valid");
        let device = self.device();
        ensure!(
            wanted & (device.description.device_type | CL_DEVICE_TYPE_DEFAULT) != 0,
            CL_DEVICE_NOT_FOUND,
            "no device has type {wanted:#x}; OXCL_DEVICE_TYPE chooses the type that is reported"
        );
        Ok(device)
    }

    pub fn info(&self, name: cl_platform_info) -> Result<Info> {
        match name {
            CL_PLATFORM_PROFILE => answer(PROFILE),
            CL_PLATFORM_VERSION => self.device().info(CL_DEVICE_VERSION),
            CL_PLATFORM_NUMERIC_VERSION => answer(self.device().description.version),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => answer(NAME),
            CL_PLATFORM_EXTENSIONS => answer(names(&self.device().extensions())),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => answer(self.device().extensions()),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => answer(1u64),
            _ => Err(unknown_query(name)),
        }
    }
}
