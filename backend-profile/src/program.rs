//! Programs of the wrapped backend, whose kernels keep to the described device's limits.

use std::any::Any;
use std::sync::Arc;

use oxcl_frontend::backend::{
    AddressSpace, BinaryKind, BuildError, Built, Compiler, Device, DeviceDescription, Header, Kernel, KernelInfo,
    Program, Source,
};

use crate::kernel::{LimitedKernel, Limits};

pub struct ProfileCompiler {
    inner: Box<dyn Compiler>,
    limits: Limits,
    /// Those that make arithmetic as the device does it.
    own_options: String,
}

struct ProfileProgram {
    inner: Arc<dyn Program>,
    limits: Limits,
}

/// The wrapped backend's program, or this one if it is not a profile's.
pub fn wrapped_program(program: &Arc<dyn Program>) -> &Arc<dyn Program> {
    (&**program as &dyn Any).downcast_ref::<ProfileProgram>().map_or(program, |program| &program.inner)
}

impl ProfileCompiler {
    pub fn new(inner: &dyn Device, description: Arc<DeviceDescription>, flushes_denormals: bool) -> Self {
        let constants = if description.supports("cl_khr_fp64") { "" } else { "-cl-single-precision-constant " };
        let denormals = if flushes_denormals { "-cl-denorms-are-zero " } else { "" };
        Self {
            inner: inner.compiler().restricted_to(&description),
            limits: Limits { description, threads: inner.description().compute_units },
            own_options: [constants, denormals].concat(),
        }
    }

    fn wrap(&self, inner: Arc<dyn Program>) -> Arc<dyn Program> {
        Arc::new(ProfileProgram { inner, limits: self.limits.clone() })
    }

    fn wrap_built(&self, built: Result<Built, BuildError>) -> Result<Built, BuildError> {
        let Built { program, log } = built?;
        let (size, limit) = (program.variable_size(AddressSpace::Constant), self.limits.description.max_constant_size);
        if size as u64 > limit {
            let error = format!("the program has {size} bytes of constant variables; the limit is {limit}");
            return Err(BuildError::Failed(format!("{log}error: {error}\n")));
        }
        Ok(Built { program: self.wrap(program), log })
    }
}

impl Compiler for ProfileCompiler {
    fn compile(&self, source: Source, headers: &[Header], options: &str) -> Result<Built, BuildError> {
        self.wrap_built(self.inner.compile(source, headers, &(self.own_options.clone() + options)))
    }

    fn link(&self, inputs: &[Arc<dyn Program>], options: &str) -> Result<Built, BuildError> {
        let inputs: Vec<_> = inputs.iter().map(wrapped_program).cloned().collect();
        self.wrap_built(self.inner.link(&inputs, options))
    }

    fn build(&self, source: Source, options: &str) -> Result<Built, BuildError> {
        self.wrap_built(self.inner.build(source, &(self.own_options.clone() + options)))
    }

    fn build_loaded(&self, program: &Arc<dyn Program>, options: &str) -> Result<Built, BuildError> {
        self.wrap_built(self.inner.build_loaded(wrapped_program(program), options))
    }

    fn load(&self, binary: &[u8]) -> Result<Arc<dyn Program>, String> {
        self.inner.load(binary).map(|program| self.wrap(program))
    }

    fn restricted_to(&self, description: &DeviceDescription) -> Box<dyn Compiler> {
        self.inner.restricted_to(description)
    }

    fn inspect_il(&self, module: &[u8]) -> Result<Vec<(u32, usize)>, String> {
        self.inner.inspect_il(module)
    }
}

impl Program for ProfileProgram {
    fn kind(&self) -> BinaryKind {
        self.inner.kind()
    }

    fn binary(&self) -> &[u8] {
        self.inner.binary()
    }

    fn kernels(&self) -> &[Arc<KernelInfo>] {
        self.inner.kernels()
    }

    fn find_kernel(&self, name: &str) -> Option<usize> {
        self.inner.find_kernel(name)
    }

    fn kernel(&self, index: usize) -> Arc<dyn Kernel> {
        let (inner, info) = (self.inner.kernel(index), self.kernels()[index].clone());
        Arc::new(LimitedKernel { inner, info, limits: self.limits.clone() })
    }

    fn variable_size(&self, space: AddressSpace) -> usize {
        self.inner.variable_size(space)
    }
}
