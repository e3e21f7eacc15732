//! Indices from the components of vectors, and long stretches of arithmetic on whole vectors.

use super::Generator;
use super::control::Flow;
use super::expressions::{COMPARISONS, accumulate};
use crate::kernels::program::{Contents, Storage};
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Number;
use crate::number::Scalar::*;

impl Generator {
    fn small_lanes(&mut self, ty: Number) -> Vec<u64> {
        (0..ty.lanes).map(|_| self.pick(&[0, 1, 1, 2, 3, 3, 4, 5, 6, 8])).collect()
    }

    /// A vector of small integers that is the same for a whole work-group.
    fn small_vector(&mut self, ty: Number, depth: u32) -> Expr {
        let lanes = self.small_lanes(ty);
        if let Some(depth) = depth.checked_sub(1) {
            let other = if self.one_in(4) { self.small_vector(ty, 0) } else { Expr::of_lanes(ty.scalar, &lanes) };
            return self.small_vector(ty, depth).with(self.pick(&[Mul, Mul, Mul, Add, Add, And, Or]), other);
        }
        match self.rng.u8(..5) {
            0 | 1 => {
                let argument = self.argument("tile", ty.into(), lanes);
                self.read(argument)
            }
            2 | 3 => {
                let (input, index) = (self.input(ty.into(), Contents::below(8)), self.below(3, true));
                self.element(input, index)
            }
            _ => {
                let parts: Vec<_> = (0..ty.lanes).map(|_| self.below(8, true).to(ty.scalar.times(1))).collect();
                Expr::new(ty, Node::Build, parts)
            }
        }
    }

    /// A small index from one lane of a vector, to all of whose lanes `id` is added.
    pub(super) fn component(&mut self, id: Option<Expr>) -> Expr {
        let ty = self.pick(&[Int, Int, Int, UInt, UInt, Long, UShort]).times(self.pick(&[2, 2, 3, 4, 8]));
        let depth = self.pick(&[0, 1, 1, 1, 2]);
        let mut vector = self.small_vector(ty, depth);
        if let Some(id) = id {
            vector = vector.with(Add, id.to(ty.scalar.times(1)).splat(ty.lanes));
        }
        vector.lane(self.rng.usize(..ty.lanes)).to(self.index_type)
    }

    /// An id moved by a component, and often cut at a round number.
    fn component_index(&mut self) -> Expr {
        let id = if self.one_in(2) { self.query(Query::GlobalId, 0) } else { self.id() };
        let index = if self.one_in(4) { self.component(Some(id)) } else { id.with(Add, self.component(None)) };
        let log = self.rng.usize(1..7);
        match self.rng.u8(..8) {
            0 | 1 => index.with(Shr, log),
            2 => index.with(self.pick(&[Div, Rem, Or, Xor]), 1 << log),
            3 => index.with(And, (1 << log) - 1),
            4 => index.clone().is(self.pick(&COMPARISONS), 1 << log).choose(index, self.index(0)),
            _ => index,
        }
    }

    pub(super) fn vector_work(&mut self, flow: &Flow) -> Vec<Stmt> {
        let ty = self.number_type();
        let ty = if ty.lanes > 1 { ty } else { ty.scalar.times(self.pick(&[2, 4, 4, 8])) };
        let (mut stmts, total) = self.new_total(ty);
        let mut operands = vec![total.clone()];
        for _ in 0..self.rng.usize(1..3) {
            let (input, index) = (self.input(ty.into(), Contents::Random), self.component_index());
            let variable = self.single("x", ty.into());
            stmts.push(Stmt::assign(variable.clone(), self.element(input, index)));
            stmts.push(Stmt::assign(total.clone(), accumulate(total.clone(), variable.clone())));
            operands.push(variable);
        }
        let mut body = Vec::new();
        for _ in 0..self.rng.usize(1..4) {
            let value = self.formula(ty, operands.clone(), 2);
            let update = Stmt::assign(total.clone(), accumulate(total.clone(), value));
            body.push(if self.one_in(6) { update.guarded(self.condition(false, 1)) } else { update });
        }
        let Node::Place(variable, _) = total.node else { unreachable!("a total is a variable") };
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let lane = Expr::new(ty.scalar, Node::Place(variable, Part::Lane(self.rng.usize(..ty.lanes))), []);
            body.push(Stmt::assign(lane, operands[1].clone().lane(self.rng.usize(..ty.lanes))));
        }
        if !self.one_in(3) {
            let trips = self.rng.usize(2..=self.affordable_trips(flow, 4 * ty.lanes).min(12));
            let (counter, count) = (self.declare("i", self.index_type.into(), Storage::Single), self.given_size(trips));
            body = self.counting_loop(counter, self.index(0), count, self.index(1), body);
        }
        [stmts, body].concat()
    }
}
