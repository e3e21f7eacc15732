//! The control-flow graph: order, predecessors and dominators.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Function};

/// Covers the blocks that the entry reaches.
pub struct Cfg {
    /// Reverse postorder: a block follows its dominators, and its predecessors but for back edges.
    pub order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Default)]
struct Node {
    reachable: bool,
    position: u32,
    predecessors: SmallVec<[Block; 2]>,
    /// The immediate dominator's position.
    dominator: u32,
    /// The block's subtree of the dominator tree, as a range of preorder numbers.
    subtree: std::ops::Range<u32>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(function.blocks.len());
        let mut order = Vec::with_capacity(function.blocks.len());
        let mut stack = vec![(Function::ENTRY, 0)];
        nodes[Function::ENTRY].reachable = true;
        while let Some((block, visited)) = stack.pop() {
            // The last edge is visited first, so that the first one's target comes first in the order.
            let Some(edge) = function[block].terminator.edges().iter().rev().nth(visited) else {
                order.push(block);
                continue;
            };
            stack.push((block, visited + 1));
            if !std::mem::replace(&mut nodes[edge.to].reachable, true) {
                stack.push((edge.to, 0));
            }
        }
        order.reverse();
        for (position, &block) in order.iter().enumerate() {
            nodes[block].position = position as u32;
            for successor in function.successors(block) {
                nodes[successor].predecessors.push(block);
            }
        }
        let mut cfg = Self { order, nodes };
        cfg.find_dominators();
        cfg
    }

    /// The iterative method of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        const UNKNOWN: u32 = u32::MAX;
        let mut dominators = vec![UNKNOWN; self.order.len()];
        dominators[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (position, &block) in self.order.iter().enumerate().skip(1) {
                let predecessors = self.nodes[block].predecessors.iter().rev().map(|&from| self.nodes[from].position);
                let common =
                    predecessors.filter(|&from| dominators[from as usize] != UNKNOWN).reduce(|mut a, mut b| {
                        while a != b {
                            let later = if a > b { &mut a } else { &mut b };
                            *later = dominators[*later as usize];
                        }
                        a
                    });
                let common = common.unwrap_or(UNKNOWN);
                changed |= std::mem::replace(&mut dominators[position], common) != common;
            }
        }
        let mut sizes = vec![1; self.order.len()];
        for position in (1..self.order.len()).rev() {
            sizes[dominators[position] as usize] += sizes[position];
        }
        let mut next_number = vec![0; self.order.len()];
        for (position, &block) in self.order.iter().enumerate() {
            let parent = dominators[position] as usize;
            let start = next_number[parent];
            next_number[parent] += sizes[position];
            next_number[position] = start + 1;
            self.nodes[block].dominator = parent as u32;
            self.nodes[block].subtree = start..start + sizes[position];
        }
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].reachable
    }

    /// The block's index in `order`.
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.nodes[block].position as usize
    }

    /// One entry an edge, in `order`.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }

    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        (block != Function::ENTRY).then(|| self.order[self.nodes[block].dominator as usize])
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.is_reachable(below) && self.nodes[above].subtree.contains(&self.nodes[below].subtree.start)
    }

    /// Each block, followed by all that it dominates.
    pub fn dominator_preorder(&self) -> Vec<Block> {
        let mut preorder = self.order.clone();
        for &block in &self.order {
            preorder[self.nodes[block].subtree.start as usize] = block;
        }
        preorder
    }

    /// Whether an edge goes backwards in `order`.
    #[inline]
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }

    /// Whether every cycle is entered through one block only.
    pub fn is_reducible(&self) -> bool {
        let enters_at_header = |to, from| !self.is_back_edge(from, to) || self.dominates(to, from);
        self.order.iter().all(|&to| self.predecessors(to).iter().all(|&from| enters_at_header(to, from)))
    }
}
