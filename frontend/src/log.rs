//! What `OXCL_LOG` asks to have written to standard error.

use std::fmt;
use std::io::Write;
use std::sync::{LazyLock, Once};

use oxcl_os::process::at_exit;
pub use oxcl_records::one_line;
pub use oxcl_settings::LogLevel as Level;
use oxcl_settings::SETTINGS;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// Messages past this many different ones are not folded.
const MOST_REMEMBERED: usize = 1024;

/// How often each error has come again.
static REPEATS: LazyLock<Mutex<FxHashMap<String, u64>>> = LazyLock::new(Mutex::default);

#[inline]
pub fn enabled(level: Level) -> bool {
    Some(level) <= SETTINGS.log
}

/// Writes one line, whatever the level.
pub fn write(message: fmt::Arguments) {
    // One write keeps the lines of several threads apart. A closed standard error is no reason to fail.
    let _ = std::io::stderr().write_all(format!("oxcl: {message}\n").as_bytes());
}

/// Writes each message once, and at exit how often it came again.
pub fn error(message: fmt::Arguments) {
    static AT_EXIT: Once = Once::new();
    if !enabled(Level::Error) {
        return;
    }
    let message = message.to_string();
    // A `fork()` may have left the lock held.
    if let Some(mut repeats) = REPEATS.try_lock_for(std::time::Duration::from_millis(10)) {
        if let Some(count) = repeats.get_mut(&message) {
            *count += 1;
            return AT_EXIT.call_once(|| at_exit(write_repeats));
        }
        if repeats.len() < MOST_REMEMBERED {
            repeats.insert(message.clone(), 0);
        }
    }
    write(format_args!("{message}"));
}

extern "C" fn write_repeats() {
    let mut repeats = Vec::from_iter(REPEATS.try_lock().map(|mut it| std::mem::take(&mut *it)).unwrap_or_default());
    repeats.sort();
    for (message, count) in repeats.iter().filter(|&&(_, count)| count > 0) {
        write(format_args!("{} times in all: {}", count + 1, message.lines().next().unwrap_or_default()));
    }
}
