//! What the checker finds, and the files that list, report and suppress it. The driver and the command both use this.

mod junit;
mod report;
mod sarif;
mod suppressions;

use std::fmt;

pub use report::ReportFile;
use serde::{Deserialize, Serialize};
pub use suppressions::Suppressions;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// `headline` and `details` are ready to be shown: the user's text in them has been through [`plain`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Its kind, such as "data race".
    pub title: String,
    /// The name of a kernel, a call or a type of object.
    pub subject: String,
    pub place: Option<Place>,
    pub headline: String,
    /// The lines after the headline.
    pub details: String,
}

impl Finding {
    /// The kind as one word.
    pub fn rule(&self) -> String {
        self.title.replace(' ', "-")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    /// It fails the run.
    Fault,
    /// It is only listed.
    Notice,
    Suppressed,
}

/// A finding, and the circumstances in which a process made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub finding: Finding,
    pub level: Level,
    /// The file name of the executable.
    pub program: String,
    pub test: Option<String>,
}

impl Record {
    pub fn to_line(&self) -> String {
        serde_json::json!(self).to_string() + "\n"
    }

    pub fn from_line(line: &str) -> serde_json::Result<Self> {
        serde_json::from_str(line)
    }

    /// The test that was running, or else the program.
    pub fn origin(&self) -> String {
        plain(self.test.as_ref().unwrap_or(&self.program))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.details.is_empty() { "" } else { "\n" };
        write!(formatter, "{}{separator}{}", self.headline, self.details)
    }
}

/// The user's text, with nothing in it that a terminal would act on or that XML forbids.
pub fn plain(text: &str) -> String {
    let escape = |c: char| match c {
        '\t' => " ".into(),
        ' '..='~' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
pub(crate) fn example(subject: &str, level: Level) -> Record {
    let finding = Finding {
        title: "data race".into(),
        subject: subject.into(),
        place: Some(Place { file: "my kernels/a#1.cl".into(), line: 3, column: 7 }),
        headline: format!("data race in kernel '{}'", plain(subject)),
        details: "  if (a < b && c[d[0]]> 1) {0} [x](y)".into(),
    };
    Record { finding, level, program: "tests".into(), test: Some("test_it[\u{1}\"<]".into()) }
}
