//! Passes over one work-item's loops.

pub(crate) mod fission;
pub(crate) mod hoist;
pub(crate) mod lcssa;
pub(crate) mod prefetch;
pub(crate) mod rotate;
pub(crate) mod slp;
pub(crate) mod unfuse;
pub(crate) mod unroll;
