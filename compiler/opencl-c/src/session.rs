//! The state that every phase of one compilation shares: names, sources, the log and the nesting guard.

use crate::device::GENERIC_ADDRESSES;
use crate::limits;
use crate::names::Names;
use crate::options::Options;
use crate::source::{Loc, Sources};
use crate::warnings::{Regions, Severity, Warning};
use bumpalo::Bump;
use std::fmt::Write;

/// The driver sets as much aside.
const ROOM_TAKEN_FOR_GRANTED: usize = 32 << 20;

pub struct Diagnostic {
    pub loc: Loc,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

#[cold]
pub fn diagnostic(loc: Loc, message: std::fmt::Arguments<'_>) -> Box<Diagnostic> {
    Box::new(Diagnostic { loc, message: message.to_string() })
}

/// Returns an error at a location from the calling function.
macro_rules! bail {
    ($loc:expr, $($message:tt)+) => {
        return Err($crate::session::diagnostic($loc, format_args!($($message)+)))
    };
}
pub(crate) use bail;

pub struct Session<'a> {
    pub arena: &'a Bump,
    pub options: &'a Options,
    pub version: crate::Version,
    /// Set while the built-in library is compiled.
    pub library_mode: bool,
    pub names: Names<'a>,
    pub sources: Sources<'a>,
    pub log: String,
    pub errors: usize,
    pub severities: Regions,
    /// Set for the text from a binary. It has been built before, and has lost the pragmas that hid its warnings.
    pub is_rebuild: bool,
    /// Whether a pointer that names no address space points to private memory even from OpenCL C 2.0 on.
    pub has_private_pointers: bool,
    /// Whether a pragma has enabled `cl_khr_fp16`.
    pub enables_half: bool,
    /// Set when the stack budget ran out, so that a larger stack would get further.
    pub out_of_stack: bool,
    /// Of the static variables' initial values so far.
    pub initial_bytes: usize,
    /// The most that `check_room` has found.
    room: usize,
    warnings: usize,
    nesting: u32,
    stack_floor: usize,
}

fn stack_address() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}

impl<'a> Session<'a> {
    /// The session uses about `stack_budget` bytes of stack below its caller at most.
    pub fn new(arena: &'a Bump, options: &'a Options, library_mode: bool, stack_budget: usize) -> Self {
        let mut session = Self {
            arena,
            options,
            version: options.version().unwrap_or(crate::DEFAULT_VERSION),
            library_mode,
            names: Names::default(),
            sources: Sources::default(),
            log: String::new(),
            errors: 0,
            severities: Regions::new(options.severities),
            is_rebuild: false,
            has_private_pointers: false,
            enables_half: false,
            out_of_stack: false,
            initial_bytes: 0,
            room: ROOM_TAKEN_FOR_GRANTED,
            warnings: 0,
            nesting: 0,
            stack_floor: stack_address().saturating_sub(stack_budget),
        };
        session.has_private_pointers = session.version >= crate::Version::V2_0 && !session.has(GENERIC_ADDRESSES);
        session
    }

    /// Whether the unit has the meaning that `revision` brought.
    pub fn since(&self, revision: crate::Revision) -> bool {
        self.options.revision >= revision
    }

    /// Every recursion that the input drives passes here, and then through `leave` unless it fails.
    pub fn enter(&mut self, loc: Loc) -> Result<()> {
        self.nesting += 1;
        self.out_of_stack |= stack_address() < self.stack_floor;
        if self.nesting > limits::NESTING || self.out_of_stack {
            bail!(loc, "nesting is deeper than the limit of {} levels", limits::NESTING);
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.nesting -= 1;
    }

    /// Rust ends the process when an allocation fails, so a phase that may take about this much memory asks first.
    #[inline]
    pub fn check_room(&mut self, bytes: usize, loc: Loc) -> Result<()> {
        if bytes <= self.room { Ok(()) } else { self.find_room(bytes + bytes / 4, loc) }
    }

    #[cold]
    fn find_room(&mut self, bytes: usize, loc: Loc) -> Result<()> {
        if std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_err() {
            bail!(loc, "out of memory: the program needs about {bytes} bytes more");
        }
        self.room = bytes;
        Ok(())
    }

    /// Logs an error that has unwound to the top level.
    pub fn report(&mut self, error: &Diagnostic) {
        self.nesting = 0;
        self.errors += 1;
        self.write("error", error.loc, &error.message);
    }

    pub fn warn(&mut self, warning: Warning, loc: Loc, message: std::fmt::Arguments<'_>) {
        let is_error = match self.severities.severity(warning, loc.site) {
            _ if self.is_rebuild || self.warnings == limits::WARNINGS => return,
            Severity::Error => true,
            Severity::Usual if warning.is_error_on_clang() && self.is_strict() => true,
            Severity::Usual if !self.options.no_warnings => {
                self.options.warnings_are_errors && warning.is_default_on_clang()
            }
            Severity::NeverError if !self.options.no_warnings => false,
            _ => return,
        };
        self.warnings += 1;
        self.errors += usize::from(is_error);
        self.write(if is_error { "error" } else { "warning" }, loc, &format!("{message} [-W{}]", warning.name()));
    }

    fn write(&mut self, severity: &str, loc: Loc, message: &str) {
        self.write_at(severity, loc.site, message);
        if loc.spelling != loc.site && loc.spelling != 0 {
            self.write_at("note", loc.spelling, "expanded from this macro");
        }
    }

    fn write_at(&mut self, severity: &str, offset: u32, message: &str) {
        /// How much of a very long line is shown on each side of the caret.
        const CONTEXT: usize = 160;
        let at = self.sources.position(offset);
        let line = at.line_text.trim_ascii_end();
        let (before, after) = line.split_at(line.len().min(at.column as usize - 1));
        let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT)..]);
        let after = String::from_utf8_lossy(&after[..after.len().min(CONTEXT)]);
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let mut entry = format!("{}:{}:{}: {severity}: {message}\n", at.file, at.line, at.column);
        if offset != 0 {
            let _ = write!(entry, "{before}{after}\n{indent}^\n");
        }
        // Clients read the log as a C string.
        self.log.push_str(&entry.replace('\0', " "));
    }
}
