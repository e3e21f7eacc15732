//! Passes over one work-item's code that do not depend on its loops.

pub(crate) mod addresses;
pub(crate) mod constant_params;
pub(crate) mod constants;
pub(crate) mod divide;
pub(crate) mod forward;
pub(crate) mod if_conversion;
pub(crate) mod inline;
pub(crate) mod promote;
pub(crate) mod reassociate;
pub(crate) mod reducible;
pub(crate) mod sink;
