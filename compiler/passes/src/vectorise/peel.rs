//! A loop with masks gets a copy without them, which runs for as long as every lane is on. Once a lane leaves, the trip
//! goes on with masks, and then round the loop itself.

use oxcl_ir::{Block, Builder, Edge, Function, Op, Type, Value};

use super::shapes::Shapes;
use super::widen::{Mask, Widener};

/// A loop's instructions times its divergent exits, since each of those is followed by masked code too.
const LARGEST_PEELED: usize = 400;

pub(super) fn is_worth_peeling(function: &Function, shapes: &Shapes, header: Block) -> bool {
    let loops = &shapes.structure.loops;
    let Some(around) = loops.headed_by(header).filter(|_| shapes.structure.places[header].is_partial) else {
        return false;
    };
    let blocks = loops.blocks(around);
    let is_exit = |block: &&Block| {
        shapes.diverges(&function[**block].terminator)
            && function.successors(**block).any(|next| !loops.contains(around, next))
    };
    let insts = || blocks.iter().flat_map(|&block| &function[block].insts);
    blocks.iter().filter(is_exit).count().max(1) * (blocks.len() + insts().count()) <= LARGEST_PEELED
        && !function[header].cold
        && !insts().any(|&value| matches!(function[value].op, Op::Barrier(_)))
}

impl Widener<'_> {
    /// Emits the copy of the loop that `header` heads. `masked` is where the loop itself will start.
    pub fn peel(&mut self, header: Block, mask: Mask, masked: Block) {
        if let Some(mask) = mask {
            let is_full = self.out.emit(Op::All, &[mask], Type::BOOL);
            let is_partial = self.out.not(is_full);
            self.leave_if(is_partial, masked, false);
        }
        let copy = self.out.add_block();
        self.out.jump(copy, &[]);
        self.out.enter_loop(copy);
        self.peeled[header] = Some(copy);
        self.contents(header, None);
        self.peeled[header] = None;
    }

    /// If this branch is an exit from a copy, the side that stays.
    pub fn side_within_copy(&self, block: Block, edges: &[Edge; 2]) -> Option<usize> {
        let loops = &self.shapes.structure.loops;
        let around = loops.of(block).filter(|&around| self.peeled[loops.all[around].header].is_some())?;
        edges.iter().position(|edge| !loops.contains(around, edge.to)).map(|leaves| 1 - leaves)
    }

    pub fn in_every_lane(&mut self, condition: Value, outcome: bool) -> Value {
        let holds = self.vector(condition);
        let others = if outcome { self.out.not(holds) } else { holds };
        let any_other = self.out.emit(Op::Any, &[others], Type::BOOL);
        self.out.not(any_other)
    }
}
