//! A linked module together with the library, as the passes see it.

use std::sync::OnceLock;

use oxcl_ir::{Function, Module, Symbol, Symbols, Variable};
use rustc_hash::FxHashMap;

use crate::optimise;

/// The functions of one module, each optimised when a kernel first needs it.
pub struct OptimisedFunctions(FxHashMap<Symbol, OnceLock<Function>>);

impl OptimisedFunctions {
    pub fn new(module: &Module) -> Self {
        Self(module.functions.keys().map(|symbol| (symbol.clone(), OnceLock::new())).collect())
    }
}

#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub module: &'a Module,
    pub optimised: &'a OptimisedFunctions,
    /// Its functions are optimised already.
    pub library: &'a dyn Symbols,
}

impl<'a> Program<'a> {
    pub(crate) fn function(&self, symbol: &str) -> Option<&'a Function> {
        self.module.function(symbol).or_else(|| self.library.function(symbol))
    }

    pub(crate) fn optimised(&self, symbol: &str) -> Option<&'a Function> {
        let function = self.function(symbol)?;
        Some(self.optimised.0.get(symbol).map_or(function, |cell| cell.get_or_init(|| optimise(function))))
    }

    pub fn variable(&self, symbol: &str) -> Option<&'a Variable> {
        self.module.variable(symbol).or_else(|| self.library.variable(symbol))
    }
}
