//! What a program's counters mean.
//!
//! As much flows into a block as out of it. So only the edges outside a spanning tree of a function's graph are counted,
//! and the others follow from those (Knuth and Stevenson, 1973).

mod lcov;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use lcov::{Report, save_text};

#[derive(Default, Serialize, Deserialize)]
pub struct Map {
    pub files: Vec<File>,
    pub functions: Vec<Function>,
    pub counters: usize,
}

#[derive(Serialize, Deserialize)]
pub enum File {
    Path(PathBuf),
    /// That of a file which only the program had.
    Text(String),
}

/// A file's index, and a line's number.
pub type Place = (u16, u32);

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub place: Place,
    pub blocks: usize,
    /// The first leads to the entry, from a block to which each return leads.
    pub edges: Vec<Edge>,
    /// Each with a block that has a statement there.
    pub lines: Vec<(Place, usize)>,
    /// Each with the edges that make up each of its outcomes.
    pub branches: Vec<(Place, Vec<Vec<usize>>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub counter: Option<u32>,
}

impl Map {
    /// The content of a new file for a program: the counters, all zero, with their number before and the map after them.
    pub fn record(&self) -> Vec<u8> {
        let mut bytes = (self.counters as u64).to_ne_bytes().to_vec();
        bytes.resize(8 + 8 * self.counters, 0);
        postcard::to_extend(self, bytes).unwrap_or_default()
    }

    /// The map and the counters of such a file, if it is whole.
    pub fn read(record: &[u8]) -> Option<(Self, Vec<u64>)> {
        let (count, rest) = record.split_first_chunk()?;
        let (counters, map) = rest.split_at_checked(usize::from_ne_bytes(*count).checked_mul(8)?)?;
        Some((
            postcard::from_bytes(map).ok()?,
            counters.as_chunks().0.iter().map(|&it| u64::from_ne_bytes(it)).collect(),
        ))
    }
}

impl Function {
    /// How often each edge was taken.
    fn flows(&self, counters: &[u64]) -> Vec<u64> {
        let mut flows = vec![0; self.edges.len()];
        // For each block: what is known to come in less what goes out, and its unknown edges' count and indices, xored.
        let mut blocks = vec![(0_i64, 0, 0); self.blocks];
        for (index, edge) in self.edges.iter().enumerate() {
            flows[index] = edge.counter.map_or(0, |counter| counters[counter as usize] as i64);
            for (block, sign) in [(edge.to, 1), (edge.from, -1)] {
                let (surplus, unknowns, which) = &mut blocks[block];
                *surplus += sign * flows[index];
                if edge.counter.is_none() {
                    (*unknowns, *which) = (*unknowns + 1, *which ^ index);
                }
            }
        }
        for mut leaf in 0..self.blocks {
            while let (surplus, 1, index) = blocks[leaf] {
                let Edge { from, to, .. } = self.edges[index];
                let next = from + to - leaf;
                flows[index] = if leaf == from { surplus } else { -surplus };
                blocks[leaf].1 = 0;
                blocks[next] = (blocks[next].0 + surplus, blocks[next].1 - 1, blocks[next].2 ^ index);
                leaf = next;
            }
        }
        // A work-item that traps leaves by no edge.
        flows.into_iter().map(|flow| flow.max(0) as u64).collect()
    }
}
