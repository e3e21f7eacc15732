//! Gives each value that may be uninitialised a shadow: an integer of its shape, with the unknown bits set.

use cranelift_entity::EntitySet;
use oxcl_ir::{
    Args, BinaryOp::*, Builder, Cast, Condition, Cursor, Function, Inst, Op, Scalar, Space, SubGroupOp, Type, UnaryOp,
    Value,
};

use crate::Object;
use crate::roots::{Root, Roots};
use crate::variables::is_uninitialised;

pub(crate) fn shadow_type(ty: Type) -> Type {
    ty.with_scalar(ty.scalar.as_int())
}

impl Object {
    /// Program variables and structs that are passed by value start initialised, and stay so.
    pub(crate) fn is_always_initialised(&self) -> bool {
        self.bytes.is_some() && matches!(self.space, Space::Global | Space::Constant)
    }
}

/// The values that may be uninitialised.
pub(crate) fn suspects(roots: &Roots, objects: &[Object]) -> EntitySet<Value> {
    let (function, mut suspects, mut changed) = (roots.function, EntitySet::new(), true);
    while std::mem::take(&mut changed) {
        for &block in &roots.cfg.order {
            for &value in function[block].params.iter().chain(&function[block].insts) {
                let inst = &function[value];
                let is_suspect = match inst.op {
                    Op::Load(_) => match roots.of(inst.args[0]) {
                        Root::Object(object) => !objects[object as usize].is_always_initialised(),
                        root => matches!(root, Root::Unknown | Root::Pending),
                    },
                    Op::Param(Function::ENTRY) => !roots.is_kernel,
                    Op::Call(_) if roots.notes[value].shared_call.is_some() => true,
                    Op::Param(_) => roots.incoming[value].iter().any(|&arg| suspects.contains(arg)),
                    Op::Atomic(..) | Op::Printf | Op::Clock | Op::Serve => false,
                    ref op => is_uninitialised(op) || inst.args.iter().any(|&arg| suspects.contains(arg)),
                };
                changed |= is_suspect && suspects.insert(value);
            }
        }
    }
    suspects
}

/// For each lane, whether any bit is set.
fn flags(out: &mut Cursor, shadow: Value) -> Value {
    if out.ty(shadow).scalar == Scalar::Bool { shadow } else { out.compare_imm(Condition::Ne, shadow, 0) }
}

/// Whether any bit is set.
pub(crate) fn any(out: &mut Cursor, shadow: Value) -> Value {
    let flags = flags(out, shadow);
    if out.ty(flags).is_vector() { out.emit(Op::Any, &[flags], Type::BOOL) } else { flags }
}

/// Spoils whole lanes: the same ones if the counts agree, and else all.
fn spread(out: &mut Cursor, shadow: Value, to: Type) -> Value {
    let flags = if out.ty(shadow).lanes == to.lanes { flags(out, shadow) } else { any(out, shadow) };
    let lanes = out.resize(flags, to.scalar, true);
    out.splat(lanes, to.lanes)
}

/// The shadow of an instruction that touches no memory, from its copied operands and their shadows.
pub(crate) fn propagate(out: &mut Cursor, inst: &Inst, args: &[Value], shadows: &[Option<Value>]) -> Option<Value> {
    let ty = shadow_type(inst.ty);
    if ty == Type::VOID || shadows.iter().all(Option::is_none) {
        return None;
    }
    let or_zero = |(shadow, &arg): (&Option<Value>, _)| shadow.unwrap_or_else(|| out.int(shadow_type(out.ty(arg)), 0));
    let all: Args = shadows.iter().zip(args).map(or_zero).collect();
    // The operand that steers the operation, and the shadow apart from it.
    let (steering, exact) = match inst.op {
        Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) | Op::MaskBits => {
            (None, out.emit(inst.op.clone(), &all, ty))
        }
        Op::Cast(Cast::Narrow | Cast::Zext | Cast::Sext) | Op::SubGroup(SubGroupOp::Ballot) => {
            (None, out.emit(inst.op.clone(), &all, ty))
        }
        Op::Bitcast => (None, out.bitcast(all[0], ty)),
        Op::Select => (shadows[0], out.select(args[0], all[1], all[2])),
        Op::Binary(op @ (Shl | LShr | AShr | Rotl)) => (shadows[1], out.binary(op, all[0], args[1])),
        Op::SubGroup(SubGroupOp::Shuffle) => (shadows[1], out.emit(inst.op.clone(), &[all[0], args[1]], ty)),
        Op::SubGroup(op) => {
            let merging = match op {
                SubGroupOp::Reduce(_, cluster) => SubGroupOp::Reduce(Or, cluster),
                SubGroupOp::Scan(_) => SubGroupOp::Scan(Or),
                _ => SubGroupOp::ScanExclusive(Or),
            };
            (None, out.emit(Op::SubGroup(merging), &all, ty))
        }
        // A known bit may settle the result alone, as when a field is put into a word that was never written.
        Op::Binary(op @ (And | Or)) => {
            let [a, b] = [0, 1].map(|side| {
                let lets_through = if op == And { args[side] } else { out.not(args[side]) };
                let open = out.binary(Or, lets_through, all[side]);
                out.binary(And, open, all[1 - side])
            });
            (None, out.binary(Or, a, b))
        }
        _ => {
            let keeps_bits =
                !matches!(inst.op, Op::Call(_) | Op::CallLanes(_) | Op::Unary(UnaryOp::Clz | UnaryOp::Ctz));
            let fit =
                |&shadow: &Value| if keeps_bits && out.ty(shadow) == ty { shadow } else { spread(out, shadow, ty) };
            let fitted: Args = shadows.iter().flatten().map(fit).collect();
            (None, fitted.into_iter().reduce(|a, b| out.binary(Or, a, b))?)
        }
    };
    Some(steering.map_or(exact, |steering| {
        let spoilt = spread(out, steering, ty);
        out.binary(Or, exact, spoilt)
    }))
}
