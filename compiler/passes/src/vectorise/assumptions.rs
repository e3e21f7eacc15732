//! What is usually true of consecutive work-items: they are on one side of a bound, in one row, and not clamped.
//!
//! Assuming so keeps branches uniform and accesses contiguous. Each assumption is tested once a gang, for all lanes,
//! whether they are on or not. Where one fails, the gang bails out and runs again in general code, so none is made after
//! the gang has had an effect.
//!
//! For `if (id < n)` in 8 lanes, the gang bails out if `n - first - 1 < 7`, unsigned. Otherwise all lanes do as the first.
//!
//! Needs: a canonical function.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BinaryOp, BinaryOp::*, Block, Builder, Condition, Cursor, Function, Op, Space, Terminator, Type, Value};

use super::shapes::{Shape, Shapes};
use super::structure::Structure;
use crate::rewrite::simplify::Simplifier;
use oxcl_ir::uses::{Homes, homes};

const LARGEST_STRIDE: i64 = 64;

/// In each, the number is the index of the linear operand.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Assumption {
    /// A comparison has one outcome.
    SameOutcome(usize),
    /// A minimum, maximum or selection picks the linear operand.
    Picks(usize),
    /// A division, remainder, shift or mask sees one quotient.
    SameQuotient,
}

pub(super) struct Assumptions<'a> {
    function: &'a Function,
    lanes: i64,
    before_effects: EntitySet<Value>,
    homes: Homes,
}

impl<'a> Assumptions<'a> {
    pub fn new(function: &'a Function, structure: &Structure, lanes: u16) -> Self {
        let mut before_effects = EntitySet::new();
        for block in entered_before_effects(function, &structure.cfg) {
            before_effects
                .extend(function[block].insts.iter().copied().take_while(|&value| !is_visible(function, value)));
        }
        Self { function, lanes: lanes.into(), before_effects, homes: homes(function, &structure.cfg) }
    }

    pub fn about(&self, shapes: &Shapes, value: Value) -> Option<(Assumption, Shape)> {
        let (function, inst) = (self.function, &self.function[value]);
        if !self.before_effects.contains(value) || inst.args.len() < 2 {
            return None;
        }
        let stride = |arg: Value| shapes.of(arg).exact_stride().filter(|stride| (1..=LARGEST_STRIDE).contains(stride));
        let against_uniform =
            |args: &[Value]| (0..2).find(|&side| stride(args[side]).is_some() && shapes.is_uniform(args[1 - side]));
        let depth = |arg: Value| self.homes[arg].map_or(0, |home| shapes.structure.loops.depth(home));
        match inst.op {
            Op::Compare(_) => {
                // A loop's counter sweeps past every work-item in the end, as in a triangular loop.
                let is_swept = |side: usize| depth(inst.args[1 - side]) > depth(inst.args[side]);
                against_uniform(&inst.args)
                    .filter(|&side| !is_swept(side))
                    .map(|side| (Assumption::SameOutcome(side), Shape::Uniform))
            }
            Op::Binary(SMin | SMax | UMin | UMax) => {
                against_uniform(&inst.args).map(|side| (Assumption::Picks(side), shapes.of(inst.args[side])))
            }
            Op::Select
                if shapes.assumed[inst.args[0]].is_some() && shapes.of(inst.args[1]) != shapes.of(inst.args[2]) =>
            {
                let side = (1..3).find(|&side| stride(inst.args[side]).is_some())?;
                Some((Assumption::Picks(side), shapes.of(inst.args[side])))
            }
            Op::Binary(op @ (SDiv | UDiv | SRem | URem | LShr | AShr | And)) if shapes.is_uniform(inst.args[1]) => {
                let span = stride(inst.args[0])? * self.lanes;
                let is_usual = match function.as_signed(inst.args[1]) {
                    Some(operand) => {
                        constant_divisor(op, operand).is_some_and(|divisor| divisor % span == 0 || divisor >= 4 * span)
                    }
                    None => matches!(op, SDiv | UDiv | SRem | URem),
                };
                let shape = if matches!(op, SRem | URem | And) { shapes.of(inst.args[0]) } else { Shape::Uniform };
                is_usual.then_some((Assumption::SameQuotient, shape))
            }
            _ => None,
        }
    }
}

fn is_visible(function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::Store(access) => access.space != Space::Private,
        Op::BailOut => false,
        ref other => other.is_observable(),
    }
}

fn has_effect(function: &Function, block: Block) -> bool {
    function[block].insts.iter().any(|&value| is_visible(function, value))
}

fn entered_before_effects(function: &Function, cfg: &Cfg) -> Vec<Block> {
    let mut follows_effect = SecondaryMap::<Block, bool>::new();
    let mut pending: Vec<_> = cfg.order.iter().copied().filter(|&block| has_effect(function, block)).collect();
    while let Some(block) = pending.pop() {
        pending.extend(function.successors(block).filter(|&next| !std::mem::replace(&mut follows_effect[next], true)));
    }
    cfg.order.iter().copied().filter(|&block| !follows_effect[block]).collect()
}

/// Whether widened code can bail out too late. Both sides of a divergent branch run, so an effect on the first may come
/// before an assumption on the second, though no path of the source joins them.
pub(super) fn bails_out_after_effect(wide: &Function) -> bool {
    let cfg = Cfg::new(wide);
    let count = |blocks: &[Block]| {
        let insts = blocks.iter().flat_map(|&block| &wide[block].insts);
        insts.filter(|&&value| wide[value].op == Op::BailOut).count()
    };
    count(&entered_before_effects(wide, &cfg)) < count(&cfg.order)
}

/// Gives the function with its rare branches left to the general code, if it has any. It needs rebuilding.
pub(super) fn without_rare_branches(function: &Function) -> Option<Function> {
    let mut changed = None;
    for block in entered_before_effects(function, &Cfg::new(function)) {
        let Terminator::Branch(condition, edges) = &function[block].terminator else { continue };
        if let Some(rare) = edges.iter().position(|edge| function[edge.to].cold && !function[block].cold)
            && !has_effect(function, block)
        {
            let out = changed.get_or_insert_with(|| Cursor::new(function.clone()));
            out.switch_to(block);
            let is_taken = if rare == 0 { *condition } else { out.not(*condition) };
            out.append(Op::BailOut, &[is_taken], Type::VOID);
            out.terminate(Terminator::Jump(edges[1 - rare].clone()));
        }
    }
    changed.map(|out| out.function)
}

fn constant_divisor(op: BinaryOp, operand: i64) -> Option<i64> {
    match op {
        LShr | AShr => (operand < 31).then(|| 1 << operand),
        And => operand.checked_add(1).filter(|size| size.count_ones() == 1),
        _ => Some(operand),
    }
    .filter(|&divisor| divisor > 0)
}

impl Assumption {
    pub fn linear_operand(self) -> usize {
        match self {
            Self::SameOutcome(side) | Self::Picks(side) => side,
            Self::SameQuotient => 0,
        }
    }

    /// The conditions, on the operands' first lanes, under which the assumption fails. The linear operand's last
    /// lane exceeds its first by `span`.
    pub fn failures(self, out: &mut Simplifier, op: &Op, args: &[Value], span: i64) -> Vec<Value> {
        let side = self.linear_operand();
        let first = args[side];
        if *op == Op::Select {
            return vec![if side == 1 { out.not(args[0]) } else { args[0] }];
        }
        let (other, ty) = (args[1 - side], out.ty(first));
        let (last, span) = (out.binary_imm(Add, first, span), out.int(ty, span));
        let is_signed =
            matches!(op, Op::Compare(Condition::SLt | Condition::SLe) | Op::Binary(SMin | SMax | SDiv | SRem));
        let less = if is_signed { Condition::SLt } else { Condition::ULt };
        let cannot_wrap = out.is_unsigned(first) && out.is_unsigned(last);
        let mut failures = if cannot_wrap { Vec::new() } else { vec![out.compare(less, last, first)] };
        match *op {
            Op::Compare(condition) => {
                // The outcome changes at the lane that equals the bound, or at the one after it.
                let distance = out.binary(Sub, other, first);
                if matches!(condition, Condition::Eq | Condition::Ne) {
                    return vec![out.compare(Condition::ULe, distance, span)];
                }
                let changes_at_bound = matches!(condition, Condition::SLt | Condition::ULt) == (side == 0);
                let lanes_before = out.binary_imm(Sub, distance, changes_at_bound.into());
                failures.push(out.compare(Condition::ULt, lanes_before, span));
            }
            Op::Binary(SMin | UMin) => failures.push(out.compare(less, other, last)),
            Op::Binary(SMax | UMax) => failures.push(out.compare(less, first, other)),
            Op::Binary(op) => {
                let constant = out.function().as_signed(other).and_then(|operand| constant_divisor(op, operand));
                let divisor = constant.map_or(other, |divisor| out.int(ty, divisor));
                let remainder = out.binary(if is_signed { SRem } else { URem }, first, divisor);
                let end = out.binary(Add, remainder, span);
                failures.push(out.compare(Condition::ULe, divisor, end));
                if is_signed {
                    let either = out.binary(Or, first, divisor);
                    failures.push(out.compare_imm(Condition::SLt, either, 0));
                }
            }
            _ => {}
        }
        failures
    }
}
