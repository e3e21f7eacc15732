//! A `libOpenCL.so.1` for machines that have no ICD loader.
//!
//! Programs ask that library for versioned symbols, and Rust's own linker script leaves no room for versions in the
//! driver. So the stand-in is a library without code: it has the loader's name, defines its versions, and depends on
//! the driver, where the dynamic linker then finds the symbols. It exists only in memory.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use object::write::elf::{FileHeader, ProgramHeader, Verdef, Writer};
use object::{Endianness, elf};
use oxcl_os::library::LOADER;

use super::shared_file::SharedFile;

/// By convention a library's first version is its name.
const VERSIONS: [&str; 9] = [
    LOADER,
    "OPENCL_1.0",
    "OPENCL_1.1",
    "OPENCL_1.2",
    "OPENCL_2.0",
    "OPENCL_2.1",
    "OPENCL_2.2",
    "OPENCL_3.0",
    "OPENCL_3.1",
];

const MACHINE: u16 = if cfg!(target_arch = "aarch64") { elf::EM_AARCH64 } else { elf::EM_X86_64 };

pub fn loader_is_installed() -> bool {
    // SAFETY: a loader opens no driver until it is first called.
    unsafe { libloading::Library::new(LOADER) }.is_ok()
}

/// Programs can load the library for as long as this lives.
pub struct StandIn {
    _library: SharedFile,
}

impl StandIn {
    pub fn preload(command: &mut Command, driver: &Path) -> Result<Self> {
        let mut library = SharedFile::new().context("cannot create a file in memory")?;
        library.file.write_all(&shared_object(driver.as_os_str().as_bytes())?)?;
        // Others come first, since a sanitiser's runtime insists on that.
        let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(OsString::from(format!(" {}", library.path.display())));
        // It would also refuse to follow the stand-in, which defines nothing that it intercepts.
        let mut sanitiser = OsString::from("verify_asan_link_order=0:");
        sanitiser.extend(std::env::var_os("ASAN_OPTIONS"));
        command.env("LD_PRELOAD", preload).env("ASAN_OPTIONS", sanitiser);
        Ok(Self { _library: library })
    }
}

/// The whole file is one segment, so each address is an offset.
fn shared_object(dependency: &[u8]) -> Result<Vec<u8>> {
    const DYNAMIC_ENTRIES: usize = 11;
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::default(), true, &mut bytes);
    let dependency = writer.add_dynamic_string(dependency);
    let versions = VERSIONS.map(|version| writer.add_dynamic_string(version.as_bytes()));
    writer.reserve_null_dynamic_symbol_index();

    writer.reserve_file_header();
    writer.reserve_program_headers(3);
    let hash = writer.reserve_hash(1, 1);
    let symbols = writer.reserve_dynsym();
    let strings = writer.reserve_dynstr();
    let symbol_versions = writer.reserve_gnu_versym();
    let definitions = writer.reserve_gnu_verdef(versions.len(), versions.len());
    let dynamic = writer.reserve_dynamic(DYNAMIC_ENTRIES);
    let end = writer.reserved_len();

    let header =
        FileHeader { os_abi: 0, abi_version: 0, e_type: elf::ET_DYN, e_machine: MACHINE, e_entry: 0, e_flags: 0 };
    writer.write_file_header(&header)?;
    writer.write_align_program_headers();
    // Without the last, the dynamic linker would make the program's stack executable.
    let segments = [(elf::PT_LOAD, 0, end, 1 << 16), (elf::PT_DYNAMIC, dynamic, end, 8), (elf::PT_GNU_STACK, 0, 0, 16)];
    for (p_type, start, end, p_align) in segments {
        let (start, size) = (start as u64, (end - start) as u64);
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags: elf::PF_R | elf::PF_W,
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: size,
            p_memsz: size,
            p_align,
        });
    }
    writer.write_hash(1, 1, |_| None);
    writer.write_null_dynamic_symbol();
    writer.write_dynstr();
    writer.write_null_gnu_versym();
    writer.write_align_gnu_verdef();
    for (index, name) in (1..).zip(versions) {
        let flags = if index == 1 { elf::VER_FLG_BASE } else { 0 };
        writer.write_gnu_verdef(&Verdef { version: elf::VER_DEF_CURRENT, flags, index, aux_count: 1, name });
    }
    writer.write_align_dynamic();
    writer.write_dynamic_string(elf::DT_NEEDED, dependency);
    writer.write_dynamic_string(elf::DT_SONAME, versions[0]);
    let entries: [_; DYNAMIC_ENTRIES - 2] = [
        (elf::DT_HASH, hash),
        (elf::DT_SYMTAB, symbols),
        (elf::DT_SYMENT, size_of::<elf::Sym64<Endianness>>()),
        (elf::DT_STRTAB, strings),
        (elf::DT_STRSZ, writer.dynstr_len()),
        (elf::DT_VERSYM, symbol_versions),
        (elf::DT_VERDEF, definitions),
        (elf::DT_VERDEFNUM, versions.len()),
        (elf::DT_NULL, 0),
    ];
    for (tag, value) in entries {
        writer.write_dynamic(tag, value as u64);
    }
    Ok(bytes)
}
