//! Which statements can run.

use super::FunctionState;
use crate::tree::{Expr, ExprKind, Label, Statement};
use crate::types::Scalar;
use oxcl_ir::{BinaryOp, Cast, Condition, Op};

/// Whether a scalar is not zero, if its constants decide that, as in `x && 0`.
pub fn known_truth(value: Expr<'_>) -> Option<bool> {
    /// It keeps asking at every link of a chain linear.
    const DEEPEST: u32 = 8;
    truth_within(value, DEEPEST)
}

fn truth_within(value: Expr<'_>, depth: u32) -> Option<bool> {
    let depth = depth.checked_sub(1)?;
    let truth = |operand| truth_within(operand, depth);
    match value.kind {
        ExprKind::Constant(bits) if value.ty.lanes() == 1 => Some(bits != 0),
        ExprKind::Variable(variable) => truth(variable.value.get()?),
        ExprKind::Comma(_, inner) | ExprKind::Operation(Op::Cast(Cast::Zext | Cast::Sext), &[inner]) => truth(inner),
        ExprKind::Operation(Op::Compare(Condition::Ne), &[inner, zero]) if zero.constant_lane(0) == Some(0) => {
            truth(inner)
        }
        ExprKind::Operation(Op::Binary(BinaryOp::And | BinaryOp::Mul), operands) => {
            operands.iter().any(|operand| operand.constant_lane(0) == Some(0)).then_some(false)
        }
        ExprKind::Operation(Op::Binary(BinaryOp::Or), operands) => {
            operands.iter().any(|operand| operand.constant_lane(0).is_some_and(|bits| bits != 0)).then_some(true)
        }
        ExprKind::Operation(Op::Binary(BinaryOp::Xor), &[left, right]) if value.ty.scalar() == Some(Scalar::Bool) => {
            Some(truth(left)? != truth(right)?)
        }
        ExprKind::ShortCircuit(deciding, left, right) => match [left, right].map(truth) {
            both if both.contains(&Some(deciding)) => Some(deciding),
            [Some(_), right] => right,
            _ => None,
        },
        _ => None,
    }
}

/// An entry for each statement, and a last one for the end of the function.
pub fn reached(function: &FunctionState<'_>) -> Vec<bool> {
    let statements = &function.statements;
    let labels = function.label_count as usize;
    let (mut places, mut is_exhaustive) = (vec![None; labels], vec![false; labels]);
    function.suspicions.exhaustive_switches.iter().for_each(|end| is_exhaustive[end.0 as usize] = true);
    for (index, statement) in statements.iter().enumerate() {
        if let Statement::Label(label, _) = statement {
            places[label.0 as usize] = Some(index);
        }
    }
    let place = |label: Label| places[label.0 as usize];
    let (mut is_reached, mut pending) = (vec![false; statements.len() + 1], vec![0]);
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_reached[index], true) {
            continue;
        }
        match statements.get(index) {
            None | Some(Statement::Return(_)) => {}
            Some(&Statement::Goto(label)) => pending.extend(place(label)),
            Some(&Statement::Branch(condition, then, otherwise)) => {
                let truth = known_truth(condition);
                pending.extend(place(then).filter(|_| truth != Some(false)));
                pending.extend(place(otherwise).filter(|_| truth != Some(true)));
            }
            Some(&Statement::Switch { value, cases, default }) => {
                match value.integer_constant().zip(value.ty.integer()) {
                    Some((known, scalar)) => {
                        let case = cases.iter().find(|case| scalar.wrap(case.0.cast_signed()) == known);
                        pending.extend(place(case.map_or(default, |case| case.1)));
                    }
                    None => {
                        pending.extend(cases.iter().filter_map(|case| place(case.1)));
                        pending.extend(place(default).filter(|_| !is_exhaustive[default.0 as usize]));
                    }
                }
            }
            Some(_) => pending.push(index + 1),
        }
    }
    is_reached
}
