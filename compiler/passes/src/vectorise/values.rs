//! Widens arithmetic, keeping uniform and linear values scalar.

use oxcl_ir::{Args, BinaryOp::*, Builder, Cast, Inst, Op, Query, Type, Value};

use super::assumptions::Assumption;
use super::shapes::Shape;
use super::widen::{Mask, Widener};

/// A value of the source, for all lanes.
#[derive(Clone, Copy)]
pub(super) enum Wide {
    Uniform(Value),
    /// An inexact value also has its true lanes, for every use but as an address.
    Linear {
        first: Value,
        stride: Value,
        lanes: Option<Value>,
    },
    /// A vector of the source is transposed, as a gather gives it, unless the gang is [packed](super::packed).
    Varying(Value),
}

impl Widener<'_> {
    fn wide(&mut self, value: Value) -> Wide {
        let constant = &self.source[value];
        self.values[value]
            .unwrap_or_else(|| Wide::Uniform(self.out.function_mut().intern(constant.ty, constant.op.clone())))
    }

    pub fn first_lane(&mut self, value: Value) -> Value {
        match self.wide(value) {
            Wide::Uniform(first) | Wide::Linear { first, .. } => first,
            Wide::Varying(lanes) => self.out.extract(lanes, 0),
        }
    }

    /// Of a linear or uniform value.
    pub fn stride(&mut self, value: Value) -> Value {
        match self.wide(value) {
            Wide::Linear { stride, .. } => stride,
            _ => self.out.int(self.source.ty(value), 0),
        }
    }

    pub fn vector(&mut self, value: Value) -> Value {
        let wide = self.wide(value);
        self.lanes_of(wide)
    }

    pub fn lanes_of(&mut self, wide: Wide) -> Value {
        match wide {
            Wide::Varying(lanes) | Wide::Linear { lanes: Some(lanes), .. } => lanes,
            Wide::Uniform(whole)
                if self.is_packed
                    && let length @ 2.. = self.out.ty(whole).lanes =>
            {
                self.out.shuffle(&[whole], (0..length * self.lanes).map(|at| at % length))
            }
            Wide::Uniform(fields) if self.out.ty(fields).is_vector() => {
                let (count, lanes) = (self.out.ty(fields).lanes, self.lanes);
                let repeat = |field| {
                    let scalar = self.out.extract(fields, field);
                    self.out.splat(scalar, lanes)
                };
                let repeated: Args = (0..count).map(repeat).collect();
                self.out.shuffle(&repeated, 0..count * lanes)
            }
            Wide::Uniform(scalar) => self.out.splat(scalar, self.lanes),
            Wide::Linear { first, stride, lanes: None } => {
                let [first, stride] = [first, stride].map(|scalar| self.out.splat(scalar, self.lanes));
                let (ty, numbers) = (self.out.ty(first), Vec::from_iter(0..u64::from(self.lanes)));
                let numbers = self.out.function_mut().constant_lanes(ty, &numbers);
                let offsets = self.out.binary(Mul, stride, numbers);
                self.out.binary(Add, first, offsets)
            }
        }
    }

    pub fn inst(&mut self, value: Value, mask: Mask) -> Option<Wide> {
        let (inst, shape, lanes) = (&self.source[value], self.shapes.of(value), self.lanes);
        if let Some(assumption) = self.shapes.assumed[value] {
            return Some(self.assume(assumption, inst, shape));
        }
        Some(match (&inst.op, shape) {
            (Op::Store(access), _) => {
                self.store(*access, inst.args[0], inst.args[1], mask);
                return None;
            }
            (Op::BailOut, _) => {
                let failures = self.vector(inst.args[0]);
                let failures = mask
                    .filter(|_| shape != Shape::Uniform)
                    .map_or(failures, |mask| self.out.binary(And, mask, failures));
                let failure = self.out.emit(Op::Any, &[failures], Type::BOOL);
                self.bail_out_if(failure);
                return None;
            }
            (&Op::Assert(claim), Shape::Varying) => {
                let lanes = [0, 1].map(|at| self.vector(inst.args[at]));
                crate::self_check::assert(&mut self.out, claim, lanes, mask);
                return None;
            }
            (Op::Count(_), _) => {
                self.count_lanes(inst, mask);
                return None;
            }
            (Op::SubGroup(op), _) => Wide::Varying(self.sub_group(*op, inst, mask)),
            (Op::Call(_), _) if self.calls_together => {
                self.call_together(inst, mask);
                return None;
            }
            (Op::Atomic(..) | Op::Printf | Op::Clock | Op::Trap | Op::Serve | Op::CallHost | Op::Call(_), _) => {
                Wide::Varying(self.each_lane(value, mask)?)
            }
            (_, Shape::Uniform) => Wide::Uniform(self.on_first_lanes(inst)),
            (_, Shape::Linear { stride, exact }) => self.linear(inst, stride, exact),
            (Op::Load(access), _) => Wide::Varying(self.load(*access, inst.args[0], inst.ty, mask)),
            _ if self.is_packed
                && (inst.ty.is_vector() || inst.args.iter().any(|&arg| self.source.ty(arg).is_vector())) =>
            {
                Wide::Varying(self.packed(inst))
            }
            (Op::Extract(field), _) => {
                let fields = self.vector(inst.args[0]);
                Wide::Varying(self.out.shuffle(&[fields], field * lanes..(field + 1) * lanes))
            }
            (Op::Build, _) => {
                let fields: Args = inst.args.iter().map(|&arg| self.vector(arg)).collect();
                Wide::Varying(self.out.shuffle(&fields, 0..inst.ty.lanes * lanes))
            }
            _ => Wide::Varying(self.on_vectors(inst)),
        })
    }

    fn on_first_lanes(&mut self, inst: &Inst) -> Value {
        let args: Args = inst.args.iter().map(|&arg| self.first_lane(arg)).collect();
        self.out.emit(inst.op.clone(), &args, inst.ty)
    }

    pub fn on_vectors(&mut self, inst: &Inst) -> Value {
        let args: Args = inst.args.iter().map(|&arg| self.vector(arg)).collect();
        self.out.emit(inst.op.clone(), &args, inst.ty.with_lanes(self.lanes))
    }

    fn linear(&mut self, inst: &Inst, known_stride: Option<i64>, exact: bool) -> Wide {
        let stride = match known_stride {
            Some(stride) => self.out.int(inst.ty, stride),
            None => self.computed_stride(inst),
        };
        let first = match inst.op {
            Op::Query(Query::Lane, _) => self.out.int(inst.ty, 0),
            _ => self.on_first_lanes(inst),
        };
        Wide::Linear { first, stride, lanes: (!exact).then(|| self.on_vectors(inst)) }
    }

    fn computed_stride(&mut self, inst: &Inst) -> Value {
        let is_factor = |index: usize| match inst.op {
            Op::Binary(Mul | Shl) => self.shapes.is_uniform(inst.args[index]),
            _ => inst.op == Op::Select && index == 0,
        };
        let factors: Vec<_> = (0..inst.args.len()).map(is_factor).collect();
        let operand = |(&arg, is_factor)| if is_factor { self.first_lane(arg) } else { self.stride(arg) };
        let args: Args = inst.args.iter().zip(factors).map(operand).collect();
        let op = match inst.op {
            Op::Cast(Cast::Zext) => Op::Cast(Cast::Sext),
            Op::Binary(PtrAdd) => Op::Binary(Add),
            ref other => other.clone(),
        };
        self.out.emit(op, &args, inst.ty)
    }

    fn assume(&mut self, assumption: Assumption, inst: &Inst, shape: Shape) -> Wide {
        let linear = inst.args[assumption.linear_operand()];
        let span = self.shapes.of(linear).exact_stride().unwrap_or(0) * i64::from(self.lanes - 1);
        let firsts: Args = inst.args.iter().map(|&arg| self.first_lane(arg)).collect();
        for failure in assumption.failures(&mut self.out, &inst.op, &firsts, span) {
            self.bail_out_if(failure);
        }
        match (assumption, shape) {
            (Assumption::Picks(_), _) => self.wide(linear),
            (_, Shape::Linear { stride, exact }) => self.linear(inst, stride, exact),
            _ => Wide::Uniform(self.on_first_lanes(inst)),
        }
    }

    pub fn wide_type(&self, ty: Type) -> Type {
        ty.with_lanes(ty.lanes * self.lanes)
    }
}
