//! `oxcl run --profile`: turns the driver's records into a Chrome trace and a table.

mod kernels;
mod sampler;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use cpp_demangle::{DemangleOptions, Symbol};
use oxcl_records::notes::Note;
use serde_json::json;

use crate::records::Records;
use kernels::Notes;
use sampler::Sampler;

pub struct Recording<'a> {
    /// It holds the driver's spans until the program ends.
    file: PathBuf,
    records: &'a Records,
    sampler: Sampler,
}

/// SYCL names a kernel as C++ does the name of a type.
pub fn readable(kernel: &str) -> String {
    let symbol = kernel.starts_with("_Z").then(|| Symbol::new(kernel).ok()).flatten();
    let name = symbol.and_then(|symbol| symbol.demangle(&DemangleOptions::new()).ok());
    oxcl_records::one_line(name.as_deref().map_or(kernel, |name| name.trim_start_matches("typeinfo name for ")))
}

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
    let mut names = HashMap::new();
    spans.iter().for_each(|span| _ = names.entry(span.name).or_insert_with(|| readable(span.name)));
    let event = |span: &Span| {
        let [start, duration] = [span.start - origin, span.nanoseconds].map(|nanoseconds| nanoseconds as f64 / 1e3);
        let (Span { category, process, thread, .. }, name) = (span, &names[span.name]);
        json!({"ph": "X", "cat": category, "name": name, "pid": process, "tid": thread, "ts": start, "dur": duration})
            .to_string()
    };
    format!("[\n{}\n]\n", spans.iter().map(event).collect::<Vec<_>>().join(",\n"))
}

/// A category and a name, with the nanoseconds and the count of their spans.
type Total<'a> = ((&'a str, &'a str), (u64, u64));

/// The costliest first.
fn totals<'a>(spans: &[Span<'a>]) -> Vec<Total<'a>> {
    let mut totals = BTreeMap::<_, (u64, u64)>::new();
    for span in spans {
        let (nanoseconds, count) = totals.entry((span.category, span.name)).or_default();
        *nanoseconds += span.nanoseconds;
        *count += 1;
    }
    let mut rows = Vec::from_iter(totals);
    rows.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
    rows
}

fn table(totals: &[Total]) -> String {
    let mut table = format!("{:>12} {:>9} {:>12}  {:8} name\n", "total ms", "count", "mean us", "kind");
    for &((category, name), (nanoseconds, count)) in totals {
        let (total, mean) = (nanoseconds as f64 / 1e6, nanoseconds as f64 / 1e3 / count as f64);
        table += &format!("{total:12.3} {count:9} {mean:12.3}  {category:8} {}\n", readable(name));
    }
    table
}

impl<'a> Recording<'a> {
    pub fn start(command: &mut Command, records: &'a Records, path: &Path) -> Result<Self> {
        let recording = Self { file: std::path::absolute(path)?, records, sampler: Sampler::default() };
        recording.write("")?;
        fs::write(records.folder.join(oxcl_records::NOTES), "")?;
        command.env("OXCL_TRACE", &recording.file);
        Ok(recording)
    }

    pub fn watcher(&mut self) -> (Duration, impl FnMut(u32)) {
        (sampler::PERIOD, |program| self.sampler.sample(self.records, program))
    }

    pub fn finish(self) -> Result<()> {
        let records = fs::read(&self.file).with_context(|| format!("cannot read {}", self.file.display()))?;
        let records = String::from_utf8_lossy(&records);
        // These lie within launches, whose time they would count twice.
        let is_whole = |span: &Span| !matches!(span.category, "shared" | "stall");
        let spans: Vec<_> = records.lines().filter_map(parse).filter(is_whole).collect();
        let (compiles, others): (Vec<_>, Vec<_>) = totals(&spans).into_iter().partition(|it| it.0.0 == "compile");
        eprint!("{}", table(&others));
        let compiles = HashMap::<_, _>::from_iter(compiles.into_iter().map(|((_, name), (time, _))| (name, time)));
        let notes = Notes::new(Note::read_all(&mut fs::read(self.records.folder.join(oxcl_records::NOTES))?));
        for &((_, name), _) in others.iter().filter(|((category, _), _)| *category == "kernel") {
            let making = compiles.get(name).map_or(0.0, |&nanoseconds| nanoseconds as f64 / 1e6);
            let details = notes.describe(name, self.sampler.samples.get(name).unwrap_or(&HashMap::new()));
            eprint!("\n{}\n  making code: {making:.3} ms\n{details}", readable(name));
        }
        if let Some(error) = self.sampler.refusal.as_ref().filter(|_| self.sampler.samples.is_empty()) {
            eprintln!("oxcl: warning: no lines are shown, since the program cannot be traced: {error}");
        }
        self.write(&chrome_trace(&spans))
    }

    fn write(&self, content: &str) -> Result<()> {
        fs::write(&self.file, content).with_context(|| format!("cannot write {}", self.file.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sycls_names_are_demangled_and_others_are_kept() {
        assert_eq!(["_ZTSN3app4blurIfEE", "_Z", "f"].map(readable), ["app::blur<float>", "_Z", "f"]);
    }

    #[test]
    fn records_become_a_trace_and_a_table() {
        let records = "command 7 8 1000 1500 read\nkernel 7 9 2000 5000 a \"b\"\nkernel 7 9 6000 7000 a \"b\"\ntorn 7";
        let spans: Vec<_> = records.lines().filter_map(parse).collect();
        let trace: serde_json::Value = serde_json::from_str(&chrome_trace(&spans)).unwrap();
        let second = json!({"ph": "X", "cat": "kernel", "name": "a \"b\"", "pid": 7, "tid": 9, "ts": 1.0, "dur": 3.0});
        assert_eq!((trace.as_array().unwrap().len(), &trace[1]), (3, &second));
        assert_eq!(
            table(&totals(&spans)).lines().nth(1),
            Some("       0.004         2        2.000  kernel   a \"b\"")
        );
    }
}
