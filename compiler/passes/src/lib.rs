//! The optimiser and the vectoriser across work-items.
//!
//! [`Needs`] sums up a kernel without compiling it. [`Body`] is one work-item of it, inlined and optimised for a kind of
//! launch, and [`Body::lower`] makes of that a function that runs a whole range of work-items. `pipeline.rs` has the
//! order of the passes. A *gang* is the work-items that run together, one in each lane; a *trip* is one run of a loop's
//! body.
//!
//! Every pass keeps the results of a program that has no data race and accesses only its objects. Each file says what
//! else it needs and keeps, and `tests/` has examples of what it does.

mod analysis;
mod diagnostics;
#[cfg(test)]
mod file_tests;
mod kernel;
mod loops;
mod pipeline;
mod program;
mod rewrite;
mod scalar;
mod self_check;
mod vectorise;

pub use analysis::cost::{Costs, Model};
pub use analysis::evaluate::Inputs;
pub use diagnostics::{Diagnostics, Pass};
pub use kernel::plan::{Gang, LoopForm, Path, Plan, Rows};
pub use kernel::{
    Body, Calls, Constant, Constants, Host, Lowered, Needs, Place, Specialisation, Stepwise, StepwiseFunction,
    Subroutine, abi, remove_recursion,
};
pub use loops::fission::Registers;
pub use oxcl_ir::known_bits::LARGEST_NARROW_ID;
pub use pipeline::optimise;
pub use program::{OptimisedFunctions, Program};
pub use scalar::constant_params::prune;
pub use scalar::inline::LARGEST_KERNEL;
pub use scalar::promote::{find_accesses, promote};
pub use self_check::FalseClaim;
pub use vectorise::{Estimate, Obstacle, Waiting};

/// What a launch knows of the memory that its arguments point to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// No object has more than [`Self::LARGEST_SMALL_OBJECT`] bytes.
    pub small_objects: bool,
    /// No two arguments overlap where the kernel may write.
    pub distinct_buffers: bool,
}

impl Memory {
    /// An offset into such an object fits an `i32`, with room for the small constants and strides that passes add.
    pub const LARGEST_SMALL_OBJECT: usize = (1 << 31) - (1 << 28);
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not defined")]
    Undefined(String),
    #[error("the kernel has over {} instructions once the calls that cannot stay calls are inlined", LARGEST_KERNEL)]
    TooLarge,
}
