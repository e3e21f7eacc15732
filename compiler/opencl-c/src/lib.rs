//! The OpenCL C compiler: preprocessor, parser, type checker and lowering to IR.

mod check;
mod device;
mod features;
mod int128;
mod lexer;
mod library;
mod limits;
mod literal;
mod lower;
mod names;
mod options;
mod parse;
mod preprocess;
mod revision;
mod session;
mod source;
mod token;
mod tree;
mod types;
mod warnings;

pub use features::{DEFAULT_VERSION, DeviceLanguage, EXTENSIONS, FEATURES, VERSIONS, Version};
pub use int128::{Int128, KnownHalves};
pub use library::{Argument, ArgumentKind, Library, Overload, call_builtin, number_name};
pub use options::{Language, MacroOption, OptionError, Options, Stage};
pub use revision::Revision;

use session::{Result, Session, bail};
use std::collections::BTreeMap;

/// The caller's stack may be as small as 256 KiB. This much of it suffices for all but deeply nested programs.
const CALLER_STACK_BUDGET: usize = 96 << 10;
/// Enough for `limits::NESTING` levels of anything. Only the pages that are touched take memory.
const OWN_STACK_BUDGET: usize = 128 << 20;
/// For the frames beyond the last check of the budget.
const STACK_MARGIN: usize = 1 << 20;

/// A generous guess at the memory that the tree and the IR take.
const BYTES_FOR_EACH_TOKEN: usize = 256;

/// Such a unit is mostly headers, and lowering all that they define takes as long as parsing it.
const MOST_TOKENS_WITH_EXPORTS: usize = 100_000;

/// A header handed to `clCompileProgram`.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub source: &'a [u8],
}

/// The outcome of compiling one translation unit.
#[derive(Debug)]
pub struct Compilation {
    /// `None` if the log holds an error. Calls to other units and to built-ins are left as symbols, so the module has
    /// to go through `oxcl_ir::link`, even alone.
    pub module: Option<oxcl_ir::Module>,
    pub log: String,
    /// Source that needs no header, and that `compile` turns into the same module under the same options.
    pub preprocessed: Vec<u8>,
    /// Whether [`Options::may_omit_exports`] was taken up, so that the module must be linked alone.
    pub omits_exports: bool,
}

/// The overloads of each built-in function.
pub type LibraryIndex = BTreeMap<String, Vec<Overload<'static>>>;

/// Compiles one translation unit.
pub fn compile(source: &[u8], options: &Options, headers: &[Header<'_>], library: &dyn Library) -> Compilation {
    Job { source, options, headers, library, library_mode: false }.run().0
}

/// Compiles the built-in library, whose headers are in `folder`.
pub fn compile_library(source: &[u8], folder: &std::path::Path) -> (Compilation, LibraryIndex) {
    let standard = Some("CL3.0".to_owned());
    let options = Options { stage: Stage::Compile, standard, include_dirs: vec![folder.into()], ..Options::default() };
    Job { source, options: &options, headers: &[], library: &library::NoLibrary, library_mode: true }.run()
}

#[derive(Clone, Copy)]
struct Job<'a> {
    source: &'a [u8],
    options: &'a Options,
    headers: &'a [Header<'a>],
    library: &'a dyn Library,
    library_mode: bool,
}

impl Job<'_> {
    /// Tries on the caller's stack, and again on a thread of its own if that was too small.
    fn run(self) -> (Compilation, LibraryIndex) {
        let (outcome, out_of_stack) = self.attempt(CALLER_STACK_BUDGET);
        if !out_of_stack {
            return outcome;
        }
        let builder = std::thread::Builder::new().stack_size(OWN_STACK_BUDGET + STACK_MARGIN);
        std::thread::scope(|scope| match builder.spawn_scoped(scope, || self.attempt(OWN_STACK_BUDGET).0) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => {
                let log = format!("error: cannot get a stack for so deeply nested a program: {error}\n");
                (Compilation { log, ..outcome.0 }, outcome.1)
            }
        })
    }

    /// Also says whether the stack budget ran out.
    fn attempt(self, stack_budget: usize) -> ((Compilation, LibraryIndex), bool) {
        let arena = bumpalo::Bump::with_capacity(16 << 10);
        let mut session = Session::new(&arena, self.options, self.library_mode, stack_budget);
        let (mut preprocessed, mut index) = (Vec::new(), LibraryIndex::new());
        let translated = self.translate(&mut session, &mut preprocessed, &mut index).unwrap_or_else(|error| {
            session.report(&error);
            None
        });
        let omits_exports = translated.as_ref().is_some_and(|&(_, omits_exports)| omits_exports);
        let module = translated.map(|(module, _)| module);
        ((Compilation { module, log: session.log, preprocessed, omits_exports }, index), session.out_of_stack)
    }
}

impl<'a> Job<'a> {
    /// `None` after errors that are in the log already. Also says whether the module omits exports.
    fn translate(
        self,
        session: &mut Session<'a>,
        preprocessed: &mut Vec<u8>,
        index: &mut LibraryIndex,
    ) -> Result<Option<(oxcl_ir::Module, bool)>> {
        if let (None, Some(standard)) = (self.options.version(), &self.options.standard) {
            if let Some(device) = self.options.device {
                let known: Vec<_> = device.versions.iter().map(|version| format!("CL{version}")).collect();
                bail!(source::Loc::default(), "the device lacks '-cl-std={standard}'; it has {}", known.join(", "));
            }
            let is_cpp = standard.to_ascii_uppercase().starts_with("CLC++");
            let advice = "; compile C++ for OpenCL to SPIR-V with Clang, and pass that to clCreateProgramWithIL";
            let advice = if is_cpp { advice } else { "" };
            bail!(source::Loc::default(), "'-cl-std={standard}' names no supported version of OpenCL C{advice}");
        }
        let tokens = preprocess::preprocess(session, self.source, self.headers, self.library)?;
        session.check_room(tokens.len() * BYTES_FOR_EACH_TOKEN, source::Loc::default())?;
        *preprocessed = preprocess::print(session, &tokens)?;
        let unit = parse::parse(session, &tokens, self.library);
        if session.errors > 0 {
            return Ok(None);
        }
        for &(name, function) in unit.functions.iter().filter(|(_, function)| function.is_builtin) {
            let Some(overload) = Overload::new(function) else {
                bail!(source::Loc::default(), "'{}' has a type that only a static function may have", function.symbol);
            };
            index.entry(session.names.text(name).to_owned()).or_default().push(overload);
        }
        let omits_exports =
            self.options.may_omit_exports && tokens.len() > MOST_TOKENS_WITH_EXPORTS && !unit.kernels.is_empty();
        lower::lower(session, unit, self.library, omits_exports).map(|module| Some((module, omits_exports)))
    }
}
