//! Splits a module into instructions.

use rustc_hash::FxHashSet;
use spirv::Op;

use crate::{NEWEST_MINOR_VERSION, Result};

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub words: &'a [u32],
    /// The byte offset in the module, as `spirv-dis --offsets` shows it.
    offset: usize,
}

impl Instruction<'_> {
    pub fn word(&self, index: usize) -> Result<u32> {
        self.words.get(index).copied().ok_or_else(|| "an operand is missing".into())
    }

    /// The same instruction without its first words.
    pub fn skip(&self, count: usize) -> Self {
        Self { words: self.words.get(count..).unwrap_or_default(), ..*self }
    }

    /// The string that the words start with.
    pub fn string(&self) -> String {
        string(self.words)
    }

    pub fn locate(&self, reason: impl std::fmt::Display) -> String {
        format!("Op{:?} at byte {:#x}: {reason}", self.op, self.offset)
    }
}

pub fn string(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A literal number of one or two words.
pub fn number(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

/// The words after the header, in the host's byte order.
pub fn words(module: &[u8]) -> Result<Vec<u32>> {
    let (chunks, rest) = module.as_chunks();
    let decode = match chunks.first().copied().map(u32::from_le_bytes) {
        Some(spirv::MAGIC_NUMBER) => u32::from_le_bytes,
        Some(magic) if magic.swap_bytes() == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Err("the module does not start with SPIR-V's magic number".into()),
    };
    if chunks.len() < HEADER_WORDS || !rest.is_empty() {
        return Err("the module is truncated".into());
    }
    let [_, major, minor, _] = decode(chunks[1]).to_be_bytes();
    if major != 1 || u32::from(minor) > NEWEST_MINOR_VERSION {
        return Err(format!("SPIR-V {major}.{minor} is not supported; the newest is 1.{NEWEST_MINOR_VERSION}"));
    }
    Ok(chunks[HEADER_WORDS..].iter().map(|&chunk| decode(chunk)).collect())
}

pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let (mut instructions, mut start) = (Vec::new(), 0);
    while let Some(&first) = words.get(start) {
        let (code, end, offset) = (first & 0xffff, start + (first >> 16) as usize, (HEADER_WORDS + start) * 4);
        let op = Op::from_u32(code).ok_or_else(|| format!("the opcode {code} at byte {offset:#x} is unknown"))?;
        let empty = Instruction { op, words: &[], offset };
        let words = words.get(start + 1..end).ok_or_else(|| empty.locate("the instruction is truncated"))?;
        instructions.push(Instruction { words, ..empty });
        start = end;
    }
    check_outline(&instructions)?;
    Ok(instructions)
}

/// Finds the modules that were cut between two instructions.
fn check_outline(instructions: &[Instruction<'_>]) -> Result<()> {
    let all = |op| instructions.iter().filter(move |inst| inst.op == op);
    let functions: FxHashSet<_> = all(Op::Function).filter_map(|inst| inst.words.get(1)).collect();
    if all(Op::MemoryModel).next().is_none() {
        return Err("the module has no OpMemoryModel".into());
    }
    if all(Op::Function).count() != all(Op::FunctionEnd).count() {
        return Err("the module is truncated: a function has no OpFunctionEnd".into());
    }
    let lacks_function = |inst: &&Instruction<'_>| inst.words.get(1).is_none_or(|id| !functions.contains(id));
    all(Op::EntryPoint).find(lacks_function).map_or(Ok(()), |inst| Err(inst.locate("the function is missing")))
}
