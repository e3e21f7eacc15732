//! Loops whose counters have any type, step, direction and test.

use super::Generator;
use super::control::Flow;
use super::expressions::{COMPARISONS, accumulate};
use crate::kernels::arithmetic::{binary, compare};
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Scalar::{self, *};

const TYPES: [Scalar; 14] =
    [Char, UChar, UChar, UChar, Short, UShort, UShort, Int, UInt, Long, ULong, Float, Float, Double];

/// `for (counter = start; counter test bound; counter = counter op step)`
struct Progression {
    start: u64,
    op: Binary,
    step: u64,
    test: Compare,
    bound: u64,
}

impl Generator {
    /// The start, the operation and the step.
    fn movement(&mut self, ty: Scalar, trips: usize) -> (u64, Binary, u64) {
        if ty.is_float() {
            let tiny = if ty == Float { 1e-33 } else { 1e-303 };
            let start = self.pick(&[1.0, 1.0, -3.0, 0.0, 1e30, tiny, 16_777_200.0]);
            let (op, step) = match self.rng.u8(..4) {
                0 => (self.pick(&[Add, Sub]), self.pick(&[0.1, 0.25, 1.0, 3.0, tiny * 1e-8])),
                1 => (self.pick(&[Mul, Div]), self.pick(&[2.0, 10.0, 1e10, -2.0])),
                _ => (Mul, self.pick(&[0.5, 0.1, 1e-3, 1e-7, tiny])),
            };
            return (ty.round(start), op, ty.round(step));
        }
        let (op, widest) =
            (self.pick(&[Add, Add, Add, Add, Add, Add, Sub, Sub, Mul, Shl, Shr, Div]), ty.highest() / trips as i128);
        let step = match self.rng.u8(..6) {
            _ if !matches!(op, Add | Sub) => self.rng.i128(1..4),
            0 | 1 => self.pick(&[1, 1, 2, 3, 4, 7]),
            2 => 1 << self.rng.u32(..ty.bits() - 1),
            _ => self.rng.i128(widest / 2..=widest).max(1),
        };
        // So that the counter ends near an end of the range, or passes its middle.
        let (edge, way) = (self.pick(&[ty.highest(), ty.signed().highest(), ty.lowest()]), step * trips as i128);
        let near_edge = edge + if op == Sub { way } else { -way } + self.rng.i128(-3..3);
        let small = self.rng.i128(-4..20);
        (ty.wrap(self.pick(&[0, 0, 0, small, near_edge, near_edge, ty.lowest(), ty.highest()])), op, ty.wrap(step))
    }

    /// One that ends within `most` trips, and seldom at once. A compiler can count the trips of one that `counts_up`.
    fn progression(&mut self, ty: Scalar, most: usize, counts_up: bool) -> Progression {
        loop {
            let trips = self.rng.usize(2..=most).min(self.pick(&[6, 12, 24, 60, most]));
            let (start, op, step) = self.movement(ty, trips);
            let values = || std::iter::successors(Some(start), |&value| binary(op, ty.times(1), value, step));
            let Some(end) = values().nth(trips) else { continue };
            let limit = if ty.is_float() { ty.round(f64::INFINITY) } else { ty.wrap(ty.highest()) };
            let [before, after] = [-1, 1].map(|by| ty.wrap(i128::from(end) + by));
            let bound = self.pick(&[end, end, before, after, 0, 0, limit]);
            let test = if self.one_in(2) { Compare::Lt } else { self.pick(&COMPARISONS) };
            if counts_up && (op != Add || !matches!(test, Compare::Lt | Compare::Le | Compare::Ne)) {
                continue;
            }
            let made = values().take(most + 1).position(|value| !compare(test, ty, value, bound));
            if made.is_some_and(|made| made > trips / 2 || self.one_in(200)) {
                return Progression { start, op, step, test, bound };
            }
        }
    }

    pub(super) fn odd_loop(&mut self, flow: &Flow) -> Vec<Stmt> {
        let (ty, is_plain) = (self.pick(&TYPES), !self.one_in(3));
        let most = self.affordable_trips(flow, if is_plain { 1 } else { 4 });
        let counts_up = !ty.is_float() && !self.one_in(3);
        let Progression { start, op, step, test, bound } = self.progression(ty, most, counts_up);
        let known = |bits| Expr::of_lanes(ty, &[bits]);
        let (start, step, bound) = match self.rng.u8(..6) {
            0..=3 if counts_up => (self.given(ty, start), known(step), self.loaded(ty, bound)),
            0 | 1 | 4 => (known(start), known(step), known(bound)),
            2 => (known(start), known(step), self.given(ty, bound)),
            _ => (self.given(ty, start), self.given(ty, step), self.given(ty, bound)),
        };
        let counter = self.single("c", ty.into());
        let condition = match self.one_in(6) {
            // Vectors are compared in their own type, and not promoted.
            true => counter.clone().splat(2).is(test, bound.splat(2)).lane(0).to(Int.times(1)),
            false => counter.clone().is(test, bound),
        };
        let (at, first) =
            (self.single("at", self.index_type.into()), if self.one_in(2) { self.id() } else { self.index(0) });
        let summed = self.pick(&[UInt, UInt, ULong, Float]);
        let (mut before, total) = self.new_total(summed.times(1));
        let operand = match self.rng.u8(..9) {
            0 => counter.clone(),
            1 if ty.bytes() == 1 => self.element(self.inputs[0], counter.clone().to(Int.times(1)).with(Add, 128)),
            2 => self.index(1),
            _ => self.element(self.inputs[0], at.clone()),
        };
        let operand = self.fit(operand, total.number());
        let sum = if self.one_in(4) { accumulate(total.clone(), operand) } else { total.clone().with(Add, operand) };
        let mut body = vec![Stmt::assign(total, sum), Stmt::assign(at.clone(), at.clone().with(Add, 1))];
        if !is_plain {
            let flow = if self.one_in(2) { flow.diverged() } else { flow.clone() };
            body.extend(self.loop_body(&flow, most));
        }
        before.extend([Stmt::assign(at.clone(), first), Stmt::assign(counter.clone(), start)]);
        let (control, tests_first) = ([condition, counter.clone(), counter.clone().with(op, step)], !self.one_in(4));
        before.push(self.repeat(control, tests_first, body));
        before.extend([at, counter].into_iter().filter_map(|last| self.one_in(2).then(|| self.absorb(last))));
        before
    }
}
