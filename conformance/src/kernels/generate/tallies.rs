//! Several local arrays that are shorter than a vector, and that only a few work-items of a group update.

use super::Generator;
use super::control::Flow;
use super::expressions::accumulate;
use crate::kernels::program::{Contents, Storage};
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Scalar;

impl Generator {
    pub(super) fn tallies(&mut self, flow: &Flow) -> Vec<Stmt> {
        if !flow.converged || !self.has_groups() {
            return Vec::new();
        }
        let (length, id) = (self.pick(&[1, 2, 3, 4, 4, 4, 5, 6, 8, 12]), self.read(self.scope.local_id));
        let (common, is_argument) = (self.number_type(), self.one_in(8));
        let new_array = |_| {
            let ty = if self.one_in(4) { self.number_type() } else { common };
            self.declare("tally", ty.into(), Storage::Local { length, is_argument })
        };
        let arrays: Vec<usize> = (0..3).map(new_array).collect();
        let is_owner = id.clone().is(Compare::Lt, length);
        let own: Vec<Expr> = arrays.iter().map(|&array| self.element(array, id.clone())).collect();
        let fill = own.iter().map(|place| Stmt::assign(place.clone(), self.number(place.number(), false, 0))).collect();
        let mut stmts = vec![Stmt::branch(is_owner.clone(), fill, Vec::new())];
        stmts.extend(self.one_in(2).then(|| Kind::Barrier.into()));

        let (counter, trips) =
            (self.declare("i", self.index_type.into(), Storage::Single), self.affordable_trips(flow, 2).min(9));
        let mut body = Vec::new();
        for place in own.iter().take(self.rng.usize(2..4)) {
            let operands = vec![self.element(self.inputs[0], self.read(counter)), id.clone()];
            let value = self.formula(place.number(), operands, 1);
            let update = Stmt::assign(place.clone(), accumulate(place.clone(), value));
            body.push(if self.one_in(5) { update.guarded(self.condition(false, 0)) } else { update });
        }
        let is_guarded_outside = !self.one_in(4);
        if !is_guarded_outside {
            body = vec![Stmt::branch(is_owner.clone(), body, Vec::new())];
        }
        if !self.one_in(3) {
            let flags = self.input(Scalar::Int.into(), Contents::below(12));
            let index = if self.one_in(3) { self.read(counter).with(Add, id.clone()) } else { self.read(counter) };
            let leave = Stmt::from(self.pick(&[Kind::Break, Kind::Break, Kind::Continue]));
            let at = if self.one_in(3) { self.rng.usize(..=body.len()) } else { 0 };
            body.insert(at, leave.guarded(self.element(flags, index).is(Compare::Eq, self.loaded(Scalar::Int, 0))));
        }
        // So few trips are unrolled, unless their number stays unknown.
        let count =
            if self.one_in(4) { self.given_size(trips) } else { self.loaded(self.index_type.scalar, trips as u64) };
        let repeat = self.counting_loop(counter, self.index(0), count, self.index(1), body);
        stmts.extend(if is_guarded_outside { vec![Stmt::branch(is_owner, repeat, Vec::new())] } else { repeat });

        stmts.push(Kind::Barrier.into());
        stmts.extend(arrays.into_iter().map(|array| self.absorb(self.element(array, id.clone().with(Rem, length)))));
        stmts.push(Kind::Barrier.into());
        stmts
    }
}
