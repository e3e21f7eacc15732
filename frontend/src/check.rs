//! The checker's switch, and what becomes of its findings; see `docs/ci.md`.

pub(crate) mod commands;
mod label;
pub(crate) mod objects;
pub(crate) mod order;
mod transfers;

use std::collections::BTreeSet;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock, Weak};
use std::{env, process};

pub use oxcl_findings::{Finding, Place, plain};
use oxcl_findings::{Level, Record, ReportFile, Suppressions};
use oxcl_os::process::{ENDS_THREADS_FIRST, change_exit_status, run_last};
pub use oxcl_settings::CheckMode as Mode;
use oxcl_settings::SETTINGS;
use parking_lot::Mutex;

pub(crate) use self::label::Label;
pub use self::objects::failed_call;
use crate::context::Context;
use crate::mem::host_copy;
use crate::{fork, log};

#[inline]
pub fn mode() -> Mode {
    SETTINGS.check
}

#[inline]
pub fn enabled() -> bool {
    mode() != Mode::Off
}

struct Outlets {
    headlines: Option<PathBuf>,
    records: Option<PathBuf>,
    report: Option<ReportFile>,
    suppressions: Suppressions,
    exit_code: Option<c_int>,
    program: String,
}

fn complain(variable: &str, problem: impl std::fmt::Display) {
    log::write(format_args!("{variable}: {problem}"));
}

fn open<T>(variable: &str, path: &Option<PathBuf>, open: impl FnOnce(&Path) -> Result<T, String>) -> Option<T> {
    open(path.as_ref()?).map_err(|problem| complain(variable, problem)).ok()
}

static OUTLETS: LazyLock<Outlets> = LazyLock::new(|| {
    let absolute = |path: &Path| std::path::absolute(path).map_err(|error| error.to_string());
    Outlets {
        headlines: open("OXCL_CHECK_LIST", &SETTINGS.check_list, absolute),
        records: open("OXCL_CHECK_RECORDS", &SETTINGS.check_records, absolute),
        report: open("OXCL_REPORT", &SETTINGS.report, |path| {
            ReportFile::new(path).and_then(|file| file.write(&[]).map(|()| file))
        }),
        suppressions: open("OXCL_SUPPRESSIONS", &SETTINGS.suppressions, Suppressions::read).unwrap_or_default(),
        exit_code: SETTINGS.check_exit,
        program: env::current_exe().unwrap_or_default().file_name().unwrap_or_default().to_string_lossy().into(),
    }
});

struct Found {
    identities: BTreeSet<u64>,
    records: Vec<Record>,
    test: Option<String>,
}

static FOUND: Mutex<Found> = Mutex::new(Found { identities: BTreeSet::new(), records: Vec::new(), test: None });

/// Reads the settings, on a thread of the client's and before it can have changed its folder.
pub(crate) fn start() {
    if enabled() {
        LazyLock::force(&OUTLETS);
        FIRST_PROCESS.get_or_init(process::id);
    }
}

/// The last process with a fault, or zero. A child of `fork()` does not fail for its parent's.
static FAULTY_PROCESS: AtomicU32 = AtomicU32::new(0);
static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
static CONTEXTS: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());

pub(crate) fn add_context(context: &Context) {
    let mut contexts = CONTEXTS.lock();
    contexts.retain(|context| context.strong_count() > 0);
    contexts.push(context.watch());
}

/// Only for a client's thread: another could read the environment while the client changes it.
fn current_test() -> Option<String> {
    let test = env::var("PYTEST_CURRENT_TEST").ok()?;
    Some(test.strip_suffix(" (call)").unwrap_or(&test).to_owned())
}

/// Says which test the next findings belong to.
fn attribute_to(test: Option<String>) {
    FOUND.lock().test = test;
}

fn append(path: Option<&Path>, text: impl FnOnce() -> String) {
    let Some(path) = path else { return };
    let file = File::options().create(true).append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text().as_bytes())) {
        log::write(format_args!("cannot write {}: {error}", path.display()));
    }
}

/// Writes at once, since the program may not live much longer. Says whether the fault is new, and was shown.
pub fn publish(identity: impl Hash, finding: impl FnOnce() -> Finding) -> bool {
    record(Level::Fault, identity, finding)
}

fn record(level: Level, identity: impl Hash, finding: impl FnOnce() -> Finding) -> bool {
    let (_delay, mut hasher) = (fork::Delay::begin(), DefaultHasher::new());
    identity.hash(&mut hasher);
    if !FOUND.lock().identities.insert(hasher.finish()) {
        return false;
    }
    let (finding, outlets) = (finding(), &*OUTLETS);
    let level = match level {
        _ if outlets.suppressions.cover(&finding) => Level::Suppressed,
        Level::Notice if mode() == Mode::Strict => Level::Fault,
        level => level,
    };
    let mut found = FOUND.lock();
    let record = Record { finding, level, program: outlets.program.clone(), test: found.test.clone() };
    if level == Level::Fault {
        FAULTY_PROCESS.store(process::id(), Relaxed);
        log::write(format_args!("{}", record.finding));
        append(outlets.headlines.as_deref(), || format!("{}\n", record.finding.headline));
    } else if level == Level::Notice && outlets.records.is_none() {
        log::write(format_args!("note: {}", record.finding));
    }
    append(outlets.records.as_deref(), || record.to_line());
    if let Some(report) = &outlets.report {
        found.records.push(record);
        report.write(&found.records).unwrap_or_else(|problem| complain("OXCL_REPORT", problem));
    }
    level == Level::Fault
}

/// For the library's destructor. What it registers runs after the destructors of all libraries, which release objects.
pub extern "C" fn on_unload() {
    if FIRST_PROCESS.get().is_some() {
        run_last(conclude);
    }
}

extern "C" fn conclude(status: c_int, _: *mut c_void) {
    // A child of `fork()` has not made what it inherits, and a program that gives up need not tidy up.
    if status != 0 {
        return;
    }
    if FIRST_PROCESS.get() == Some(&process::id()) && (!ENDS_THREADS_FIRST || fork::is_quiet()) {
        let contexts: Vec<_> = CONTEXTS.lock().iter().filter_map(Weak::upgrade).collect();
        contexts.iter().for_each(|context| context.coarse.check_at_end());
        host_copy::check_all();
        commands::report_unawaited_reads();
        attribute_to(None);
        objects::report_leaks();
    }
    let is_faulty = FAULTY_PROCESS.load(Relaxed) == process::id();
    if let Some(code) = OUTLETS.exit_code.filter(|_| is_faulty) {
        change_exit_status(code);
    }
}
