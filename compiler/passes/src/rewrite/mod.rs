//! The tools that passes are written with: the folding builder, copying, and SSA construction.

pub(crate) mod canonical;
pub(crate) mod clone;
pub(crate) mod rebuild;
pub(crate) mod simplify;
pub(crate) mod split;
pub(crate) mod ssa;
