//! Machine code from vectorised IR.
//!
//! One legaliser cuts vectors of any length to a target's registers and expands what the target lacks. The generators
//! only select instructions, so all of them compute the same bits.

mod code;
mod cranelift;
#[cfg(any(test, feature = "cross"))]
pub mod cross;
mod legalize;
mod outline;
#[cfg(test)]
mod tests;
mod x86;

pub use code::Code;
pub use outline::Outline;
use oxcl_ir::{Function, Value};

/// Who selects the instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Generator {
    /// Compiles every function on every host, with 128-bit vectors.
    Cranelift,
    /// Needs AVX2, FMA, F16C and BMI2.
    Avx2,
    /// Needs what `Avx2` does, and AVX-512 F, VL, DQ, BW and CD.
    Avx512,
}

impl Generator {
    pub fn is_supported(self) -> bool {
        self == Self::Cranelift || x86::is_supported(self)
    }

    pub const fn vector_bytes(self) -> u32 {
        match self {
            Self::Cranelift => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }

    pub const fn vector_registers(self) -> u32 {
        if matches!(self, Self::Avx512) || !cfg!(target_arch = "x86_64") { 32 } else { 16 }
    }
}

/// How much compile time better code is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    Quick,
    Full,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the code generator cannot compile {0}")]
    Unsupported(String),
    #[error("code generation failed: {0}")]
    Failed(String),
    #[error("no executable memory: {0}")]
    Memory(#[from] std::io::Error),
}

/// Whether the CPU has a fused multiply-add.
pub fn has_fma() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("fma") && is_x86_feature_detected!("avx"),
        _ => true,
    }
}

/// Compiles a function with no result and up to six `i64` parameters. Only Cranelift takes one with slots.
pub fn compile(function: &Function, generator: Generator, effort: Effort) -> Result<Code, Error> {
    generate(function, generator, effort, false)
}

/// Gives the same code as [`compile`], more slowly, or fails if a verifier finds a fault.
///
/// They check the function, its legal form, and then Cranelift's IR or the final allocation of registers.
pub fn compile_verified(function: &Function, generator: Generator, effort: Effort) -> Result<Code, Error> {
    generate(function, generator, effort, true)
}

fn generate(function: &Function, generator: Generator, effort: Effort, verifies: bool) -> Result<Code, Error> {
    Code::new(match generator {
        Generator::Cranelift => cranelift::compile(function, cranelift::host(effort, verifies)?, has_fma())?,
        _ if generator.is_supported() => x86::generate(function, generator, verifies)?,
        _ => return Err(Error::Unsupported(format!("for {generator:?} on this CPU"))),
    })
}

/// The instructions that [`compile`] gives at full effort, as text.
pub fn assembly(function: &Function, generator: Generator) -> Result<String, Error> {
    match generator {
        Generator::Cranelift => cranelift::assembly(function, cranelift::host(Effort::Full, false)?, has_fma()),
        _ => x86::assembly(function, generator),
    }
}

/// Code that runs at any address aligned to a page.
struct Image {
    bytes: Vec<u8>,
    frame_bytes: u32,
    outline: Outline,
    /// Empty on other systems.
    windows_unwind_info: Vec<u8>,
}

/// The bytes of a constant, repeated to fill the widest register.
fn constant_bytes(function: &Function, constant: Value) -> [u8; 64] {
    let ty = function.ty(constant);
    let size = ty.scalar.bytes() as usize;
    std::array::from_fn(|at| {
        let lane = function.const_lane(constant, at / size % usize::from(ty.lanes));
        lane.unwrap_or_default().to_le_bytes()[at % size]
    })
}
