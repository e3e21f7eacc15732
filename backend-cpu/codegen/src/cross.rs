//! Code for machines other than the host. Nothing runs it, so each generator's own checks stand in.

use cranelift_codegen::isa;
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

    /// Compiles a function as [`crate::compile`] would on that machine, under Cranelift's verifier or regalloc2's checker.
    pub fn check(self, function: &Function) -> Result<(), Error> {
        let triple = match self {
            Self::Avx2 | Self::Avx512 => return x86::generate(function, self.generator(), true).map(drop),
            #[cfg(target_arch = "x86_64")]
            Self::Sse2 => "x86_64-unknown-linux-gnu",
            #[cfg(feature = "cross")]
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        };
        let machine =
            isa::lookup_by_name(triple).map_err(|error| Error::Unsupported(format!("for {triple}: {error}")))?;
        let isa = cranelift::configure(machine, Effort::Full, true).map_err(Error::Failed)?;
        cranelift::compile(function, &*isa, self.has_fma()).map(drop)
    }
}
