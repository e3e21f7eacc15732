//! Lowers a kernel for a debugger: one work-item at a time, with a real call for each call of the source.
//!
//! A function takes the launch, the [`WorkItem`], and the address of its arguments and result. Its variables lie in its
//! one slot. Each access of the source is volatile, so that a debugger can read and change any variable between two
//! statements. Built-in functions are inlined. At a barrier the host pauses the work-item, which has a stack of its own.
//!
//! Needs: a kernel without sub-group functions or recursion.

use std::mem::offset_of;

use cranelift_entity::SecondaryMap;
use oxcl_ir::debug::Home;
use oxcl_ir::{
    Access, BinaryOp, Builder, Function, Inst, Kernel, Location, Op, Query, Scalar, Slot, SlotData, Space, Symbol,
    Type, Value,
};
use rustc_hash::FxHashSet;

use super::abi::{Geometry, Task, WorkItem};
use super::layout::Layout;
use super::needs::callees;
use super::subroutine::Field;
use super::work_item_loops::{read_argument, word};
use super::{Host, Needs, lower_rest};
use crate::rewrite::rebuild::{self, copy_body};
use crate::rewrite::simplify::Simplifier;
use crate::scalar::inline::Inliner;
use crate::scalar::reducible::make_reducible;
use crate::{Error, Program};

const VOLATILE: Access = Access { space: Space::Private, volatile: true };

/// Where a debugger finds a variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// At this offset in the frame.
    Frame(i64),
    /// At the address that the frame holds at this offset.
    Through(i64),
    Fixed(u64),
}

pub struct StepwiseFunction {
    pub function: Function,
    /// The frame starts at the first address in the slot that is a multiple of this.
    pub frame_align: u64,
    /// The offset in the frame that holds the address of the [`WorkItem`].
    pub work_item: i64,
    /// For each variable that the function's description lists, unless the kernel lacks it.
    pub places: Vec<Option<Place>>,
}

pub struct Stepwise<'a> {
    pub program: &'a Program<'a>,
    pub kernel: &'a Kernel,
    pub needs: &'a Needs,
    pub has_fma: bool,
    /// The address of a host function that takes the work-item's `context`, and whether the work-item has ended.
    pub pause: u64,
}

/// The arguments and the result of a call, which lie in the caller's frame.
struct Record {
    params: Vec<Field>,
    result: Option<Field>,
    bytes: u64,
}

impl Record {
    fn of(function: &Function) -> Self {
        let mut layout = Layout::default();
        let params = function.param_types().into_iter().map(|ty| Field::new(&mut layout, ty)).collect();
        let result = (function.result != Type::VOID).then(|| Field::new(&mut layout, function.result));
        Self { params, result, bytes: layout.size() }
    }
}

impl<'a> Stepwise<'a> {
    /// The program's functions that the kernel reaches, each after all that it calls.
    pub fn functions(&self) -> Vec<&'a Symbol> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(&self.kernel.function, false)];
        while let Some((symbol, is_ready)) = pending.pop() {
            if is_ready {
                order.push(symbol);
            } else if let Some(function) = self.own(symbol).filter(|_| seen.insert(symbol)) {
                pending.push((symbol, true));
                pending.extend(callees(function).map(|callee| (callee, false)));
            }
        }
        order
    }

    fn own(&self, symbol: &str) -> Option<&'a Function> {
        self.program.module.functions.get(symbol).map(|(_, function)| function)
    }

    /// The host gives the addresses of the functions that it calls, as those of subroutines.
    pub fn lower(&self, symbol: &Symbol, host: &Host) -> Result<StepwiseFunction, Error> {
        let source = self.own(symbol).ok_or_else(|| Error::Undefined(symbol.to_string()))?;
        let mut out = Simplifier::new(&[Type::PTR; 3], Type::VOID);
        let (mut layout, params) = (Layout::default(), out.params());
        let (launch, item, own_record) = (params[0], params[1], params[2]);
        let work_item = layout.place(8, 8);
        let marked = layout.place(1, 1);
        let largest_record = callees(source).filter_map(|it| self.own(it)).map(|it| Record::of(it).bytes).max();
        let record = layout.place(largest_record.unwrap_or(0), 8);
        let offsets: SecondaryMap<Slot, i64> =
            source.slots.iter().map(|(slot, it)| (slot, layout.place(it.bytes, it.align.into()))).collect();
        // Built-in functions add their variables later, and none needs more than this.
        let frame_align = layout.align.max(128);
        let slot = out.add_slot(0, 16);
        let skipped = out.binary_imm(BinaryOp::Mul, slot, -1);
        let skipped = out.binary_imm(BinaryOp::And, skipped, frame_align as i64 - 1);
        let frame = out.binary(BinaryOp::PtrAdd, slot, skipped);
        let keep = |out: &mut Simplifier, offset, value| {
            let address = out.offset(frame, offset);
            out.store(VOLATILE, address, value);
        };
        keep(&mut out, work_item, item);
        let mut place = |home: &Home| match home {
            Home::Slot(slot) => Some(Place::Frame(offsets[*slot])),
            Home::Variable(symbol) if self.needs.local_offsets.contains_key(symbol) => {
                let (offset, address) =
                    (layout.place(8, 8), out.emit(Op::VariableAddress(symbol.clone()), &[], Type::PTR));
                keep(&mut out, offset, address);
                Some(Place::Through(offset))
            }
            Home::Variable(symbol) => {
                let is_there = self.program.module.variables.get(symbol).is_some_and(|it| it.1.space != Space::Local);
                is_there.then(|| Place::Fixed((host.variable)(symbol)))
            }
        };
        let places = source.debug.iter().flat_map(|info| &info.variables).map(|it| place(&it.home)).collect();

        let Record { params, result, .. } = Record::of(source);
        let read = |(index, (field, ty)): (usize, (Field, Type))| match *symbol == self.kernel.function {
            true => read_argument(&mut out, [launch, item], self.kernel, index, ty),
            false => field.read(&mut out, own_record, Space::Private),
        };
        let args: Vec<_> = params.into_iter().zip(source.param_types()).enumerate().map(read).collect();
        let mut resolve = |out: &mut Simplifier, inst: &Inst, args: &[Value]| self.resolve(out, inst, args);
        let mut inliner = Inliner::new(self.program, self.has_fma, &mut resolve);
        let returned = copy_body(&mut out, &make_reducible(source.clone()), &args, &mut |out, inst, args| {
            let volatile = |access: Access| Access { volatile: true, ..access };
            Some(match inst.op {
                Op::SlotAddress(slot) => {
                    // All of these stand at the function's start, wherever they were declared.
                    out.location = Location::default();
                    out.offset(frame, offsets[slot])
                }
                Op::Load(access) => out.emit(Op::Load(volatile(access)), args, inst.ty),
                Op::Store(access) => out.emit(Op::Store(volatile(access)), args, inst.ty),
                // So that each statement has an instruction to stop at.
                Op::Mark => {
                    let (address, zero) = (out.offset(frame, marked), out.int(Type::from(Scalar::I8), 0));
                    out.emit(Op::Store(VOLATILE), &[address, zero], Type::VOID)
                }
                Op::Call(ref symbol) if let Some(callee) = self.own(symbol) => {
                    let (Record { params, result, .. }, record) = (Record::of(callee), out.offset(frame, record));
                    params.iter().zip(args).for_each(|(param, &arg)| param.write(out, record, arg));
                    let call = out.emit(inst.op.clone(), &[record], Type::VOID);
                    result.map_or(call, |result| result.read(out, record, Space::Private))
                }
                _ => return inliner.expand(out, inst, args),
            })
        });
        inliner.error.map_or(Ok(()), Err)?;
        if let Some((result, returned)) = result.zip(returned) {
            result.write(&mut out, own_record, returned);
        }
        let function = in_one_slot(rebuild::finish(out, None), frame, layout, frame_align);
        let function = lower_rest(&function, self.needs, 1, host);
        Ok(StepwiseFunction { function, frame_align, work_item, places })
    }

    /// What depends on the work-item.
    fn resolve(&self, out: &mut Simplifier, inst: &Inst, args: &[Value]) -> Option<Value> {
        let (launch, item) = (out.params()[0], out.params()[1]);
        let pause = |out: &mut Simplifier, has_ended| {
            let (callee, has_ended) = (out.int(Type::PTR, self.pause as i64), out.int(Type::BOOL, has_ended));
            let context = word(out, item, offset_of!(WorkItem, context), Type::PTR);
            out.emit(Op::CallHost, &[callee, context, has_ended], Type::VOID)
        };
        let (query, dimension) = match inst.op {
            Op::Barrier(_) => return Some(pause(out, 0)),
            Op::Trap => {
                out.emit(Op::Trap, args, inst.ty);
                return Some(pause(out, 1));
            }
            Op::Converge => return Some(out.int(inst.ty, 0)),
            Op::Query(query, dimension) => (query, usize::from(dimension)),
            _ => return None,
        };
        let (base, offset) = match query {
            Query::SubGroupSize => return Some(out.int(inst.ty, self.needs.sub_group_size.into())),
            Query::RequiredSubGroupSize => {
                return Some(out.int(inst.ty, self.kernel.required_sub_group_size.unwrap_or(0).into()));
            }
            Query::GlobalId => (item, offset_of!(WorkItem, global_id)),
            Query::LocalId => (item, offset_of!(WorkItem, local_id)),
            Query::GroupId => (item, offset_of!(WorkItem, group_id)),
            Query::LocalSize => (item, offset_of!(WorkItem, local_size)),
            Query::LinearLocalId => (item, offset_of!(WorkItem, linear_local_id)),
            Query::WorkDim => (item, offset_of!(WorkItem, dimensions)),
            Query::Scratch => (item, offset_of!(Task, scratch)),
            Query::EnqueuedLocalSize => (launch, offset_of!(Geometry, enqueued_local_size)),
            Query::GlobalSize => (launch, offset_of!(Geometry, global_size)),
            Query::GlobalOffset => (launch, offset_of!(Geometry, global_offset)),
            Query::NumGroups => (launch, offset_of!(Geometry, groups)),
            Query::GroupOrigin | Query::TaskEnd | Query::Lane => return None,
        };
        Some(word(out, base, offset + 8 * dimension, inst.ty))
    }
}

/// Moves the variables of built-in functions into the frame, which is in the first slot.
fn in_one_slot(mut function: Function, frame: Value, mut layout: Layout, align: u64) -> Function {
    let offsets = layout.place_slots(&mut function);
    function.slots.push(SlotData { bytes: layout.size() + align, align: 16 });
    for value in function.values.keys() {
        if let Op::SlotAddress(slot) = function[value].op
            && slot.as_u32() > 0
        {
            let offset = function.constant(Type::I64, offsets[slot] as u64);
            (function[value].op, function[value].args) = (Op::Binary(BinaryOp::PtrAdd), [frame, offset][..].into());
        }
    }
    function
}
