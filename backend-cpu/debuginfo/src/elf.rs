//! The file around the code and its DWARF.

use gimli::LittleEndian;
use gimli::write::{EndianVec, Sections};
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use crate::{Result, Subject, text};

/// A multiple of every size of page.
pub const CODE_OFFSET: u64 = 1 << 16;
const MACHINE: u16 = if cfg!(target_arch = "aarch64") { elf::EM_AARCH64 } else { elf::EM_X86_64 };

pub fn write(
    subject: &Subject,
    address: u64,
    code: Option<&[u8]>,
    dwarf: &Sections<EndianVec<LittleEndian>>,
) -> Result<Vec<u8>> {
    let mut sections = Vec::new();
    dwarf.for_each(|id, bytes| {
        sections.extend((!bytes.slice().is_empty()).then(|| (id.name(), bytes.slice())));
        Result::Ok(())
    })?;
    let (mut file, name, code_bytes) = (Vec::new(), text(subject.name), u64::from(subject.outline.code_bytes));
    let mut out = Writer::new(Endianness::Little, true, &mut file);
    out.reserve_file_header();
    out.reserve_program_headers(code.is_some().into());
    let code_offset = code.map_or(0, |code| out.reserve(code.len(), CODE_OFFSET as usize)) as u64;
    let (text_section, text_name) = (out.reserve_section_index(), out.add_section_name(b".text"));
    let placed = sections.iter().map(|(name, bytes)| {
        out.reserve_section_index();
        (out.add_section_name(name.as_bytes()), out.reserve(bytes.len(), 1), bytes.len())
    });
    let placed: Vec<_> = placed.collect();
    let name = out.add_string(&name);
    out.reserve_symbol_index(Some(text_section));
    out.reserve_symtab_section_index();
    out.reserve_strtab_section_index();
    out.reserve_shstrtab_section_index();
    out.reserve_symtab();
    out.reserve_strtab();
    out.reserve_shstrtab();
    out.reserve_section_headers();

    let e_type = if code.is_some() { elf::ET_DYN } else { elf::ET_EXEC };
    out.write_file_header(&FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type,
        e_machine: MACHINE,
        e_entry: 0,
        e_flags: 0,
    })?;
    if let Some(code) = code {
        out.write_align_program_headers();
        out.write_program_header(&ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: elf::PF_R | elf::PF_X,
            p_offset: code_offset,
            p_vaddr: address,
            p_paddr: address,
            p_filesz: code.len() as u64,
            p_memsz: code.len() as u64,
            p_align: CODE_OFFSET,
        });
        out.pad_until(code_offset as usize);
        out.write(code);
    }
    sections.iter().for_each(|(_, bytes)| out.write(bytes));
    out.write_null_symbol();
    out.write_symbol(&Sym {
        name: Some(name),
        section: Some(text_section),
        st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
        st_other: 0,
        st_shndx: 0,
        st_value: address,
        st_size: code_bytes,
    });
    out.write_strtab();
    out.write_shstrtab();
    let header = |name, sh_offset, sh_size| SectionHeader {
        name: Some(name),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: 0,
        sh_addr: 0,
        sh_offset,
        sh_size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 1,
        sh_entsize: 0,
    };
    out.write_null_section_header();
    out.write_section_header(&SectionHeader {
        sh_type: if code.is_some() { elf::SHT_PROGBITS } else { elf::SHT_NOBITS },
        sh_flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into(),
        sh_addr: address,
        ..header(text_name, code_offset, code_bytes)
    });
    placed
        .iter()
        .for_each(|&(name, offset, bytes)| out.write_section_header(&header(name, offset as u64, bytes as u64)));
    out.write_symtab_section_header(1);
    out.write_strtab_section_header();
    out.write_shstrtab_section_header();
    Ok(file)
}
