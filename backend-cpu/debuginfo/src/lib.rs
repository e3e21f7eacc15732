//! Describes one function's machine code as an ELF file, with a symbol and DWARF, for debuggers and profilers.

mod elf;
mod lines;
mod types;
mod variables;

use gimli::write::{Address, AttributeValue as Value, DwarfUnit, EndianVec, Sections, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding, Format, LittleEndian};
use oxcl_codegen::Outline;
use oxcl_ir::debug::FunctionInfo;
use oxcl_passes::StepwiseFunction;

pub use elf::CODE_OFFSET;

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub name: &'a str,
    pub outline: &'a Outline,
    /// The names that locations refer to.
    pub files: &'a [String],
    /// For code that keeps its variables in memory.
    pub stepwise: Option<(&'a StepwiseFunction, &'a FunctionInfo)>,
}

impl Subject<'_> {
    /// For code that is in memory at this address.
    pub fn in_memory(&self, address: u64) -> Result<Vec<u8>> {
        elf::write(self, address, None, &self.dwarf(address)?)
    }

    /// A shared library with a copy of the code at [`CODE_OFFSET`].
    pub fn library(&self, code: &[u8]) -> Result<Vec<u8>> {
        elf::write(self, CODE_OFFSET, Some(code), &self.dwarf(CODE_OFFSET)?)
    }

    fn dwarf(&self, address: u64) -> Result<Sections<EndianVec<LittleEndian>>> {
        let mut dwarf = Dwarf(DwarfUnit::new(ENCODING));
        let (program, file) = lines::program(self, address);
        dwarf.0.unit.line_program = program;
        let (root, function) = (dwarf.0.unit.root(), dwarf.add(None, gimli::DW_TAG_subprogram, self.name));
        dwarf.set(root, gimli::DW_AT_name, Value::String(text(self.file_name(self.start().file))));
        dwarf.set(root, gimli::DW_AT_language, Value::Language(gimli::DW_LANG_OpenCL));
        for entry in [root, function] {
            dwarf.set(entry, gimli::DW_AT_low_pc, Value::Address(Address::Constant(address)));
            dwarf.set(entry, gimli::DW_AT_high_pc, Value::Udata(self.outline.code_bytes.into()));
        }
        dwarf.set(function, gimli::DW_AT_external, Value::Flag(true));
        dwarf.set(function, gimli::DW_AT_decl_file, Value::FileIndex(Some(file)));
        dwarf.set(function, gimli::DW_AT_decl_line, Value::Udata(self.start().line.into()));
        if let Some((code, info)) = self.stepwise {
            variables::describe(&mut dwarf, function, self.outline, code, info);
        }
        let mut sections = Sections::new(EndianVec::new(LittleEndian));
        dwarf.0.write(&mut sections)?;
        self.outline.frame_table(address).write_debug_frame(&mut sections.debug_frame)?;
        Ok(sections)
    }

    fn start(&self) -> oxcl_ir::Location {
        let declared = self.stepwise.map(|(_, info)| info.location).filter(|location| location.line > 0);
        declared.or(self.outline.locations.first().map(|&(_, location)| location)).unwrap_or_default()
    }

    fn file_name(&self, file: u16) -> &str {
        self.files.get(usize::from(file)).map(String::as_str).filter(|name| !name.is_empty()).unwrap_or("<unknown>")
    }
}

/// As a C string can hold it.
fn text(name: &str) -> Vec<u8> {
    name.replace('\0', " ").into_bytes()
}

struct Dwarf(DwarfUnit);

impl Dwarf {
    /// Without a parent, it belongs to the whole unit. The name may be empty.
    fn add(&mut self, parent: Option<UnitEntryId>, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.0.unit.add(parent.unwrap_or(self.0.unit.root()), tag);
        if !name.is_empty() {
            self.set(entry, gimli::DW_AT_name, Value::String(text(name)));
        }
        entry
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: Value) {
        self.0.unit.get_mut(entry).set(attribute, value);
    }
}
