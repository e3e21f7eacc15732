//! Inlines calls, and expands the operations that stand for several others: copies, clearings and calls by lane.
//!
//! Needs: no recursion. The copy is canonical, and each inlined call has private variables of its own.

use std::rc::Rc;

use oxcl_ir::{
    Access, Args, BinaryOp, Block, Builder, Condition, Function, Inst, Op, Scalar, Slot, SlotData, Space, Symbol, Type,
    Unroll, Value,
};
use rustc_hash::FxHashMap;

use super::constants::resolve_for_any_launch;
use crate::pipeline::settle;
use crate::rewrite::rebuild::{Rewrite, copy_body, finish};
use crate::rewrite::simplify::Simplifier;
use crate::{Calls, Error, Program};

/// The most values that a kernel may have once everything is inlined.
pub const LARGEST_KERNEL: usize = 8_000_000;
/// A function called on a vector runs in a loop where a copy for each lane would be larger than this.
const LARGEST_REPEATED_CALL: usize = 480;
/// A copy or clearing of more units than this becomes a loop.
const LONGEST_STRAIGHT_COPY: u64 = 128;

pub(crate) struct Inliner<'a, 'r> {
    program: &'a Program<'a>,
    has_fma: bool,
    /// Sees each instruction that is not expanded here, at the point where its operands are known. It knows the values
    /// of the outer function, so it sees no other's.
    rewrite: &'a mut Rewrite<'r>,
    flattened: FxHashMap<Symbol, Rc<Function>>,
    /// Whether a function only computes its result.
    purity: FxHashMap<Symbol, bool>,
    /// The results of calls to such functions, and their blocks. The builder cannot share code that has branches.
    results: FxHashMap<(Symbol, Args), (Value, Block)>,
    /// Whether the builder at hand is for a flattened function.
    is_flattening: bool,
    calls: Calls,
    /// For the arguments and variables of those calls.
    frame: Option<Slot>,
    pub error: Option<Error>,
}

impl<'a, 'r> Inliner<'a, 'r> {
    pub fn new(program: &'a Program<'a>, has_fma: bool, rewrite: &'a mut Rewrite<'r>) -> Self {
        let flattened = FxHashMap::default();
        Self {
            program,
            has_fma,
            rewrite,
            flattened,
            purity: FxHashMap::default(),
            results: FxHashMap::default(),
            is_flattening: false,
            calls: Calls::None,
            frame: None,
            error: None,
        }
    }

    pub fn keeping(self, calls: Calls) -> Self {
        Self { calls, ..self }
    }

    /// Inlines the function, even if it is a subroutine.
    pub fn call(&mut self, out: &mut Simplifier, callee: &Symbol, args: &[Value]) -> Option<Value> {
        match self.program.optimised(callee) {
            None => self.error = Some(Error::Undefined(callee.to_string())),
            Some(_) if out.function().values.len() > LARGEST_KERNEL => self.error = Some(Error::TooLarge),
            Some(body) => return copy_body(out, body, args, &mut |out, inst, args| self.expand(out, inst, args)),
        }
        None
    }

    pub fn expand(&mut self, out: &mut Simplifier, inst: &Inst, args: &[Value]) -> Option<Value> {
        let result = match inst.op {
            Op::Call(ref callee)
                if !self.is_flattening && self.program.needs(callee).is_some_and(|it| it.is_called(self.calls)) =>
            {
                let subroutine =
                    self.program.subroutine(callee, self.has_fma).map_err(|error| self.error = Some(error));
                let frame =
                    *self.frame.get_or_insert_with(|| out.function_mut().slots.push(SlotData { bytes: 0, align: 8 }));
                subroutine.ok().and_then(|subroutine| subroutine.call(out, (callee, args), frame, self.rewrite))
            }
            Op::Call(ref callee) if !self.is_flattening && self.is_worth_sharing(callee) => {
                self.call_once(out, callee, args)
            }
            Op::Call(ref callee) => self.call(out, callee, args),
            Op::CallLanes(ref callee) => self.call_lanes(out, callee, args, inst.ty),
            Op::Copy { bytes, to, from } => fill(out, bytes, (args[0], to), Some((args[1], from))),
            Op::Zero { bytes, to } => fill(out, bytes, (args[0], to), None),
            _ => {
                let known = if self.is_flattening { None } else { (self.rewrite)(out, inst, args) };
                return known.or_else(|| resolve_for_any_launch(self.program, self.has_fma, out, inst, args));
            }
        };
        Some(result.unwrap_or_else(|| out.int(inst.ty, 0)))
    }

    /// So `sin(x)` and `cos(x)` share the rare branch for a huge `x`, and then all else.
    fn call_once(&mut self, out: &mut Simplifier, callee: &Symbol, args: &[Value]) -> Option<Value> {
        let call = (callee.clone(), Args::from_slice(args));
        if let Some(&(result, _)) = self.results.get(&call).filter(|&&(_, block)| out.follows(block)) {
            return Some(result);
        }
        let result = self.call(out, callee, args)?;
        self.results.extend(out.is_reachable().then(|| (call, (result, out.current_block()))));
        Some(result)
    }

    fn is_worth_sharing(&mut self, callee: &Symbol) -> bool {
        self.program.optimised(callee).is_some_and(|body| body.blocks.len() > 1) && self.is_pure(callee)
    }

    fn is_pure(&mut self, symbol: &Symbol) -> bool {
        if let Some(&is_pure) = self.purity.get(symbol) {
            return is_pure;
        }
        let program = self.program;
        let only_computes = |inst: &Inst| match &inst.op {
            Op::Call(callee) | Op::CallLanes(callee) => self.is_pure(callee),
            Op::Load(access) => access.space == Space::Constant && !access.volatile,
            other => other.is_pure() || *other == Op::Rare,
        };
        let is_pure = program.optimised(symbol).is_some_and(|body| body.insts().all(only_computes));
        self.purity.insert(symbol.clone(), is_pure);
        is_pure
    }

    /// The function with its own calls inlined.
    fn flattened(&mut self, symbol: &Symbol) -> Option<Rc<Function>> {
        if !self.flattened.contains_key(symbol) {
            let source = self.program.optimised(symbol)?;
            let mut out = Simplifier::new(&source.param_types(), source.result);
            let params = out.params();
            let was_flattening = std::mem::replace(&mut self.is_flattening, true);
            let result = self.call(&mut out, symbol, &params);
            self.is_flattening = was_flattening;
            let function = finish(out, result);
            self.error.is_none().then(|| self.flattened.insert(symbol.clone(), Rc::new(settle(function))));
        }
        self.flattened.get(symbol).cloned()
    }

    fn call_lanes(&mut self, out: &mut Simplifier, callee: &Symbol, args: &[Value], ty: Type) -> Option<Value> {
        let lanes = args.iter().map(|&arg| out.ty(arg).lanes).fold(ty.lanes, u16::max);
        let Some(body) = self.flattened(callee) else { return self.call(out, callee, args) };
        let works_on_vectors = |inst: &Inst| {
            let is_scalar = !inst.ty.is_vector() && inst.args.iter().all(|&arg| !body.ty(arg).is_vector());
            is_scalar && (inst.op.is_lanewise() || inst.op == Op::Bitcast)
        };
        if body.blocks.len() == 1 && body.insts().all(works_on_vectors) {
            let mut widen = |out: &mut Simplifier, inst: &Inst, args: &[Value]| {
                let args: Args = args.iter().map(|&arg| out.splat(arg, lanes)).collect();
                Some(out.emit(inst.op.clone(), &args, inst.ty.with_lanes(lanes)))
            };
            return copy_body(out, &body, args, &mut widen).map(|result| out.splat(result, lanes));
        }
        let mut resolve = |out: &mut Simplifier, inst: &Inst, args: &[Value]| self.expand(out, inst, args);
        if lanes > 4 && body.inst_count() * usize::from(lanes) > LARGEST_REPEATED_CALL {
            return call_in_loop(out, &body, args, lanes, &mut resolve);
        }
        let results: Vec<_> = (0..lanes)
            .filter_map(|lane| {
                let args: Args = args.iter().map(|&arg| out.extract(arg, lane)).collect();
                copy_body(out, &body, &args, &mut resolve)
            })
            .collect();
        (results.len() == lanes.into()).then(|| out.build(&results))
    }
}

fn call_in_loop(
    out: &mut Simplifier,
    body: &Function,
    args: &[Value],
    lanes: u16,
    rewrite: &mut Rewrite,
) -> Option<Value> {
    let private = Access::from(Space::Private);
    let array = |out: &mut Simplifier, ty: Type| out.add_slot(ty.bytes().into(), ty.scalar.bytes());
    let element = |out: &mut Simplifier, array, index, ty: Type| {
        let offset = out.binary_imm(BinaryOp::Mul, index, ty.scalar.bytes().into());
        out.binary(BinaryOp::PtrAdd, array, offset)
    };
    let mut in_memory = |&arg: &Value| {
        let stored = out.ty(arg).is_vector().then(|| array(out, out.ty(arg)))?;
        out.store(private, stored, arg);
        Some(stored)
    };
    let arrays: Vec<_> = args.iter().map(&mut in_memory).collect();
    let result_type = body.result.with_lanes(lanes);
    let results = (body.result != Type::VOID).then(|| array(out, result_type));
    repeat(out, lanes.into(), |out, index| {
        let pick = |(&arg, stored): (&Value, &Option<Value>)| {
            let (Some(stored), ty) = (*stored, out.ty(arg).element()) else { return arg };
            let address = element(out, stored, index, ty);
            out.load(private, address, ty)
        };
        let args: Args = args.iter().zip(&arrays).map(pick).collect();
        if let Some((result, results)) = copy_body(out, body, &args, rewrite).zip(results) {
            let address = element(out, results, index, body.result);
            out.store(private, address, result);
        }
    });
    results.map(|results| out.load(private, results, result_type))
}

/// Copies `bytes` bytes, or clears them if there is no source.
fn fill(out: &mut Simplifier, bytes: u64, to: (Value, Access), from: Option<(Value, Access)>) -> Option<Value> {
    let unit = Type::from(Scalar::int_of_bytes(1 << bytes.trailing_zeros().min(2))?);
    let move_unit = |out: &mut Simplifier, index| {
        let offset = out.binary_imm(BinaryOp::Mul, index, unit.bytes().into());
        let value = match from {
            Some((source, access)) => {
                let source = out.binary(BinaryOp::PtrAdd, source, offset);
                out.load(access, source, unit)
            }
            None => out.int(unit, 0),
        };
        let target = out.binary(BinaryOp::PtrAdd, to.0, offset);
        out.store(to.1, target, value);
    };
    match bytes / u64::from(unit.bytes()) {
        count @ ..=LONGEST_STRAIGHT_COPY => (0..count).for_each(|index| {
            let index = out.int(Type::I64, index as i64);
            move_unit(out, index);
        }),
        count => repeat(out, count, move_unit),
    }
    None
}

/// A loop that stays one, over the `i64` indices below `count`, which is at least 1.
fn repeat(out: &mut Simplifier, count: u64, body: impl FnOnce(&mut Simplifier, Value)) {
    let (header, zero) = (out.add_block(), out.int(Type::I64, 0));
    out.function_mut()[header].unroll = Unroll::Never;
    let index = out.add_param(header, Type::I64);
    out.jump(header, &[zero]);
    out.enter_loop(header);
    body(out, index);
    let next = out.binary_imm(BinaryOp::Add, index, 1);
    let goes_on = out.compare_imm(Condition::ULt, next, count as i64);
    let [again, done] = out.fork(goes_on);
    out.switch_to(again);
    out.jump(header, &[next]);
    out.switch_to(done);
}
