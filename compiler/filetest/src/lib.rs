//! Runs tests that are text files: an input, a separator, and the output that must come of it.
//!
//! ```text
//! ; What this file shows.
//! ; options: lanes=8 masked
//! function { ... }
//! ; ---- expected ----
//! ...
//! ```
//!
//! With `OXCL_BLESS=1` each file gets the actual output in place of the expected one.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

const SEPARATOR: &str = "; ---- expected ----\n";

pub struct Case<'a> {
    /// The name of the file's own folder, which says what to run.
    pub group: &'a str,
    /// All that comes before the separator.
    pub input: &'a str,
}

impl Case<'_> {
    /// The text after `name=` on an options line; empty for a bare `name`.
    pub fn option(&self, name: &str) -> Option<&str> {
        let words =
            self.input.lines().filter_map(|line| line.strip_prefix("; options:")).flat_map(str::split_whitespace);
        words.map(|word| word.split_once('=').unwrap_or((word, ""))).find(|&(key, _)| key == name).map(|(_, text)| text)
    }

    pub fn has(&self, name: &str) -> bool {
        self.option(name).is_some()
    }
}

/// Runs every `.ir` file in and below the folder.
///
/// # Panics
/// If there is none, or if any gives another output than it expects.
pub fn run(folder: impl AsRef<Path>, output_of: impl Fn(&Case) -> String) {
    let blesses = std::env::var_os("OXCL_BLESS").is_some_and(|value| value == "1");
    let (files, mut failures) = (files_below(folder.as_ref()), Vec::new());
    assert!(!files.is_empty(), "{} has no tests", folder.as_ref().display());
    for path in &files {
        let text = fs::read_to_string(path).unwrap();
        let (input, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
        let group = path.parent().and_then(Path::file_name).and_then(|name| name.to_str()).unwrap();
        match catch_unwind(AssertUnwindSafe(|| output_of(&Case { group, input }))) {
            Err(_) => failures.push(format!("{}: panicked", path.display())),
            Ok(actual) if actual == expected => {}
            Ok(actual) if blesses => fs::write(path, format!("{input}{SEPARATOR}{actual}")).unwrap(),
            Ok(actual) => failures.push(format!("{}: expected\n{expected}but got\n{actual}", path.display())),
        }
    }
    assert!(failures.is_empty(), "{}\nOXCL_BLESS=1 accepts the new output.", failures.join("\n"));
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let expand = |path: PathBuf| if path.is_dir() { files_below(&path) } else { vec![path] };
    paths.into_iter().flat_map(expand).filter(|path| path.extension().is_some_and(|it| it == "ir")).collect()
}
