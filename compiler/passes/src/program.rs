//! A linked module together with the library, as the passes see it.

use std::sync::OnceLock;

use oxcl_ir::{Function, Module, Symbol, Symbols, Variable};
use rustc_hash::FxHashMap;

use crate::{Error, Needs, Subroutine, optimise};

/// The functions of one module, each optimised when a kernel first needs it.
pub struct OptimisedFunctions(FxHashMap<Symbol, Forms>);

#[derive(Default)]
struct Forms {
    inlinable: OnceLock<Function>,
    subroutine: OnceLock<Result<Box<Subroutine>, Error>>,
}

impl OptimisedFunctions {
    pub fn new(module: &Module) -> Self {
        Self(module.functions.keys().map(|symbol| (symbol.clone(), Forms::default())).collect())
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
        Some(self.optimised.0.get(symbol).map_or(function, |forms| forms.inlinable.get_or_init(|| optimise(function))))
    }

    /// `needs` may be that of any kernel that reaches the function.
    pub fn subroutine(&self, needs: &Needs, symbol: &Symbol, has_fma: bool) -> Result<&'a Subroutine, Error> {
        let forms = self.optimised.0.get(symbol).ok_or_else(|| Error::Undefined(symbol.to_string()))?;
        let made = forms.subroutine.get_or_init(|| Subroutine::new(self, needs, symbol, has_fma).map(Box::new));
        made.as_deref().map_err(Clone::clone)
    }

    pub fn variable(&self, symbol: &str) -> Option<&'a Variable> {
        self.module.variable(symbol).or_else(|| self.library.variable(symbol))
    }
}
