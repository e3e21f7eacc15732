//! Code for machines other than the host. Nothing runs it, so each generator's own checks stand in.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use oxcl_ir::Function;

use crate::{Effort, Error, Generator, cranelift, x86};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// x86-64 with no extension. Cranelift has this backend only on x86-64 hosts.
    #[cfg(target_arch = "x86_64")]
    Sse2,
    Avx2,
    Avx512,
    #[cfg(feature = "cross")]
    Aarch64,
}

impl Machine {
    pub const ALL: &[Self] = &[
        #[cfg(target_arch = "x86_64")]
        Self::Sse2,
        Self::Avx2,
        Self::Avx512,
        #[cfg(feature = "cross")]
        Self::Aarch64,
    ];

    pub fn generator(self) -> Generator {
        match self {
            Self::Avx2 => Generator::Avx2,
            Self::Avx512 => Generator::Avx512,
            _ => Generator::Cranelift,
        }
    }

    pub fn has_fma(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Sse2 => false,
            _ => true,
        }
    }

    /// Compiles a function as [`crate::compile_verified`] would on that machine.
    pub fn check(self, function: &Function) -> Result<(), Error> {
        match self.isa() {
            Some(isa) => cranelift::compile(function, &*isa, self.has_fma()).map(drop),
            None => x86::generate(function, self.generator(), true).map(drop),
        }
    }

    /// What [`crate::assembly`] gives on that machine.
    pub fn assembly(self, function: &Function) -> Result<String, Error> {
        match self.isa() {
            Some(isa) => cranelift::assembly(function, &*isa, self.has_fma()),
            None => x86::assembly(function, self.generator()),
        }
    }

    #[cfg(test)]
    pub(crate) fn target(self) -> crate::legalize::Target {
        self.isa().map_or_else(|| x86::target(self.generator()), |isa| cranelift::target(&*isa, self.has_fma()))
    }

    /// Cranelift's backend, with no extension turned on, unless the machine has a generator of its own.
    fn isa(self) -> Option<OwnedTargetIsa> {
        let triple = match self {
            Self::Avx2 | Self::Avx512 => return None,
            #[cfg(target_arch = "x86_64")]
            Self::Sse2 => "x86_64-unknown-linux-gnu",
            #[cfg(feature = "cross")]
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        };
        let machine = isa::lookup_by_name(triple).expect("a machine exists only where its backend is built");
        Some(cranelift::configure(machine, Effort::Full, true).expect("every backend takes these settings"))
    }
}
