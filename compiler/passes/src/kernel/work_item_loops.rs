//! Puts a gang inside the loops over work-groups and work-items, behind the calling convention of [`abi`](super::abi).
//!
//! Groups run in the order of their linear ids, so one that waits for an earlier one finds it done. Gangs run with the
//! lanes' dimension innermost.
//!
//! Needs: a canonical gang. The result is reducible, and has no queries, slots, barriers or bail-outs.

use std::mem::offset_of;

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{
    BinaryOp::*, Block, Builder, Condition, Cursor, Edge, Function, Kernel, Op, ParamKind, Query, Scope, Slot, Space,
    Terminator, Type, Value, dead_code,
};

use super::abi::{Geometry, Task};
use super::layout::{Layout, aligned_scratch, slack};
use super::regions::Regions;
use super::{Lowered, Specialisation};
use crate::rewrite::ssa;
use crate::scalar::reducible::make_reducible;
use crate::{Plan, Waiting};

#[derive(Clone, Copy)]
pub(super) enum Register {
    /// The address of the running gang's private memory.
    Frame,
    NextRegion,
    Id(Query, u8),
}

/// Emits the loops.
pub(super) struct GangLoops<'a> {
    known: &'a Specialisation,
    plan: Plan,
    first_register: u32,
    launch: Value,
    task: Value,
    /// From one gang's private memory to the next's.
    frame_stride: u64,
    frame_align: u64,
}

pub(crate) fn add_loops(
    gang: Function,
    kernel: &Kernel,
    known: &Specialisation,
    plan: Plan,
    waiting: Waiting,
) -> Lowered {
    let mut out = Cursor::new(gang);
    let may_bail_out = out.function.insts().any(|inst| inst.op == Op::BailOut);
    let mut layout = Layout::default();
    let slots = layout.place_slots(&mut out.function);
    let (first, [launch, task]) = replace_entry(&mut out, kernel);
    let mut loops =
        GangLoops { known, plan, first_register: 0, launch, task, frame_stride: 0, frame_align: layout.align };
    let has_barriers = out.function.insts().any(|inst| inst.op == Op::Barrier(Scope::WorkGroup));
    let gangs_interleave = has_barriers && (0..known.dimensions).any(|dimension| !loops.is_single(dimension));
    let regions = gangs_interleave.then(|| Regions::new(&mut out, first, &mut layout, waiting));
    if let Some(regions) = &regions {
        (loops.first_register, loops.frame_stride) = (regions.registers_used(), layout.size());
    }
    let exits: Vec<_> = out
        .function
        .blocks
        .keys()
        .filter(|&block| matches!(out.function[block].terminator, Terminator::Return(_)))
        .collect();
    out.switch_to(Function::ENTRY);
    let order = if known.by_groups { (0..known.dimensions).rev().collect() } else { loops.order() };
    loops.over_task(&mut out, &order, &mut |out| match &regions {
        Some(regions) => regions.emit(out, &loops),
        None => loops.for_each(out, |out| {
            out.jump(first, &[]);
            let after = out.add_block();
            exits.iter().for_each(|&exit| out.function[exit].terminator = Terminator::Jump(after.into()));
            out.switch_to(after);
        }),
    });
    out.terminate(Terminator::Return(None));
    loops.answer_queries(&mut out, &slots);
    ssa::construct(&mut out.function);
    let cfg = Cfg::new(&out.function);
    dead_code::eliminate(&mut out.function, &cfg);
    let gang_bytes = layout.size() + slack(layout.align);
    Lowered { function: make_reducible(out.function), gang_bytes, gangs_interleave, may_bail_out }
}

pub(super) fn word(out: &mut impl Builder, base: Value, offset: usize, ty: Type) -> Value {
    let address = out.offset(base, offset as i64);
    out.load(Space::Constant.into(), address, ty)
}

pub(super) fn read_argument(
    out: &mut impl Builder,
    [launch, task]: [Value; 2],
    kernel: &Kernel,
    index: usize,
    ty: Type,
) -> Value {
    let offset = size_of::<Geometry>() + 8 * index;
    let value = word(out, launch, offset, if ty.is_vector() { Type::PTR } else { ty.stored() });
    if ty.is_vector() {
        word(out, value, 0, ty)
    } else if ty == Type::BOOL {
        out.compare_imm(Condition::Ne, value, 0)
    } else if kernel.params[index].kind == ParamKind::Pointer(Space::Local) {
        let local = word(out, task, offset_of!(Task, scratch), Type::PTR);
        out.binary(PtrAdd, local, value)
    } else {
        value
    }
}

/// Moves the gang to a block of its own, after an entry that reads the arguments.
fn replace_entry(out: &mut Cursor, kernel: &Kernel) -> (Block, [Value; 2]) {
    let first = out.add_block();
    out.function[first] = std::mem::take(&mut out.function[Function::ENTRY]);
    let [launch, task] = [(); 2].map(|()| out.add_param(Function::ENTRY, Type::PTR));
    for (index, param) in std::mem::take(&mut out.function[first].params).into_iter().enumerate() {
        let value = read_argument(out, [launch, task], kernel, index, out.ty(param));
        (out.function[param].op, out.function[param].args) = (Op::Bitcast, [value][..].into());
        out.function[Function::ENTRY].insts.push(param);
    }
    out.jump(first, &[]);
    (first, [launch, task])
}

impl GangLoops<'_> {
    fn number(&self, register: Register) -> u32 {
        self.first_register
            + match register {
                Register::Frame => 0,
                Register::NextRegion => 1,
                Register::Id(query, dimension) => 2 + 3 * query as u32 + u32::from(dimension),
            }
    }

    pub fn get(&self, out: &mut Cursor, register: Register, ty: Type) -> Value {
        out.append(Op::Get(self.number(register)), &[], ty)
    }

    pub fn set(&self, out: &mut Cursor, register: Register, value: Value) {
        out.append(Op::Set(self.number(register)), &[value], Type::VOID);
    }

    /// The dimensions, from the outermost loop in.
    fn order(&self) -> Vec<u8> {
        (0..self.known.dimensions)
            .rev()
            .filter(|&other| other != self.plan.dimension())
            .chain([self.plan.dimension()])
            .collect()
    }

    fn stride(&self, dimension: u8) -> u32 {
        if dimension == self.plan.dimension() { self.plan.lanes().into() } else { 1 }
    }

    /// Whether a work-group is one gang long in this dimension.
    fn is_single(&self, dimension: u8) -> bool {
        self.known.row_length(dimension).is_some_and(|length| length <= self.stride(dimension))
    }

    /// A fact of the launch or the call, read from memory.
    fn fact(&self, out: &mut Cursor, query: Query, dimension: u8, ty: Type) -> Option<Value> {
        let (base, offset) = match (query, self.known.local_size) {
            (Query::LocalSize | Query::EnqueuedLocalSize, Some(size)) => {
                return Some(out.int(ty, size[usize::from(dimension)].into()));
            }
            (Query::LocalSize, _) => (self.launch, offset_of!(Geometry, local_size)),
            (Query::EnqueuedLocalSize, _) => (self.launch, offset_of!(Geometry, enqueued_local_size)),
            (Query::GlobalSize, _) => (self.launch, offset_of!(Geometry, global_size)),
            (Query::GlobalOffset, _) => (self.launch, offset_of!(Geometry, global_offset)),
            (Query::NumGroups, _) => (self.launch, offset_of!(Geometry, groups)),
            (Query::TaskEnd, _) => (self.task, offset_of!(Task, end)),
            (Query::Scratch, _) => (self.task, offset_of!(Task, scratch)),
            _ => return None,
        };
        Some(self.once(out, base, offset + 8 * usize::from(dimension), ty))
    }

    /// Reads a word in the entry block.
    fn once(&self, out: &mut Cursor, base: Value, offset: usize, ty: Type) -> Value {
        let block = std::mem::replace(&mut out.block, Function::ENTRY);
        let value = word(out, base, offset, ty);
        out.switch_to(block);
        value
    }

    fn id_fact(&self, out: &mut Cursor, query: Query, dimension: u8) -> Value {
        self.fact(out, query, dimension, self.known.id_type()).expect("the query is not for an id")
    }

    /// A loop that runs at least once, with its counter in the id's register.
    fn count(
        &self,
        out: &mut Cursor,
        id: Register,
        [start, end]: [Value; 2],
        stride: u32,
        body: impl FnOnce(&mut Cursor, Value),
    ) {
        let header = out.add_block();
        let counter = out.add_param(header, out.ty(start));
        out.jump(header, &[start]);
        out.switch_to(header);
        self.set(out, id, counter);
        body(out, counter);
        let (next, after) = (out.binary_imm(Add, counter, stride.into()), out.add_block());
        let goes_on = out.compare(Condition::ULt, next, end);
        out.branch(goes_on, Edge::new(header, &[next]), after.into());
        out.switch_to(after);
    }

    /// Over the call's work-groups, or its loops.
    fn over_task(&self, out: &mut Cursor, dimensions: &[u8], body: &mut dyn FnMut(&mut Cursor)) {
        let Some((&dimension, inner)) = dimensions.split_first() else { return body(out) };
        let start =
            self.once(out, self.task, offset_of!(Task, start) + 8 * usize::from(dimension), self.known.id_type());
        let range = [start, self.id_fact(out, Query::TaskEnd, dimension)];
        if !self.known.by_groups {
            let id = Register::Id(Query::GlobalId, dimension);
            return self.count(out, id, range, self.stride(dimension), |out, _| self.over_task(out, inner, body));
        }
        self.count(out, Register::Id(Query::GroupId, dimension), range, 1, |out, group| {
            let size = self.id_fact(out, Query::EnqueuedLocalSize, dimension);
            let mut origin = out.binary(Mul, group, size);
            if self.known.has_offset {
                let offset = self.id_fact(out, Query::GlobalOffset, dimension);
                origin = out.binary(Add, origin, offset);
            }
            self.set(out, Register::Id(Query::GroupOrigin, dimension), origin);
            self.over_task(out, inner, body);
        });
    }

    /// Over the gangs of a work-group, if groups run one by one.
    pub fn for_each(&self, out: &mut Cursor, mut body: impl FnMut(&mut Cursor)) {
        let private = self.fact(out, Query::Scratch, 1, Type::PTR).expect("the query is not for an id");
        let private = aligned_scratch(out, private, self.frame_align);
        self.set(out, Register::Frame, private);
        let dimensions = if self.known.by_groups { self.order() } else { Vec::new() };
        self.over_group(out, &dimensions, &mut |out| {
            body(out);
            let frame = self.get(out, Register::Frame, Type::PTR);
            let next = out.offset(frame, self.frame_stride as i64);
            self.set(out, Register::Frame, next);
        });
    }

    fn over_group(&self, out: &mut Cursor, dimensions: &[u8], body: &mut dyn FnMut(&mut Cursor)) {
        let Some((&dimension, inner)) = dimensions.split_first() else { return body(out) };
        let (id, zero) = (Register::Id(Query::LocalId, dimension), out.int(self.known.id_type(), 0));
        if self.is_single(dimension) {
            self.set(out, id, zero);
            return self.over_group(out, inner, body);
        }
        let length = self.known.row_factors(dimension).fold(out.int(self.known.id_type(), 1), |product, factor| {
            let factor = self.id_fact(out, Query::LocalSize, factor);
            out.binary(Mul, product, factor)
        });
        let range = [zero, length];
        self.count(out, id, range, self.stride(dimension), |out, _| self.over_group(out, inner, body));
    }

    /// Rewrites the instructions that depend on the loops or the calling convention.
    fn answer_queries(&self, out: &mut Cursor, slots: &SecondaryMap<Slot, i64>) {
        for block in out.function.blocks.keys().skip(1) {
            out.switch_to(block);
            for value in std::mem::take(&mut out.function[block].insts) {
                let ty = out.ty(value);
                let answer = match out.function[value].op {
                    Op::Query(query, dimension) => self
                        .fact(out, query, dimension, ty)
                        .or_else(|| Some(self.get(out, Register::Id(query, dimension), ty))),
                    Op::SlotAddress(slot) => {
                        let frame = self.get(out, Register::Frame, Type::PTR);
                        Some(out.offset(frame, slots[slot]))
                    }
                    Op::BailOut => {
                        self.note_bail_out(out);
                        continue;
                    }
                    // Those who take part are all in this gang.
                    Op::Barrier(_) | Op::Converge => continue,
                    _ => None,
                };
                if let Some(answer) = answer {
                    (out.function[value].op, out.function[value].args) = (Op::Bitcast, [answer][..].into());
                }
                out.function[block].insts.push(value);
            }
        }
    }

    fn note_bail_out(&self, out: &mut Cursor) {
        let (private, cursor) = (Space::Private.into(), out.offset(self.task, offset_of!(Task, bailed_out) as i64));
        let mut at = out.load(private, cursor, Type::PTR);
        for dimension in 0..3 {
            // The register of a dimension without a loop is never set, and reads as zero.
            let id = self.get(out, Register::Id(Query::GlobalId, dimension), self.known.id_type());
            let id = out.resize(id, Type::I64.scalar, false);
            out.store(private, at, id);
            at = out.offset(at, 8);
        }
        out.store(private, cursor, at);
    }
}
