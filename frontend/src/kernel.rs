//! Kernels and their queries.

mod arguments;
mod launch;
mod sub_groups;

use std::sync::Arc;

use opencl_sys::*;
use spin::mutex::SpinMutex;

use self::arguments::Arguments;
pub(crate) use self::arguments::Owners;
pub use self::arguments::{ArgumentSlot, ArgumentValue};
pub use self::launch::RangeRequest;
pub(crate) use self::launch::ReadyLaunch;
use crate::backend::{self, AccessQualifier, AddressSpace, KernelInfo, Parameter, ParameterKind, Version};
use crate::device::Device;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::object::{Kind, Object};
use crate::program::{Program, State};
use crate::{ensure, require};

pub type Kernel = Object<KernelData>;

pub struct KernelData {
    program: Arc<Program>,
    info: Arc<KernelInfo>,
    /// For each of the program's devices that has an executable.
    code: Vec<Option<Arc<dyn backend::Kernel>>>,
    /// Shared with pending launches, and copied if one of them would see a change. Each of the two
    /// types takes one atomic operation fewer than the usual one, and those are most of the time of setting an argument.
    arguments: SpinMutex<triomphe::Arc<Arguments>, spin::Yield>,
}

impl Kind for KernelData {
    const TAG: [u8; 4] = *b"oxKe";
    const INVALID: (cl_int, &str) = (CL_INVALID_KERNEL, "kernel");

    fn destroy(&mut self, _handle: usize) {
        self.program.state.lock().attached_kernels -= 1;
    }
}

impl Kernel {
    pub fn new(program: &Program, name: &str) -> Result<Arc<Self>> {
        let mut state = program.state.lock();
        state.first_executable()?;
        let mut executables = state.builds.iter().filter_map(|build| build.executable());
        let found =
            executables.find_map(|executable| Some(executable.kernels()[executable.find_kernel(name)?].clone()));
        let info = require!(found, CL_INVALID_KERNEL_NAME, "the program has no kernel '{name}'");
        Self::attach(program, &mut state, info)
    }

    /// Every kernel that all the program's executables define alike.
    pub fn all(program: &Program) -> Result<Vec<Arc<Self>>> {
        let mut state = program.state.lock();
        let executable = state.first_executable()?.clone();
        Ok(executable
            .kernels()
            .iter()
            .filter_map(|info| Self::attach(program, &mut state, info.clone()).ok())
            .collect())
    }

    fn attach(program: &Program, state: &mut State, info: Arc<KernelInfo>) -> Result<Arc<Self>> {
        let code_in = |executable: &Arc<dyn backend::Program>| {
            let index = executable.find_kernel(&info.name).filter(|&index| executable.kernels()[index] == info);
            let index = require!(index, CL_INVALID_KERNEL_DEFINITION, "'{}' differs between devices", info.name);
            Ok(executable.kernel(index))
        };
        let code =
            state.builds.iter().map(|build| build.executable().map(code_in).transpose()).collect::<Result<_>>()?;
        state.attached_kernels += 1;
        let arguments = SpinMutex::new(triomphe::Arc::new(Arguments::unset(info.parameters.len())));
        Ok(program.create(KernelData { program: program.share(), info, code, arguments }))
    }

    pub(crate) fn name(&self) -> &str {
        &self.info.name
    }

    pub fn clone_for_client(&self) -> Result<Arc<Self>> {
        self.program.context.check_version(Version(2, 1, 0)).map(|()| self.duplicate())
    }

    pub(crate) fn duplicate(&self) -> Arc<Self> {
        self.program.state.lock().attached_kernels += 1;
        self.create(KernelData {
            program: self.program.clone(),
            info: self.info.clone(),
            code: self.code.clone(),
            arguments: SpinMutex::new(self.arguments.lock().clone()),
        })
    }

    #[inline]
    pub fn parameter(&self, index: usize) -> Result<&Parameter> {
        let KernelInfo { name, parameters, .. } = &*self.info;
        Ok(require!(parameters.get(index), CL_INVALID_ARG_INDEX, "'{name}' has no parameter {index}"))
    }

    #[inline]
    fn code_for(&self, device: &Device) -> Option<&Arc<dyn backend::Kernel>> {
        self.code[device.position_in(&self.program.devices)?].as_ref()
    }

    /// No device stands for the program's only one.
    fn code_for_query(&self, device: Option<&Device>) -> Result<&Arc<dyn backend::Kernel>> {
        ensure!(device.is_some() || self.code.len() == 1, CL_INVALID_DEVICE, "device is null, and there are several");
        let code = self.code_for(device.unwrap_or(&self.program.devices[0]));
        Ok(require!(code, CL_INVALID_DEVICE, "the program was not built for the device"))
    }

    /// The most work-items that a launch may have in a work-group.
    fn max_work_group_size(&self, code: &dyn backend::Kernel) -> usize {
        let (limit, required) =
            (code.max_work_group_size(), self.info.required_work_group_size.map(launch::work_items));
        let of_sub_groups = || Some(self.info.required_sub_groups?.saturating_mul(code.sub_group_size([limit, 1, 1])?));
        required.or_else(of_sub_groups).map_or(limit, |required| required.min(limit))
    }

    pub fn info(&self, name: cl_kernel_info) -> Result<Info> {
        match name {
            CL_KERNEL_FUNCTION_NAME => answer(&self.info.name),
            CL_KERNEL_NUM_ARGS => answer(self.info.parameters.len() as u32),
            CL_KERNEL_REFERENCE_COUNT => answer(self.reference_count()),
            CL_KERNEL_CONTEXT => answer(&self.program.context),
            CL_KERNEL_PROGRAM => answer(&self.program),
            CL_KERNEL_ATTRIBUTES => answer(&self.info.attributes),
            _ => Err(unknown_query(name)),
        }
    }

    pub fn argument_info(&self, index: usize, name: cl_kernel_arg_info) -> Result<Info> {
        let parameter = self.parameter(index)?;
        ensure!(
            self.info.has_argument_info,
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the build options lack -cl-kernel-arg-info"
        );
        match name {
            CL_KERNEL_ARG_NAME => answer(&parameter.name),
            CL_KERNEL_ARG_TYPE_NAME => answer(&parameter.type_name),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => answer(match parameter.kind {
                ParameterKind::Pointer(AddressSpace::Global) | ParameterKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ParameterKind::Pointer(AddressSpace::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ParameterKind::Pointer(AddressSpace::Local) => CL_KERNEL_ARG_ADDRESS_LOCAL,
                ParameterKind::Value(_) | ParameterKind::Sampler | ParameterKind::Pipe(_) | ParameterKind::Queue => {
                    CL_KERNEL_ARG_ADDRESS_PRIVATE
                }
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => answer(match parameter.kind {
                ParameterKind::Image(_, AccessQualifier::ReadOnly) | ParameterKind::Pipe(AccessQualifier::ReadOnly) => {
                    CL_KERNEL_ARG_ACCESS_READ_ONLY
                }
                ParameterKind::Image(_, AccessQualifier::WriteOnly) | ParameterKind::Pipe(_) => {
                    CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                }
                ParameterKind::Image(_, AccessQualifier::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => answer(cl_bitfield::from(
                (u32::from(parameter.is_const) * CL_KERNEL_ARG_TYPE_CONST)
                    | (u32::from(parameter.is_restrict) * CL_KERNEL_ARG_TYPE_RESTRICT)
                    | (u32::from(parameter.is_volatile) * CL_KERNEL_ARG_TYPE_VOLATILE)
                    | (u32::from(matches!(parameter.kind, ParameterKind::Pipe(_))) * CL_KERNEL_ARG_TYPE_PIPE),
            )),
            _ => Err(unknown_query(name)),
        }
    }

    pub fn work_group_info(&self, device: Option<&Device>, name: cl_kernel_work_group_info) -> Result<Info> {
        let code = self.code_for_query(device)?;
        let description = self.program.context.description;
        match name {
            CL_KERNEL_WORK_GROUP_SIZE => answer(self.max_work_group_size(&**code)),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => answer(self.info.required_work_group_size.unwrap_or_default()),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer(description.preferred_work_group_multiple),
            CL_KERNEL_LOCAL_MEM_SIZE => {
                answer(code.local_memory_size().saturating_add(self.arguments.lock().local_bytes()))
            }
            // All of it is in memory until code has been made for a launch.
            CL_KERNEL_PRIVATE_MEM_SIZE | CL_KERNEL_SPILL_MEM_SIZE_INTEL => answer(code.private_memory_size()),
            _ => Err(unknown_query(name)),
        }
    }
}
