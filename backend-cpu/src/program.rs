//! Programs: compiled objects, libraries and executables, each a list of translation units.

mod binary;
mod kernel_info;
mod saturation;

use std::any::Any;
use std::sync::{Arc, OnceLock};

use oxcl_builtins::Builtins;
use oxcl_check::Layouts;
use oxcl_frontend::backend::{
    AddressSpace, BinaryKind, BuildError, Built, Compiler, DeviceDescription, Header, Kernel, KernelInfo, LaunchError,
    Program, Source,
};
use oxcl_ir::{LinkTarget, Module};
use oxcl_opencl_c::{DeviceLanguage, Language, Options, Revision, Stage, Version};
use oxcl_os::float_mode::KernelFloatMode;
use oxcl_settings::SETTINGS;
use rustc_hash::FxHashMap;

use crate::check::{self, CheckedKernels};
use crate::inspect::coverage::{self, Coverage};
use crate::inspect::{records, sources};
use crate::jit::{Emit, LinkedProgram, RunOptions};
use crate::run::CpuKernel;

/// A generous guess at the memory that a translation takes.
const BYTES_FOR_EACH_SPIRV_BYTE: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct CpuCompiler {
    /// Of another device, which source text must keep to.
    language: Option<&'static DeviceLanguage>,
    sub_group_size: Option<u16>,
    saturates_conversions: bool,
}

impl CpuCompiler {
    pub const OWN: Self = Self { language: None, sub_group_size: None, saturates_conversions: false };

    fn job(self) -> Job {
        Job { compiler: self, ..Job::default() }
    }

    /// A unit that is compiled again was accepted once, perhaps for another device, and binaries must always open.
    fn link_job(self) -> Job {
        Self { language: None, ..self }.job()
    }
}

/// All that is needed to compile a unit again.
struct Unit {
    revision: Revision,
    options: String,
    content: Content,
}

enum Content {
    /// OpenCL C after preprocessing, or the language that the options name.
    Text(Vec<u8>),
    Spirv {
        module: Vec<u8>,
        constants: Vec<(u32, Vec<u8>)>,
    },
}

impl Unit {
    fn source(&self) -> Source<'_> {
        match &self.content {
            Content::Text(text) => Source::Text(text),
            Content::Spirv { module, constants } => Source::Il { module, constants },
        }
    }
}

struct CpuProgram {
    kind: BinaryKind,
    units: Vec<Arc<Unit>>,
    code: Code,
    binary: OnceLock<Vec<u8>>,
    kernel_indices: OnceLock<FxHashMap<String, usize>>,
    checked: CheckedKernels,
}

enum Code {
    /// Read from a binary, and not compiled yet.
    Absent,
    Linkable(Module),
    /// Only what the unit's kernels reach, which is enough unless it is linked with others.
    Kernels(Module),
    Executable(Arc<LinkedProgram>, Vec<Arc<KernelInfo>>),
}

impl CpuProgram {
    fn of(program: &dyn Program) -> &Self {
        (program as &dyn Any).downcast_ref().expect("a platform has one backend")
    }
}

/// The code of each kernel of an executable, or of the `wanted` one, as text.
pub fn describe(program: &dyn Program, wanted: Option<&str>, emit: Emit) -> Result<Vec<String>, String> {
    let Code::Executable(linked, _) = &CpuProgram::of(program).code else { return Ok(Vec::new()) };
    let kernels = linked.module().kernels.iter().enumerate();
    let chosen = kernels.filter(|(_, kernel)| wanted.is_none_or(|name| name == kernel.name));
    chosen.map(|(index, _)| linked.describe(index, emit)).collect()
}

fn parse_options(revision: Revision, text: &str, stage: Stage) -> Result<Options, BuildError> {
    Options::parse_under(revision, text, stage).map_err(|error| BuildError::InvalidOptions(format!("error: {error}\n")))
}

/// The checker has code of its own.
fn is_debugged(options: &Options) -> bool {
    (SETTINGS.debug || options.debug && options.opt_disable) && !check::enabled()
}

/// One build, compilation or link, and its log.
#[derive(Default)]
struct Job {
    compiler: CpuCompiler,
    log: String,
    /// Whether a unit may leave out its exports; once it is compiled, whether it has.
    omits_exports: bool,
    /// The compiler refuses it within a unit, and only the linker sees it across units.
    refuses_recursion: bool,
}

impl Job {
    fn fail(&self, reason: impl std::fmt::Display) -> BuildError {
        BuildError::Failed(format!("{}error: {reason}\n", self.log))
    }

    fn compile(
        &mut self,
        source: Source,
        headers: &[Header],
        options: &str,
        revision: Revision,
        stage: Stage,
    ) -> Result<(Arc<Unit>, Module), BuildError> {
        // Constants are folded on the client's thread, which may round another way or trap.
        let _mode = KernelFloatMode::enter();
        let parsed = parse_options(revision, options, stage)?;
        let describes = is_debugged(&parsed) || coverage::enabled();
        let parsed = Options {
            for_checker: check::enabled(),
            describes,
            keeps_text: describes || SETTINGS.symbols.is_some() || records::is_profiled(),
            device: self.compiler.language,
            may_omit_exports: std::mem::take(&mut self.omits_exports) && !describes,
            ..parsed
        };
        let (content, mut module) = match source {
            Source::Il { module, constants } => {
                let room = oxcl_os::memory::check_room(module.len().saturating_mul(BYTES_FOR_EACH_SPIRV_BYTE));
                room.map_err(|error| self.fail(format_args!("no room to translate the module: {error}")))?;
                let uniform_groups = parsed.uniform_work_group_size;
                let settings =
                    oxcl_spirv::Settings { constants, uniform_groups, library: &Builtins, revision, describes };
                let translated = oxcl_spirv::translate(module, settings).map_err(|error| self.fail(error))?;
                (Content::Spirv { module: module.to_vec(), constants: constants.to_vec() }, translated)
            }
            Source::Text(text) if parsed.language == Language::Wgsl => {
                let compiled = oxcl_wgsl::compile(text, &parsed.macros, &Builtins, revision);
                let mut module = compiled.map_err(|log| BuildError::Failed(self.log.clone() + &log))?;
                if parsed.for_checker || parsed.keeps_text {
                    module.keep_text(0, &String::from_utf8_lossy(text));
                }
                (Content::Text(text.to_vec()), module)
            }
            Source::Text(text) => {
                let headers: Vec<_> =
                    headers.iter().map(|it| oxcl_opencl_c::Header { name: it.name, source: it.text }).collect();
                let compilation = oxcl_opencl_c::compile(text, &parsed, &headers, &Builtins);
                self.log += &compilation.log;
                self.omits_exports = compilation.omits_exports;
                let module = compilation.module.ok_or_else(|| BuildError::Failed(self.log.clone()))?;
                (Content::Text(compilation.preprocessed), module)
            }
        };
        for (symbol, (_, function)) in &mut module.functions {
            if self.compiler.saturates_conversions {
                saturation::saturate_conversions(function);
            }
            debug_assert_eq!(oxcl_ir::verify(function), Ok(()), "{symbol}");
        }
        Ok((Arc::new(Unit { revision, options: options.to_owned(), content }), module))
    }

    fn link(mut self, inputs: &[Arc<dyn Program>], target: LinkTarget) -> Result<Built, BuildError> {
        let (mut units, mut modules) = (Vec::new(), Vec::new());
        for input in inputs {
            let input = CpuProgram::of(&**input);
            units.extend_from_slice(&input.units);
            let is_alone = inputs.len() == 1 && matches!(target, LinkTarget::Executable);
            if let (Code::Linkable(module), _) | (Code::Kernels(module), true) = (&input.code, is_alone) {
                modules.push(module.clone());
                continue;
            }
            // A unit that is a whole program need not keep the functions that its kernels do not call.
            let is_whole = input.kind == BinaryKind::Executable && input.units.len() == 1;
            let stage = if is_whole { Stage::Build } else { Stage::Compile };
            for unit in &input.units {
                modules.push(self.compile(unit.source(), &[], &unit.options, unit.revision, stage)?.1);
            }
        }
        self.link_modules(units, modules, target)
    }

    fn link_modules(
        self,
        units: Vec<Arc<Unit>>,
        mut modules: Vec<Module>,
        target: LinkTarget,
    ) -> Result<Built, BuildError> {
        let is_library = matches!(target, LinkTarget::Library);
        let link = |modules, target| oxcl_ir::link(modules, target, &Builtins).map_err(|error| self.fail(error));
        let mut coverage = None;
        if coverage::enabled() && !is_library {
            // The functions that no kernel calls count too.
            modules = vec![link(modules, LinkTarget::Library)?];
            let counted = Coverage::instrument(&mut modules[0]);
            coverage = Some(counted.map_err(|error| self.fail(format_args!("cannot record coverage: {error}")))?);
        }
        let mut module = link(modules, target)?;
        if is_library {
            return Ok(self.finish(BinaryKind::Library, units, Code::Linkable(module)));
        }
        if module.has_recursion && self.refuses_recursion {
            return Err(self.fail("OpenCL C has no recursion, but the linked functions call one another in a circle"));
        } else if module.has_recursion {
            module = crate::jit::without_recursion(module).map_err(|LaunchError(reason)| self.fail(reason))?;
        }
        let options: Vec<_> = units
            .iter()
            .map(|unit| parse_options(unit.revision, &unit.options, Stage::Build))
            .collect::<Result<_, _>>()?;
        let has_argument_info = options.iter().any(|options| options.kernel_arg_info);
        let kernels = module
            .kernels
            .iter()
            .filter(|kernel| !kernel.is_child())
            .map(|kernel| Arc::new(kernel_info::describe(kernel, has_argument_info)))
            .collect();
        let is_debugged = options.iter().any(is_debugged);
        if is_debugged || SETTINGS.symbols.is_some() && !check::enabled() {
            sources::save(&mut module);
        }
        let optimise = !is_debugged && !options.iter().any(|options| options.opt_disable);
        let flush_denormals = options.iter().all(|options| options.denorms_are_zero);
        let sub_group_size = self.compiler.sub_group_size.unwrap_or(SETTINGS.sub_group_size);
        let is_natural = |(unit, options): (&Arc<Unit>, &Options)| match &unit.content {
            Content::Text(text) => options.language == Language::OpenClC && Layouts::of_text(text) == Layouts::Natural,
            Content::Spirv { .. } => false,
        };
        let are_natural = check::enabled() && units.iter().zip(&options).all(is_natural);
        let layouts = if are_natural { Layouts::Natural } else { Layouts::Unknown };
        let options = RunOptions { sub_group_size, layouts, optimise, flush_denormals, is_checked: false, is_debugged };
        let linked = LinkedProgram::new(module, options, coverage).map_err(|error| self.fail(error))?;
        Ok(self.finish(BinaryKind::Executable, units, Code::Executable(linked, kernels)))
    }

    fn finish(self, kind: BinaryKind, units: Vec<Arc<Unit>>, code: Code) -> Built {
        let (binary, kernel_indices, checked) = Default::default();
        Built { program: Arc::new(CpuProgram { kind, units, code, binary, kernel_indices, checked }), log: self.log }
    }
}

impl Compiler for CpuCompiler {
    fn compile(&self, source: Source, headers: &[Header], options: &str) -> Result<Built, BuildError> {
        // The checker quotes source lines, which a second compilation would not have.
        let mut job = Job { omits_exports: !check::enabled(), ..self.job() };
        let (unit, module) = job.compile(source, headers, options, Revision::default(), Stage::Compile)?;
        let code = if job.omits_exports { Code::Kernels(module) } else { Code::Linkable(module) };
        Ok(job.finish(BinaryKind::Object, vec![unit], code))
    }

    fn link(&self, inputs: &[Arc<dyn Program>], options: &str) -> Result<Built, BuildError> {
        let is_library = parse_options(Revision::default(), options, Stage::Link)?.create_library;
        let job = Job { refuses_recursion: self.language.is_some(), ..self.link_job() };
        job.link(inputs, if is_library { LinkTarget::Library } else { LinkTarget::Executable })
    }

    fn build(&self, source: Source, options: &str) -> Result<Built, BuildError> {
        let mut job = self.job();
        let (unit, module) = job.compile(source, &[], options, Revision::default(), Stage::Build)?;
        job.link_modules(vec![unit], vec![module], LinkTarget::Executable)
    }

    fn build_loaded(&self, program: &Arc<dyn Program>, options: &str) -> Result<Built, BuildError> {
        parse_options(Revision::default(), options, Stage::Build)?;
        self.link_job().link(std::slice::from_ref(program), LinkTarget::Executable)
    }

    fn load(&self, binary: &[u8]) -> Result<Arc<dyn Program>, String> {
        let (kind, units) = binary::read(binary)?;
        Ok(Job::default().finish(kind, units, Code::Absent).program)
    }

    fn restricted_to(&self, description: &DeviceDescription) -> Box<dyn Compiler> {
        let version = |oxcl_frontend::backend::Version(major, minor, _)| Version { major, minor };
        let language = DeviceLanguage {
            opencl_version: version(description.version),
            versions: description.c_versions.iter().copied().map(version).collect(),
            names: description.extensions.iter().chain(&description.c_features).map(|entry| entry.name).collect(),
        };
        Box::new(Self {
            language: Some(Box::leak(language.into())),
            sub_group_size: Some(description.sub_group_size as u16),
            saturates_conversions: description.is_gpu(),
        })
    }

    fn inspect_il(&self, module: &[u8]) -> Result<Vec<(u32, usize)>, String> {
        oxcl_spirv::inspect(module)
    }
}

impl Program for CpuProgram {
    fn kind(&self) -> BinaryKind {
        self.kind
    }

    fn binary(&self) -> &[u8] {
        self.binary.get_or_init(|| binary::write(self.kind, &self.units))
    }

    fn kernels(&self) -> &[Arc<KernelInfo>] {
        if let Code::Executable(_, kernels) = &self.code { kernels } else { &[] }
    }

    fn find_kernel(&self, name: &str) -> Option<usize> {
        let indices = || self.kernels().iter().map(|kernel| kernel.name.clone()).zip(0..).collect();
        self.kernel_indices.get_or_init(indices).get(name).copied()
    }

    fn kernel(&self, index: usize) -> Arc<dyn Kernel> {
        let Code::Executable(linked, _) = &self.code else { unreachable!("only an executable lists kernels") };
        if check::enabled() {
            return self.checked.get(linked, index);
        }
        linked.source(index).compile_ahead();
        CpuKernel::new(linked.clone(), index)
    }

    fn variable_size(&self, space: AddressSpace) -> usize {
        let Code::Executable(linked, _) = &self.code else { return 0 };
        let variables = linked.module().variables.values().map(|(_, variable)| variable);
        variables
            .filter(|variable| kernel_info::address_space(variable.space) == space)
            .map(|variable| variable.bytes as usize)
            .sum()
    }
}
