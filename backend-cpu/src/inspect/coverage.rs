//! A program's coverage counters.
//!
//! Each thread counts in an array of its own, and adds that to the totals when its part of a launch ends. The totals are
//! shared with the children of a `fork()`. Under `oxcl run` they lie in a file; otherwise they are appended to the report
//! when the program is released or the process exits.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Once, Weak};

use crossbeam_queue::SegQueue;
use memmap2::MmapRaw;
use oxcl_frontend::log;
use oxcl_ir::Module;
use oxcl_os::process::at_exit;
use oxcl_records::coverage::{Map, Report, save_text};
use oxcl_settings::SETTINGS;
use parking_lot::Mutex;

enum Destination {
    Records(PathBuf),
    Report(PathBuf),
}

static DESTINATION: LazyLock<Option<Destination>> = LazyLock::new(|| {
    let records = SETTINGS.records.as_ref().map(|folder| folder.join(oxcl_records::COVERAGE));
    let report = || std::path::absolute(SETTINGS.coverage.as_ref()?).ok().map(Destination::Report);
    records.filter(|folder| folder.is_dir()).map(Destination::Records).or_else(report)
});

static UNREPORTED: Mutex<Vec<Weak<Coverage>>> = Mutex::new(Vec::new());

pub fn enabled() -> bool {
    DESTINATION.is_some()
}

pub struct Coverage {
    map: Map,
    /// As [`Map::record`] has it.
    record: MmapRaw,
    /// All zero.
    spare: SegQueue<Box<[u64]>>,
}

/// One thread's counters.
pub struct Counters<'a>(&'a Coverage, Box<[u64]>);

impl Coverage {
    pub fn instrument(module: &mut Module) -> io::Result<Arc<Self>> {
        static AT_EXIT: Once = Once::new();
        let map = super::counters::instrument(module);
        let mut file = match &*DESTINATION {
            Some(Destination::Records(folder)) => tempfile::NamedTempFile::new_in(folder)?.keep()?.0,
            _ => tempfile::tempfile()?,
        };
        file.write_all(&map.record())?;
        let coverage = Arc::new(Self { map, record: MmapRaw::map_raw(&file)?, spare: SegQueue::new() });
        let mut unreported = UNREPORTED.lock();
        unreported.retain(|coverage| coverage.strong_count() > 0);
        unreported.push(Arc::downgrade(&coverage));
        AT_EXIT.call_once(|| at_exit(report_all));
        Ok(coverage)
    }

    fn totals(&self) -> &[AtomicU64] {
        // SAFETY: the record has this many aligned words after its first, and only atomics touch them.
        unsafe { std::slice::from_raw_parts(self.record.as_ptr().cast::<AtomicU64>().add(1), self.map.counters) }
    }

    pub fn counters(&self) -> Counters<'_> {
        Counters(self, self.spare.pop().unwrap_or_else(|| vec![0; self.map.counters].into()))
    }

    fn report(&self) {
        if let Some(Destination::Report(path)) = &*DESTINATION
            && let Err(error) = self.append_to(path)
        {
            log::write(format_args!("OXCL_COVERAGE: cannot write {}: {error}", path.display()));
        }
    }

    fn append_to(&self, path: &Path) -> io::Result<()> {
        let (counts, mut report) =
            (Vec::from_iter(self.totals().iter().map(|it| it.swap(0, Relaxed))), Report::default());
        report.add(&self.map, &counts, |text, _| Ok((save_text(path, text)?, 0)))?;
        File::options().create(true).append(true).open(path)?.write_all(report.to_string().as_bytes())
    }
}

extern "C" fn report_all() {
    let unreported = std::mem::take(&mut *UNREPORTED.lock());
    unreported.iter().filter_map(Weak::upgrade).for_each(|coverage| coverage.report());
}

impl Drop for Coverage {
    fn drop(&mut self) {
        self.report();
    }
}

impl Counters<'_> {
    pub fn address(&mut self) -> u64 {
        self.1.as_mut_ptr() as u64
    }
}

impl Drop for Counters<'_> {
    fn drop(&mut self) {
        for (own, total) in self.1.iter_mut().zip(self.0.totals()).filter(|(own, _)| **own > 0) {
            total.fetch_add(std::mem::take(own), Relaxed);
        }
        self.0.spare.push(std::mem::take(&mut self.1));
    }
}
