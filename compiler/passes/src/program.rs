//! A linked module together with the library, as the passes see it.

use std::sync::OnceLock;

use oxcl_ir::{Function, Module, Symbol, Symbols, Variable};
use rustc_hash::FxHashMap;

use crate::{Error, Needs, Subroutine, optimise};

/// The functions of one module, each optimised when a kernel first needs it.
pub struct OptimisedFunctions {
    forms: FxHashMap<Symbol, Forms>,
    largest_inlined: u64,
}

#[derive(Default)]
struct Forms {
    needs: OnceLock<Box<Needs>>,
    inlinable: OnceLock<Function>,
    subroutine: OnceLock<Result<Box<Subroutine>, Error>>,
}

impl OptimisedFunctions {
    /// A function with more than `largest_inlined` instructions can be a subroutine.
    pub fn new(module: &Module, largest_inlined: u64) -> Self {
        let forms = module.functions.keys().map(|symbol| (symbol.clone(), Forms::default())).collect();
        Self { forms, largest_inlined }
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
    pub fn function(&self, symbol: &str) -> Option<&'a Function> {
        self.module.function(symbol).or_else(|| self.library.function(symbol))
    }

    pub(crate) fn optimised(&self, symbol: &str) -> Option<&'a Function> {
        let function = self.function(symbol)?;
        Some(
            self.optimised
                .forms
                .get(symbol)
                .map_or(function, |forms| forms.inlinable.get_or_init(|| optimise(function))),
        )
    }

    pub(crate) fn largest_inlined(&self) -> u64 {
        self.optimised.largest_inlined
    }

    /// Of a function of the module, once [`Needs::of`] has run for a kernel that reaches it.
    pub(crate) fn needs(&self, symbol: &str) -> Option<&'a Needs> {
        self.optimised.forms.get(symbol)?.needs.get().map(Box::as_ref)
    }

    /// Gives them back for a function of the library.
    pub(crate) fn keep_needs(&self, symbol: &str, needs: Needs) -> Option<Needs> {
        let Some(forms) = self.optimised.forms.get(symbol) else { return Some(needs) };
        forms.needs.get_or_init(|| Box::new(needs));
        None
    }

    pub fn subroutine(&self, symbol: &Symbol, has_fma: bool) -> Result<&'a Subroutine, Error> {
        let forms = self.optimised.forms.get(symbol).ok_or_else(|| Error::Undefined(symbol.to_string()))?;
        let made = forms.subroutine.get_or_init(|| Subroutine::new(self, symbol, has_fma).map(Box::new));
        made.as_deref().map_err(Clone::clone)
    }

    pub fn variable(&self, symbol: &str) -> Option<&'a Variable> {
        self.module.variable(symbol).or_else(|| self.library.variable(symbol))
    }
}
