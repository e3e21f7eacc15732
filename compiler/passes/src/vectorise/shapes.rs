//! How each value differs among the work-items that run together: not at all, by a stride, or in any way.
//!
//! Shapes start from the ids and follow the instructions. A parameter has the shape that its arguments agree on, unless
//! lanes reach its block [at different times](super::structure), which depends on the shapes of conditions. The two are
//! found together, until neither changes.
//!
//! In `for (j = 0; j < id; j++) x += a[j]`, `j` and `x` are uniform within the loop, among the lanes that are left.
//! After it, `x` is varying.
//!
//! An exact shape holds in every lane, on or off.
//!
//! Needs: LCSSA.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{BinaryOp::*, Cast, Function, Inst, Op, Scalar, Terminator, Value};

use super::alignment::Alignment;
use super::assumptions::{Assumption, Assumptions};
use super::structure::Structure;
use oxcl_ir::known_bits::KnownBits;
use oxcl_ir::uses::incoming;

/// Past this, lanes of a 32-bit index could be on both sides of a wrap.
const LARGEST_EXTENDED_STRIDE: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Shape {
    /// Not reached yet by the analysis.
    #[default]
    Pending,
    Uniform,
    /// Each lane exceeds the last by the stride, in wrapping arithmetic. A stride of `None` is known at run time.
    ///
    /// An inexact value was extended from 32 bits, and is linear only modulo 2³². Lanes that are valid addresses in
    /// one small object cannot be that far apart, so those are linear; a lane that is off may have wrapped.
    Linear {
        stride: Option<i64>,
        exact: bool,
    },
    Varying,
}

impl Shape {
    pub const UNIT: Self = Self::Linear { stride: Some(1), exact: true };

    fn as_linear(self) -> Option<(Option<i64>, bool)> {
        match self {
            Self::Uniform => Some((Some(0), true)),
            Self::Linear { stride, exact } => Some((stride, exact)),
            _ => None,
        }
    }

    /// The stride, if it is constant, not zero, and exact.
    pub fn exact_stride(self) -> Option<i64> {
        if let Self::Linear { stride, exact: true } = self { stride } else { None }
    }

    fn meet(self, other: Self) -> Self {
        match (self.as_linear(), other.as_linear()) {
            _ if self == Self::Pending || self == other => other,
            _ if other == Self::Pending => self,
            (Some((a, x)), Some((b, y))) => Self::Linear { stride: a.filter(|_| a == b), exact: x && y },
            _ => Self::Varying,
        }
    }
}

pub(crate) struct Shapes<'a> {
    pub function: &'a Function,
    pub lanes: u16,
    pub small_objects: bool,
    pub alignment: Alignment,
    pub structure: Structure,
    shapes: SecondaryMap<Value, Shape>,
    known_bits: SecondaryMap<Value, KnownBits>,
    pub assumed: SecondaryMap<Value, Option<Assumption>>,
    /// With more lanes than this, some linear value would be varying.
    pub aligned_up_to: u64,
}

pub(crate) struct Setting<'a> {
    /// The shape of an instruction, where it does not follow from the operands.
    pub source: &'a dyn Fn(Value) -> Option<Shape>,
    /// As in [`Memory`](crate::Memory).
    pub small_objects: bool,
    /// The low zero bits of an instruction's first lane, where they do not follow from the operands.
    pub zeros: &'a dyn Fn(Value) -> Option<u32>,
    pub lanes: u16,
    /// Whether the code may assume what is usual, and bail out where that fails.
    pub speculate: bool,
}

impl<'a> Setting<'a> {
    /// For finding only what depends on the values that `source` calls varying.
    pub fn of_sources(source: &'a dyn Fn(Value) -> Option<Shape>) -> Self {
        Self { source, zeros: &|_| None, lanes: 1, speculate: false, small_objects: false }
    }
}

impl<'a> Shapes<'a> {
    pub fn new(function: &'a Function, setting: &Setting) -> Self {
        let structure = Structure::new(function);
        let incoming = incoming(function, &structure.cfg);
        let order = structure.loops.order.clone();
        let assumptions = setting.speculate.then(|| Assumptions::new(function, &structure, setting.lanes));
        let alignment = Alignment::new(function, &order, &incoming, setting.zeros);
        let known_bits = KnownBits::of_all(function, &order);
        let mut this = Self {
            function,
            lanes: setting.lanes,
            small_objects: setting.small_objects,
            alignment,
            structure,
            shapes: SecondaryMap::new(),
            known_bits,
            assumed: SecondaryMap::new(),
            aligned_up_to: u64::MAX,
        };
        function.params().iter().for_each(|&param| this.shapes[param] = Shape::Uniform);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &order {
                for &param in &function[block].params {
                    let met = incoming[param].iter().fold(this.shapes[param], |shape, &arg| shape.meet(this.of(arg)));
                    let shape = if this.structure.places[block].waits { Shape::Varying } else { met };
                    changed |= std::mem::replace(&mut this.shapes[param], shape) != shape;
                }
                for &value in &function[block].insts {
                    let aligned = this.alignment.shape(&this, &function[value]);
                    if let Some((_, lanes)) = aligned.filter(|_| function.ty(value).scalar.is_int()) {
                        this.aligned_up_to = this.aligned_up_to.min(lanes);
                    }
                    let assumed = assumptions
                        .as_ref()
                        .filter(|_| aligned.is_none())
                        .and_then(|assumptions| assumptions.about(&this, value));
                    this.assumed[value] = assumed.map(|(assumption, _)| assumption);
                    let special = aligned.map(|(shape, _)| shape).or(assumed.map(|(_, shape)| shape));
                    let given = special.or_else(|| (setting.source)(value));
                    this.shapes[value] = given.unwrap_or_else(|| this.derive(&function[value]));
                }
            }
            let is_divergent = |value: Value| !function[value].op.is_const() && this.shapes[value] != Shape::Uniform;
            changed |= this.structure.propagate(function, &is_divergent);
        }
        this
    }

    pub fn of(&self, value: Value) -> Shape {
        if self.function[value].op.is_const() { Shape::Uniform } else { self.shapes[value] }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.of(value) == Shape::Uniform
    }

    /// Whether a varying value is made of ids alone, cut and wrapped by uniform numbers, and so often linear after all.
    pub fn has_runs(&self, value: Value) -> bool {
        self.runs_within(value, 12, &mut 64)
    }

    fn runs_within(&self, value: Value, depth: u32, visits: &mut u32) -> bool {
        let inst = &self.function[value];
        match (self.of(value), &inst.op) {
            (Shape::Uniform | Shape::Linear { stride: Some(_), .. }, _) => true,
            _ if depth == 0 || *visits == 0 => false,
            (
                Shape::Varying,
                Op::Binary(_) | Op::Compare(_) | Op::Select | Op::Cast(Cast::Narrow | Cast::Sext | Cast::Zext),
            ) => {
                *visits -= 1;
                !inst.ty.scalar.is_float() && inst.args.iter().all(|&arg| self.runs_within(arg, depth - 1, visits))
            }
            _ => false,
        }
    }

    /// Whether lanes may leave the block by different edges.
    pub fn diverges(&self, terminator: &Terminator) -> bool {
        matches!(*terminator, Terminator::Branch(condition, _) if !self.is_uniform(condition))
    }

    fn derive(&self, inst: &Inst) -> Shape {
        if matches!(
            inst.op,
            Op::Atomic(..)
                | Op::Printf
                | Op::Clock
                | Op::Trap
                | Op::Serve
                | Op::CallHost
                | Op::Call(_)
                | Op::SubGroup(_)
        ) {
            Shape::Varying
        } else if inst.args.iter().all(|&arg| self.is_uniform(arg)) {
            Shape::Uniform
        } else if matches!(inst.ty.scalar, Scalar::I32 | Scalar::I64) && !inst.ty.is_vector() {
            self.linear(inst).unwrap_or(Shape::Varying)
        } else {
            Shape::Varying
        }
    }

    fn linear(&self, inst: &Inst) -> Option<Shape> {
        let operand = |index: usize| self.of(inst.args[index]).as_linear();
        let (stride, exact) = match inst.op {
            Op::Binary(op @ (Add | PtrAdd | Sub)) => {
                let ((a, x), (b, y)) = (operand(0)?, operand(1)?);
                (a.zip(b).map(|(a, b)| if op == Sub { a.wrapping_sub(b) } else { a.wrapping_add(b) }), x && y)
            }
            Op::Binary(op @ (Mul | Shl)) if self.is_uniform(inst.args[1]) => {
                let (stride, exact) = operand(0)?;
                let scale = |(stride, by): (i64, i64)| {
                    if op == Mul { stride.wrapping_mul(by) } else { stride.wrapping_shl(by as u32) }
                };
                (stride.zip(self.function.as_signed(inst.args[1])).map(scale), exact)
            }
            Op::Binary(Mul) if self.is_uniform(inst.args[0]) => (None, operand(1)?.1),
            Op::Cast(Cast::Narrow) => (operand(0)?.0, true),
            Op::Cast(Cast::Sext | Cast::Zext) => {
                let (stride, _) = operand(0)?;
                let is_near = stride.is_some_and(|stride| stride.unsigned_abs() <= LARGEST_EXTENDED_STRIDE);
                // Lanes that all lie in half of the range, a small step apart, cannot have wrapped.
                let exact = is_near && self.known_bits[inst.args[0]].max <= i32::MAX as u64;
                (exact || self.small_objects).then_some((stride.filter(|_| is_near), exact))?
            }
            Op::Select if self.is_uniform(inst.args[0]) => {
                return Some(self.of(inst.args[1]).meet(self.of(inst.args[2])));
            }
            _ => return None,
        };
        Some(match stride.map(|stride| inst.ty.scalar.signed(stride as u64)) {
            Some(0) if exact => Shape::Uniform,
            stride => Shape::Linear { stride: stride.filter(|&stride| stride != 0), exact },
        })
    }
}
