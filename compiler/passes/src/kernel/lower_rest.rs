//! Lowers the last operations that code generators do not know, and those that have a cheaper form here.
//!
//! One thread runs a whole work-group, and its local and private memory are padded. So a local atomic needs no lock, and
//! a masked store there can load, blend and store a whole vector. That rewrites the neighbouring variable too, which is
//! sound only from here on: all local variables become offsets from one base, and so do all private ones.
//!
//! Needs: the loops over work-items; a lane that is on in each masked store. The result is canonical.

use std::mem::offset_of;

use oxcl_ir::cfg::Cfg;
use oxcl_ir::{AtomicOp, BinaryOp, Builder, Condition, Function, Inst, Op, Scalar, Space, Type, Value, dead_code};

use super::abi::{Geometry, Task};
use super::layout::aligned_scratch;
use super::{Host, Needs};
use crate::diagnostics::Pass;
use crate::rewrite::rebuild::rewrite;
use crate::rewrite::simplify::Simplifier;
use crate::scalar::divide;
use crate::vectorise::{atomic_arithmetic, is_own};

pub(crate) fn lower_rest(function: &Function, needs: &Needs, lanes: u16, host: &Host) -> Function {
    let read_once = |out: &mut Simplifier, param: usize, offset: usize| {
        let (block, base) = (out.current_block(), out.params()[param]);
        let location = std::mem::take(&mut out.location);
        out.switch_to(Function::ENTRY);
        let address = out.offset(base, offset as i64);
        let word = out.load(Space::Constant.into(), address, Type::PTR);
        out.switch_to(block);
        out.location = location;
        word
    };
    let mut lowered = rewrite(function, &mut |out, inst, args| match inst.op {
        Op::VariableAddress(ref symbol) => Some(match needs.local_offsets.get(symbol) {
            Some(&offset) => {
                let local = read_once(out, 1, offset_of!(Task, scratch));
                let local = aligned_scratch(out, local, needs.local_align);
                out.offset(local, offset as i64)
            }
            None => out.int(Type::PTR, (host.variable)(symbol) as i64),
        }),
        Op::Printf | Op::Trap | Op::Serve => {
            let callee = match inst.op {
                Op::Printf => host.printf,
                Op::Trap => host.trap,
                _ => host.serve,
            };
            let callee = out.int(Type::PTR, callee as i64);
            let sink = read_once(out, 0, offset_of!(Geometry, sink));
            Some(out.emit(Op::CallHost, &[&[callee, sink], args].concat(), inst.ty))
        }
        Op::Count(counter) => {
            let counters = read_once(out, 1, offset_of!(Task, counters));
            let address = out.offset(counters, 8 * i64::from(counter));
            let old = out.load(Space::Private.into(), address, Type::I64);
            let amount = out.resize(args[0], Scalar::I64, false);
            let new = out.binary(BinaryOp::Add, old, amount);
            Some(out.emit(Op::Store(Space::Private.into()), &[address, new], Type::VOID))
        }
        Op::Clock => {
            let callee = out.int(Type::PTR, host.clock as i64);
            Some(out.emit(Op::CallHost, &[callee], inst.ty))
        }
        Op::Call(ref callee) => {
            // A call for one work-item passes only its frame.
            let lanes = if args.len() == 1 { 1 } else { lanes };
            let (callee, params) = (out.int(Type::PTR, (host.subroutine)(callee, lanes) as i64), out.params());
            Some(out.emit(Op::CallHost, &[&[callee, params[0], params[1]], args].concat(), Type::VOID))
        }
        Op::Atomic(op, Space::Local) => Some(unshared_atomic(out, op, inst, args)),
        Op::Store(access) if is_own(access) && args.len() == 3 => {
            let before = out.load(access, args[0], out.ty(args[1]));
            let blended = out.select(args[2], args[1], before);
            Some(out.emit(inst.op.clone(), &[args[0], blended], Type::VOID))
        }
        Op::Binary(op) if Pass::Divide.is_on() => divide::by_constant(out, op, args[0], args[1]),
        _ => None,
    });
    let cfg = Cfg::new(&lowered);
    dead_code::eliminate(&mut lowered, &cfg);
    lowered
}

/// One thread runs a whole work-group, so its local memory needs no lock.
fn unshared_atomic(out: &mut Simplifier, op: AtomicOp, inst: &Inst, args: &[Value]) -> Value {
    let local = Space::Local.into();
    let old = out.load(local, args[0], args.get(1).map_or(inst.ty, |&operand| out.ty(operand)));
    let new = match (op, atomic_arithmetic(op)) {
        (AtomicOp::Load, _) => return old,
        (AtomicOp::CompareExchange, _) => {
            let matches = out.compare(Condition::Eq, old, args[1]);
            out.select(matches, args[2], old)
        }
        (_, Some(arithmetic)) => out.binary(arithmetic, old, args[1]),
        _ => args[1],
    };
    out.store(local, args[0], new);
    old
}
