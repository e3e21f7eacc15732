//! Runs a work-group as regions: all its gangs go from one barrier to the next, and say which that was.
//!
//! For `x = a[id]; barrier; b[id] = x + n`, one loop over the gangs loads each `x` and stores it in that gang's private
//! memory. A second loop fetches it. `n` is [shared](super::crossing), and stays in a register. If gangs may take
//! different ways, as after an early return, each notes the region that it waits for and skips the others.
//!
//! Needs: a canonical gang. Keeps: the order of accesses across each barrier. The result has registers, and may be
//! irreducible.

use cranelift_entity::EntitySet;
use oxcl_ir::{
    Access, Args, BinaryOp, Block, Builder, Cast, Claim, Condition, Cursor, Op, Scalar, Space, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::crossing::{Crossings, Passage};
use super::cuts::cut_into_regions;
use super::layout::Layout;
use super::work_item_loops::{GangLoops, Register};
use crate::diagnostics::is_self_checking;
use crate::loops::lcssa;
use crate::rewrite::clone::clone_blocks;
use crate::rewrite::ssa;
use crate::{Waiting, self_check};

const PRIVATE: Access = Access { space: Space::Private, volatile: false };
/// Where a gang goes after its last region.
const FINISHED: i64 = -1;

pub(super) struct Regions {
    /// The first block of each.
    starts: Vec<Block>,
    /// The inverse of `starts`.
    numbers: FxHashMap<Block, usize>,
    crossings: Crossings,
    /// What each value is within a gang.
    registers: FxHashMap<Value, u32>,
    /// In a gang's private memory.
    offsets: FxHashMap<Value, i64>,
    /// Out of lockstep, where each gang notes the region that it waits for.
    awaited_offset: Option<i64>,
}

/// Masks are stored as integers.
fn stored_type(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I32) } else { ty }
}

/// Branches to the one of these regions that the gangs have named; `None` is `done`.
fn go_to_next(out: &mut Cursor, loops: &GangLoops, mut regions: Vec<Option<usize>>, entries: &[Block], done: Block) {
    regions.sort_by_key(|next| next.unwrap_or(usize::MAX));
    let mut cases: Vec<_> =
        regions.iter().map(|next| next.map_or((0, done), |next| (next as u64, entries[next]))).collect();
    let (next, last) = (loops.get(out, Register::NextRegion, Type::I32), cases.pop());
    out.switch(next, &cases, last.map_or(done, |(_, block)| block));
}

impl Regions {
    /// `first` starts the gang, and the entry jumps to it.
    pub fn new(out: &mut Cursor, first: Block, layout: &mut Layout, waiting: Waiting) -> Self {
        let function = &mut out.function;
        lcssa::form_lcssa(function);
        let starts = [vec![first], cut_into_regions(function, waiting)].concat();
        let crossings = Crossings::new(function, &starts[1..]);
        let mut registers = ssa::detach(function, |block| block != oxcl_ir::Function::ENTRY);
        let mut offsets = FxHashMap::default();
        for (&value, &passage) in &crossings.passages {
            let next = registers.len() as u32;
            if let (std::collections::hash_map::Entry::Vacant(entry), Some(home)) =
                (registers.entry(value), crossings.homes[value])
            {
                let set = function.create(Op::Set(*entry.insert(next)), &[value], Type::VOID, Default::default());
                function[home].insts.push(set);
            }
            if passage == Passage::Stored || (passage == Passage::Shared && is_self_checking()) {
                let bytes = u64::from(stored_type(function.ty(value)).bytes());
                offsets.insert(value, layout.place(bytes, bytes.next_power_of_two().min(64)));
            }
        }
        let awaited_offset = (!crossings.in_lockstep || is_self_checking()).then(|| layout.place(4, 4));
        let numbers = starts.iter().copied().zip(0..).collect();
        Self { starts, numbers, crossings, registers, offsets, awaited_offset }
    }

    /// The first register that neither [`ssa::detach`] nor the shared values use.
    pub fn registers_used(&self) -> u32 {
        2 * self.registers.len() as u32
    }

    fn shared_register(&self, value: Value) -> u32 {
        self.registers.len() as u32 + self.registers[&value]
    }

    /// Emits one work-group, and ends where it is done.
    pub fn emit(&self, out: &mut Cursor, loops: &GangLoops) {
        let entries: Vec<_> = self.starts.iter().map(|_| out.add_block()).collect();
        let (done, dispatcher) = (out.add_block(), out.add_block());
        out.jump(entries[0], &[]);
        for (number, &entry) in entries.iter().enumerate() {
            out.switch_to(entry);
            let (blocks, successors) = self.extent(out, number);
            let defined =
                blocks.iter().flat_map(|&block| out.function[block].params.iter().chain(&out.function[block].insts));
            let redefined: FxHashSet<_> =
                defined.copied().filter(|value| self.crossings.passages.contains_key(value)).collect();
            let shared: Vec<_> =
                redefined.iter().copied().filter(|value| self.crossings.passages[value] == Passage::Shared).collect();
            // A path that does not define one would otherwise keep its last value alive, through every region.
            for &value in &shared {
                let nothing = out.int(out.ty(value), 0);
                out.append(Op::Set(self.registers[&value]), &[nothing], Type::VOID);
            }
            let finished = out.int(Type::I32, FINISHED);
            loops.set(out, Register::NextRegion, finished);
            loops.for_each(out, |out| self.gang(out, loops, number, &blocks, &redefined));
            for &value in &shared {
                let latest = out.append(Op::Get(self.registers[&value]), &[], out.ty(value));
                out.append(Op::Set(self.shared_register(value)), &[latest], Type::VOID);
            }
            match self.crossings.in_lockstep {
                true => go_to_next(out, loops, successors, &entries, done),
                false => out.jump(dispatcher, &[]),
            }
        }
        // Gangs that are out of lockstep may wait for any region. One switch for all keeps the edges few.
        out.switch_to(dispatcher);
        if !self.crossings.in_lockstep {
            go_to_next(out, loops, (1..entries.len()).map(Some).chain([None]).collect(), &entries, done);
        }
        out.switch_to(done);
    }

    fn number_of(&self, block: Block) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    /// A region's blocks, and the regions that may follow it; `None` for the kernel's end.
    fn extent(&self, out: &Cursor, number: usize) -> (Vec<Block>, Vec<Option<usize>>) {
        let (mut blocks, mut successors, mut seen) = (vec![self.starts[number]], Vec::new(), EntitySet::new());
        let mut index = 0;
        while let Some(&block) = blocks.get(index) {
            successors.extend(out.function[block].terminator.edges().is_empty().then_some(None));
            for next in out.function.successors(block).filter(|&next| seen.insert(next)) {
                match self.number_of(next) {
                    Some(region) => successors.push(Some(region)),
                    None => blocks.push(next),
                }
            }
            index += 1;
        }
        (blocks, successors)
    }

    fn gang(&self, out: &mut Cursor, loops: &GangLoops, number: usize, blocks: &[Block], redefined: &FxHashSet<Value>) {
        let end = out.add_block();
        let next = out.add_param(end, Type::I32);
        let frame = loops.get(out, Register::Frame, Type::PTR);
        let awaited_at = self.awaited_offset.map(|offset| out.offset(frame, offset));
        if let Some(address) = awaited_at.filter(|_| number > 0) {
            let (awaited, runs) = (out.load(PRIVATE, address, Type::I32), out.add_block());
            let is_due = out.compare_imm(Condition::Eq, awaited, number as i64);
            if self.crossings.in_lockstep {
                self_check::assert_outcome(out, Claim::Lockstep, is_due, true);
                out.jump(runs, &[]);
            } else {
                out.branch(is_due, runs.into(), oxcl_ir::Edge::new(end, &[awaited]));
            }
            out.switch_to(runs);
        }
        let mut restored = FxHashMap::default();
        for &value in &self.crossings.live[self.starts[number]] {
            let now = self.restore(out, value, frame, &mut restored);
            out.append(Op::Set(self.registers[&value]), &[now], Type::VOID);
        }
        let copies = clone_blocks(&mut out.function, blocks).0;
        out.jump(copies[0], &[]);
        for (&block, &copy) in blocks.iter().zip(&copies) {
            out.switch_to(copy);
            let reached = match &out.function[block].terminator {
                Terminator::Jump(edge) if let Some(region) = self.number_of(edge.to) => {
                    self.save(out, edge.to, frame, redefined);
                    region as i64
                }
                other if other.edges().is_empty() => FINISHED,
                _ => continue,
            };
            let reached = out.int(Type::I32, reached);
            out.jump(end, &[reached]);
        }
        out.switch_to(end);
        let soonest = awaited_at.map(|address| {
            out.store(PRIVATE, address, next);
            let others = loops.get(out, Register::NextRegion, Type::I32);
            out.binary(BinaryOp::UMin, others, next)
        });
        loops.set(out, Register::NextRegion, soonest.unwrap_or(next));
    }

    fn restore(&self, out: &mut Cursor, value: Value, frame: Value, restored: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(known) = restored.get(&value).copied().or(self.crossings.is_everywhere(value).then_some(value)) {
            return known;
        }
        let ty = out.ty(value);
        let now = match self.crossings.passages[&value] {
            Passage::Shared => {
                let shared = out.append(Op::Get(self.shared_register(value)), &[], ty);
                if is_self_checking() {
                    let own = self.load(out, value, frame);
                    self_check::assert(out, Claim::Shared, [shared, own], None);
                }
                shared
            }
            Passage::Recomputed => {
                let formula = &self.crossings.formulas[&value];
                let args: Args = formula.args.iter().map(|&arg| self.restore(out, arg, frame, restored)).collect();
                out.append(formula.op.clone(), &args, ty)
            }
            Passage::Stored => self.load(out, value, frame),
        };
        restored.insert(value, now);
        now
    }

    fn load(&self, out: &mut Cursor, value: Value, frame: Value) -> Value {
        let (ty, address) = (out.ty(value), out.offset(frame, self.offsets[&value]));
        let loaded = out.load(PRIVATE, address, stored_type(ty));
        if ty.scalar == Scalar::Bool { out.compare_imm(Condition::SLt, loaded, 0) } else { loaded }
    }

    fn save(&self, out: &mut Cursor, resumption: Block, frame: Value, redefined: &FxHashSet<Value>) {
        for value in self.crossings.live[resumption].iter().filter(|value| redefined.contains(value)) {
            let Some(&offset) = self.offsets.get(value) else { continue };
            let mut now = out.append(Op::Get(self.registers[value]), &[], out.ty(*value));
            if out.ty(now).scalar == Scalar::Bool {
                now = out.cast(Cast::Sext, now, Scalar::I32);
            }
            let address = out.offset(frame, offset);
            out.store(PRIVATE, address, now);
        }
    }
}
