//! The dominator tree of a graph that is still being built.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{Block, Function};

#[derive(Clone, Copy)]
struct Node {
    parent: Block,
    /// A further ancestor, spaced so that any ancestor is a logarithmic number of hops away.
    skip: Block,
    depth: u32,
    entered: bool,
}

pub(super) struct Dominators(SecondaryMap<Block, Option<Node>>);

const ROOT: Node = Node { parent: Function::ENTRY, skip: Function::ENTRY, depth: 0, entered: true };

impl Dominators {
    pub fn new() -> Self {
        let mut nodes = SecondaryMap::new();
        nodes[Function::ENTRY] = Some(ROOT);
        Self(nodes)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.0[block].is_some()
    }

    pub fn enter(&mut self, block: Block) {
        if let Some(node) = &mut self.0[block] {
            node.entered = true;
        }
    }

    /// Returns whether this is a forward edge from a reachable block; no other changes the tree.
    pub fn add_edge(&mut self, from: Block, to: Block) -> bool {
        if !self.is_reachable(from) || self.0[to].is_some_and(|node| node.entered) {
            return false;
        }
        let mut parent = self.0[to].map_or(from, |node| node.parent);
        while !self.dominates(parent, from) {
            parent = self.node(parent).parent;
        }
        let above = self.node(parent);
        let far = self.node(above.skip);
        let skip = if above.depth - far.depth == far.depth - self.node(far.skip).depth { far.skip } else { parent };
        self.0[to] = Some(Node { parent, skip, depth: above.depth + 1, entered: false });
        true
    }

    pub fn dominates(&self, above: Block, mut below: Block) -> bool {
        let depth = self.node(above).depth;
        while self.node(below).depth > depth {
            let node = self.node(below);
            below = if self.node(node.skip).depth >= depth { node.skip } else { node.parent };
        }
        above == below
    }

    fn node(&self, block: Block) -> Node {
        self.0[block].unwrap_or(ROOT)
    }
}
