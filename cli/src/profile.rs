//! `oxcl run --profile`: turns the driver's records into a Chrome trace and a table.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

/// The file, which holds the driver's records until the program ends.
pub struct Recording(PathBuf);

struct Span<'a> {
    category: &'a str,
    name: &'a str,
    process: u64,
    thread: u64,
    start: u64,
    nanoseconds: u64,
}

fn parse(line: &str) -> Option<Span<'_>> {
    let mut fields = line.splitn(6, ' ');
    let category = fields.next()?;
    let mut number = || fields.next()?.parse::<u64>().ok();
    let (process, thread, start, end) = (number()?, number()?, number()?, number()?);
    Some(Span { category, name: fields.next()?, process, thread, start, nanoseconds: end.checked_sub(start)? })
}

fn chrome_trace(spans: &[Span]) -> String {
    let origin = spans.iter().map(|span| span.start).min().unwrap_or(0);
    let event = |span: &Span| {
        let [start, duration] = [span.start - origin, span.nanoseconds].map(|nanoseconds| nanoseconds as f64 / 1e3);
        let Span { category, name, process, thread, .. } = span;
        json!({"ph": "X", "cat": category, "name": name, "pid": process, "tid": thread, "ts": start, "dur": duration})
            .to_string()
    };
    format!("[\n{}\n]\n", spans.iter().map(event).collect::<Vec<_>>().join(",\n"))
}

/// The costliest first.
fn table(spans: &[Span]) -> String {
    let mut totals = BTreeMap::<_, (u64, u64)>::new();
    for span in spans {
        let (nanoseconds, count) = totals.entry((span.category, span.name)).or_default();
        *nanoseconds += span.nanoseconds;
        *count += 1;
    }
    let mut rows = Vec::from_iter(totals);
    rows.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
    let mut table = format!("{:>12} {:>9} {:>12}  {:8} name\n", "total ms", "count", "mean us", "kind");
    for ((category, name), (nanoseconds, count)) in rows {
        let (total, mean) = (nanoseconds as f64 / 1e6, nanoseconds as f64 / 1e3 / count as f64);
        table += &format!("{total:12.3} {count:9} {mean:12.3}  {category:8} {name}\n");
    }
    table
}

impl Recording {
    pub fn start(command: &mut Command, path: &Path) -> Result<Self> {
        let recording = Self(std::path::absolute(path)?);
        recording.write("")?;
        command.env("OXCL_TRACE", &recording.0);
        Ok(recording)
    }

    pub fn finish(self) -> Result<()> {
        let records = fs::read(&self.0).with_context(|| format!("cannot read {}", self.0.display()))?;
        let records = String::from_utf8_lossy(&records);
        // These lie within launches, whose time they would count twice.
        let is_whole = |span: &Span| !matches!(span.category, "shared" | "stall");
        let spans: Vec<_> = records.lines().filter_map(parse).filter(is_whole).collect();
        eprint!("{}", table(&spans));
        self.write(&chrome_trace(&spans))
    }

    fn write(&self, content: &str) -> Result<()> {
        fs::write(&self.0, content).with_context(|| format!("cannot write {}", self.0.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_become_a_trace_and_a_table() {
        let records = "command 7 8 1000 1500 read\nkernel 7 9 2000 5000 a \"b\"\nkernel 7 9 6000 7000 a \"b\"\ntorn 7";
        let spans: Vec<_> = records.lines().filter_map(parse).collect();
        let trace: serde_json::Value = serde_json::from_str(&chrome_trace(&spans)).unwrap();
        let second = json!({"ph": "X", "cat": "kernel", "name": "a \"b\"", "pid": 7, "tid": 9, "ts": 1.0, "dur": 3.0});
        assert_eq!((trace.as_array().unwrap().len(), &trace[1]), (3, &second));
        assert_eq!(table(&spans).lines().nth(1), Some("       0.004         2        2.000  kernel   a \"b\""));
    }
}
