//! Widens loads and stores into the cheapest form that their [addresses](super::addresses) allow.
//!
//! A lane that is off never writes, and reads only memory that cannot fault.

use oxcl_ir::{Access, Args, BinaryOp::*, Builder, Condition, Op, Scalar, Space, Spread, Type, Value};

use super::addresses::Layout;
use super::each_lane::element;
use super::values::Wide;
use super::widen::{Mask, Widener};
use crate::analysis::aliases::PlainAccess;

/// This many gathers with the same indices repay the work of freeing them from their mask.
const MANY_LOADS: u32 = 3;

/// Whether a whole vector may be accessed for the sake of some of its lanes: no other thread sees this memory, and
/// it is padded. A masked load or store of it needs at least one lane on.
pub(crate) fn is_own(access: Access) -> bool {
    matches!(access.space, Space::Local | Space::Private)
}

impl Widener<'_> {
    fn reversed(&mut self, vector: Value) -> Value {
        self.out.shuffle(&[vector], (0..self.lanes).rev())
    }

    /// Makes the access, in two forms if its indices may turn out to be consecutive.
    fn in_best_form(
        &mut self,
        address: Value,
        ty: Type,
        mask: Mask,
        mut access: impl FnMut(&mut Self, Layout) -> Option<Value>,
    ) -> Option<Value> {
        let layout = self.layout(address, ty, mask);
        let Layout::Spread([base, indices], Spread { scale, fields }) = layout else { return access(self, layout) };
        let (stride, is_whole) = (ty.bytes() / u32::from(scale), ty.bytes().is_multiple_of(scale.into()));
        if self.out.ty(indices) != Type::new(Scalar::I32, self.lanes) || !is_whole || !self.shapes.has_runs(address) {
            return access(self, layout);
        }
        // The lanes at the ends are the likeliest to be off, and their indices to be clamped.
        let witness = if mask.is_some() { self.lanes / 2 } else { 0 };
        let index = self.out.extract(indices, witness);
        let first = self.out.binary_imm(Sub, index, i64::from(stride) * i64::from(witness));
        let consecutive = Wide::Linear { first, stride: self.out.int(Type::I32, stride.into()), lanes: None };
        let (consecutive, out) = (self.lanes_of(consecutive), &mut self.out);
        let differs = out.compare(Condition::Eq, indices, consecutive);
        let differs = out.not(differs);
        let differs = mask.map_or(differs, |mask| out.binary(And, mask, differs));
        let (mut is_spread, join) = (out.emit(Op::Any, &[differs], Type::BOOL), out.add_block());
        if mask.is_some() {
            // The first lane may be off, and on the other side of a wrap from those that are on.
            let last_safe = out.int(Type::I32, i64::from(i32::MAX) - i64::from(stride) * i64::from(self.lanes - 1));
            let wraps = out.compare(Condition::SLt, last_safe, first);
            is_spread = out.binary(Or, is_spread, wraps);
        }
        let start = element(out, base, first, scale.into());
        let packed = match fields {
            1 => Layout::Contiguous(start),
            _ => Layout::Spread([start, out.int(Type::I64, ty.bytes().into())], Spread { scale: 1, fields }),
        };
        let mut result = None;
        for (side, layout) in out.fork(is_spread).into_iter().zip([layout, packed]) {
            self.out.switch_to(side);
            self.check_layout(address, layout, ty, mask);
            result = access(self, layout);
            self.out.jump(join, result.as_slice());
        }
        self.out.switch_to(join);
        result.map(|loaded| self.out.add_param(join, self.out.ty(loaded)))
    }

    pub fn load(&mut self, access: Access, address: Value, ty: Type, mask: Mask) -> Value {
        if self.is_packed && ty.is_vector() {
            return self.load_packed(access, address, ty, mask);
        }
        if mask.is_none()
            && let Some(loaded) = self.load_stretch(access, address, ty)
        {
            return loaded;
        }
        let (wide, near_mask) = (self.wide_type(ty), mask.filter(|_| !is_own(access)));
        let base = PlainAccess::without_constant(self.source, address).0;
        let is_wide_read = ty.is_vector() || self.loads_near.get(&base).is_some_and(|&count| count >= MANY_LOADS);
        let load = |this: &mut Self, layout| {
            Some(match layout {
                Layout::Contiguous(first) => this.masked(Op::Load(access), &[first], near_mask, wide),
                Layout::Reversed(lowest) => {
                    let mask = near_mask.map(|mask| this.reversed(mask));
                    let loaded = this.masked(Op::Load(access), &[lowest], mask, wide);
                    this.reversed(loaded)
                }
                Layout::Spread([base, indices], spread)
                    if let Some(mask) = mask.filter(|_| is_wide_read && !access.volatile)
                        && this.out.ty(indices) == Type::new(Scalar::I32, this.lanes) =>
                {
                    let indices = this.with_valid_indices(indices, mask);
                    this.out.emit(Op::Gather(access, spread), &[base, indices], wide)
                }
                Layout::Spread(place, spread) => this.masked(Op::Gather(access, spread), &place, mask, wide),
            })
        };
        self.in_best_form(address, ty, mask, load).expect("each form loads")
    }

    /// Gives the lanes that are off the index of one that is on. They then read what it reads, which cannot fault, and
    /// need no mask. Some lane is on wherever code runs.
    fn with_valid_indices(&mut self, indices: Value, mask: Value) -> Value {
        let (out, lanes) = (&mut self.out, self.lanes);
        let lowest = out.int(out.ty(indices), i32::MIN.into());
        let mut greatest = out.select(mask, indices, lowest);
        for distance in (0..lanes.ilog2()).rev().map(|log| 1 << log) {
            let others = out.shuffle(&[greatest], (0..lanes).map(|lane| lane ^ distance));
            greatest = out.binary(SMax, greatest, others);
        }
        out.select(mask, indices, greatest)
    }

    pub fn store(&mut self, access: Access, address: Value, value: Value, mask: Mask) {
        if self.shapes.is_uniform(address) && self.shapes.is_uniform(value) {
            let args = [self.first_lane(address), self.first_lane(value)];
            return self.out.store(access, args[0], args[1]);
        }
        let (lanes, ty) = (self.vector(value), self.source.ty(value));
        if self.shapes.is_uniform(address) && !ty.is_vector() {
            let (address, last) = (self.first_lane(address), self.last_lane_on(lanes, mask));
            return self.out.store(access, address, last);
        }
        if self.is_packed && ty.is_vector() {
            return self.store_packed(access, address, lanes, ty, mask);
        }
        if mask.is_none() && self.store_stretch(access, address, lanes, ty).is_some() {
            return;
        }
        self.in_best_form(address, ty, mask, |this, layout| {
            match layout {
                Layout::Contiguous(first) => this.store_contiguous(access, first, lanes, mask),
                Layout::Reversed(lowest) => {
                    let (lanes, mask) = (this.reversed(lanes), mask.map(|mask| this.reversed(mask)));
                    this.store_contiguous(access, lowest, lanes, mask);
                }
                // Small fields with no gaps, such as red, green and blue, are put in order while they are in registers.
                Layout::Spread([base, stride], Spread { fields: fields @ 2.., .. })
                    if mask.is_none()
                        && ty.scalar.bytes() < 4
                        && this.out.function().as_const(stride) == Some(ty.bytes().into())
                        && !this.out.ty(stride).is_vector() =>
                {
                    let (fields, count) = (u16::from(fields), this.lanes);
                    let ordered =
                        this.out.shuffle(&[lanes], (0..fields * count).map(|at| at % fields * count + at / fields));
                    this.out.store(access, base, ordered);
                }
                Layout::Spread([base, stride], spread) => {
                    this.store_under(Op::Scatter(access, spread), &[base, stride, lanes], mask, spread.fields > 1);
                }
            }
            None
        });
    }

    fn store_contiguous(&mut self, access: Access, address: Value, lanes: Value, mask: Mask) {
        self.store_under(Op::Store(access), &[address, lanes], mask, !is_own(access));
    }

    /// Masks are mostly full, so where a mask makes the store much slower there is a plain one for that case.
    pub fn store_under(&mut self, op: Op, args: &[Value], mask: Mask, is_much_slower: bool) {
        let Some(tested) = mask.filter(|_| is_much_slower) else {
            self.masked(op, args, mask, Type::VOID);
            return;
        };
        let is_full = self.out.emit(Op::All, &[tested], Type::BOOL);
        let join = self.out.add_block();
        for (side, mask) in self.out.fork(is_full).into_iter().zip([None, mask]) {
            self.out.switch_to(side);
            self.masked(op.clone(), args, mask, Type::VOID);
            self.out.jump(join, &[]);
        }
        self.out.switch_to(join);
    }

    pub fn masked(&mut self, op: Op, args: &[Value], mask: Mask, ty: Type) -> Value {
        self.out.emit(op, &args.iter().copied().chain(mask).collect::<Args>(), ty)
    }
}
