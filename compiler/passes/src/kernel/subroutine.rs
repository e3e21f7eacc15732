//! Functions that are compiled once and called, for kernels whose inlining would take long.
//!
//! A call takes one address, that of a frame in the caller's private memory. The frame holds the arguments, the result,
//! the work-item's ids as far as the callee asks for them, and the callee's own variables.

use oxcl_ir::{
    Access, Builder, Condition, Cursor, Function, Inst, Op, Query, Scalar, Slot, SlotData, Space, Symbol, Type, Value,
};

use super::layout::Layout;
use super::needs::callees;
use super::specialise::fold_inlined;
use super::{Host, Needs};
use crate::rewrite::rebuild::{self, Rewrite};
use crate::rewrite::simplify::Simplifier;
use crate::scalar::inline::Inliner;
use crate::{Error, Memory, Program, pipeline};

/// A place in a frame.
#[derive(Clone, Copy)]
struct Field {
    offset: i64,
    ty: Type,
}

impl Field {
    fn new(layout: &mut Layout, ty: Type) -> Self {
        Self { offset: layout.place(Self::stored(ty).bytes().into(), 8), ty }
    }

    fn stored(ty: Type) -> Type {
        if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty }
    }

    fn read(self, out: &mut Simplifier, frame: Value, space: Space) -> Value {
        let address = out.offset(frame, self.offset);
        let value = out.load(space.into(), address, Self::stored(self.ty));
        if self.ty.scalar == Scalar::Bool { out.compare_imm(Condition::Ne, value, 0) } else { value }
    }

    fn write(self, out: &mut Simplifier, frame: Value, value: Value) {
        let value = if self.ty.scalar == Scalar::Bool { out.resize(value, Scalar::I8, false) } else { value };
        let address = out.offset(frame, self.offset);
        out.store(Access::from(Space::Private), address, value);
    }
}

/// It serves every kernel and launch of its program.
pub struct Subroutine {
    /// Takes the two arguments of an [`Entry`](super::abi::Entry), and the frame.
    function: Function,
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
        let mut inliner = Inliner::new(program, has_fma, &mut resolve).keeping_calls();
        let returned = inliner.call(&mut out, symbol, &args);
        inliner.error.map_or(Ok(()), Err)?;
        if let Some((result, returned)) = result.zip(returned) {
            result.write(&mut out, frame, returned);
        }
        let function = fold_inlined(program, rebuild::finish(out, None));
        let function = pipeline::after_inlining(function, Memory::default());
        let function = with_slots_in_frame(function, &mut layout);
        Ok(Self { function, params, result, queries, frame: layout.as_slot() })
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
        pipeline::finish(&self.function, &Needs::default(), crate::Plan::SCALAR, host)
    }
}

fn with_slots_in_frame(function: Function, layout: &mut Layout) -> Function {
    let mut out = Cursor::new(function);
    let offsets = layout.place_slots(&mut out.function);
    let frame = out.function.params()[2];
    for value in out.function.values.keys() {
        if let Op::SlotAddress(slot) = out.function[value].op {
            let offset = out.int(Type::I64, offsets[slot]);
            let inst = &mut out.function[value];
            (inst.op, inst.args) = (Op::Binary(oxcl_ir::BinaryOp::PtrAdd), [frame, offset][..].into());
        }
    }
    out.function
}
