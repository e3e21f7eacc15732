//! Known findings that do not fail a run. Each line has a pattern for the kind and one for the subject.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use wildmatch::WildMatch;

use crate::Finding;

#[derive(Default)]
pub struct Suppressions(Vec<[WildMatch; 2]>);

impl Suppressions {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Self::parse(&text).map_err(|error| format!("{}:{error}", path.display()))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut entries = Vec::new();
        for (line, number) in text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
            match line.split_whitespace().take_while(|word| !word.starts_with('#')).collect::<Vec<_>>()[..] {
                [] => {}
                [rule, subject] => entries.push([rule, subject].map(WildMatch::new)),
                _ => return Err(format!("{number}: expected a kind and a name, such as 'data-race my_kernel'")),
            }
        }
        Ok(Self(entries))
    }

    pub fn cover(&self, finding: &Finding) -> bool {
        let (rule, subject) = (finding.rule(), as_word(&finding.subject));
        self.0.iter().any(|patterns| patterns[0].matches(&rule) && patterns[1].matches(&subject))
    }

    /// Adds lines to a file, which need not exist, so that it covers these too. What it held stays, comments and all.
    pub fn append<'a>(path: &Path, findings: impl Iterator<Item = &'a Finding>) -> Result<(), String> {
        let known = if path.exists() { Self::read(path)? } else { Self::default() };
        let text = Self::text_for(findings.filter(|finding| !known.cover(finding)));
        let append = |mut file: File| {
            let separator = if file.metadata()?.len() > 0 && !text.is_empty() { "\n" } else { "" };
            write!(file, "{separator}{text}")
        };
        let written = File::options().create(true).append(true).open(path).and_then(append);
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))
    }

    fn text_for<'a>(findings: impl Iterator<Item = &'a Finding>) -> String {
        let lines: BTreeSet<_> = findings.map(|it| format!("{} {}\n", it.rule(), as_word(&it.subject))).collect();
        lines.into_iter().collect()
    }
}

/// Without what would end a word, start a comment or be a wildcard.
fn as_word(subject: &str) -> String {
    let word = subject.replace(|c: char| c.is_whitespace() || c.is_control() || "#*?".contains(c), "-");
    if word.is_empty() { "-".into() } else { word }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Level, example};

    fn covers(text: &str, subject: &str) -> bool {
        Suppressions::parse(text).unwrap().cover(&example(subject, Level::Fault).finding)
    }

    #[test]
    fn both_patterns_must_match() {
        assert!(covers("\u{feff}# known\r\n\r\n\tdata-race  scan_*  # harmless\r\n", "scan_final"));
        assert!(covers("other k\r* k", "k"));
        assert!(!covers("data-race scan", "scan_final"));
        assert!(!covers("divergent-barrier *", "k"));
    }

    #[test]
    fn a_line_that_is_no_entry_is_named() {
        assert!(Suppressions::parse("a b\r\ndata race k").is_err_and(|error| error.starts_with("2: expected")));
    }

    #[test]
    fn a_written_file_covers_its_findings_and_no_others() {
        for subject in ["k", "*", "#k", "a b\n* *", ""] {
            let text = Suppressions::text_for([&example(subject, Level::Fault).finding].into_iter());
            assert!(covers(&text, subject) && !covers(&text, "other"), "{text}");
        }
    }
}
