//! The optimiser and the vectoriser across work-items.
//!
//! [`Needs`] sums up a kernel without compiling it. [`Body`] is one work-item of it, inlined and optimised for a kind of
//! launch, and [`Body::lower`] makes of that a function that runs a whole range of work-items.

mod analysis;
mod kernel;
mod loops;
mod pipeline;
mod program;
mod rewrite;
mod scalar;
mod vectorise;

pub use kernel::{Body, Constant, Constants, Host, Lowered, Needs, Plan, Specialisation, Subroutine, abi};
pub use loops::fission::Registers;
pub use oxcl_ir::known_bits::LARGEST_NARROW_ID;
pub use pipeline::optimise;
pub use program::{OptimisedFunctions, Program};
pub use scalar::constant_params::prune;
pub use scalar::inline::LARGEST_KERNEL;
pub use scalar::promote::{find_accesses, promote};
pub use vectorise::{Estimate, Obstacle};

/// What a launch knows of the memory that its arguments point to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// No object has 2 GiB or more.
    pub small_objects: bool,
    /// No two arguments overlap where the kernel may write.
    pub distinct_buffers: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not defined")]
    Undefined(String),
    #[error("the kernel has over {} instructions once the calls that cannot stay calls are inlined", LARGEST_KERNEL)]
    TooLarge,
}
