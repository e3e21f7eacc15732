//! Each kernel's path and its hottest lines.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use oxcl_records::notes::{Code, Line, Note};
use oxcl_records::one_line;

const MOST_LINES: usize = 5;
/// With fewer, the shares would be mostly chance.
const FEWEST_SAMPLES: u64 = 20;
const LONGEST_TEXT: usize = 100;

/// A process and an address in it.
type Place = (u32, u64);

#[derive(Default)]
pub struct Notes {
    code: BTreeMap<Place, Code>,
    /// By kernel, the code that it has used, in order.
    paths: HashMap<String, Vec<(Place, String)>>,
}

impl Notes {
    pub fn new(all: Vec<Note>) -> Self {
        let mut notes = Self::default();
        for note in all {
            match note {
                Note::Code(code) => _ = notes.code.insert((code.process, code.address), code),
                Note::Used { process, address, kernel, path } => {
                    notes.paths.entry(kernel).or_default().push(((process, address), path));
                }
            }
        }
        notes
    }

    fn code_at(&self, (process, address): (u32, u64)) -> Option<&Code> {
        let (_, code) = self.code.range((process, 0)..=(process, address)).next_back()?;
        (address - code.address < code.bytes.into()).then_some(code)
    }

    /// The path is that of the code with the most samples, or else the last.
    pub fn describe(&self, kernel: &str, samples: &HashMap<(u32, u64), u64>) -> String {
        let (mut by_code, mut by_line) = (HashMap::<_, u64>::new(), BTreeMap::<&Line, u64>::new());
        for (&place, &count) in samples {
            let Some(code) = self.code_at(place) else { continue };
            *by_code.entry((code.process, code.address)).or_default() += count;
            code.line_at(place.1).into_iter().for_each(|line| *by_line.entry(line).or_default() += count);
        }
        let path = self.paths.get(kernel).into_iter().flatten().max_by_key(|(code, _)| by_code.get(code));
        let mut text = path.map_or(String::new(), |(_, path)| format!("  path: {path}\n"));
        let (total, mut lines) = (samples.values().sum::<u64>(), Vec::from_iter(by_line));
        lines.sort_by_key(|&(_, count)| Reverse(count));
        for (line, count) in lines.into_iter().take(if total < FEWEST_SAMPLES { 0 } else { MOST_LINES }) {
            let (share, source) = (100.0 * count as f64 / total as f64, line.text.trim().replace('\t', " "));
            let source: String = source.chars().take(LONGEST_TEXT).collect();
            text += &format!("  {share:5.1}%  {}:{}  {}\n", one_line(&line.file), line.number, one_line(&source));
        }
        text
    }
}
