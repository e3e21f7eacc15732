//! Whole programs: control flow, masks that cross blocks, accesses that alias, more values than registers, and calls.

use oxcl_ir::{BinaryOp, Builder, Cast, Condition, Edge, Op, Scalar, Spread, Terminator, Type, Value};
use oxcl_os::kernel_abi;

use super::arithmetic::{Signature, operand_types, operations};
use super::harness::{Case, GLOBAL, call, compile_all, numbers, one_of};

/// The first bytes of a program's memory, which its accesses share.
const SHARED_BYTES: u32 = 4096;

/// The values that a block may use.
struct Pool<'a> {
    case: &'a mut Case,
    values: Vec<Value>,
}

impl Pool<'_> {
    fn any(&mut self, ty: Type) -> Value {
        let fitting: Vec<_> = self.values.iter().copied().filter(|&value| self.case.code.ty(value) == ty).collect();
        match self.case.rng.u8(..12) {
            0 => self.case.constant(ty, true),
            1 if ty.scalar.is_int() => self.case.code.int(ty, self.case.rng.i64(-1..2)),
            choice if choice == 2 || fitting.is_empty() => self.case.input(ty),
            choice if choice < 7 => fitting[fitting.len() - 1],
            _ => one_of(&mut self.case.rng, &fitting),
        }
    }

    /// A load, store, gather or scatter that overlaps others, with computed indices and mask.
    fn access(&mut self, field: Type) {
        let (rng, size) = (&mut self.case.rng, field.scalar.bytes() as u8);
        let (stores, is_masked) = (rng.bool(), field.is_vector() && rng.bool());
        let (form, fields) = if field.is_vector() { (rng.u8(..4), one_of(rng, &[1, 1, 1, 2, 3, 4])) } else { (0, 1) };
        let fields = if form < 2 { 1 } else { fields };
        let (ty, mut spread) = (field.with_lanes(field.lanes * u16::from(fields)), Spread { scale: 1, fields });
        let mut args = vec![self.case.code.offset(self.case.start, i64::from(SHARED_BYTES / 2) + rng.i64(-16..16))];
        if form == 2 {
            let step = i64::from(size * (fields + rng.u8(..3)));
            args.push(self.case.code.int(Type::I64, if rng.bool() { step } else { -step }));
        } else if form == 3 {
            spread.scale = size;
            args.push(self.distinct_indices(field.lanes, fields.into()));
        }
        let is_spread = args.len() == 2;
        if stores {
            let stored = self.any(ty);
            args.push(self.case.without_nans(stored));
        }
        let mask = is_masked.then(|| self.any(field.with_scalar(Scalar::Bool)));
        args.extend(mask);
        let code = &mut self.case.code;
        if stores {
            code.emit(if is_spread { Op::Scatter(GLOBAL, spread) } else { Op::Store(GLOBAL) }, &args, Type::VOID);
            return;
        }
        let mut loaded = code.emit(if is_spread { Op::Gather(GLOBAL, spread) } else { Op::Load(GLOBAL) }, &args, ty);
        if fields > 1 {
            let first = self.case.rng.u16(..u16::from(fields)) * field.lanes;
            loaded = code.shuffle(&[loaded], first..first + field.lanes);
        }
        if let Some(mask) = mask {
            let otherwise = self.any(field);
            loaded = self.case.code.select(mask, loaded, otherwise);
        }
        self.values.push(loaded);
    }

    /// Multiples of `apart`, within 32 of them on either side of zero.
    fn distinct_indices(&mut self, lanes: u16, apart: i64) -> Value {
        let (key, code) = (self.any(Type::I32), &mut self.case.code);
        let (key, order) = (code.binary_imm(BinaryOp::AShr, key, 26), (0..lanes.into()).collect::<Vec<_>>());
        let (keys, order) =
            (code.splat(key, lanes), code.function.constant_lanes(Type::new(Scalar::I32, lanes), &order));
        let items = code.binary(BinaryOp::Xor, keys, order);
        let indices = code.binary_imm(BinaryOp::Mul, items, apart);
        code.resize(indices, one_of(&mut self.case.rng, &[Scalar::I32, Scalar::I64]), true)
    }

    fn grow(&mut self, signatures: &[Signature], lanes: u16) {
        let signature = one_of(&mut self.case.rng, signatures);
        let ty = Type::new(signature.1, lanes);
        let lane = self.case.rng.u16(..lanes);
        let (op, types, result) = match self.case.rng.u8(..32) {
            0 => (Op::Splat, vec![ty.element()], ty),
            1 => (Op::Extract(lane), vec![ty], ty.element()),
            2 => (Op::Insert(lane), vec![ty, ty.element()], ty),
            3 => (Op::Build, vec![ty.element(); lanes.into()], ty),
            4 => (one_of(&mut self.case.rng, &[Op::Any, Op::All]), vec![ty.with_scalar(Scalar::Bool)], Type::BOOL),
            5 => (Op::MaskBits, vec![ty.with_scalar(Scalar::Bool)], Type::I64),
            6 => (Op::Select, vec![Type::BOOL, ty, ty], ty),
            7 => {
                let value = self.any(ty);
                return self.case.output(value);
            }
            24 => {
                let (first, step) = (self.case.rng.u16(..2 * lanes), self.case.rng.u16(..4));
                (Op::Shuffle((0..lanes).map(|at| (first + at * step) % (2 * lanes)).collect()), vec![ty, ty], ty)
            }
            25 if ty.scalar != Scalar::Bool => {
                let (value, to) = (self.any(ty), one_of(&mut self.case.rng, signatures).1);
                let count = ty.bytes() / to.bytes().max(1);
                let to = if count * to.bytes() == ty.bytes() { Type::new(to, count as u16) } else { ty };
                let value = self.case.without_nans(value);
                let cast = self.case.code.bitcast(value, to);
                let lane = self.case.code.extract(cast, lane % to.lanes);
                return self.values.extend([cast, lane]);
            }
            choice @ 26.. if ty.scalar != Scalar::Bool => {
                return self.access(if choice < 28 { ty.element() } else { ty });
            }
            choice => {
                let lanes = if choice < 14 { 1 } else { lanes };
                (signature.0.clone(), operand_types(&signature, lanes), Type::new(signature.2, lanes))
            }
        };
        let args: Vec<_> = types.into_iter().map(|ty| self.any(ty)).collect();
        self.values.push(self.case.code.emit(op, &args, result));
    }
}

/// Blocks that branch to each other at random, often irreducibly, until their fuel runs out.
fn program(seed: u64, all: &[Signature]) {
    let mut case = Case::new(seed);
    case.reserve(SHARED_BYTES);
    let lanes = one_of(&mut case.rng, &[2, 3, 4, 8, 8, 16, 16, 32]);
    let mut scalars = vec![Scalar::Bool, Scalar::I32, one_of(&mut case.rng, &[Scalar::F32, Scalar::F64, Scalar::I64])];
    scalars.extend(case.rng.choice(numbers().collect::<Vec<_>>()));
    let is_defined = |op: &Op| !matches!(op, Op::Cast(Cast::FloatToSint | Cast::FloatToUint));
    let signatures: Vec<_> = all
        .iter()
        .filter(|(op, from, to)| is_defined(op) && scalars.contains(from) && scalars.contains(to))
        .cloned()
        .collect();
    let state: Vec<_> = (0..case.rng.u8(2..12))
        .map(|_| Type::new(one_of(&mut case.rng, &scalars), one_of(&mut case.rng, &[1, lanes])))
        .collect();
    let blocks: Vec<_> = (0..case.rng.u8(2..6)).map(|_| case.code.add_block()).collect();
    let (exit, mut invariants) = (blocks[0], Vec::new());
    for &block in &blocks {
        [Type::I32].iter().chain(&state).for_each(|&ty| _ = case.code.add_param(block, ty));
        case.code.function[block].cold = case.rng.u8(..5) == 0;
    }
    for &block in [oxcl_ir::Function::ENTRY].iter().chain(&blocks[1..]) {
        case.code.switch_to(block);
        let is_entry = invariants.is_empty();
        let params = case.code.function[block].params.clone();
        let fuel =
            if is_entry { case.code.int(Type::I32, 9) } else { case.code.binary_imm(BinaryOp::Sub, params[0], 1) };
        let mut pool = Pool { case: &mut case, values: [&invariants, &params[1..]].concat() };
        (0..pool.case.rng.u8(8..40)).for_each(|_| pool.grow(&signatures, lanes));
        let edge = |pool: &mut Pool, to| Edge {
            to,
            args: [fuel].into_iter().chain(state.iter().map(|&ty| pool.any(ty))).collect(),
        };
        let targets = [(); 2].map(|()| one_of(&mut pool.case.rng, &blocks[1..]));
        let (leave, condition, onward) =
            (edge(&mut pool, exit), pool.any(Type::BOOL), targets.map(|to| edge(&mut pool, to)));
        if is_entry {
            invariants = [&pool.values[..], &[fuel]].concat();
        }
        let (is_spent, choice) = (case.code.compare_imm(Condition::Eq, fuel, 0), case.code.add_block());
        case.code.branch(is_spent, leave, choice.into());
        case.code.switch_to(choice);
        case.code.terminate(if case.rng.bool() {
            Terminator::Branch(condition, onward)
        } else {
            Terminator::Jump(onward[0].clone())
        });
    }
    case.code.switch_to(exit);
    case.code.function[exit].params.clone().into_iter().for_each(|param| case.output(param));
    case.check(4, false);
}

#[test]
fn random_programs_match_the_reference() {
    let all = operations();
    (0..200).for_each(|seed| program(seed, &all));
}

/// Formulas of loaded bytes and shorts, as long as they stay in narrow lanes, and a little longer.
fn narrow_formulas(seed: u64, signatures: &[Signature]) {
    let mut case = Case::new(seed);
    let lanes = one_of(&mut case.rng, &[2, 4, 8, 16, 16, 32, 32, 64]);
    let mut values = Vec::new();
    for scalar in [Scalar::I8, Scalar::I8, Scalar::I16] {
        let (count, run) = (one_of(&mut case.rng, &[1, 1, 2, lanes / 2, lanes / 4]).max(1), case.rng.u16(1..9));
        let parts: Vec<_> = (0..count).map(|_| case.input(Type::new(scalar, lanes / count))).collect();
        let whole = match parts[..] {
            [only] if run > 4 => only,
            _ if count == lanes => case.code.emit(Op::Build, &parts, Type::new(scalar, lanes)),
            _ => case.code.shuffle(&parts, (0..lanes).map(|lane| (lane + 2 * run) % lanes)),
        };
        values.extend([whole, case.code.resize(whole, Scalar::I32, case.rng.bool())]);
    }
    for _ in 0..case.rng.u8(2..24) {
        let signature = one_of(&mut case.rng, signatures);
        let operand = |(index, ty): (usize, Type)| {
            let fitting: Vec<_> = values.iter().copied().filter(|&value| case.code.ty(value) == ty).collect();
            let constant =
                one_of(&mut case.rng, &[-32768, -129, -2, 1, 2, 3, 7, 8, 15, 16, 128, 255, 257, 32767, 65535]);
            let made = case.rng.choice(fitting).filter(|_| index == 0 || case.rng.bool());
            made.unwrap_or_else(|| case.code.int(ty, constant))
        };
        let args: Vec<_> = operand_types(&signature, lanes).into_iter().enumerate().map(operand).collect();
        values.push(case.code.emit(signature.0, &args, Type::new(signature.2, lanes)));
    }
    values.into_iter().for_each(|value| case.output(value));
    case.check(8, false);
}

#[test]
fn formulas_of_narrow_numbers_match_the_reference() {
    use BinaryOp::*;
    let is_small = |scalar: &Scalar| !scalar.is_float() && scalar.bits() <= 32;
    let is_cheap = |op: &Op| match op {
        Op::Binary(op) => !matches!(op, SDiv | UDiv | SRem | URem | SMulHi | UMulHi | Rotl),
        Op::Unary(op) => *op == oxcl_ir::UnaryOp::Abs,
        _ => true,
    };
    let mut signatures = operations();
    signatures.retain(|(op, from, to)| is_cheap(op) && is_small(from) && is_small(to));
    let on_words: Vec<_> = signatures.iter().filter(|signature| signature.1 == Scalar::I32).cloned().collect();
    (0..100).for_each(|seed| narrow_formulas(seed, if seed % 2 == 0 { &signatures } else { &on_words }));
}

#[test]
fn frames_of_many_pages_work() {
    let mut case = Case::new(0);
    let ty = Type::new(Scalar::I32, 64);
    let values: Vec<_> = (0..50).map(|_| case.input(ty)).collect();
    case.code.emit(Op::Fence, &[], Type::VOID);
    values.into_iter().for_each(|value| case.output(value));
    let mut function = case.code.function.clone();
    function[case.code.block].terminator = Terminator::Return(None);
    // Of the 12,800 bytes, registers hold up to 2,048.
    assert!(compile_all(&function).iter().all(|(_, code)| (10_000..16_000).contains(&code.frame_bytes())));
    case.check(1, false);
}

#[test]
fn host_calls_pass_their_arguments_and_keep_live_values() {
    kernel_abi! {
        fn mix(a: u8, b: f32, c: i64, d: f64, e: i32, f: bool) -> f64 {
            [a.into(), b.into(), c as f64, d, e.into(), f64::from(u8::from(f))]
                .iter()
                .fold(0.0, |sum, digit| sum * 10.0 + digit)
        }
    }
    let mut case = Case::new(0);
    let (code, ty) = (&mut case.code, Type::new(Scalar::F64, 8));
    let live = code.load(GLOBAL, case.start, ty);
    let live = code.binary(BinaryOp::FAdd, live, live);
    let args = [
        code.int(Type::PTR, mix as *const () as i64),
        code.int(Type::I8, 6),
        code.float(Type::F32, 5.0),
        code.int(Type::I64, 4),
        code.extract(live, 7),
        code.int(Type::I32, 2),
        code.int(Type::BOOL, 1),
    ];
    let result = code.emit(Op::CallHost, &args, Type::F64);
    let result = code.splat(result, 8);
    let sum = code.binary(BinaryOp::FAdd, live, result);
    code.store(GLOBAL, case.start, sum);
    code.terminate(Terminator::Return(None));
    for (name, code) in compile_all(&code.function) {
        let mut memory = [1.5f64; 8];
        call(&code, memory.as_mut_ptr().cast());
        assert_eq!(memory, [654_324.0; 8], "{name}");
    }
}
