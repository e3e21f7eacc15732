//! The values of expressions.

use smallvec::{SmallVec, smallvec};

use super::{Address, Item, Lanes, Machine};
use crate::kernels::tree::{Expr, Node};
use crate::kernels::{Undefined, arithmetic};

impl Machine<'_> {
    pub(super) fn holds(&mut self, item: &mut Item, condition: &Expr) -> Result<bool, Undefined> {
        Ok(self.scalar(item, condition)? != 0)
    }

    pub(super) fn values(&mut self, item: &mut Item, exprs: &[Expr]) -> Result<SmallVec<[Lanes; 3]>, Undefined> {
        exprs.iter().map(|expr| self.value(item, expr)).collect()
    }

    /// Of an expression with one lane. Most have, and need no lists.
    pub(super) fn scalar(&mut self, item: &mut Item, expr: &Expr) -> Result<u64, Undefined> {
        let args = &expr.args;
        Ok(match expr.node {
            Node::Constant(bits) => bits,
            Node::Place(..) => {
                let address = self.locate(item, expr)?;
                self.read(item, address)?
            }
            Node::Select => {
                let chosen = if self.holds(item, &args[0])? { 1 } else { 2 };
                self.scalar(item, &args[chosen])?
            }
            Node::Query(query, dimension) => self.query(item, query, dimension) as u64,
            Node::Address => self.locate(item, &args[0]).map(|at| (at.variable << 32 | at.lane) as u64)?,
            Node::ThroughInteger if self.holds(item, &args[1])? => return Err(Undefined::OutOfBounds),
            Node::ThroughInteger => self.scalar(item, &args[0])?,
            Node::Not => (!self.holds(item, &args[0])?).into(),
            Node::Both => (self.holds(item, &args[0])? && self.holds(item, &args[1])?).into(),
            Node::Either => (self.holds(item, &args[0])? || self.holds(item, &args[1])?).into(),
            Node::Any | Node::All | Node::Reinterpret | Node::Build | Node::Swizzle(_) => {
                across_lanes(expr, &self.values(item, args)?, 0).ok_or(Undefined::Arithmetic)?
            }
            _ => {
                let mut operands = [0; 3];
                for (operand, arg) in operands.iter_mut().zip(args) {
                    *operand = self.scalar(item, arg)?;
                }
                lanewise(expr, &operands).ok_or(Undefined::Arithmetic)?
            }
        })
    }

    pub(super) fn value(&mut self, item: &mut Item, expr: &Expr) -> Result<Lanes, Undefined> {
        let (lanes, args) = (self.program.lanes(expr.ty), &expr.args);
        match expr.node {
            _ if lanes == 1 => Ok(smallvec![self.scalar(item, expr)?]),
            Node::Constant(bits) => Ok(smallvec![bits; lanes]),
            Node::Place(..) => {
                let first = self.locate(item, expr)?;
                (first.lane..first.lane + lanes).map(|lane| self.read(item, Address { lane, ..first })).collect()
            }
            Node::Select if args[0].number().lanes == 1 => {
                let chosen = if self.holds(item, &args[0])? { 1 } else { 2 };
                self.value(item, &args[chosen])
            }
            _ => {
                let args = self.values(item, args)?;
                (0..lanes).map(|lane| across_lanes(expr, &args, lane).ok_or(Undefined::Arithmetic)).collect()
            }
        }
    }
}

/// A lane of an expression that depends on all of its operands and on nothing else.
fn across_lanes(expr: &Expr, args: &[Lanes], lane: usize) -> Option<u64> {
    let (to, from) = (expr.number().scalar, expr.args[0].number().scalar);
    let has_top_bit = |bits: &u64| bits >> (from.bits() - 1) != 0;
    Some(match &expr.node {
        Node::Any => args[0].iter().any(has_top_bit).into(),
        Node::All => args[0].iter().all(has_top_bit).into(),
        Node::Select => args[if has_top_bit(&args[0][lane]) { 1 } else { 2 }][lane],
        Node::Reinterpret if args[0].iter().any(|&bits| from.is_nan(bits)) => return None,
        Node::Reinterpret => {
            let byte = |at: usize| (args[0][at / from.bytes()] >> (at % from.bytes() * 8)) as u8;
            (lane * to.bytes()..(lane + 1) * to.bytes()).rev().fold(0, |bits, at| bits << 8 | u64::from(byte(at)))
        }
        Node::Build => *args.iter().flatten().cycle().nth(lane)?,
        Node::Swizzle(lanes) => args[0][lanes[lane]],
        _ => lanewise(expr, &std::array::from_fn(|index| args.get(index).map_or(0, |arg| arg[lane])))?,
    })
}

/// A lane of an expression that depends on the same lane of its operands.
fn lanewise(expr: &Expr, args: &[u64; 3]) -> Option<u64> {
    let (ty, from) = (expr.number(), expr.args[0].number().scalar);
    match expr.node {
        Node::Binary(op) => arithmetic::binary(op, ty, args[0], args[1]),
        Node::Compare(op) => {
            let truth = i128::from(arithmetic::compare(op, from, args[0], args[1]));
            Some(ty.scalar.wrap(if ty.lanes == 1 { truth } else { -truth }))
        }
        Node::Builtin(name) => arithmetic::builtin(name, from, args),
        Node::InHalf(op) => arithmetic::in_half(op, from, args[0], args[1]),
        Node::Negate => Some(args[0] ^ 1 << (from.bits() - 1)),
        Node::Convert | Node::Saturate => arithmetic::convert(from, ty.scalar, expr.node == Node::Saturate, args[0]),
        _ => None,
    }
}
