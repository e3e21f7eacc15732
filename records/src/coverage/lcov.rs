//! Sums counts by file and line, and writes them in lcov's format.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{File, Function, Map, Place};

#[derive(Default)]
pub struct Report(BTreeMap<PathBuf, Counts>);

#[derive(Default)]
struct Counts {
    functions: BTreeMap<(String, u32), u64>,
    lines: BTreeMap<u32, u64>,
    /// By line, and by position on it.
    branches: BTreeMap<(u32, usize), Vec<u64>>,
}

/// Gives a text a file in a folder beside the report, where `genhtml` can read it.
pub fn save_text(report: &Path, text: &str) -> io::Result<PathBuf> {
    let folder = std::path::absolute(report.with_added_extension("sources"))?;
    let path = folder.join(format!("source-{:08x}-{}.cl", crc32fast::hash(text.as_bytes()), text.len()));
    if !path.exists() {
        fs::create_dir_all(folder)?;
        fs::write(&path, text)?;
    }
    Ok(path)
}

impl Report {
    /// For some lines of a text, `find` gives a file that has them, and what to add to their numbers.
    pub fn add(
        &mut self,
        map: &Map,
        counters: &[u64],
        mut find: impl FnMut(&str, [u32; 2]) -> io::Result<(PathBuf, i64)>,
    ) -> io::Result<()> {
        for function in &map.functions {
            let mut extents = BTreeMap::<u16, [u32; 2]>::new();
            let branches = function.branches.iter().map(|it| it.0);
            for (file, line) in function.lines.iter().map(|it| it.0).chain(branches).chain([function.place]) {
                let [first, last] = extents.entry(file).or_insert([line; 2]);
                (*first, *last) = (line.min(*first), line.max(*last));
            }
            for (file, extent) in extents {
                let (path, shift) = match map.files.get(usize::from(file)) {
                    Some(File::Path(path)) => (path.clone(), 0),
                    Some(File::Text(text)) if !text.is_empty() => find(text, extent)?,
                    _ => continue,
                };
                let line_of = |place: Place| (place.0 == file).then_some((i64::from(place.1) + shift) as u32);
                self.0.entry(path).or_default().add(function, &function.flows(counters), line_of);
            }
        }
        Ok(())
    }
}

impl Counts {
    fn add(&mut self, function: &Function, flows: &[u64], line_of: impl Fn(Place) -> Option<u32>) {
        if let Some(line) = line_of(function.place) {
            *self.functions.entry((function.name.clone(), line)).or_default() += flows[0];
        }
        let mut entered = vec![0; function.blocks];
        function.edges.iter().zip(flows).for_each(|(edge, flow)| entered[edge.to] += flow);
        // A line counts as often as its most frequent statement.
        let mut lines = BTreeMap::new();
        for &(place, block) in &function.lines {
            let Some(count) = line_of(place).map(|line| lines.entry(line).or_insert(0)) else { continue };
            *count = entered[block].max(*count);
        }
        lines.into_iter().for_each(|(line, count)| *self.lines.entry(line).or_default() += count);
        let mut positions = BTreeMap::new();
        for (place, outcomes) in &function.branches {
            let Some(line) = line_of(*place) else { continue };
            let position = *positions.entry(line).and_modify(|position| *position += 1).or_default();
            let sums = self.branches.entry((line, position)).or_default();
            sums.resize(sums.len().max(outcomes.len()), 0);
            sums.iter_mut()
                .zip(outcomes)
                .for_each(|(sum, edges)| *sum += edges.iter().map(|&it| flows[it]).sum::<u64>());
        }
    }
}

fn write_totals(f: &mut fmt::Formatter, kind: &str, counts: impl Iterator<Item = u64>) -> fmt::Result {
    let (found, hit) = counts.fold((0, 0), |(found, hit), count| (found + 1, hit + u64::from(count > 0)));
    writeln!(f, "{kind}F:{found}\n{kind}H:{hit}")
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (path, Counts { functions, lines, branches }) in &self.0 {
            writeln!(f, "TN:\nSF:{}", path.to_string_lossy().replace(char::is_control, "\u{fffd}"))?;
            let mut previous = None;
            for ((name, line), count) in functions {
                // The format has no quoting, and knows a function by its name alone.
                let suffix = if previous.replace(name) == Some(name) { format!(":{line}") } else { String::new() };
                let name = name.replace(|letter: char| letter == ',' || letter.is_control(), "_") + &suffix;
                writeln!(f, "FN:{line},{name}\nFNDA:{count},{name}")?;
            }
            write_totals(f, "FN", functions.values().copied())?;
            for ((line, position), outcomes) in branches {
                let is_reached = outcomes.iter().any(|&count| count > 0);
                for (outcome, count) in outcomes.iter().enumerate() {
                    writeln!(
                        f,
                        "BRDA:{line},{position},{outcome},{}",
                        if is_reached { count as &dyn Display } else { &"-" }
                    )?;
                }
            }
            write_totals(f, "BR", branches.values().flatten().copied())?;
            lines.iter().try_for_each(|(line, count)| writeln!(f, "DA:{line},{count}"))?;
            write_totals(f, "L", lines.values().copied())?;
            writeln!(f, "end_of_record")?;
        }
        Ok(())
    }
}
