//! What the driver leaves for `oxcl run`, in the folder that `OXCL_RECORDS` names.
//!
//! The command makes an entry for each thing that it wants to know. All are current at every moment, so a process that
//! crashes or is killed loses nothing.

pub mod board;
pub mod coverage;
pub mod notes;

/// The file of a [`board::Board`].
pub const BOARD: &str = "board";
/// A file of [`notes::Note`]s.
pub const NOTES: &str = "notes";
/// A folder with a file for each program; see [`coverage::Map::record`].
pub const COVERAGE: &str = "coverage";
