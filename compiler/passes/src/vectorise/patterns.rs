//! Addresses such as those of `a[id / 2]` and `a[id ^ 1]`, whose lanes lie at fixed distances from the first. One
//! access to the stretch that they cover, and a shuffle, take the place of a gather or a scatter.
//!
//! With a first `id` that is a multiple of 8, `id / 2` has the distances 0, 0, 1, 1, 2, 2, 3, 3. They are right modulo
//! 2³², which settles them among valid addresses of a small object.
//!
//! Needs: every lane on.

use oxcl_ir::{Access, Args, BinaryOp::*, Builder, Cast, Op, Scalar, Type, Value, eval};

use super::shapes::{Shape, Shapes};
use super::widen::Widener;

/// How many times as long as the lanes' own elements a stretch may be.
const SPARSEST: i64 = 4;
const LONGEST_FORMULA: u32 = 24;
const LONGEST_STRETCH: i64 = 256;

pub(super) struct Stretch {
    /// In bytes, from the first lane's address.
    start: i64,
    /// In elements, as are the lanes' places.
    length: u16,
    places: Vec<u16>,
}

impl Shapes<'_> {
    /// For a varying address of a `ty`.
    pub(super) fn stretch(&self, address: Value, ty: Type) -> Option<Stretch> {
        (self.small_objects && self.of(address) == Shape::Varying).then_some(())?;
        let (distances, size) = (self.distances(address, &mut { LONGEST_FORMULA })?, i64::from(ty.scalar.bytes()));
        let (start, last) = (*distances.iter().min()?, *distances.iter().max()?);
        let length = last.checked_sub(start)? / size + i64::from(ty.lanes);
        let is_compact = length <= (SPARSEST * i64::from(self.lanes * ty.lanes)).min(LONGEST_STRETCH);
        (is_compact && distances.iter().all(|distance| distance % size == 0)).then(|| Stretch {
            start,
            length: length as u16,
            places: distances.iter().map(|distance| ((distance - start) / size) as u16).collect(),
        })
    }

    /// Of each lane from the first. As for an inexact [`Shape::Linear`], no extension is taken to have wrapped.
    fn distances(&self, value: Value, budget: &mut u32) -> Option<Vec<i64>> {
        let (inst, lanes) = (&self.function[value], 0..i64::from(self.lanes));
        match self.of(value) {
            Shape::Uniform => return Some(lanes.map(|_| 0).collect()),
            Shape::Linear { stride, .. } => return lanes.map(|lane| stride?.checked_mul(lane)).collect(),
            _ => *budget = budget.checked_sub(1)?,
        }
        let is_word = |value: &Value| matches!(self.function.ty(*value), Type::I32 | Type::I64);
        (is_word(&value) && !inst.args.is_empty() && inst.args.iter().all(is_word)).then_some(())?;
        let (own, ty) = (self.distances(inst.args[0], budget)?, inst.ty.scalar);
        let apply = |a: i64, b: u64| eval::lane(&inst.op, ty, ty, &[a as u64 & ty.ones(), b & ty.ones()]);
        let signed = |bits: Option<u64>| bits.map(|bits| ty.signed(bits));
        let constant = inst.args.get(1).and_then(|&operand| self.function.as_const(operand));
        match inst.op {
            Op::Cast(Cast::Zext | Cast::Sext) => Some(own),
            Op::Binary(Add | PtrAdd | Sub) => {
                let others = self.distances(inst.args[1], budget)?;
                own.into_iter().zip(others).map(|(a, b)| signed(apply(a, b as u64))).collect()
            }
            Op::Binary(Mul | Shl) => own.into_iter().map(|distance| signed(apply(distance, constant?))).collect(),
            // These treat each bit alone, so the distances must lie in bits that the first lane leaves clear.
            Op::Binary(And | Or | Xor | LShr | AShr) if ty == Scalar::I32 || self.is_exact(inst.args[0]) => {
                let clear = 0..1 << self.alignment.zeros(inst.args[0]).min(30);
                let moved = |distance| Some(apply(distance, constant?)?.wrapping_sub(apply(0, constant?)?) & ty.ones());
                own.into_iter().map(|distance| signed(moved(distance)).filter(|_| clear.contains(&distance))).collect()
            }
            _ => None,
        }
    }

    fn is_exact(&self, value: Value) -> bool {
        self.of(value).exact_stride().is_some()
    }
}

impl Widener<'_> {
    /// The first lane of a value with fixed distances, in scalar arithmetic.
    fn first_of_pattern(&mut self, value: Value) -> Value {
        if self.shapes.of(value) != Shape::Varying {
            return self.first_lane(value);
        }
        let inst = &self.source[value];
        let args: Args = inst.args.iter().map(|&arg| self.first_of_pattern(arg)).collect();
        self.out.emit(inst.op.clone(), &args, inst.ty)
    }

    fn start_of(&mut self, address: Value, stretch: &Stretch, ty: Type) -> Value {
        let first = self.first_of_pattern(address);
        let (start, places) = (self.out.offset(first, stretch.start), stretch.places.iter().map(|&place| place.into()));
        let places =
            self.out.function_mut().constant_lanes(Type::new(Scalar::I32, self.lanes), &places.collect::<Vec<_>>());
        self.check_indices(address, start, places, ty.scalar.bytes(), None);
        start
    }

    /// Every lane must be on.
    pub fn load_stretch(&mut self, access: Access, address: Value, ty: Type) -> Option<Value> {
        let stretch = self.shapes.stretch(address, ty).filter(|_| !access.volatile)?;
        let start = self.start_of(address, &stretch, ty);
        let mut all = self.out.load(access, start, ty.with_lanes(stretch.length));
        if stretch.length == 1 {
            all = self.out.splat(all, 2);
        }
        let picks = (0..ty.lanes).flat_map(|field| stretch.places.iter().map(move |place| place + field));
        Some(self.out.shuffle(&[all], picks))
    }

    /// Every lane must be on. Nothing is stored unless the lanes fill their stretch.
    pub fn store_stretch(&mut self, access: Access, address: Value, lanes: Value, ty: Type) -> Option<()> {
        let count = self.lanes;
        let stretch =
            self.shapes.stretch(address, ty).filter(|it| it.length == count * ty.lanes && !access.volatile)?;
        let source_of = |at: u16| {
            let lane = stretch.places.iter().position(|&place| (place..place + ty.lanes).contains(&at))?;
            Some((at - stretch.places[lane]) * count + lane as u16)
        };
        let picks: Vec<_> = (0..stretch.length).map(source_of).collect::<Option<_>>()?;
        let (start, ordered) = (self.start_of(address, &stretch, ty), self.out.shuffle(&[lanes], picks));
        self.out.store(access, start, ordered);
        Some(())
    }
}
