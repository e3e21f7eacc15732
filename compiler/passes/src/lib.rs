//! The optimiser and the vectoriser across work-items.
//!
//! [`Needs`] sums up a kernel without compiling it. [`Body`] is one work-item of it, inlined and optimised for a kind of
//! launch, and [`Body::lower`] makes of that a function that runs a whole range of work-items.

mod addresses;
mod alias;
mod bundle;
pub mod check;
mod clone;
mod cost;
mod counted;
mod divide;
mod fission;
mod flatten_branches;
mod hoist;
mod inline;
mod kernel;
mod optimise;
mod prefetch;
mod program;
mod promote;
mod prune;
mod reassociate;
mod rebuild;
mod reducible;
mod rotate;
mod simplify;
mod sink;
mod ssa;
mod unroll;
mod vectorise;

pub use fission::Registers;
pub use kernel::{Body, Constant, Constants, Host, Lowered, Needs, Plan, Specialisation, Subroutine, abi};
pub use optimise::optimise;
pub use program::{OptimisedFunctions, Program};
pub use simplify::LARGEST_NARROW_ID;
pub use vectorise::{Obstacle, Survey};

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
    #[error(
        "the kernel has over {} instructions once the calls that cannot stay calls are inlined",
        inline::LARGEST_KERNEL
    )]
    TooLarge,
}
