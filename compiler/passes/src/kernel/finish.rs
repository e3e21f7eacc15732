//! Lowers the last operations that code generators do not know, and tidies the whole.

use std::mem::offset_of;

use oxcl_ir::{AtomicOp, Builder, Condition, Function, Inst, Op, Space, Type, Value};

use super::abi::{Geometry, Sweep};
use super::{Host, Needs, Plan};
use crate::divide;
use crate::fission::split_crowded_loops;
use crate::hoist::hoist;
use crate::optimise::{checked, tidy};
use crate::prefetch::prefetch;
use crate::prune::remove_dead_code;
use crate::reassociate::reassociate;
use crate::rebuild::rewrite;
use crate::rotate::rotate_innermost;
use crate::simplify::Simplifier;
use crate::sink::sink;
use crate::vectorise::atomic_arithmetic;

pub(super) fn finish(function: &Function, needs: &Needs, plan: Plan, host: &Host) -> Function {
    let read_once = |out: &mut Simplifier, param: usize, offset: usize| {
        let (block, base) = (out.current_block(), out.params()[param]);
        out.switch_to(Function::ENTRY);
        let address = out.offset(base, offset as i64);
        let word = out.load(Space::Constant.into(), address, Type::PTR);
        out.switch_to(block);
        word
    };
    let mut lowered = rewrite(function, &mut |out, inst, args| match inst.op {
        Op::VariableAddress(ref symbol) => Some(match needs.local_offsets.get(symbol) {
            Some(&offset) => {
                let local = read_once(out, 1, offset_of!(Sweep, scratch));
                out.offset(local, offset as i64)
            }
            None => out.int(Type::PTR, (host.variable)(symbol) as i64),
        }),
        Op::Printf => {
            let (callee, sink) =
                (out.int(Type::PTR, host.printf as i64), read_once(out, 0, offset_of!(Geometry, printf_sink)));
            Some(out.emit(Op::CallHost, &[&[callee, sink], args].concat(), inst.ty))
        }
        Op::Call(ref callee) => {
            let (callee, params) = (out.int(Type::PTR, (host.subroutine)(callee) as i64), out.params());
            Some(out.emit(Op::CallHost, &[callee, params[0], params[1], args[0]], Type::VOID))
        }
        Op::Atomic(op, Space::Local) => Some(unshared_atomic(out, op, inst, args)),
        Op::Binary(op) => divide::by_constant(out, op, args[0], args[1]),
        _ => None,
    });
    remove_dead_code(&mut lowered);
    reassociate(&mut lowered);
    let looped = split_crowded_loops(hoist(tidy(lowered), false), host.registers);
    let mut finished = rotate_innermost(if plan.prefetch { prefetch(&looped) } else { looped });
    sink(&mut finished);
    checked(finished)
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
