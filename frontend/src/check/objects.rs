//! Leaked objects, calls on released ones, and calls that fail.

use std::collections::{BTreeMap, VecDeque};

use oxcl_findings::Level;
use parking_lot::Mutex;

use super::{Finding, plain};
use crate::error::Error;

/// The memory of this many released objects is not used again, so that their handles can be recognised.
const QUARANTINED: usize = 1 << 16;

struct Objects {
    /// How many the client holds, by type.
    held: BTreeMap<&'static str, usize>,
    quarantine: VecDeque<Box<dyn Send>>,
}

static OBJECTS: Mutex<Objects> = Mutex::new(Objects { held: BTreeMap::new(), quarantine: VecDeque::new() });

pub(crate) fn hold(kind: &'static str) {
    *OBJECTS.lock().held.entry(kind).or_default() += 1;
}

/// `memory` keeps the object's memory, but not the object.
pub(crate) fn let_go(kind: &'static str, memory: Box<dyn Send>) {
    let Objects { held, quarantine } = &mut *OBJECTS.lock();
    held.entry(kind).and_modify(|count| *count = count.saturating_sub(1));
    if quarantine.len() == QUARANTINED {
        quarantine.pop_front();
    }
    quarantine.push_back(memory);
}

fn record(level: Level, title: &str, subject: &str, code: i32, headline: String) {
    let finding =
        Finding { title: title.into(), subject: subject.into(), place: None, headline, details: String::new() };
    super::record(level, (title, subject, code), || finding);
}

pub fn failed_call(call: &str, &Error { code, ref reason, is_after_release }: &Error) {
    // Asking for a type of device that is not there is how programs find out.
    if !super::enabled() || code == opencl_sys::CL_DEVICE_NOT_FOUND {
        return;
    }
    super::attribute_to(super::current_test());
    let (level, title) =
        if is_after_release { (Level::Fault, "use after release") } else { (Level::Notice, "failed call") };
    // The reason of a failed build has its whole log.
    let mut lines = reason.lines();
    let summary = [lines.next(), lines.find(|line| line.contains("error: "))];
    let summary = plain(&summary.into_iter().flatten().collect::<Vec<_>>().join(" "));
    record(level, title, call, code, format!("{title}: {call} returned {code}: {summary}"));
}

pub(super) fn report_leaks() {
    let held = OBJECTS.try_lock().map(|objects| objects.held.clone()).unwrap_or_default();
    for (kind, count) in held.into_iter().filter(|&(_, count)| count > 0) {
        let objects = if count == 1 { format!("1 {kind} was") } else { format!("{count} {kind}s were") };
        record(Level::Notice, "leak", kind, 0, format!("leak: {objects} never released"));
    }
}
