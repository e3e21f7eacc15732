//! What passes between the driver and the `oxcl` command: [requests](service), and the records of a run.
//!
//! Those lie in the folder that `OXCL_RECORDS` names. The command makes an entry for each thing that it wants to know. All are current at every moment, so a process that
//! crashes or is killed loses nothing.

pub mod board;
pub mod coverage;
pub mod notes;
pub mod service;

/// The file of a [`board::Board`].
pub const BOARD: &str = "board";
/// A file of [`notes::Note`]s.
pub const NOTES: &str = "notes";
/// A folder with a file for each program; see [`coverage::Map::record`].
pub const COVERAGE: &str = "coverage";

/// A name of the client's, for a terminal or for a file that has a record on each line.
pub fn one_line(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}
