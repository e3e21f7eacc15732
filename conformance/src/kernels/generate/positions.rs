//! Tables that are indexed by the distance from a start, for keys near the ends of their types' ranges.

use super::Generator;
use super::control::Flow;
use super::expressions::{accumulate, combine};
use crate::kernels::program::{Contents, Storage};
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Number;
use crate::number::Scalar::*;

impl Generator {
    /// Of constants, or in private memory.
    fn short_table(&mut self, ty: Number, length: usize) -> usize {
        if self.one_in(2) {
            return self.declare("table", ty.into(), Storage::Table { length });
        }
        let (table, counter) = (
            self.declare("a", ty.into(), Storage::Array { length, zeroed: false }),
            self.declare("i", self.index_type.into(), Storage::Single),
        );
        let source = self.read(counter).with(Add, if self.one_in(2) { self.id() } else { self.index(0) });
        let value = self.fit(self.element(self.inputs[0], source), ty);
        let fill = vec![Stmt::assign(self.element(table, self.read(counter)), value)];
        let fill = self.counting_loop(counter, self.index(0), self.index(length), self.index(1), fill);
        self.scope.prologue.extend(fill);
        table
    }

    pub(super) fn positions(&mut self, _: &Flow) -> Vec<Stmt> {
        let ty = self.pick(&[UInt, UInt, UInt, UInt, Int, Int, UShort, Long, ULong]);
        let (trips, stride) = (self.pick(&[1, 1, 3]), self.pick(&[1, 1, 1, 2]));
        let span = (self.items() * stride + trips) as i128;
        let (edge, inside) =
            (self.pick(&[2, 2, 3, 4, 4]) << (ty.bits().min(32) - 2), self.rng.i128(..span).rem_euclid(span));
        let first = ty.integer(ty.wrap(edge - self.pick(&[0, 0, 1, inside, inside, span - 5, span, span + 9])));
        let given_first = self.given(ty, ty.wrap(first));

        let (counter, key) =
            (self.declare("i", self.index_type.into(), Storage::Single), self.single("key", ty.into()));
        let id = self.read(self.scope.global_id);
        let id = if self.one_in(6) { self.total(Query::GlobalSize).with(Sub, 1).with(Sub, id) } else { id };
        let distance = id.with(Mul, stride).with(Add, if trips > 1 { self.read(counter) } else { self.index(0) });
        let is_loaded = self.one_in(3);
        let value = if is_loaded {
            let keys = self.input(ty.into(), Contents::Between { first, count: span as u64 });
            self.element(keys, distance)
        } else {
            combine(Add, given_first.clone(), distance.to(ty.times(1)))
        };

        // Where the keys wrap, the table is for those before that or for those after.
        let wraps = first + span > ty.highest();
        let is_after = wraps && self.one_in(4);
        let wide = self.pick(&[Long, ULong]).times(1);
        let (wide_key, lead) = (key.clone().to(wide), self.pick(&[0, 0, 0, 1, 16]));
        let start = match self.one_in(2) {
            _ if is_after => Expr::constant(wide, ty.lowest()),
            true => given_first.clone().to(wide),
            false => self.given(wide.scalar, wide.scalar.wrap(first)),
        };
        let index = match self.rng.u8(..6) {
            0 => key.clone().to(ty.unsigned().times(1)).with(Sub, start.clone()).with(Add, lead),
            1 => wide_key.with(Add, lead).with(Sub, start.clone()),
            _ => wide_key.with(Sub, start.clone()).with(Add, lead),
        };
        let element = if self.one_in(2) { self.pick(&[Char, UChar]).times(1) } else { self.number_type() };
        // A table in the program is short, so that most keys miss it.
        let is_short = !is_after && self.one_in(5);
        let reach = if is_short { span.min(self.pick(&[5, 24])) } else { span } as usize;
        let (mut stmts, access) = if !is_loaded && !is_short && trips == 1 && self.one_in(3) {
            let table = self.output(element.into());
            let place = self.element(table, index);
            (Vec::new(), Stmt::assign(place.clone(), accumulate(place, self.fit(key.clone(), element))))
        } else {
            let table = match is_short {
                true => self.short_table(element, reach + lead),
                false => self.input(element.into(), Contents::Random),
            };
            let (start, total) = self.new_total(element);
            (start, Stmt::assign(total.clone(), accumulate(total, self.element(table, index))))
        };
        let access = match if is_short { 0 } else { self.rng.u8(..4) } {
            _ if is_after => access.guarded(key.clone().is(Compare::Lt, given_first)),
            0 => access.guarded(key.clone().to(wide).to(ULong.times(1)).with(Sub, start).is(Compare::Lt, reach)),
            choice if wraps || choice == 1 => access.guarded(key.clone().is(Compare::Ge, given_first)),
            _ => access,
        };
        let mut body = vec![Stmt::assign(key, value), access];
        if trips > 1 {
            let count = self.given_size(trips);
            body = self.counting_loop(counter, self.index(0), count, self.index(1), body);
        }
        stmts.extend(body);
        stmts
    }
}
