//! Finding the entry points: in the system's ICD loader, or in a driver's own dispatch table.

use std::ffi::{OsString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context as _, ensure};
use libloading::Library;
pub(super) use opencl_sys::cl_icd::_cl_icd_dispatch as Table;
use opencl_sys::{CL_SUCCESS, cl_function_types as types, cl_int, cl_platform_id};
use oxcl_os::library::LOADER;

use super::Platform;

#[derive(Debug, thiserror::Error)]
#[error("{function} gave {code}")]
pub struct Error {
    pub function: &'static str,
    pub code: cl_int,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(super) fn status(function: &'static str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error { function, code }) }
}

/// Calls a function that returns a status.
macro_rules! call {
    ($name:ident($($arg:expr),* $(,)?)) => {
        $crate::client::api::status(stringify!($name), ($crate::client::api::api().$name)($($arg),*))
    };
}

/// Calls a function whose last parameter receives the status, and wraps the result.
macro_rules! create {
    ($wrap:expr, $name:ident($($arg:expr),* $(,)?)) => {{
        let mut code = 0;
        let result = ($crate::client::api::api().$name)($($arg,)* &mut code);
        $crate::client::api::status(stringify!($name), code).map(|()| $wrap(result as usize))
    }};
}

/// Strips the `Option` from the function types of `opencl-sys`.
pub(super) trait Optional {
    type Present;
}

impl<T> Optional for Option<T> {
    type Present = T;
}

macro_rules! functions {
    ($($name:ident: $ty:ident,)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: <types::$ty as Optional>::Present,)*
        }

        /// The functions that the client uses, and their indices in a dispatch table.
        pub const FUNCTION_SLOTS: &[(&str, usize)] =
            &[$((stringify!($name), std::mem::offset_of!(Table, $name) / size_of::<usize>())),*];

        impl Api {
            /// # Safety
            /// The library is an OpenCL loader that is never unloaded.
            unsafe fn from_loader(loader: &Library) -> anyhow::Result<Self> {
                // SAFETY: a loader's functions have the standard's signatures.
                unsafe { Ok(Self { $($name: *loader.get(stringify!($name).as_bytes())?,)* }) }
            }

            /// # Safety
            /// The table belongs to a driver of OpenCL 1.2 or later that is never unloaded.
            unsafe fn from_table(table: *const Table) -> anyhow::Result<Self> {
                // SAFETY: only entries of OpenCL 1.2 are read, so an older driver's shorter table is not overrun.
                unsafe { Ok(Self { $($name: (*table).$name.context(concat!("the driver lacks ", stringify!($name)))?,)* }) }
            }
        }
    };
}

functions! {
    clGetPlatformInfo: clGetPlatformInfo_t,
    clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t,
    clCreateSubDevices: clCreateSubDevices_t,
    clRetainDevice: clRetainDevice_t,
    clReleaseDevice: clReleaseDevice_t,
    clCreateContext: clCreateContext_t,
    clRetainContext: clRetainContext_t,
    clReleaseContext: clReleaseContext_t,
    clGetContextInfo: clGetContextInfo_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clRetainCommandQueue: clRetainCommandQueue_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t,
    clGetCommandQueueInfo: clGetCommandQueueInfo_t,
    clCreateBuffer: clCreateBuffer_t,
    clCreateSubBuffer: clCreateSubBuffer_t,
    clCreateImage: clCreateImage_t,
    clRetainMemObject: clRetainMemObject_t,
    clReleaseMemObject: clReleaseMemObject_t,
    clGetMemObjectInfo: clGetMemObjectInfo_t,
    clGetImageInfo: clGetImageInfo_t,
    clGetSupportedImageFormats: clGetSupportedImageFormats_t,
    clSetMemObjectDestructorCallback: clSetMemObjectDestructorCallback_t,
    clCreateSampler: clCreateSampler_t,
    clRetainSampler: clRetainSampler_t,
    clReleaseSampler: clReleaseSampler_t,
    clGetSamplerInfo: clGetSamplerInfo_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clRetainProgram: clRetainProgram_t,
    clReleaseProgram: clReleaseProgram_t,
    clBuildProgram: clBuildProgram_t,
    clCompileProgram: clCompileProgram_t,
    clLinkProgram: clLinkProgram_t,
    clGetProgramInfo: clGetProgramInfo_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clCreateKernel: clCreateKernel_t,
    clRetainKernel: clRetainKernel_t,
    clReleaseKernel: clReleaseKernel_t,
    clSetKernelArg: clSetKernelArg_t,
    clGetKernelInfo: clGetKernelInfo_t,
    clGetKernelArgInfo: clGetKernelArgInfo_t,
    clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
    clCreateUserEvent: clCreateUserEvent_t,
    clSetUserEventStatus: clSetUserEventStatus_t,
    clSetEventCallback: clSetEventCallback_t,
    clWaitForEvents: clWaitForEvents_t,
    clRetainEvent: clRetainEvent_t,
    clReleaseEvent: clReleaseEvent_t,
    clGetEventInfo: clGetEventInfo_t,
    clGetEventProfilingInfo: clGetEventProfilingInfo_t,
    clFlush: clFlush_t,
    clFinish: clFinish_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t,
    clEnqueueWriteBuffer: clEnqueueWriteBuffer_t,
    clEnqueueReadBufferRect: clEnqueueReadBufferRect_t,
    clEnqueueCopyBuffer: clEnqueueCopyBuffer_t,
    clEnqueueFillBuffer: clEnqueueFillBuffer_t,
    clEnqueueMapBuffer: clEnqueueMapBuffer_t,
    clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t,
    clEnqueueReadImage: clEnqueueReadImage_t,
    clEnqueueWriteImage: clEnqueueWriteImage_t,
    clEnqueueCopyImage: clEnqueueCopyImage_t,
    clEnqueueFillImage: clEnqueueFillImage_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
    clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t,
    clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t,
}

static API: OnceLock<Api> = OnceLock::new();

pub(super) fn api() -> &'static Api {
    API.get().expect("objects come from a connected platform")
}

/// Which platform to use.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Target {
    /// Use this driver library instead of the installed ones
    #[arg(long, global = true, value_name = "FILE")]
    pub driver: Option<PathBuf>,
    /// Reach --driver through the system's ICD loader, not through its dispatch table
    #[arg(long, global = true, requires = "driver")]
    pub loader: bool,
    /// Which of the platforms to use; its first device is tested
    #[arg(long, global = true, value_name = "INDEX", default_value_t = 0)]
    pub platform: usize,
    /// Start this program's own processes through an emulator, such as qemu-aarch64, under which it runs itself
    #[arg(long, global = true, value_name = "PROGRAM")]
    pub emulator: Option<PathBuf>,
}

type ListPlatforms = <types::clGetPlatformIDs_t as Optional>::Present;

impl Target {
    /// Loads the platform; a process can do so once. With `loader`, [`Self::register`] must have named the driver.
    pub fn connect(&self) -> anyhow::Result<Platform> {
        let direct = self.driver.as_deref().filter(|_| !self.loader).map(std::path::absolute).transpose()?;
        // SAFETY: the user vouches for the library, which stays loaded. A driver's objects begin with its table.
        let (api, platform) = unsafe {
            let library = Box::leak(Box::new(Library::new(direct.as_deref().unwrap_or(Path::new(LOADER)))?));
            if direct.is_some() {
                type Find = unsafe extern "C" fn(*const c_char) -> Option<ListPlatforms>;
                let find = library.get::<Find>(b"clGetExtensionFunctionAddress")?;
                let platform = self.choose(find(c"clIcdGetPlatformIDsKHR".as_ptr()).context("not an ICD driver")?)?;
                (Api::from_table(*platform.cast())?, platform)
            } else {
                (Api::from_loader(library)?, self.choose(*library.get(b"clGetPlatformIDs")?)?)
            }
        };
        ensure!(API.set(api).is_ok(), "this process is already connected to a platform");
        Ok(Platform(platform as usize))
    }

    fn choose(&self, list: ListPlatforms) -> anyhow::Result<cl_platform_id> {
        let mut platforms = [std::ptr::null_mut::<c_void>(); 64];
        // SAFETY: the count is the array's length.
        let code = unsafe { list(platforms.len() as u32, platforms.as_mut_ptr(), std::ptr::null_mut()) };
        status("clGetPlatformIDs", code).context("no OpenCL platform was found")?;
        let found = platforms.get(self.platform).copied().filter(|platform| !platform.is_null());
        found.with_context(|| format!("there is no platform {}", self.platform))
    }

    /// Writes an `.icd` file into `folder`, and gives the variable that makes loaders use the driver alone.
    pub fn register(&self, folder: &Path) -> anyhow::Result<Option<(&'static str, OsString)>> {
        let Some(driver) = &self.driver else { return Ok(None) };
        let driver = driver.canonicalize().with_context(|| format!("cannot open {}", driver.display()))?;
        if cfg!(windows) {
            return Ok(Some(("OCL_ICD_FILENAMES", driver.into())));
        }
        std::fs::write(folder.join("driver.icd"), driver.as_os_str().as_encoded_bytes())?;
        Ok(Some(("OCL_ICD_VENDORS", folder.into())))
    }

    /// The command-line arguments that select this target.
    pub fn arguments(&self) -> Vec<OsString> {
        let driver = self.driver.iter().flat_map(|driver| ["--driver".into(), driver.into()]);
        let loader = self.loader.then(|| "--loader".into());
        driver.chain(loader).chain([format!("--platform={}", self.platform).into()]).collect()
    }
}
