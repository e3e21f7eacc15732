//! Building, compiling and linking. Each runs on the caller's thread and ends with the client's callback.

use std::sync::Arc;
use std::time::Instant;

use opencl_sys::*;

use super::{Build, Origin, Program, dump};
use crate::backend::{self, AddressSpace, BinaryKind, BuildError, Built, Header, Source};
use crate::context::Context;
use crate::device::Device;
use crate::error::{Error, Result, contain_panic};
use crate::log::{self, Level};
use crate::{ensure, fork, require, trace};

pub struct BuildRequest<'a> {
    /// None means all.
    pub devices: &'a [&'a Device],
    pub options: &'a str,
    /// Called once, unless the request is refused before anything is tried.
    pub notify: &'a dyn Fn(&Program),
}

/// What a step is called, and its errors for bad options and for a failure.
struct Step(&'static str, cl_int, cl_int);

const BUILD: Step = Step("build", CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE);
const COMPILE: Step = Step("compilation", CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE);
const LINK: Step = Step("link", CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE);

type Outcome = std::result::Result<Built, BuildError>;

impl Program {
    pub fn build(&self, request: &BuildRequest) -> Result {
        let compiler = self.context.backend.compiler();
        let indices = self.device_indices(request.devices)?;
        match &self.origin {
            Origin::Link => Err(crate::error!(CL_INVALID_OPERATION, "the program was created by clLinkProgram")),
            Origin::Binaries(binaries) => {
                self.perform(BUILD, request, &indices, |index| compiler.build_loaded(&binaries[index], request.options))
            }
            _ => self.translate(BUILD, request, &[], |source| compiler.build(source, request.options)),
        }
    }

    pub fn compile(&self, request: &BuildRequest, headers: &[(&str, &Program)]) -> Result {
        let mut texts = Vec::new();
        for &(name, program) in headers {
            self.context.check_same(&program.context, "a header")?;
            let Origin::Text(text) = &program.origin else {
                return Err(crate::error!(CL_INVALID_OPERATION, "the header {name} was not created from source"));
            };
            texts.push(Header { name, text });
        }
        let compiler = self.context.backend.compiler();
        self.translate(COMPILE, request, &texts, |source| compiler.compile(source, &texts, request.options))
    }

    /// `deliver` gets the new program before the link is tried: the callback may release it, and a failure leaves
    /// its log there.
    pub fn link(
        context: &Context,
        request: &BuildRequest,
        inputs: &[&Program],
        deliver: impl FnOnce(Arc<Program>),
    ) -> Result {
        ensure!(!inputs.is_empty(), CL_INVALID_VALUE, "the list of programs is empty");
        inputs.iter().try_for_each(|input| context.check_same(&input.context, "an input program"))?;
        let program = Self::for_linking(context, request.devices)?;
        let parts: Vec<Vec<_>> =
            program.devices.iter().map(|device| linkable_parts(inputs, device)).collect::<Result<_>>()?;
        let indices: Vec<_> = (0..parts.len()).filter(|&index| !parts[index].is_empty()).collect();
        ensure!(!indices.is_empty(), CL_INVALID_OPERATION, "no input is a compiled object or a library");
        let compiler = context.backend.compiler();
        deliver(program.clone());
        program.perform(LINK, request, &indices, |index| compiler.link(&parts[index], request.options))
    }

    /// A step for a device is also one for its sub-devices.
    fn device_indices(&self, devices: &[&Device]) -> Result<Vec<usize>> {
        let named: Vec<_> = devices.iter().map(|device| self.device_index(device)).collect::<Result<_>>()?;
        let is_named = |device: &Device| named.iter().any(|&index| *self.devices[index] == *device);
        let is_included = |&index: &usize| named.is_empty() || self.devices[index].lineage().any(is_named);
        Ok((0..self.devices.len()).filter(is_included).collect())
    }

    /// Performs a step that starts from the source. All devices share a backend, so they share its result, unless
    /// that has global variables, of which each device has its own.
    fn translate(
        &self,
        step: Step,
        request: &BuildRequest,
        headers: &[Header],
        run: impl Fn(Source) -> Outcome,
    ) -> Result {
        let indices = self.device_indices(request.devices)?;
        let constants = self.state.lock().constants.clone();
        let source = match &self.origin {
            Origin::Text(text) => Source::Text(text),
            Origin::Il(module, _) => Source::Il { module, constants: &constants },
            _ => return Err(crate::error!(CL_INVALID_OPERATION, "the program has no source or IL")),
        };
        dump::save(source, headers, request.options);
        let outcome = std::cell::LazyCell::new(|| run(source));
        self.perform(step, request, &indices, |index| match &*outcome {
            Ok(built) if index != indices[0] && built.program.variable_size(AddressSpace::Global) > 0 => run(source),
            shared => shared.clone(),
        })
    }

    fn perform(&self, step: Step, request: &BuildRequest, indices: &[usize], run: impl Fn(usize) -> Outcome) -> Result {
        self.begin(indices)?;
        let Step(name, invalid_options, failure) = step;
        let started = Instant::now();
        let mut first_error = None;
        for &index in indices {
            let outcome = contain_panic(|| Ok(trace::span("build", name, || run(index))))
                .unwrap_or_else(|panic| Err(BuildError::Failed(panic.reason.into())));
            let (result, log, code) = match outcome {
                Ok(built) => (Some(built.program), built.log, CL_SUCCESS),
                Err(BuildError::InvalidOptions(log)) => (None, log, invalid_options),
                Err(BuildError::Failed(log)) => (None, log, failure),
            };
            if code != CL_SUCCESS {
                first_error
                    .get_or_insert_with(|| Error::new(code, format_args!("the {name} failed:\n{}", log.trim_end())));
            }
            let status = if code == CL_SUCCESS { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
            self.state.lock().builds[index] = Build { status, options: request.options.to_owned(), log, result };
        }
        if log::enabled(Level::Info) {
            log::write(format_args!("{name} with options '{}' took {:.2?}", request.options, started.elapsed()));
        }
        fork::outside(|| (request.notify)(self));
        first_error.map_or(Ok(()), Err)
    }

    fn begin(&self, indices: &[usize]) -> Result {
        let mut state = self.state.lock();
        ensure!(state.attached_kernels == 0, CL_INVALID_OPERATION, "kernels are attached to the program");
        let is_free = indices.iter().all(|&index| state.builds[index].status != CL_BUILD_IN_PROGRESS);
        ensure!(is_free, CL_INVALID_OPERATION, "the program is being built");
        indices.iter().for_each(|&index| state.builds[index].status = CL_BUILD_IN_PROGRESS);
        Ok(())
    }
}

/// An object or library from each input, or from none of them.
fn linkable_parts(inputs: &[&Program], device: &Device) -> Result<Vec<Arc<dyn backend::Program>>> {
    let mut parts = Vec::new();
    for input in inputs {
        let Some(index) = device.position_in(&input.devices) else { continue };
        let state = input.state.lock();
        let build = Some(&state.builds[index]).filter(|build| build.status != CL_BUILD_IN_PROGRESS);
        let build = require!(build, CL_INVALID_OPERATION, "an input is being built");
        parts.extend(build.result.clone().filter(|result| result.kind() != BinaryKind::Executable));
    }
    let is_complete = parts.is_empty() || parts.len() == inputs.len();
    ensure!(is_complete, CL_INVALID_OPERATION, "only some inputs are compiled objects or libraries");
    Ok(parts)
}
