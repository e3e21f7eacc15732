//! The SSA form that every source language lowers to, every pass rewrites and every code generator reads.
//!
//! A [`Function`] is a graph of blocks with parameters. An instruction has at most one result and is named by it.
//! Constants belong to no block. Addresses are `i64` values in one flat space, and other functions and variables are
//! named by [`Symbol`], so a function can be stored, decoded and inlined on its own.

mod builder;
pub mod cfg;
pub mod dead_code;
pub mod debug;
pub mod eval;
mod function;
pub mod known_bits;
mod link;
pub mod loops;
mod lowering;
mod module;
pub mod numbering;
mod op;
mod text;
mod types;
pub mod uses;
mod verify;

pub use builder::{Builder, Cursor};
pub use function::{Args, Block, BlockData, Edge, Function, Inst, Location, Slot, SlotData, Terminator, Unroll, Value};
pub use link::{LinkError, LinkTarget, link};
pub use lowering::{Address, Leaves, MOST_LEAVES};
pub use module::{
    ImageAccess, ImageKind, Kernel, KernelParam, KernelRole, Linkage, Measure, Module, ParamKind, Relocation, Symbol,
    Symbols, Variable,
};
pub use op::{
    Access, AtomicOp, BinaryOp, Cast, Claim, Condition, LARGEST_SUB_GROUP, Op, Query, SMALLEST_PAGE, SUB_GROUP_SIZES,
    Scope, Service, Space, Spread, SubGroupOp, TrapCause, UnaryOp,
};
pub use types::{Scalar, Type};
pub use verify::verify;
