//! Random expressions. A `uniform` one has the same value for a whole work-group.

use super::Generator;
use crate::kernels::tree::*;
use crate::number::{Number, Scalar};

pub const COMPARISONS: [Compare; 6] = [Compare::Eq, Compare::Ne, Compare::Lt, Compare::Le, Compare::Gt, Compare::Ge];

impl Generator {
    pub(super) fn constant_bits(&mut self, scalar: Scalar) -> u64 {
        match self.rng.u8(..8) {
            _ if scalar.is_float() => scalar.round(f64::from(self.rng.i8(-40..40)) / self.pick(&[1.0, 4.0, 10.0])),
            0 => scalar.wrap(self.pick(&[scalar.lowest(), scalar.highest(), -1])),
            1 => scalar.wrap(self.rng.i128(..)),
            2 => 1 << self.rng.u32(..scalar.bits()),
            _ => self.rng.u64(..20),
        }
    }

    pub(super) fn value_of(&mut self, ty: Type, uniform: bool) -> Expr {
        let depth = self.rng.u32(..4);
        match ty {
            Type::Number(number) => self.number(number, uniform, depth),
            _ if depth == 3 => {
                self.condition(uniform, 1).choose(self.value_of(ty, uniform), self.value_of(ty, uniform))
            }
            Type::Record => self.record(),
            Type::Pointer(space, to) => self.pointer(space, to),
        }
    }

    pub(super) fn number(&mut self, ty: Number, uniform: bool, depth: u32) -> Expr {
        let uniform = uniform || (self.scope.operands.is_empty() && self.one_in(10));
        let Some(depth) = depth.checked_sub(1) else { return self.leaf_of(ty, uniform) };
        match self.rng.u8(..14) {
            0 => self.leaf_of(ty, uniform),
            1 => {
                let other = self.number_type();
                let value = self.number(other, uniform, depth);
                self.fit(value, ty)
            }
            2 => {
                let by_lane = ty.lanes > 1 && self.one_in(2);
                let condition =
                    if by_lane { self.comparison(ty, uniform, depth) } else { self.condition(uniform, depth) };
                condition.choose(self.number(ty, uniform, depth), self.number(ty, uniform, depth))
            }
            3 if ty.lanes > 1 => {
                let part = if ty.lanes == 3 { 1 } else { self.pick(&[ty.lanes / 2, (ty.lanes / 4).max(1)]) };
                let parts = (0..ty.lanes / part).map(|_| self.number(ty.scalar.times(part), uniform, depth.min(1)));
                Expr::new(ty, Node::Build, parts.collect::<Vec<_>>())
            }
            4 if self.program.is_modern => self.identity(ty, uniform, depth),
            _ if ty.scalar.is_float() => self.float_operation(ty, uniform, depth),
            _ => self.integer_operation(ty, uniform, depth),
        }
    }

    /// An expression of these operands and of constants.
    pub(super) fn formula(&mut self, ty: Number, operands: Vec<Expr>, depth: u32) -> Expr {
        let outer = std::mem::replace(&mut self.scope.operands, operands);
        let formula = self.number(ty, false, depth);
        self.scope.operands = outer;
        formula
    }

    fn call(&mut self, name: Builtin, ty: Number, uniform: bool, depth: u32) -> Expr {
        name.of((0..name.operands()).map(|_| self.number(ty, uniform, depth)).collect::<Vec<_>>())
    }

    fn float_operation(&mut self, ty: Number, uniform: bool, depth: u32) -> Expr {
        use Builtin::*;
        // Without an option, division and roots must be correctly rounded only for doubles.
        let is_exact = ty.scalar == Scalar::Double || self.program.is_modern;
        let op = match self.rng.u8(..12) {
            0..=2 => {
                let name = self.pick(&[Fabs, Floor, Ceil, Trunc, Rint, Round, Fmin, Fmax, Copysign, Fma, Fma, Fma]);
                return self.call(name, ty, uniform, depth);
            }
            3 if is_exact => return Sqrt.of([self.call(Fabs, ty, uniform, depth)]),
            4 if is_exact => Binary::Div,
            6 if self.program.is_modern && self.abilities.promises => return self.logarithm(ty, uniform),
            7 if self.program.is_modern && self.abilities.halves && self.one_in(2) => {
                let (from, op) = (
                    self.number_type().scalar.times(ty.lanes),
                    self.pick(&[None, Some(Binary::Add), Some(Binary::Mul)]),
                );
                let operands: Vec<_> =
                    (0..=usize::from(op.is_some())).map(|_| self.number(from, uniform, depth)).collect();
                return Expr::new(Scalar::Float.times(ty.lanes), Node::InHalf(op), operands).to(ty);
            }
            5 => return Expr::new(ty, Node::Negate, [self.number(ty, uniform, depth)]),
            _ => self.pick(&[Binary::Add, Binary::Add, Binary::Sub, Binary::Mul]),
        };
        self.number(ty, uniform, depth).with(op, self.number(ty, uniform, depth))
    }

    /// Of a power of two that is now and then a denormal, for which a library has a rare branch.
    fn logarithm(&mut self, ty: Number, uniform: bool) -> Expr {
        let bits = ty.scalar.unsigned().times(ty.lanes);
        let power = 1.of_type(bits).with(Binary::Shl, self.leaf_of(bits, uniform).with(Binary::And, 15)).to(ty);
        let (is_rare, tiny) = (self.below(40, uniform).is(Compare::Eq, 7), Expr::new(ty, Node::Constant(1), []));
        Builtin::Log2.of([power.with(Binary::Mul, is_rare.choose(tiny, 1.of_type(ty)))])
    }

    fn integer_operation(&mut self, ty: Number, uniform: bool, depth: u32) -> Expr {
        use Binary::*;
        use Builtin::*;
        match self.rng.u8(..16) {
            0 | 1 => {
                let names =
                    [Min, Max, Rotate, MulHi, AddSat, SubSat, Hadd, Rhadd, Abs, AbsDiff, Bitselect, Clz, Popcount, Ctz];
                let name = self.pick(&names[..names.len() - usize::from(!self.program.is_modern)]);
                self.call(name, ty, uniform, depth)
            }
            2 => {
                let compared = self.number_type().scalar.times(ty.lanes);
                self.comparison(compared, uniform, depth).to(ty)
            }
            3 => {
                let divisor = if self.one_in(2) {
                    Expr::constant(ty, self.pick(&[1, 2, 3, 7, 8, 10, 100, -2, -5]))
                } else {
                    self.number(ty, uniform, depth).with(And, 63).with(Add, 1)
                };
                self.number(ty, uniform, depth).with(self.pick(&[Div, Rem]), divisor)
            }
            4 if ty.lanes != 3 => {
                let scalar = self.number_type().scalar;
                let lanes = ty.bytes() / scalar.bytes();
                let from = if (1..=16).contains(&lanes) { scalar.times(lanes) } else { ty };
                Expr::new(ty, Node::Reinterpret, [self.number(from, uniform, depth)])
            }
            _ => {
                let op = self.pick(&[Add, Add, Add, Sub, Mul, Mul, And, Or, Xor, Xor, Shl, Shr]);
                combine(op, self.number(ty, uniform, depth), self.number(ty, uniform, depth))
            }
        }
    }

    fn comparison(&mut self, ty: Number, uniform: bool, depth: u32) -> Expr {
        self.number(ty, uniform, depth).is(self.pick(&COMPARISONS), self.number(ty, uniform, depth))
    }

    /// An `int` to branch on. Most kinds hold for some work-items and not for others.
    pub(super) fn condition(&mut self, uniform: bool, depth: u32) -> Expr {
        match self.rng.u8(..12) {
            0 | 1 if depth > 0 => {
                let node = self.pick(&[Node::Both, Node::Either]);
                Expr::new(Type::INT, node, [self.condition(uniform, depth - 1), self.condition(uniform, depth - 1)])
            }
            2 if depth > 0 => Expr::new(Type::INT, Node::Not, [self.condition(uniform, depth - 1)]),
            3 if !uniform => self.read(self.scope.global_id).is(Compare::Lt, self.read(self.limit)),
            4 | 5 if !uniform => {
                self.id().is(self.pick(&COMPARISONS), self.below(self.program.range.global[0] + 2, true))
            }
            6..=8 => {
                let bound = self.rng.usize(2..6);
                self.below(bound, uniform).is(self.pick(&COMPARISONS), 1)
            }
            _ => {
                let ty = self.number_type();
                let truth = self.comparison(ty, uniform, depth.min(1));
                if ty.lanes == 1 { truth } else { Expr::new(Type::INT, self.pick(&[Node::Any, Node::All]), [truth]) }
            }
        }
    }

    /// One of the work-item's ids.
    pub(super) fn id(&mut self) -> Expr {
        let dimension = self.rng.usize(..self.program.range.global.len());
        match self.rng.u8(..8) {
            0 | 1 => self.query(Query::GlobalId, dimension),
            2 if self.has_groups() => self.query(Query::LocalId, dimension),
            3 | 4 if self.has_groups() => self.read(self.scope.local_id),
            5 if self.program.is_modern && self.one_in(4) => {
                let query =
                    if self.has_groups() && self.one_in(2) { Query::LocalLinearId } else { Query::GlobalLinearId };
                self.query(query, 0)
            }
            _ => self.read(self.scope.global_id),
        }
    }

    /// The counter of a loop around this place, or else a small constant.
    pub(super) fn trip(&mut self, uniform: bool) -> Expr {
        let counters: Vec<_> = self.scope.trips.iter().filter(|trip| trip.1 || !uniform).collect();
        let (counter, constant) = (self.rng.choice(counters), self.rng.usize(..4));
        counter.map_or(self.index(constant), |&(counter, _)| self.read(counter))
    }

    /// An index under `bound`.
    pub(super) fn below(&mut self, bound: usize, uniform: bool) -> Expr {
        let constant = self.rng.usize(..bound);
        if self.one_in(5) { self.index(constant) } else { self.wrapped(self.index(bound), uniform) }
    }

    /// Like `below`, for a bound that is not constant.
    pub(super) fn wrapped(&mut self, bound: Expr, uniform: bool) -> Expr {
        let value = match self.rng.u8(..6) {
            0 | 1 if !self.scope.trips.is_empty() => self.trip(uniform),
            2 if !uniform => self.id().with(Binary::Add, self.trip(false)),
            _ => self.leaf_of(Scalar::UInt.times(1), uniform),
        };
        value.with(Binary::Rem, bound).to(self.index_type)
    }

    pub(super) fn leaf_of(&mut self, ty: Number, uniform: bool) -> Expr {
        let value = match self.rng.u8(..12) {
            0 => return Expr::new(ty, Node::Constant(self.constant_bits(ty.scalar)), []),
            1 | 2 if ty.lanes > 1 && self.one_in(2) => {
                let lanes: Vec<u64> = (0..ty.lanes).map(|_| self.constant_bits(ty.scalar)).collect();
                return Expr::of_lanes(ty.scalar, &lanes);
            }
            _ if !uniform && !self.scope.operands.is_empty() => self.pick(&self.scope.operands.clone()),
            1 if !uniform => self.id(),
            2 => self.trip(uniform),
            3 => {
                use Query::*;
                let queries =
                    [GlobalSize, GlobalOffset, WorkDim, GroupId, GroupId, LocalSize, NumGroups, EnqueuedLocalSize];
                let usable = if self.has_groups() { 7 + usize::from(self.program.is_modern) } else { 3 };
                let (query, dimension) = (self.pick(&queries[..usable]), self.pick(&[0, 0, 1, 2]));
                self.query(query, dimension)
            }
            4 if self.one_in(4) => self.table_entry(uniform),
            _ => self.load(uniform),
        };
        self.fit(value, ty)
    }

    /// Makes any number into one of type `ty`.
    pub(super) fn fit(&mut self, mut value: Expr, ty: Number) -> Expr {
        let from = value.number();
        if from.lanes > 1 && (from.lanes != ty.lanes || self.one_in(4)) {
            let lanes = (0..ty.lanes).map(|_| self.rng.usize(..from.lanes)).collect();
            value = Expr::new(from.scalar.times(ty.lanes), Node::Swizzle(lanes), [value]);
        }
        let (from, to) = (value.number(), ty.scalar.times(value.number().lanes));
        let value = if from.scalar.is_float() && !to.scalar.is_float() {
            self.float_to_integer(value, to)
        } else if from != to && !to.scalar.is_float() && self.one_in(12) {
            Expr::new(to, Node::Saturate, [value])
        } else {
            value.to(to)
        };
        if to == ty { value } else { Expr::new(ty, Node::Build, [value]) }
    }

    fn float_to_integer(&mut self, value: Expr, to: Number) -> Expr {
        if to.lanes > 1 || !value.args.is_empty() || self.one_in(2) {
            if self.abilities.saturates_nan {
                return Expr::new(to, Node::Saturate, [value]);
            }
            // Of a NaN and a number, these give the number.
            let (name, bound) = self.pick(&[(Builtin::Fmin, 100), (Builtin::Fmax, 1)]);
            let bound = bound.of_type(value.number());
            return Expr::new(to, Node::Saturate, [Expr::new(value.ty, Node::Builtin(name), [value, bound])]);
        }
        let fits = value.clone().is(Compare::Ge, 0).and(value.clone().is(Compare::Lt, 127));
        fits.choose(value.to(to), 1.of_type(to))
    }
}

/// `a op b`, through the unsigned type where a signed one could overflow.
pub fn combine(op: Binary, a: Expr, b: Expr) -> Expr {
    let ty = a.number();
    let could_overflow = ty.scalar.is_signed() && (ty.lanes > 1 || ty.bytes() >= 4);
    if could_overflow && matches!(op, Binary::Add | Binary::Sub | Binary::Mul) {
        a.to(ty.scalar.unsigned().times(ty.lanes)).with(op, b).to(ty)
    } else {
        a.with(op, b)
    }
}

/// A value that depends on both the old one and `value`, so that an earlier fault is not overwritten.
pub fn accumulate(old: Expr, value: Expr) -> Expr {
    let old =
        if old.number().scalar.is_float() { old } else { combine(Binary::Mul, old.clone(), 3.of_type(old.number())) };
    combine(Binary::Add, old, value)
}
