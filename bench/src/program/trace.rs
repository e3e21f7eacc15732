//! Reads what the driver writes to `OXCL_TRACE`: lines of `category process thread start end name`.

use std::collections::BTreeMap;
use std::ops::Range;

/// One process's spans, in nanoseconds.
#[derive(Default)]
pub struct Spans {
    pub launches: Vec<Range<u64>>,
    /// All threads were offered chunks.
    pub shared: Vec<Range<u64>>,
    /// A thread of a launch waited for the compiler.
    pub stalls: Vec<Range<u64>>,
}

/// Gives nothing for a line that was cut short, as when a process is killed.
fn parse(line: &str) -> Option<(&str, u64, Range<u64>)> {
    let mut fields = line.strip_suffix('\n')?.splitn(6, ' ');
    let category = fields.next()?;
    let mut number = || fields.next()?.parse::<u64>().ok();
    let (process, _thread, start, end) = (number()?, number()?, number()?, number()?);
    let _name = fields.next()?;
    (start <= end).then_some((category, process, start..end))
}

pub fn spans_by_process(trace: &str) -> impl Iterator<Item = Spans> {
    let mut processes = BTreeMap::<u64, Spans>::new();
    for (category, process, span) in trace.split_inclusive('\n').filter_map(parse) {
        let spans = processes.entry(process).or_default();
        match category {
            "kernel" => spans.launches.push(span),
            "shared" => spans.shared.push(span),
            "stall" => spans.stalls.push(span),
            _ => {}
        }
    }
    processes.into_values()
}
