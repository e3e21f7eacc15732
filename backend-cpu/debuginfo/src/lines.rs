//! The table from addresses to lines.

use gimli::LineEncoding;
use gimli::write::{Address, FileId, LineProgram, LineString};
use rustc_hash::FxHashMap;

use crate::{ENCODING, Subject, text};

/// Also gives the file in which the function starts.
pub fn program(subject: &Subject, address: u64) -> (LineProgram, FileId) {
    let (start, name) = (subject.start(), |file| LineString::String(text(subject.file_name(file))));
    let folder = LineString::String(b".".into());
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), folder, None, name(start.file), None);
    let first_file = program.add_file(name(start.file), program.default_directory(), None);
    let mut files = FxHashMap::from_iter([(start.file, first_file)]);
    program.begin_sequence(Some(Address::Constant(address)));
    let mut last = None;
    for (index, &(offset, at)) in [(0, start)].iter().chain(&subject.outline.locations).enumerate() {
        // A debugger stops only at the start of a row, so in stepwise code each statement needs its own.
        if last.replace((at.file, at.line)) == Some((at.file, at.line)) && subject.stepwise.is_none() {
            continue;
        }
        let add_file = || program.add_file(name(at.file), program.default_directory(), None);
        let (file, row) = (*files.entry(at.file).or_insert_with(add_file), program.row());
        (row.address_offset, row.file, row.line, row.prologue_end) = (offset.into(), file, at.line.into(), index == 1);
        program.generate_row();
    }
    program.end_sequence(subject.outline.code_bytes.into());
    (program, first_file)
}
