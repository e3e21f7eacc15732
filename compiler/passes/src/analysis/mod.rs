//! Analyses that several passes share. None changes a function.

pub(crate) mod aliases;
pub(crate) mod anchors;
pub(crate) mod bounds;
pub(crate) mod cost;
pub(crate) mod evaluate;
pub(crate) mod induction;
pub(crate) mod trip_counts;
pub(crate) mod workload;
