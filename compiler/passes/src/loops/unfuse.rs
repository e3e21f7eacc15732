//! Splits the multiply-add of a loop such as `sum += a[k] * x[column[k]]` into a product and a sum.
//!
//! Each trip waits for the last one's sum, and CPUs add sooner than they multiply and add. The second instruction costs
//! nothing where a trip is mostly scattered loads. `MulAdd` stands for a contraction that the source allows, so either
//! form is right. The two round differently, so this runs once for each function, before anything is known of a launch.
//!
//! Needs and keeps: a canonical function.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{BinaryOp, Function, Inst, Op, Terminator, Value};

const DEEPEST_ADDRESS: u32 = 6;

pub(crate) fn unfuse_sparse_sums(function: &mut Function) {
    if function.blocks.len() == 1 || !function.insts().any(|inst| inst.op == Op::MulAdd) {
        return;
    }
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    for (around, data) in loops.all.iter().filter(|(_, data)| data.is_innermost) {
        let insts =
            || loops.blocks(around).iter().flat_map(|&block| function[block].insts.iter().map(move |&it| (block, it)));
        let computes = |inst: &Inst| inst.ty.scalar.is_float() && !matches!(inst.op, Op::Load(_));
        let mut arithmetic = insts().filter(|&(_, value)| computes(&function[value]));
        let (Some((block, sum)), None) = (arithmetic.next(), arithmetic.next()) else { continue };
        let (Op::MulAdd, &[a, b, before]) = (&function[sum].op, &function[sum].args[..]) else { continue };
        let is_carried = cfg.predecessors(data.header).last().is_some_and(|&latch| match &function[latch].terminator {
            Terminator::Jump(back) => {
                function[data.header].params.iter().zip(&back.args).any(|pair| pair == (&before, &sum))
            }
            _ => false,
        });
        let is_loaded_here =
            |value: Value| matches!(function[value].op, Op::Load(_)) && insts().any(|(_, it)| it == value);
        let is_scattered = |&factor: &Value| {
            is_loaded_here(factor) && depends_on(function, function[factor].args[0], &is_loaded_here, 0)
        };
        if is_carried && [a, b].iter().any(is_scattered) {
            let Inst { ty, location, .. } = function[sum];
            let product = function.create(Op::Binary(BinaryOp::FMul), &[a, b], ty, location);
            (function[sum].op, function[sum].args) = (Op::Binary(BinaryOp::FAdd), [before, product][..].into());
            let at = function[block].insts.iter().take_while(|&&value| value != sum).count();
            function[block].insts.insert(at, product);
        }
    }
}

fn depends_on(function: &Function, value: Value, is_it: &impl Fn(Value) -> bool, depth: u32) -> bool {
    let through = |&arg: &Value| depends_on(function, arg, is_it, depth + 1);
    is_it(value) || depth < DEEPEST_ADDRESS && function[value].args.iter().any(through)
}
