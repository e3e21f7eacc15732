//! Natural loops.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::Block;
use crate::cfg::Cfg;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
    /// The loop's part of [`Loops::order`].
    span: std::ops::Range<usize>,
}

/// Cycles that can be entered at two blocks are not loops.
pub struct Loops {
    /// A loop comes before the loops that hold it.
    pub all: PrimaryMap<Loop, LoopData>,
    /// Like [`Cfg::order`] in a reducible graph, with each loop's blocks side by side, the header first.
    pub order: Vec<Block>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    positions: SecondaryMap<Block, usize>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Self {
        let mut loops = Self {
            all: PrimaryMap::new(),
            order: Vec::new(),
            innermost: SecondaryMap::new(),
            positions: SecondaryMap::new(),
        };
        for &header in cfg.order.iter().rev() {
            let latches: Vec<_> =
                cfg.predecessors(header).iter().copied().filter(|&from| cfg.dominates(header, from)).collect();
            if !latches.is_empty() {
                loops.add(cfg, header, latches);
            }
        }
        loops.arrange(cfg);
        loops
    }

    /// Claims the blocks that reach `pending` without passing `header`.
    fn add(&mut self, cfg: &Cfg, header: Block, mut pending: Vec<Block>) {
        let new = self.all.push(LoopData { header, parent: None, depth: 1, is_innermost: true, span: 0..0 });
        self.innermost[header] = Some(new);
        while let Some(block) = pending.pop() {
            match self.enclosing(block).last() {
                None => {
                    self.innermost[block] = Some(new);
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != new => {
                    self.all[inner].parent = Some(new);
                    self.all[new].is_innermost = false;
                    pending.extend(cfg.predecessors(self.all[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    fn arrange(&mut self, cfg: &Cfg) {
        let mut sizes = SecondaryMap::<Loop, usize>::new();
        for &block in &cfg.order {
            self.enclosing(block).for_each(|around| sizes[around] += 1);
        }
        self.order = cfg.order.clone();
        let (mut next_outside, mut next_inside) = (0, SecondaryMap::<Loop, usize>::new());
        for &block in &cfg.order {
            let headed = self.headed_by(block);
            let around = headed.map_or(self.innermost[block], |headed| self.all[headed].parent);
            let next = around.map_or(&mut next_outside, |around| &mut next_inside[around]);
            let position = *next;
            *next += headed.map_or(1, |headed| sizes[headed]);
            if let Some(headed) = headed {
                next_inside[headed] = position + 1;
                self.all[headed].span = position..position + sizes[headed];
                self.all[headed].depth = around.map_or(1, |around| self.all[around].depth + 1);
            }
            self.order[position] = block;
            self.positions[block] = position;
        }
    }

    /// The innermost loop that holds the block.
    #[inline]
    pub fn of(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold the block, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.of(block), |&inner| self.all[inner].parent)
    }

    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.of(block).filter(|&around| self.all[around].header == block)
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.of(block).map_or(0, |around| self.all[around].depth)
    }

    /// The block's index in `order`.
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.positions[block]
    }

    /// With those of its inner loops, the header first.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        &self.order[self.all[of].span.clone()]
    }

    #[inline]
    pub fn contains(&self, around: Loop, block: Block) -> bool {
        self.all[around].span.contains(&self.positions[block])
    }
}
