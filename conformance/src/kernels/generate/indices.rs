//! Short programs that do little but arithmetic on ids, counters and sizes.
//!
//! A vectoriser reasons hardest about these values, and the other programs bury them under data. Nothing here keeps an
//! access in bounds or free of races: the evaluator refuses the many programs that go wrong.

use fastrand::Rng;

use super::Generator;
use super::control::Flow;
use super::expressions::{COMPARISONS, accumulate};
use crate::kernels::program::Storage;
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Scalar;

/// Mostly multiples of a vector's lanes, and their neighbours.
const SIZES: [usize; 20] = [1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 96, 100, 128, 256];
const TYPES: [Scalar; 7] =
    [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong, Scalar::Short, Scalar::UShort, Scalar::UChar];

impl Generator {
    pub(super) fn index_kernel(&mut self) {
        if self.one_in(12) {
            let wrap = self.pick(&[1 << 16, 1 << 30, 1 << 31, 1 << 32]);
            self.program.range.offset = self.program.range.global.iter().map(|row| wrap - row / 2).collect();
        }
        self.declare_common();
        let shared = std::mem::take(&mut self.shared);
        self.start_function(None, 0);
        let shared = if self.one_in(2) { shared } else { Vec::new() };
        let mut body: Vec<Stmt> = shared.iter().flat_map(|&shared| self.fill_shared(shared)).collect();
        self.shared = shared;
        body.extend(Indexer::new(self).kernel());
        self.finish_function(Vec::new(), body);
    }
}

struct Indexer<'a> {
    generator: &'a mut Generator,
    /// The ids, and the variables in scope that are made of them.
    ids: Vec<Expr>,
    counters: Vec<Expr>,
    sizes: Vec<Expr>,
    /// What every statement leaves a trace in.
    total: usize,
}

impl<'a> Indexer<'a> {
    fn new(generator: &'a mut Generator) -> Self {
        let mut ids = vec![generator.read(generator.scope.global_id), generator.query(Query::GlobalId, 0)];
        ids.extend([generator.id(), generator.id()]);
        let mut sizes = vec![generator.read(generator.limit), generator.query(Query::GlobalSize, 0)];
        for _ in 0..2 {
            let size = generator.pick(&SIZES) as u64;
            let argument = generator.argument("size", generator.index_type.into(), vec![size]);
            sizes.push(generator.read(argument));
        }
        if generator.one_in(4) {
            sizes.extend([generator.component(None), generator.component(None)]);
        }
        if generator.has_groups() {
            sizes.extend([Query::LocalSize, Query::GroupId].map(|query| generator.query(query, 0)));
        }
        let zero = Expr::constant(generator.pick(&[Scalar::UInt, Scalar::ULong]).times(1), 0);
        let total = generator.define("total", zero);
        Self { generator, ids, counters: Vec::new(), sizes, total }
    }

    fn kernel(&mut self) -> Vec<Stmt> {
        let mut body = self.block(0);
        if !self.generator.shared.is_empty() {
            body.extend(self.generator.exchange(&Flow::converged()));
            body.extend(self.block(0));
        }
        [body, self.generator.publish(self.total)].concat()
    }

    fn constant(&mut self) -> Expr {
        let size = self.generator.pick(&SIZES);
        self.generator.index(size)
    }

    fn size(&mut self) -> Expr {
        if self.generator.one_in(2) { self.constant() } else { self.generator.pick(&self.sizes) }
    }

    /// The newest of several is the likeliest.
    fn recent(rng: &mut Rng, values: &[Expr]) -> Expr {
        values[rng.usize(..values.len()).max(rng.usize(..values.len()))].clone()
    }

    fn value(&mut self, depth: u32) -> Expr {
        let Some(depth) = depth.checked_sub(1) else {
            let is_counter = !self.counters.is_empty() && self.generator.one_in(2);
            return Self::recent(&mut self.generator.rng, if is_counter { &self.counters } else { &self.ids });
        };
        let (value, ty) = (self.value(depth), self.generator.index_type);
        match self.generator.rng.u8(..16) {
            0 | 1 => value,
            2..=4 => value.with(self.generator.pick(&[Add, Add, Add, Sub]), self.value(depth)),
            5..=7 => value.with(self.generator.pick(&[Add, Sub, Mul]), self.size()),
            8 => self.size().with(Sub, value),
            9 | 10 => value.with(self.generator.pick(&[Div, Rem]), self.size()),
            11 => value.with(self.generator.pick(&[And, And, Or, Xor]), self.size()),
            12 => value.with(self.generator.pick(&[Shl, Shr]), self.generator.rng.usize(1..7)),
            13 => {
                Expr::new(ty, Node::Builtin(self.generator.pick(&[Builtin::Min, Builtin::Max])), [value, self.size()])
            }
            14 => value.to(self.generator.pick(&TYPES).times(1)).to(ty),
            _ => self.condition().choose(value, self.any_value()),
        }
    }

    fn any_value(&mut self) -> Expr {
        let depth = self.generator.pick(&[0, 0, 1, 1, 2]);
        if self.generator.one_in(4) { self.size() } else { self.value(depth) }
    }

    fn condition(&mut self) -> Expr {
        let depth = self.generator.rng.u32(..3);
        let (mut left, right) = (self.value(depth), if self.generator.one_in(4) { self.value(0) } else { self.size() });
        if self.generator.one_in(8) {
            left = left.to(self.generator.pick(&TYPES[..4]).times(1));
        }
        let test = left.is(self.generator.pick(&COMPARISONS), right);
        match self.generator.rng.u8(..8) {
            0 => test.and(self.condition()),
            1 => Expr::new(Type::INT, Node::Either, [test, self.condition()]),
            _ => test,
        }
    }

    fn trace(&mut self, value: Expr) -> Stmt {
        let total = self.generator.read(self.total);
        let value = self.generator.fit(value, total.number());
        let sum =
            if self.generator.one_in(2) { total.clone().with(Add, value) } else { accumulate(total.clone(), value) };
        Stmt::assign(total, sum)
    }

    /// Mostly behind a test of the index, which may have wrapped in the work-items that fail it.
    fn access(&mut self) -> Stmt {
        let depth = self.generator.rng.u32(..4);
        let index = self.value(depth);
        let access = if self.generator.one_in(4) {
            let ty = self.generator.number_type();
            let output = self.generator.output(ty.into());
            let (place, value) = (self.generator.element(output, index.clone()), self.generator.read(self.total));
            let value = self.generator.fit(value, ty);
            Stmt::assign(place.clone(), accumulate(place, value))
        } else if !self.generator.shared.is_empty() && self.generator.one_in(2) {
            let value = self.generator.wrapped_shared_element(index.clone());
            self.trace(value)
        } else {
            let inputs = self.generator.inputs.iter().map(|&input| self.generator.element(input, index.clone()));
            let numbers: Vec<_> = inputs.filter(|element| element.ty != Type::Record).collect();
            let value = self.generator.pick(&numbers);
            self.trace(value)
        };
        let bound = self.size().with(Mul, self.generator.pick(&[1, 1, 4]));
        let is_inside = index.clone().is(Compare::Ge, 0).and(index.is(Compare::Lt, bound));
        if self.generator.one_in(2) { access } else { Stmt::branch(is_inside, vec![access], Vec::new()) }
    }

    fn repeat(&mut self, depth: u32) -> Vec<Stmt> {
        let variable = self.generator.declare("i", self.generator.index_type.into(), Storage::Single);
        let counter = self.generator.read(variable);
        let start = if self.generator.one_in(2) { self.generator.index(0) } else { self.any_value() };
        let step = if self.generator.one_in(3) { self.size() } else { self.generator.index(1) };
        let (tested, end) = match self.generator.rng.u8(..4) {
            0 => (counter.clone().with(Add, self.any_value()), self.size()),
            1 => (counter.clone(), start.clone().with(Add, self.generator.rng.usize(1..10))),
            _ => (counter.clone(), self.any_value()),
        };
        let (test, next) = match self.generator.rng.u8(..8) {
            0 => (tested.is(Compare::Gt, end), counter.clone().with(Sub, step)),
            1 => (tested.is(Compare::Le, end), counter.clone().with(Add, step)),
            2 => (tested.is(Compare::Lt, end), counter.clone().with(Mul, 2).with(Add, step)),
            _ => (tested.is(Compare::Lt, end), counter.clone().with(Add, step)),
        };
        self.counters.push(counter.clone());
        let body = self.block(depth);
        self.counters.pop();
        let repeat = self.generator.repeat([test, counter.clone(), next], true, body);
        let mut stmts = vec![Stmt::assign(counter.clone(), start), repeat];
        self.ids.extend(self.generator.one_in(4).then_some(counter));
        stmts.extend(self.generator.one_in(2).then(|| self.access()));
        stmts
    }

    fn block(&mut self, depth: u32) -> Vec<Stmt> {
        let in_scope = self.ids.len();
        let mut stmts: Vec<_> = (0..self.generator.pick(&[1, 1, 2, 3])).flat_map(|_| self.statement(depth)).collect();
        if self.ids.len() > in_scope {
            stmts.push(self.access());
        }
        self.ids.truncate(if depth == 0 { usize::MAX } else { in_scope });
        stmts
    }

    fn statement(&mut self, depth: u32) -> Vec<Stmt> {
        match self.generator.rng.u8(..12) {
            0..=2 if depth < 2 => self.repeat(depth + 1),
            3 | 4 if depth < 3 => {
                let (test, then) = (self.condition(), self.block(depth + 1));
                vec![Stmt::branch(test, then, if self.generator.one_in(3) { self.block(depth + 1) } else { vec![] })]
            }
            5 => {
                let jump = if self.counters.is_empty() {
                    Kind::Return
                } else {
                    self.generator.pick(&[Kind::Break, Kind::Continue])
                };
                vec![Stmt::branch(self.condition(), vec![jump.into()], Vec::new())]
            }
            6 => {
                let variable = self.generator.declare("at", self.generator.index_type.into(), Storage::Single);
                let definition = Stmt::assign(self.generator.read(variable), self.value(2));
                self.ids.push(self.generator.read(variable));
                vec![definition]
            }
            // An index that a loop or a branch moves on.
            7 if let Some(index) = self.ids.get(4..).and_then(<[_]>::last).cloned() => {
                vec![Stmt::assign(index.clone(), index.with(Add, self.any_value()))]
            }
            8 => {
                let value = self.value(2);
                vec![self.trace(value)]
            }
            _ => vec![self.access()],
        }
    }
}
