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
        let uniform = uniform || self.one_in(10);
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
            _ if ty.scalar.is_float() => self.float_operation(ty, uniform, depth),
            _ => self.integer_operation(ty, uniform, depth),
        }
    }

    fn call(&mut self, name: Builtin, operands: usize, ty: Number, uniform: bool, depth: u32) -> Expr {
        Expr::new(ty, Node::Builtin(name), (0..operands).map(|_| self.number(ty, uniform, depth)).collect::<Vec<_>>())
    }

    fn float_operation(&mut self, ty: Number, uniform: bool, depth: u32) -> Expr {
        // Only for doubles must division and roots be correctly rounded.
        let is_double = ty.scalar == Scalar::Double;
        let op = match self.rng.u8(..11) {
            0 => return self.call(Builtin::Fabs, 1, ty, uniform, depth),
            1 => return self.call(Builtin::Floor, 1, ty, uniform, depth),
            2 => return self.call(Builtin::Fma, 3, ty, uniform, depth),
            3 if is_double => {
                return Expr::new(ty, Node::Builtin(Builtin::Sqrt), [self.call(Builtin::Fabs, 1, ty, uniform, depth)]);
            }
            4 if is_double => Binary::Div,
            _ => self.pick(&[Binary::Add, Binary::Add, Binary::Sub, Binary::Mul]),
        };
        self.number(ty, uniform, depth).with(op, self.number(ty, uniform, depth))
    }

    fn integer_operation(&mut self, ty: Number, uniform: bool, depth: u32) -> Expr {
        use Binary::*;
        use Builtin::*;
        match self.rng.u8(..16) {
            0 | 1 => {
                let builtins = [(Min, 2), (Max, 2), (Rotate, 2), (MulHi, 2), (AddSat, 2), (Clz, 1), (Popcount, 1)];
                let (name, operands) = self.pick(&builtins);
                self.call(name, operands, ty, uniform, depth)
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
                if ty.lanes == 1 { truth } else { Expr::new(Type::INT, Node::Any, [truth]) }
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
            1 if !uniform => self.id(),
            2 => self.trip(uniform),
            3 => {
                use Query::*;
                let queries = [GlobalSize, GlobalOffset, GroupId, GroupId, LocalSize, NumGroups];
                let (query, dimension) =
                    (self.pick(&queries[..if self.has_groups() { 6 } else { 2 }]), self.pick(&[0, 0, 1, 2]));
                self.query(query, dimension)
            }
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
            return Expr::new(to, Node::Saturate, [value]);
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
