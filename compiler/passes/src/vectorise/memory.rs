//! Widens loads and stores into the cheapest form that their addresses allow.

use oxcl_ir::{Access, Args, BinaryOp::*, Builder, Condition, Op, Scalar, Space, Spread, Type, Value};

use super::each_lane::element;
use super::shapes::Shape;
use super::values::Wide;
use super::widen::{Mask, Widener};

/// Where the lanes' elements are.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Contiguous(Value),
    /// Lane 0 has the highest address; this is the lowest.
    Reversed(Value),
    Spread([Value; 2], Spread),
}

/// Whether a whole vector may be accessed for the sake of some of its lanes: no other thread sees this memory, and
/// it is padded.
fn is_own(access: Access) -> bool {
    matches!(access.space, Space::Local | Space::Private)
}

impl Widener<'_> {
    pub fn layout(&mut self, address: Value, ty: Type, mask: Mask) -> Layout {
        let (bytes, fields) = (i64::from(ty.bytes()), ty.lanes as u8);
        match self.shapes.of(address) {
            Shape::Linear { stride: Some(stride), .. } if stride.abs() == bytes && fields == 1 => {
                let first = self.first_lane(address);
                match stride > 0 {
                    true => Layout::Contiguous(first),
                    false => Layout::Reversed(self.out.offset(first, stride * i64::from(self.lanes - 1))),
                }
            }
            // A lane that is off may have wrapped by any amount.
            Shape::Linear { stride: None, exact: false } if mask.is_some() => self.indexed_layout(address, fields),
            Shape::Linear { .. } | Shape::Uniform => {
                Layout::Spread([self.first_lane(address), self.stride(address)], Spread { scale: 1, fields })
            }
            _ => self.indexed_layout(address, fields),
        }
    }

    fn indexed_layout(&mut self, address: Value, fields: u8) -> Layout {
        let (base, indices, scale) = self.as_indexed(address);
        Layout::Spread([base, indices], Spread { scale, fields })
    }

    /// The address as a uniform base plus scaled indices, of 32 bits where they are within one small object.
    pub fn as_indexed(&mut self, address: Value) -> (Value, Value, u8) {
        let source = self.source;
        let (mut root, mut terms) = (address, Vec::new());
        while source[root].op == Op::Binary(PtrAdd) && !self.shapes.is_uniform(root) {
            terms.push(source[root].args[1]);
            root = source[root].args[0];
        }
        if !self.shapes.small_objects || !self.shapes.is_uniform(root) || terms.is_empty() {
            return (self.out.int(Type::PTR, 0), self.vector(address), 1);
        }
        let (mut base, mut scaled) = (self.first_lane(root), Vec::new());
        for term in terms.into_iter().rev() {
            let constant = source[term].args.get(1).and_then(|&amount| source.as_signed(amount));
            match (&source[term].op, constant) {
                _ if self.shapes.is_uniform(term) => {
                    let offset = self.first_lane(term);
                    base = self.out.binary(PtrAdd, base, offset);
                }
                (Op::Binary(Shl), Some(count)) => scaled.push((source[term].args[0], 1 << count)),
                (Op::Binary(Mul), Some(factor)) => scaled.push((source[term].args[0], factor)),
                _ => scaled.push((term, 1)),
            }
        }
        let scale = 1 << scaled.iter().fold(8, |bits, (_, factor)| bits | factor).trailing_zeros();
        let mut indices = self.out.int(Type::new(Scalar::I32, self.lanes), 0);
        for (index, factor) in scaled {
            let index = self.vector(index);
            let index = self.out.resize(index, Scalar::I32, true);
            let index = self.out.binary_imm(Mul, index, factor / scale);
            indices = self.out.binary(Add, indices, index);
        }
        (base, indices, scale as u8)
    }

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
        let first = self.out.extract(indices, 0);
        let consecutive = Wide::Linear { first, stride: self.out.int(Type::I32, stride.into()), lanes: None };
        let (consecutive, out) = (self.lanes_of(consecutive), &mut self.out);
        let differs = out.compare(Condition::Eq, indices, consecutive);
        let differs = out.not(differs);
        let differs = mask.map_or(differs, |mask| out.binary(And, mask, differs));
        let (is_spread, join) = (out.emit(Op::Any, &[differs], Type::BOOL), out.add_block());
        let start = element(out, base, first, scale.into());
        let packed = match fields {
            1 => Layout::Contiguous(start),
            _ => Layout::Spread([start, out.int(Type::I64, ty.bytes().into())], Spread { scale: 1, fields }),
        };
        let mut result = None;
        for (side, layout) in out.fork(is_spread).into_iter().zip([layout, packed]) {
            self.out.switch_to(side);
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
        let load = |this: &mut Self, layout| {
            Some(match layout {
                Layout::Contiguous(first) => this.masked(Op::Load(access), &[first], near_mask, wide),
                Layout::Reversed(lowest) => {
                    let mask = near_mask.map(|mask| this.reversed(mask));
                    let loaded = this.masked(Op::Load(access), &[lowest], mask, wide);
                    this.reversed(loaded)
                }
                Layout::Spread(place, spread) => this.masked(Op::Gather(access, spread), &place, mask, wide),
            })
        };
        self.in_best_form(address, ty, mask, load).expect("each form loads")
    }

    pub fn store(&mut self, access: Access, address: Value, value: Value, mask: Mask) {
        if self.shapes.is_uniform(address) && self.shapes.is_uniform(value) {
            let args = [self.first_lane(address), self.first_lane(value)];
            return self.out.store(access, args[0], args[1]);
        }
        let (lanes, ty) = (self.vector(value), self.source.ty(value));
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
        let Some(mask) = mask.filter(|_| is_own(access)) else {
            return self.store_under(Op::Store(access), &[address, lanes], mask, true);
        };
        let before = self.out.load(access, address, self.out.ty(lanes));
        let blended = self.out.select(mask, lanes, before);
        self.out.store(access, address, blended);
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
