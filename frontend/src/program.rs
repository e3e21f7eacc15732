//! Programs, and what each device has made of them.

mod build;
mod dump;

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

pub use self::build::BuildRequest;
use crate::backend::{self, AddressSpace, BinaryKind};
use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Result, check_room, try_copy};
use crate::info::{Info, answer, unknown_query};
use crate::object::{Kind, Object};
use crate::{ensure, require};

/// A generous guess at the memory that reading a module takes.
const BYTES_FOR_EACH_IL_BYTE: usize = 16;

pub type Program = Object<ProgramData>;

pub struct ProgramData {
    pub(crate) context: Arc<Context>,
    pub(crate) devices: Vec<Arc<Device>>,
    origin: Origin,
    pub(crate) state: Mutex<State>,
}

enum Origin {
    Text(Vec<u8>),
    /// With the id and size of each specialisation constant.
    Il(Vec<u8>, Vec<(u32, usize)>),
    /// One for each device.
    Binaries(Vec<Arc<dyn backend::Program>>),
    Link,
}

pub(crate) struct State {
    /// One for each device.
    pub builds: Vec<Build>,
    pub attached_kernels: usize,
    constants: Vec<(u32, Vec<u8>)>,
}

#[derive(Clone)]
pub(crate) struct Build {
    status: cl_build_status,
    options: String,
    log: String,
    result: Option<Arc<dyn backend::Program>>,
}

impl Build {
    pub fn executable(&self) -> Option<&Arc<dyn backend::Program>> {
        self.result.as_ref().filter(|result| self.status == CL_BUILD_SUCCESS && result.kind() == BinaryKind::Executable)
    }
}

impl State {
    /// The executable that says which kernels the program has.
    pub fn first_executable(&self) -> Result<&Arc<dyn backend::Program>> {
        let executable = self.builds.iter().find_map(Build::executable);
        Ok(require!(executable, CL_INVALID_PROGRAM_EXECUTABLE, "the program has no executable that was built"))
    }
}

impl Kind for ProgramData {
    const TAG: [u8; 4] = *b"oxPr";
    const INVALID: (cl_int, &str) = (CL_INVALID_PROGRAM, "program");
}

impl Program {
    fn new(context: &Context, devices: Vec<Arc<Device>>, origin: Origin) -> Arc<Self> {
        let unbuilt = |index: usize| Build {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            result: if let Origin::Binaries(binaries) = &origin { Some(binaries[index].clone()) } else { None },
        };
        let state =
            State { builds: (0..devices.len()).map(unbuilt).collect(), attached_kernels: 0, constants: Vec::new() };
        context.create(ProgramData { context: context.share(), devices, origin, state: Mutex::new(state) })
    }

    pub fn with_source(context: &Context, parts: &[&[u8]]) -> Result<Arc<Self>> {
        let mut text = Vec::new();
        text.try_reserve_exact(parts.iter().fold(0, |total, part| part.len().saturating_add(total)))?;
        for part in parts {
            // Clients often count a string's terminator in its length.
            let length = part.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            text.extend_from_slice(&part[..length]);
        }
        Ok(Self::new(context, context.devices.clone(), Origin::Text(text)))
    }

    pub fn with_il(context: &Context, module: &[u8]) -> Result<Arc<Self>> {
        let has_il = !context.description.intermediate_languages.is_empty();
        ensure!(has_il, CL_INVALID_OPERATION, "the device reads no intermediate language");
        ensure!(!module.is_empty(), CL_INVALID_VALUE, "il is null or its length is 0");
        check_room(module.len().saturating_mul(BYTES_FOR_EACH_IL_BYTE))?;
        let constants = context.backend.compiler().inspect_il(module);
        let constants = constants.map_err(|reason| crate::error!(CL_INVALID_VALUE, "{reason}"))?;
        Ok(Self::new(context, context.devices.clone(), Origin::Il(try_copy(module)?, constants)))
    }

    /// `report` receives the index and the status of each binary.
    pub fn with_binaries(
        context: &Context,
        devices: &[&Device],
        binaries: &[&[u8]],
        report: impl Fn(usize, cl_int),
    ) -> Result<Arc<Self>> {
        ensure!(!devices.is_empty(), CL_INVALID_VALUE, "the list of devices is empty");
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let load = |binary: &[u8]| {
            ensure!(!binary.is_empty(), CL_INVALID_VALUE, "a binary is null or its length is 0");
            check_room(binary.len())?;
            context.backend.compiler().load(binary).map_err(|reason| crate::error!(CL_INVALID_BINARY, "{reason}"))
        };
        let loaded: Vec<_> = binaries.iter().map(|binary| load(binary)).collect();
        for (index, outcome) in loaded.iter().enumerate() {
            report(index, outcome.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS));
        }
        let loaded = loaded.into_iter().collect::<Result<_>>()?;
        Ok(Self::new(context, devices.iter().map(|device| device.share()).collect(), Origin::Binaries(loaded)))
    }

    /// An empty program for `link` to fill. No devices means all of the context's.
    fn for_linking(context: &Context, devices: &[&Device]) -> Result<Arc<Self>> {
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let devices = if devices.is_empty() { context.devices.clone() } else { device::distinct(devices) };
        Ok(Self::new(context, devices, Origin::Link))
    }

    pub(crate) fn device_index(&self, device: &Device) -> Result<usize> {
        Ok(require!(device.position_in(&self.devices), CL_INVALID_DEVICE, "the device is not one of the program's"))
    }

    pub fn specialize(&self, id: u32, value: &[u8]) -> Result {
        let has_il = !self.context.description.intermediate_languages.is_empty();
        ensure!(has_il, CL_INVALID_OPERATION, "the device reads no intermediate language");
        let Origin::Il(_, constants) = &self.origin else {
            return Err(crate::error!(CL_INVALID_PROGRAM, "the program was not created from IL"));
        };
        let constant = constants.iter().find(|constant| constant.0 == id);
        let &(_, size) = require!(constant, CL_INVALID_SPEC_ID, "the module has no constant {id}");
        ensure!(value.len() == size, CL_INVALID_VALUE, "spec_value is null or not of {size} bytes");
        let mut state = self.state.lock();
        state.constants.retain(|constant| constant.0 != id);
        state.constants.push((id, value.to_vec()));
        Ok(())
    }

    /// What each device has to offer for `CL_PROGRAM_BINARIES`.
    pub fn binaries(&self) -> Vec<Option<Arc<dyn backend::Program>>> {
        self.state.lock().builds.iter().map(|build| build.result.clone()).collect()
    }

    pub fn info(&self, name: cl_program_info) -> Result<Info> {
        let executable = || self.state.lock().first_executable().cloned();
        match (name, &self.origin) {
            (CL_PROGRAM_REFERENCE_COUNT, _) => answer(self.reference_count()),
            (CL_PROGRAM_CONTEXT, _) => answer(&self.context),
            (CL_PROGRAM_NUM_DEVICES, _) => answer(self.devices.len() as u32),
            (CL_PROGRAM_DEVICES, _) => answer(&self.devices),
            (CL_PROGRAM_SOURCE, Origin::Text(text)) => Ok([text, &[0][..]].concat().into()),
            (CL_PROGRAM_SOURCE, _) => answer(""),
            (CL_PROGRAM_IL, Origin::Il(module, _)) => Ok(Info::from_slice(module)),
            (CL_PROGRAM_IL, _) => Ok(Info::new()),
            (CL_PROGRAM_BINARY_SIZES, _) => {
                let size = |result: Option<Arc<dyn backend::Program>>| result.map_or(0, |result| result.binary().len());
                answer(self.binaries().into_iter().map(size).collect::<Vec<_>>())
            }
            (CL_PROGRAM_NUM_KERNELS, _) => answer(executable()?.kernels().len()),
            (CL_PROGRAM_KERNEL_NAMES, _) => {
                answer(executable()?.kernels().iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>().join(";"))
            }
            (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
                executable().and(answer(false))
            }
            _ => Err(unknown_query(name)),
        }
    }

    pub fn build_info(&self, device: &Device, name: cl_program_build_info) -> Result<Info> {
        let index = self.device_index(device)?;
        let build = &self.state.lock().builds[index];
        match name {
            CL_PROGRAM_BUILD_STATUS => answer(build.status),
            CL_PROGRAM_BUILD_OPTIONS => answer(&build.options),
            CL_PROGRAM_BUILD_LOG => answer(&build.log),
            CL_PROGRAM_BINARY_TYPE => answer(match build.result.as_ref().map(|result| result.kind()) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                answer(build.executable().map_or(0, |executable| executable.variable_size(AddressSpace::Global)))
            }
            _ => Err(unknown_query(name)),
        }
    }
}
