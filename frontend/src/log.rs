//! What `OXCL_LOG` asks to have written to standard error.

use std::fmt;
use std::io::Write;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Failed calls, builds and commands.
    Error,
    /// Also each build and each launch.
    Info,
}

static LEVEL: LazyLock<Option<Level>> = LazyLock::new(|| match std::env::var("OXCL_LOG").as_deref() {
    Err(_) | Ok("" | "0" | "off") => None,
    Ok("info") => Some(Level::Info),
    Ok(_) => Some(Level::Error),
});

#[inline]
pub fn enabled(level: Level) -> bool {
    Some(level) <= *LEVEL
}

/// Writes one line, whatever the level.
pub fn write(message: fmt::Arguments) {
    // One write keeps the lines of several threads apart. A closed standard error is no reason to fail.
    let _ = std::io::stderr().write_all(format!("oxcl: {message}\n").as_bytes());
}

/// A name of the client's, for a file that has a record on each line.
pub fn one_line(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

pub fn error(message: fmt::Arguments) {
    if enabled(Level::Error) {
        write(message);
    }
}
