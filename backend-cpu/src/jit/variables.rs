//! The memory of a program's global and constant variables.

use std::ops::Range;

use memmap2::{MmapMut, MmapRaw};
use oxcl_builtins::Builtins;
use oxcl_ir::{Module, Space, Symbol, Symbols};
use rustc_hash::FxHashMap;

pub(crate) struct Variables {
    /// Kernels write to it through the addresses.
    memory: Option<MmapRaw>,
    addresses: FxHashMap<Symbol, u64>,
}

impl Variables {
    pub fn new(module: &Module) -> Result<Self, String> {
        let variables = || module.variables.iter().filter(|(_, (_, variable))| variable.space != Space::Local);
        let bytes =
            variables().fold(0_u64, |sum, (_, (_, v))| sum.saturating_add(v.bytes).saturating_add(v.align.into()));
        let mut addresses = FxHashMap::default();
        if bytes == 0 {
            return Ok(Self { memory: None, addresses });
        }
        let mut memory = MmapMut::map_anon(bytes as usize)
            .map_err(|error| format!("no memory for the program's variables: {error}"))?;
        let (start, mut end) = (memory.as_ptr() as u64, memory.as_ptr() as u64);
        for (symbol, (_, variable)) in variables() {
            let address = end.next_multiple_of(variable.align.max(1).into());
            addresses.insert(symbol.clone(), address);
            end = address + variable.bytes;
        }
        for (symbol, (_, variable)) in variables() {
            let contents = &mut memory[(addresses[symbol] - start) as usize..];
            contents[..variable.initial.len()].copy_from_slice(&variable.initial);
            for relocation in &variable.relocations {
                if let Some(word) = contents[relocation.offset as usize..].first_chunk_mut() {
                    let target = addresses
                        .get(&relocation.target)
                        .ok_or_else(|| format!("`{}` has no fixed address", relocation.target))?;
                    *word = u64::from_ne_bytes(*word).wrapping_add(*target).to_ne_bytes();
                }
            }
        }
        Ok(Self { memory: Some(memory.into()), addresses })
    }

    /// The addresses of them all.
    pub fn extent(&self) -> Option<Range<usize>> {
        self.memory.as_ref().map(|memory| memory.as_ptr().addr()..memory.as_ptr().addr() + memory.len())
    }

    /// The library's tables are constant and whole, and are read where they were decoded.
    pub fn address(&self, symbol: &str) -> u64 {
        let in_library = || Builtins.variable(symbol).map_or(0, |table| table.initial.as_ptr() as u64);
        self.addresses.get(symbol).copied().unwrap_or_else(in_library)
    }
}
