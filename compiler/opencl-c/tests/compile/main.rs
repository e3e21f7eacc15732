//! The compiler on its own, with no built-in function. Running the code is left to the conformance tests.

mod attributes;
mod diagnostics;
mod int128;
mod kernels;
mod limits;
mod linking;
mod mistakes;
mod options;
mod preprocessor;
mod semantics;
mod strict;

use oxcl_ir::Module;
use oxcl_opencl_c::{Compilation, Header, Library, Options, Overload, Stage, compile};

struct NoBuiltins;

impl Library for NoBuiltins {
    fn overloads(&self, _: &str) -> Vec<Overload<'_>> {
        Vec::new()
    }
}

/// Compiles a unit and verifies its functions.
fn compile_with(source: impl AsRef<[u8]>, options: &str, headers: &[Header<'_>]) -> Compilation {
    let options = Options::parse(options, Stage::Compile).unwrap();
    let compilation = compile(source.as_ref(), &options, headers, &NoBuiltins);
    for (symbol, (_, function)) in compilation.module.iter().flat_map(|module| &module.functions) {
        oxcl_ir::verify(function).unwrap_or_else(|fault| panic!("{symbol}: {fault}\n{function}"));
    }
    compilation
}

/// The module of a source that compiles with an empty log.
#[track_caller]
fn accepted(source: impl AsRef<[u8]>, options: &str) -> Module {
    let compilation = compile_with(source, options, &[]);
    assert_eq!(compilation.log, "");
    compilation.module.unwrap()
}

#[track_caller]
fn refused(source: &str, options: &str, message: &str) {
    let Compilation { module, log, .. } = compile_with(source, options, &[]);
    assert!(module.is_none() && log.contains(message), "{source:.300}\nshould fail with: {message}\nlog: {log}");
}
