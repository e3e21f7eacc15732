//! Lowers the last operations that code generators do not know, and tidies the whole.

use std::mem::offset_of;

use oxcl_ir::{AtomicOp, Builder, Condition, Function, Inst, Op, Space, Type, Value};

use super::abi::{Batch, Geometry};
use super::{Host, Needs, Plan};
use crate::loops::fission::split_crowded_loops;
use crate::loops::hoist::hoist;
use crate::loops::prefetch::prefetch;
use crate::loops::rotate::rotate_innermost;
use crate::pipeline::{checked, tidy};
use crate::rewrite::rebuild::rewrite;
use crate::rewrite::simplify::Simplifier;
use crate::scalar::divide;
use crate::scalar::reassociate::reassociate;
use crate::scalar::sink::sink;
use crate::vectorise::atomic_arithmetic;
use oxcl_ir::dead_code;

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
                let local = read_once(out, 1, offset_of!(Batch, scratch));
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
    let cfg = oxcl_ir::cfg::Cfg::new(&lowered);
    dead_code::eliminate(&mut lowered, &cfg);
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
