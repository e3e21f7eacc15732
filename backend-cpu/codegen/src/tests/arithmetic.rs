//! Every lane-wise operation, on every type and on several lane counts.

use oxcl_ir::{BinaryOp, Builder, Cast, Condition, Op, Scalar, Type, UnaryOp, Value};
use strum::IntoEnumIterator;

use super::harness::{Case, FLOATS, INTS, numbers, one_of};

/// An operation, with the type of its operands and that of its result.
pub type Signature = (Op, Scalar, Scalar);

pub fn operations() -> Vec<Signature> {
    let kinds = |is_float| if is_float { &FLOATS[..] } else { &INTS[..] }.iter().copied();
    let mut all = Vec::new();
    for op in UnaryOp::iter() {
        let is_int = matches!(op, UnaryOp::Abs | UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount);
        all.extend(kinds(!is_int).map(|scalar| (Op::Unary(op), scalar, scalar)));
    }
    for op in BinaryOp::iter() {
        let scalars = kinds(op.is_float()).filter(|&scalar| op != BinaryOp::PtrAdd || scalar == Scalar::I64);
        all.extend(scalars.map(|scalar| (Op::Binary(op), scalar, scalar)));
    }
    all.extend([BinaryOp::And, BinaryOp::Or, BinaryOp::Xor].map(|op| (Op::Binary(op), Scalar::Bool, Scalar::Bool)));
    for condition in Condition::iter() {
        all.extend(kinds(condition.is_float()).map(|scalar| (Op::Compare(condition), scalar, Scalar::Bool)));
    }
    all.extend(FLOATS.into_iter().flat_map(|scalar| [(Op::Fma, scalar, scalar), (Op::MulAdd, scalar, scalar)]));
    all.extend(numbers().chain([Scalar::Bool]).map(|scalar| (Op::Select, scalar, scalar)));
    for (from, to) in numbers().chain([Scalar::Bool]).flat_map(|from| numbers().map(move |to| (from, to))) {
        let casts: &[Cast] = match (from.is_float(), to.is_float()) {
            _ if from == to || from == Scalar::Bool && to.is_float() => &[],
            (true, true) => &[Cast::FloatToFloat],
            (true, false) => &[Cast::FloatToSint, Cast::FloatToUint],
            (false, true) => &[Cast::SintToFloat, Cast::UintToFloat],
            _ if from.bits() < to.bits() => &[Cast::Zext, Cast::Sext],
            _ => &[Cast::Narrow],
        };
        all.extend(casts.iter().map(|&cast| (Op::Cast(cast), from, to)));
    }
    all
}

pub fn operand_types((op, from, _): &Signature, lanes: u16) -> Vec<Type> {
    let ty = Type::new(*from, lanes);
    match op {
        Op::Unary(_) | Op::Cast(_) => vec![ty],
        Op::Binary(_) | Op::Compare(_) => vec![ty; 2],
        Op::Select => vec![ty.with_scalar(Scalar::Bool), ty, ty],
        _ => vec![ty; 3],
    }
}

/// An operand in one of the forms that have instructions or expansions of their own.
fn operand(case: &mut Case, ty: Type, form: u8) -> Value {
    match form {
        0 => case.constant(ty, true),
        1 => case.constant(ty, false),
        2 => {
            let scalar = case.input(ty.element());
            case.code.splat(scalar, ty.lanes)
        }
        3 | 4 if ty.scalar.is_int() => {
            let other = ty.with_scalar(one_of(&mut case.rng, &INTS));
            let other = case.input(other);
            case.code.resize(other, ty.scalar, form == 3)
        }
        3 if ty.scalar.is_float() => {
            let plain = case.input(ty);
            case.code.unary(UnaryOp::FNeg, plain)
        }
        _ => case.input(ty),
    }
}

#[test]
fn every_operation_matches_the_reference() {
    for (seed, signature) in operations().into_iter().enumerate() {
        let mut case = Case::new(seed as u64);
        let plain = [1, 2, 3, 4, 8, 16, 64].map(|lanes| (lanes, true));
        for (lanes, is_plain) in
            plain.into_iter().chain([1, 8, 1, 16, 32].repeat(3).into_iter().map(|lanes| (lanes, false)))
        {
            let args: Vec<_> = (operand_types(&signature, lanes).into_iter())
                .map(|ty| {
                    let form = if is_plain { u8::MAX } else { case.rng.u8(..7) };
                    operand(&mut case, ty, form)
                })
                .collect();
            let result = case.code.emit(signature.0.clone(), &args, Type::new(signature.2, lanes));
            case.output(result);
        }
        case.check(40, false);
    }
}

/// An integer whose bits the legaliser can bound, with the bound near a width at which some rewrite changes.
fn bounded(case: &mut Case, ty: Type) -> Value {
    use BinaryOp::*;
    let width = i64::from(ty.scalar.bits());
    let edge = one_of(&mut case.rng, &[5, 8, 16, 23, 32, 53, width - 1]);
    let bits = (edge + case.rng.i64(-1..2)).clamp(1, width - 1);
    let (whole, ones) = (case.input(ty), i64::MAX >> (63 - bits));
    match case.rng.u8(..8) {
        0 | 1 => case.code.binary_imm(one_of(&mut case.rng, &[And, UMin, SMin, SMax]), whole, ones),
        2..5 => case.code.binary_imm(one_of(&mut case.rng, &[LShr, AShr]), whole, width - bits),
        5 => case.code.int(ty, one_of(&mut case.rng, &[ones, !ones, ones.wrapping_add(1)])),
        _ => {
            let [a, b] = [(); 2].map(|()| bounded(case, ty));
            case.code.binary(one_of(&mut case.rng, &[Add, Mul, Or, Shl, LShr, SMin, SMax, UMin, UMax]), a, b)
        }
    }
}

#[test]
fn operations_on_bounded_integers_match_the_reference() {
    for (seed, signature) in operations().into_iter().filter(|signature| signature.1.is_int()).enumerate() {
        let mut case = Case::new(seed as u64);
        for lanes in [1, 4, 4, 8].repeat(4) {
            let operand = |ty: Type| if ty.scalar.is_int() { bounded(&mut case, ty) } else { case.input(ty) };
            let args: Vec<_> = operand_types(&signature, lanes).into_iter().map(operand).collect();
            let result = case.code.emit(signature.0.clone(), &args, Type::new(signature.2, lanes));
            case.output(result);
        }
        case.check(30, false);
    }
}

#[test]
fn conversions_out_of_range_do_not_depend_on_the_lane_count() {
    let is_float_to_int = |(op, ..): &Signature| matches!(op, Op::Cast(Cast::FloatToSint | Cast::FloatToUint));
    for (seed, (op, from, to)) in operations().into_iter().filter(is_float_to_int).enumerate() {
        let mut case = Case::new(seed as u64);
        let floats = case.input(Type::new(from, 8));
        let whole = case.code.emit(op.clone(), &[floats], Type::new(to, 8));
        let singles: Vec<_> = (0..8)
            .map(|lane| {
                let float = case.code.extract(floats, lane);
                case.code.emit(op.clone(), &[float], to.into())
            })
            .collect();
        let singles = case.code.build(&singles);
        let agree = case.code.compare(Condition::Eq, whole, singles);
        case.require(agree);
        case.check(50, false);
    }
}

#[test]
fn divisions_through_floats_are_exact_at_their_limits() {
    for (scalar, bits) in [
        (Scalar::I32, 22),
        (Scalar::I32, 23),
        (Scalar::I32, 24),
        (Scalar::I32, 31),
        (Scalar::I64, 52),
        (Scalar::I64, 53),
    ] {
        let mut case = Case::new(bits);
        let [a, b] = [(); 2].map(|()| {
            let whole = case.input(Type::new(scalar, 8));
            case.code.binary_imm(BinaryOp::And, whole, (1 << bits) - 1)
        });
        for op in [BinaryOp::SDiv, BinaryOp::UDiv, BinaryOp::SRem, BinaryOp::URem] {
            let result = case.code.binary(op, a, b);
            case.output(result);
        }
        case.check(300, false);
    }
}

#[test]
fn bitcasts_keep_the_bytes() {
    for (seed, (from, to)) in numbers().flat_map(|from| numbers().map(move |to| (from, to))).enumerate() {
        let mut case = Case::new(seed as u64);
        for bytes in [2, 4, 6, 8, 16, 24, 64].into_iter().filter(|bytes| bytes % from.bytes().max(to.bytes()) == 0) {
            let value = case.input(Type::new(from, (bytes / from.bytes()) as u16));
            let cast = case.code.bitcast(value, Type::new(to, (bytes / to.bytes()) as u16));
            case.output(cast);
        }
        case.check(4, false);
    }
}

#[test]
fn shuffles_pick_their_lanes() {
    for seed in 0..150 {
        let mut case = Case::new(seed);
        let scalar =
            one_of(&mut case.rng, &[Scalar::Bool, Scalar::I8, Scalar::F16, Scalar::I32, Scalar::F32, Scalar::F64]);
        for _ in 0..8 {
            let length = |case: &mut Case| one_of(&mut case.rng, &[2, 3, 4, 4, 8, 8, 8, 16, 16, 32]);
            let sources: Vec<_> = (0..case.rng.u8(1..4))
                .map(|_| {
                    let (lanes, form) = (length(&mut case), case.rng.u8(..16));
                    operand(&mut case, Type::new(scalar, lanes), form)
                })
                .collect();
            let total: u16 = sources.iter().map(|&source| case.code.ty(source).lanes).sum();
            // Runs, strides and patterns that repeat in each half reach the special instructions.
            let (lanes, run, period) =
                (length(&mut case), one_of(&mut case.rng, &[1, 1, 2, 4]), one_of(&mut case.rng, &[2, 4, 16]));
            let starts: Vec<_> = (0..32).map(|_| case.rng.u16(..total) / run * run).collect();
            let pick =
                |lane: u16| (starts[usize::from(lane % period / run)] + lane % run + lane / period * period) % total;
            let shuffled = case.code.shuffle(&sources, (0..lanes).map(pick));
            case.output(shuffled);
        }
        case.check(2, false);
    }
}
