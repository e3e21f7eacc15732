//! Tells `oxcl run` which kernels are running, and for a profile which code they run.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use oxcl_codegen::Outline;
use oxcl_frontend::fork::PerProcess;
use oxcl_ir::{Location, Module};
use oxcl_records::board::{Board, Entry};
use oxcl_records::notes::{Code, Line, Note};
use oxcl_settings::SETTINGS;
use rustc_hash::FxHashMap;

static BOARD: LazyLock<Option<Board>> =
    LazyLock::new(|| Board::open(&SETTINGS.records.as_ref()?.join(oxcl_records::BOARD)).ok());
static NOTES: LazyLock<Option<File>> =
    LazyLock::new(|| File::options().append(true).open(SETTINGS.records.as_ref()?.join(oxcl_records::NOTES)).ok());

/// Says that this thread runs the kernel, while the result lives.
#[inline]
pub fn enter(kernel: &str) -> Option<Entry<'static>> {
    /// Its address tells a child of `fork()` that its ids are new.
    static PROCESS: PerProcess<u8> = PerProcess::new();
    thread_local!(static IDS: Cell<(*const u8, u32, u32)> = const { Cell::new((std::ptr::null(), 0, 0)) });
    let board = BOARD.as_ref()?;
    if !std::ptr::eq(IDS.get().0, PROCESS.get()) {
        IDS.set((PROCESS.get(), std::process::id(), oxcl_os::thread::id()));
    }
    let (_, process, thread) = IDS.get();
    board.enter(process, thread, kernel)
}

#[inline]
pub fn is_profiled() -> bool {
    NOTES.is_some()
}

fn write(note: impl FnOnce(u32) -> Note) {
    if let Some(mut file) = NOTES.as_ref() {
        let _ = file.write_all(&note(std::process::id()).bytes());
    }
}

pub fn note_use(kernel: &str, address: u64, path: String) {
    write(|process| Note::Used { process, address, kernel: kernel.into(), path });
}

pub(super) fn note_code(address: u64, outline: &Outline, module: &Module) {
    write(|process| {
        let (mut lines, mut indices) = (Vec::new(), FxHashMap::default());
        let mut index = |Location { file, line, .. }| {
            *indices.entry((file, line)).or_insert_with(|| {
                let text = module.lines.get(&(file, line)).cloned().unwrap_or_default();
                lines.push(Line {
                    file: module.files.get(usize::from(file)).cloned().unwrap_or_default(),
                    number: line,
                    text,
                });
                lines.len() - 1
            })
        };
        let starts = outline.locations.iter().map(|&(start, location)| (start, index(location))).collect();
        Note::Code(Code { process, address, bytes: outline.code_bytes, starts, lines })
    });
}
