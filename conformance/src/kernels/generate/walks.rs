//! The long loops of kernels that are written for CPUs: totals, maps and indirect accesses along a run of elements.

use super::Generator;
use super::control::Flow;
use super::expressions::combine;
use crate::kernels::program::{Contents, Storage};
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Number;
use crate::number::Scalar::{self, *};

/// A loop without its body.
struct Walk {
    before: Vec<Stmt>,
    control: [Expr; 3],
    /// Ends the body.
    advance: Option<Stmt>,
    /// Differs for each trip of each work-item.
    position: Expr,
}

impl Generator {
    fn new_walk(&mut self, most: usize) -> Walk {
        let trips = self.rng.usize(most / 4..most).max(2);
        let (count, counter) = (self.given_size(trips), self.single("i", self.index_type.into()));
        let (id, items, one) = (self.read(self.scope.global_id), self.total(Query::GlobalSize), self.index(1));
        let first = id.clone().with(Mul, count.clone());
        let along = first.clone().with(Add, counter.clone());
        let (mut before, mut advance) = (Vec::new(), None);
        let (start, end, step, position) = match self.rng.u8(..9) {
            0 | 1 => (first.clone(), first.with(Add, count), one, counter.clone()),
            2 => (id, count.with(Mul, items.clone()), items, counter.clone()),
            3 => (self.index(0), count.with(Sub, id.with(Rem, 3)), one, along),
            4 => (self.index(0), count.clone(), one, first.with(Add, count).with(Sub, 1).with(Sub, counter.clone())),
            5 => {
                let ty = self.pick(&[Int, UInt, Long, ULong]).times(1);
                let (at, step) = (self.single("at", ty.into()), self.pick(&[one.clone(), items]));
                before.push(Stmt::assign(at.clone(), if step == one { first } else { id }.to(ty)));
                advance = Some(Stmt::assign(at.clone(), at.clone().with(Add, step)));
                (self.index(0), count, one, at)
            }
            6 => (self.below(3, false), count, self.pick(&[one, self.index(2), self.index(3)]), along),
            _ => (self.index(0), count, one, along),
        };
        let condition = match self.rng.u8(..8) {
            0 if start == self.index(0) && step == self.index(1) => counter.clone().is(Compare::Ne, end),
            1 => counter.clone().with(Add, 1).is(Compare::Le, end),
            _ => counter.clone().is(Compare::Lt, end),
        };
        before.push(Stmt::assign(counter.clone(), start));
        Walk { before, control: [condition, counter.clone(), counter.with(Add, step)], advance, position }
    }

    fn finish_walk(&mut self, walk: Walk, mut body: Vec<Stmt>) -> Vec<Stmt> {
        body.extend(walk.advance);
        let repeat = self.repeat(walk.control, true, body);
        [walk.before, vec![repeat]].concat()
    }

    /// An index under `bound`, from a new buffer.
    fn loaded_index(&mut self, position: &Expr, bound: u64) -> Expr {
        let ty = self.pick(&[Int, Int, UInt, Long, UShort]);
        let indices = self.input(ty.into(), Contents::below(bound));
        self.element(indices, position.clone()).to(self.index_type)
    }

    /// A number that a trip reads.
    fn streamed(&mut self, position: &Expr, ty: Number) -> Expr {
        let stored = if self.one_in(3) { self.number_type().scalar.times(ty.lanes) } else { ty };
        let index = match self.rng.u8(..12) {
            0 => return self.fit(position.clone(), ty),
            1 => return self.leaf_of(ty, true),
            2 => {
                let word = self.word_from_bytes(position);
                return self.fit(word, ty);
            }
            3 | 4 => self.loaded_index(position, 200).with(Add, self.pick(&[0, 0, 1, 40])),
            5 => position.clone().with(Add, self.rng.usize(1..4)),
            6 => position.clone().with(Mul, self.rng.usize(2..4)).with(Add, self.rng.usize(..2)),
            _ => position.clone(),
        };
        let input = self.input(stored.into(), Contents::Random);
        self.fit(self.element(input, index), ty)
    }

    /// Little-endian, or nearly so.
    fn word_from_bytes(&mut self, position: &Expr) -> Expr {
        let (ty, bytes) = (self.pick(&[UInt, UInt, ULong]), self.input(UChar.into(), Contents::Random));
        let mut order: Vec<usize> = (0..ty.bytes()).collect();
        if self.one_in(4) {
            order[self.rng.usize(..ty.bytes())] = self.rng.usize(..ty.bytes() + 1);
        }
        let (start, op) = (position.clone().with(Mul, self.pick(&[1, 4])), self.pick(&[Or, Or, Add, Xor]));
        let part = |(place, &byte): (usize, &usize)| {
            self.element(bytes, start.clone().with(Add, byte)).to(ty.times(1)).with(Shl, 8 * place)
        };
        order.iter().enumerate().map(part).reduce(|word, part| word.with(op, part)).expect("a word has bytes")
    }

    /// A formula of what a trip reads.
    fn trip_value(&mut self, position: &Expr, ty: Number) -> Expr {
        let operands = (0..self.rng.usize(1..3)).map(|_| self.streamed(position, ty)).collect();
        let depth = self.pick(&[0, 0, 1, 1, 2]);
        self.formula(ty, operands, depth)
    }

    /// Adds what must come before the loop to `before`.
    fn trip_statement(&mut self, position: &Expr, before: &mut Vec<Stmt>) -> Stmt {
        let ty = if self.one_in(8) { self.number_type() } else { self.number_type().scalar.times(1) };
        match self.rng.u8(..10) {
            0 => {
                let (counts, index) = (self.output(UInt.into()), self.loaded_index(position, 50));
                Stmt::new(Kind::Atomic(Atomic::Add, None), [self.element(counts, index), 1.of_type(UInt.times(1))])
            }
            1..=3 => {
                let (output, fields) = (self.output(ty.into()), self.pick(&[1, 1, 1, 2, 3]));
                let field =
                    |this: &Self, at: usize| this.element(output, position.clone().with(Mul, fields).with(Add, at));
                // A work-item that is alone may read what another of its trips writes.
                let reach = if self.items() == 1 { fields + 9 } else { fields };
                let (stored, read) = (self.rng.usize(..fields), self.rng.usize(..reach));
                let value = self.trip_value(position, ty);
                Stmt::assign(
                    field(self, stored),
                    if self.one_in(2) { combine(Add, field(self, read), value) } else { value },
                )
            }
            _ => {
                let ty = if self.one_in(4) { ty } else { self.pick(&Scalar::INTEGERS).times(1) };
                let ((start, total), value) = (self.new_total(ty), self.trip_value(position, ty));
                before.extend(start);
                let mut updated = self.fold_into(total.clone(), value);
                if self.one_in(5) {
                    let other = self.trip_value(position, ty);
                    updated = self.fold_into(updated, other);
                }
                if self.one_in(6) {
                    updated = self.trip_condition(position).choose(updated, total.clone());
                }
                Stmt::assign(total, updated)
            }
        }
    }

    fn fold_into(&mut self, total: Expr, value: Expr) -> Expr {
        match self.rng.u8(..12) {
            _ if total.number().scalar.is_float() => total.with(Add, value),
            0 | 1 => self.pick(&[Builtin::Min, Builtin::Max]).of([total, value]),
            2 => combine(self.pick(&[Add, Sub]), value, total),
            _ => combine(self.pick(&[Add, Add, Add, Add, Sub, Xor, And, Or]), total, value),
        }
    }

    fn trip_condition(&mut self, position: &Expr) -> Expr {
        self.loaded_index(position, 4).is(self.pick(&[Compare::Lt, Compare::Ne]), 2)
    }

    pub(super) fn walk(&mut self, flow: &Flow) -> Vec<Stmt> {
        let mut walk = self.new_walk(self.affordable_trips(flow, 2));
        let mut body = Vec::new();
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            let stmt = self.trip_statement(&walk.position, &mut walk.before);
            body.extend(match self.rng.u8(..12) {
                0 | 1 => vec![stmt.guarded(self.trip_condition(&walk.position))],
                2 => {
                    let (inner, count) =
                        (self.declare("j", self.index_type.into(), Storage::Single), self.given_size(2));
                    self.counting_loop(inner, self.index(0), count, self.index(1), vec![stmt])
                }
                _ => vec![stmt],
            });
        }
        self.finish_walk(walk, body)
    }

    /// `sums[k] += weight * rows[row * length + k]`, as in products of matrices: more totals than there are registers,
    /// or enough to fill a vector.
    pub(super) fn like_totals(&mut self, flow: &Flow) -> Vec<Stmt> {
        let length = self.pick(&[2, 4, 4, 5, 8, 8, 12, 16, 16, 20, 28]);
        let lanes = if length <= 8 && self.one_in(5) { self.pick(&[2, 4, 8]) } else { 1 };
        let ty = self.pick(&[Float, Float, Float, Double, UInt, UInt, ULong]).times(lanes);
        let walk = self.new_walk(self.affordable_trips(flow, length * lanes).min(40));
        let sums = self.declare("sums", ty.into(), Storage::Array { length, zeroed: true });
        let (row, rows) = match self.rng.u8(..6) {
            0 => (
                self.loaded_index(&walk.position, 2),
                self.declare("table", ty.into(), Storage::Table { length: 3 * length + 4 }),
            ),
            1 | 2 => (walk.position.clone(), self.input(ty.into(), Contents::Random)),
            _ => (self.loaded_index(&walk.position, 30), self.input(ty.into(), Contents::Random)),
        };
        let (start, weight) = (self.single("row", self.index_type.into()), self.single("w", ty.into()));
        let mut body = vec![
            Stmt::assign(start.clone(), row.with(Mul, length + self.pick(&[0, 0, 1]))),
            Stmt::assign(weight.clone(), self.streamed(&walk.position, ty)),
        ];
        let form = self.rng.u8(..8);
        let update = |this: &Self, at: Expr, shift: usize| {
            let sum = this.element(sums, at.clone());
            let entry = this.element(rows, start.clone().with(Add, at.clone()).with(Add, shift));
            let value = match form {
                0 => sum.clone().with(Add, entry),
                1 if ty.scalar.is_float() => Builtin::Fma.of([weight.clone(), entry, sum.clone()]),
                2 => sum.clone().with(Mul, weight.clone()).with(Sub, entry),
                3 => sum.clone().with(Add, entry.with(Mul, at.to(ty.scalar.times(1)).splat(lanes))),
                4 => sum.clone().with(Add, weight.clone().with(Mul, at.to(ty.scalar.times(1)).splat(lanes))),
                _ => sum.clone().with(Add, entry.with(Mul, weight.clone())),
            };
            Stmt::assign(sum, value)
        };
        if self.one_in(2) {
            let k = self.declare("k", self.index_type.into(), Storage::Single);
            let inner = vec![update(self, self.read(k), 0)];
            body.extend(self.counting_loop(k, self.index(0), self.index(length), self.index(1), inner));
        } else {
            let (mut order, odd_one) = (Vec::from_iter(0..length), self.rng.usize(..5 * length));
            if self.one_in(3) {
                self.rng.shuffle(&mut order);
            }
            body.extend(order.into_iter().map(|at| update(self, self.index(at), usize::from(at == odd_one))));
        }
        self.scope.results.push(sums);
        self.finish_walk(walk, body)
    }
}
