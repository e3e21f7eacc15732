//! Functions that are compiled once and called, for kernels whose inlining would take long.
//!
//! A call takes one address, that of a frame in the caller's private memory. The frame holds the arguments, the result,
//! the work-item's ids as far as the callee asks for them, and the callee's own variables.
//!
//! A gang calls a vectorised form, with a frame for each lane. That form calls nothing, so a thread runs one at a time,
//! and its variables can lie at the end of the thread's private memory, where the lanes' copies are interleaved.

use std::mem::offset_of;

use cranelift_entity::SecondaryMap;
use oxcl_ir::BinaryOp::*;
use oxcl_ir::{
    Access, Builder, Condition, Cursor, Function, Inst, Op, Query, Scalar, Slot, SlotData, Space, Symbol, Terminator,
    Type, Value,
};

use super::abi::{SCRATCH_PADDING, Task};
use super::layout::Layout;
use super::needs::callees;
use super::specialise::fold_inlined;
use super::{Host, Needs};
use crate::rewrite::canonical::in_lcssa;
use crate::rewrite::rebuild::{self, Rewrite};
use crate::rewrite::simplify::Simplifier;
use crate::scalar::inline::Inliner;
use crate::vectorise::{self, Lanes};
use crate::{Calls, Error, Memory, Plan, Program, pipeline};

/// A place in a frame.
#[derive(Clone, Copy)]
pub(super) struct Field {
    offset: i64,
    ty: Type,
}

impl Field {
    pub fn new(layout: &mut Layout, ty: Type) -> Self {
        Self { offset: layout.place(Self::stored(ty).bytes().into(), 8), ty }
    }

    fn stored(ty: Type) -> Type {
        if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty }
    }

    pub fn read(self, out: &mut Simplifier, frame: Value, space: Space) -> Value {
        let address = out.offset(frame, self.offset);
        let value = out.load(space.into(), address, Self::stored(self.ty));
        if self.ty.scalar == Scalar::Bool { out.compare_imm(Condition::Ne, value, 0) } else { value }
    }

    pub fn write(self, out: &mut Simplifier, frame: Value, value: Value) {
        let value = if self.ty.scalar == Scalar::Bool { out.resize(value, Scalar::I8, false) } else { value };
        let address = out.offset(frame, self.offset);
        out.store(Access::from(Space::Private), address, value);
    }
}

/// It serves every kernel and launch of its program.
pub struct Subroutine {
    /// Takes the two arguments of [an entry](super::abi), and the frame.
    function: Function,
    /// In the frame.
    variables: SecondaryMap<Slot, i64>,
    params: Vec<Field>,
    result: Option<Field>,
    queries: Vec<((Query, u8), Field)>,
    frame: SlotData,
}

impl Subroutine {
    pub(crate) fn new(program: &Program, symbol: &Symbol, has_fma: bool) -> Result<Self, Error> {
        let source = program.function(symbol).ok_or_else(|| Error::Undefined(symbol.to_string()))?;
        let (mut out, mut layout) = (Simplifier::new(&[Type::PTR; 3], Type::VOID), Layout::default());
        let frame = out.params()[2];
        let params: Vec<_> = source.param_types().into_iter().map(|ty| Field::new(&mut layout, ty)).collect();
        let result = (source.result != Type::VOID).then(|| Field::new(&mut layout, source.result));
        // Nothing writes the caller's fields during the call, so they read as constants.
        let args: Vec<_> = params.iter().map(|param| param.read(&mut out, frame, Space::Constant)).collect();
        let mut queries = Vec::<((Query, u8), Field)>::new();
        let mut resolve = |out: &mut Simplifier, inst: &Inst, _: &[Value]| match inst.op {
            Op::Query(query, dimension) => {
                let known = queries.iter().find(|(asked, _)| *asked == (query, dimension)).map(|&(_, field)| field);
                let add = || queries.push_mut(((query, dimension), Field::new(&mut layout, inst.ty))).1;
                Some(known.unwrap_or_else(add).read(out, frame, Space::Constant))
            }
            _ => None,
        };
        let mut inliner = Inliner::new(program, has_fma, &mut resolve).keeping(Calls::All);
        let returned = inliner.call(&mut out, symbol, &args);
        inliner.error.map_or(Ok(()), Err)?;
        if let Some((result, returned)) = result.zip(returned) {
            result.write(&mut out, frame, returned);
        }
        let function = fold_inlined(program, rebuild::finish(out, None));
        let mut function = pipeline::after_inlining(function, Memory::default());
        let slots = function.slots.clone();
        let variables = layout.place_slots(&mut function);
        function.slots = slots;
        Ok(Self { function, variables, params, result, queries, frame: layout.as_slot() })
    }

    /// Emits a call. `slot` is the frame that all calls of the caller share, and `rewrite` answers queries.
    pub(crate) fn call(
        &self,
        out: &mut Simplifier,
        (symbol, args): (&Symbol, &[Value]),
        slot: Slot,
        rewrite: &mut Rewrite,
    ) -> Option<Value> {
        let shared = &mut out.function_mut().slots[slot];
        *shared = SlotData { bytes: shared.bytes.max(self.frame.bytes), align: shared.align.max(self.frame.align) };
        let frame = out.emit(Op::SlotAddress(slot), &[], Type::PTR);
        self.params.iter().zip(args).for_each(|(param, &arg)| param.write(out, frame, arg));
        for &((query, dimension), field) in &self.queries {
            let op = Op::Query(query, dimension);
            let asked = Inst { op: op.clone(), args: Default::default(), ty: field.ty, location: out.location };
            let answer = rewrite(out, &asked, &[]).unwrap_or_else(|| out.emit(op, &[], field.ty));
            field.write(out, frame, answer);
        }
        out.emit(Op::Call(symbol.clone()), &[frame], Type::VOID);
        self.result.map(|result| result.read(out, frame, Space::Private))
    }

    /// The subroutines that it calls, some of them several times.
    pub fn callees(&self) -> impl Iterator<Item = &Symbol> {
        callees(&self.function)
    }

    pub fn lower(&self, host: &Host) -> Function {
        let frame = self.function.params()[2];
        let function = with_slots_at(Cursor::new(self.function.clone()), frame, &self.variables);
        pipeline::finish(&function, &Needs::default(), Plan::SCALAR, host)
    }

    /// For a gang, if it is a [leaf](Calls::Leaves). Also gives the bytes that it takes at the end of private memory.
    pub fn lower_for_gang(&self, lanes: u16, host: &Host) -> (Function, u64) {
        let memory = Memory::default();
        let one_lane = vectorise::split_vectors(&in_lcssa(self.for_one_lane()), memory);
        let wide = pipeline::hoisted(vectorise::vectorise(&one_lane, Lanes::numbered(lanes), memory), memory);
        let (mut out, mut layout) = (Cursor::new(wide), Layout::default());
        let offsets = layout.place_slots(&mut out.function);
        let (bytes, align) = (layout.size() + SCRATCH_PADDING as u64, layout.align.max(1));
        let (task, body) = (out.function.params()[1], std::mem::take(&mut out.function[Function::ENTRY].insts));
        let end = out.offset(task, offset_of!(Task, scratch) as i64 + 16);
        let end = out.load(Space::Constant.into(), end, Type::PTR);
        let start = out.binary_imm(Sub, end, bytes as i64);
        let start = out.binary_imm(And, start, (align as i64).wrapping_neg());
        out.function[Function::ENTRY].insts.extend(body);
        let function = pipeline::finish(&with_slots_at(out, start, &offsets), &Needs::default(), Plan::SCALAR, host);
        (function, bytes + align)
    }

    /// Takes, after the two arguments of an entry, what [`vectorise`] passes in a call.
    fn for_one_lane(&self) -> Function {
        let mut out = Simplifier::new(&[Type::PTR, Type::PTR, Type::PTR, Type::I64], Type::VOID);
        let (params, lane) = (out.params(), out.emit(Op::Query(Query::Lane, 0), &[], Type::I32));
        let lane = out.resize(lane, Scalar::I64, false);
        let offset = out.binary_imm(Mul, lane, Type::PTR.bytes().into());
        let place = out.binary(PtrAdd, params[2], offset);
        let frame = out.load(Space::Private.into(), place, Type::PTR);
        let bits = out.binary(LShr, params[3], lane);
        let bit = out.binary_imm(And, bits, 1);
        let is_on = out.compare_imm(Condition::Ne, bit, 0);
        let [on, off] = out.fork(is_on);
        out.switch_to(off);
        out.terminate(Terminator::Return(None));
        out.switch_to(on);
        rebuild::copy_body(&mut out, &self.function, &[params[0], params[1], frame], &mut |_, _, _| None);
        rebuild::finish(out, None)
    }
}

fn with_slots_at(mut out: Cursor, start: Value, offsets: &SecondaryMap<Slot, i64>) -> Function {
    for value in out.function.values.keys() {
        if let Op::SlotAddress(slot) = out.function[value].op {
            let offset = out.int(Type::I64, offsets[slot]);
            let inst = &mut out.function[value];
            (inst.op, inst.args) = (Op::Binary(PtrAdd), [start, offset][..].into());
        }
    }
    out.function.slots.clear();
    out.function
}
