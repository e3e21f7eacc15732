//! Spares memory traffic that the register allocator leaves behind: it stores a value again each time it gives up a
//! register, and reads a spill slot even while a register has the same value.
//!
//! A forward dataflow finds the registers that equal a slot on every path. A move between such a pair goes, and a read
//! of the slot takes the register. It needs every write to a register to be an operand or a clobber. Each place keeps
//! the value that the allocator meant it to have, so regalloc2's checker applies to the result.

use regalloc2::{Allocation, Block, Edit, Function, InstPosition, OperandKind, Output, PReg};
use smallvec::SmallVec;

use super::machine::Allocatable;

/// The registers that are known to equal a spill slot.
#[derive(Clone, Default)]
struct Mirrors(SmallVec<[(PReg, Allocation); 8]>);

impl Mirrors {
    fn register_for(&self, slot: Allocation) -> Option<Allocation> {
        self.0.iter().find(|&&(_, mirrored)| mirrored == slot).map(|&(register, _)| Allocation::reg(register))
    }

    fn forget(&mut self, place: Allocation) {
        self.0.retain(|&mut (register, slot)| Allocation::reg(register) != place && slot != place);
    }

    /// Takes note of a move, and gives a better source for it: the destination itself if the move is needless.
    fn copy(&mut self, from: Allocation, to: Allocation) -> Allocation {
        let (register, slot) = match (from.as_reg(), to.as_reg()) {
            (Some(source), Some(register)) => {
                (Some(register), self.0.iter().find(|pair| pair.0 == source).map(|pair| pair.1))
            }
            (None, register) => (register, Some(from)),
            (register, None) => (register, Some(to)),
        };
        let pair = register.zip(slot);
        if pair.is_some_and(|pair| self.0.contains(&pair)) {
            return to;
        }
        let source = self.register_for(from).unwrap_or(from);
        self.forget(to);
        self.0.extend(pair);
        source
    }

    /// Follows a block, and with `rewrite` improves it.
    fn follow(&mut self, view: &Allocatable, output: &mut Output, block: Block, rewrite: bool) {
        let insts = view.block_insns(block);
        let mut next_edit = output.edits.partition_point(|(point, _)| point.inst() < insts.first());
        for inst in insts.iter() {
            for position in [InstPosition::Before, InstPosition::After] {
                while let Some((point, Edit::Move { from, to })) = output.edits.get_mut(next_edit)
                    && (point.inst(), point.pos()) == (inst, position)
                {
                    let source = self.copy(*from, *to);
                    *from = if rewrite { source } else { *from };
                    next_edit += 1;
                }
                if position == InstPosition::After {
                    break;
                }
                let (operands, clobbers) = (view.inst_operands(inst), view.inst_clobbers(inst));
                let places = &mut output.allocs[output.inst_alloc_offsets[inst.index()] as usize..][..operands.len()];
                let written = operands.iter().zip(&*places).filter(|(operand, _)| operand.kind() == OperandKind::Def);
                written.for_each(|(_, &place)| self.forget(place));
                self.0.retain(|&mut (register, _)| !clobbers.contains(register));
                if rewrite {
                    places.iter_mut().for_each(|place| *place = self.register_for(*place).unwrap_or(*place));
                }
            }
        }
    }
}

pub fn spare(view: &Allocatable, output: &mut Output) {
    if output.num_spillslots == 0 {
        return;
    }
    // What holds at each block's start only shrinks, so few rounds are needed.
    let mut starts: Vec<Option<Mirrors>> = vec![None; view.num_blocks()];
    let mut is_stale = vec![false; view.num_blocks()];
    (starts[0], is_stale[0]) = (Some(Mirrors::default()), true);
    while is_stale.contains(&true) {
        for block in (0..view.num_blocks()).map(Block::new) {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            let mut mirrors = starts[block.index()].clone().unwrap_or_default();
            mirrors.follow(view, output, block, false);
            for next in view.block_succs(block).iter().map(|next| next.index()) {
                let before = starts[next].as_ref().map(|start| start.0.len());
                let start = starts[next].get_or_insert_with(|| mirrors.clone());
                start.0.retain(|pair| mirrors.0.contains(pair));
                is_stale[next] |= before != Some(start.0.len());
            }
        }
    }
    for (block, start) in starts.into_iter().enumerate() {
        start.unwrap_or_default().follow(view, output, Block::new(block), true);
    }
    output.edits.retain(|(_, Edit::Move { from, to })| from != to);
}
