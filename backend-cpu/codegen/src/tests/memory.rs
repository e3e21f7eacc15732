//! Every form of access, with its first or last byte next to a guard page and lanes that are off beyond it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use oxcl_ir::{AtomicOp, BinaryOp, Builder, Condition, Op, Scalar, Space, Spread, Type, Value};
use strum::IntoEnumIterator;

use super::arithmetic::{operand_types, operations};
use super::harness::{Case, GLOBAL, call, compile_all, numbers, one_of};

/// Where the items lie, in bytes from the base, and the operand that says so.
enum Layout {
    Contiguous,
    Step { bytes: i64, known: bool },
    Indices { scale: u8, stored: Scalar, extension: Option<bool> },
}

fn layout(case: &mut Case, scalar: Scalar, fields: u16, stores: bool) -> Layout {
    let (size, rng) = (i64::from(scalar.bytes()), &mut case.rng);
    let item = size * i64::from(fields);
    match rng.u8(..8) {
        0..2 if fields == 1 => Layout::Contiguous,
        0..5 => {
            let overlap = if stores { item } else { rng.i64(0..item) };
            let bytes =
                one_of(rng, &[item, item, item, item + size, 2 * item, 3 * item, item + 1, item + 200, overlap]);
            Layout::Step { bytes: if rng.u8(..4) == 0 { -bytes } else { bytes }, known: rng.u8(..5) > 0 }
        }
        _ => {
            let forms =
                [(Scalar::I32, None), (Scalar::I64, None), (Scalar::I32, Some(true)), (Scalar::I32, Some(false))];
            let (stored, extension) = one_of(rng, &forms);
            Layout::Indices { scale: one_of(rng, &[1, 2, 4, 8]), stored, extension }
        }
    }
}

fn access(seed: u64) {
    let mut case = Case::new(seed);
    let scalar = case.rng.choice(numbers().chain([Scalar::F32; 3]).collect::<Vec<_>>()).unwrap();
    let count = one_of(&mut case.rng, &[2, 3, 4, 4, 8, 8, 8, 16, 16, 64]);
    let fields = if count == 64 { 1 } else { one_of(&mut case.rng, &[1, 1, 1, 1, 2, 2, 3, 4, 4, 7, 8]) };
    let (stores, at_start) = (case.rng.bool(), case.rng.bool());
    let (ty, item_bytes) = (Type::new(scalar, count * fields), i64::from(scalar.bytes()) * i64::from(fields));
    let layout = layout(&mut case, scalar, fields, stores);
    let (mut indices, unit): (Vec<i64>, i64) = match layout {
        Layout::Contiguous => ((0..count.into()).collect(), item_bytes),
        Layout::Step { bytes, .. } => ((0..count.into()).collect(), bytes),
        Layout::Indices { scale, extension, .. } => {
            let first = if extension == Some(false) { (1 << 31) - 20 } else { -20 };
            let apart = (item_bytes + i64::from(scale) - 1) / i64::from(scale);
            ((0..count.into()).map(|item: i64| first + item * apart).collect(), scale.into())
        }
    };
    if matches!(layout, Layout::Indices { .. }) {
        case.rng.shuffle(&mut indices);
    }
    let density = one_of(&mut case.rng, &[None, None, None, Some(0), Some(2), Some(6), Some(8)]);
    let on: Vec<u64> = (0..count).map(|_| density.is_none_or(|eighths| case.rng.u8(..8) < eighths).into()).collect();
    let accessed = || indices.iter().zip(&on).filter(|(_, on)| **on == 1).map(|(index, _)| index * unit);
    let (lowest, end) = (accessed().min().unwrap_or(0), accessed().max().map_or(0, |last| last + item_bytes));
    let span = (end - lowest) as usize;

    // The accessed bytes come first, or after room for the other operands.
    let at = if at_start { 0 } else { 4096 };
    case.used_bytes = if at_start { span } else { 0 };
    let mut args = vec![case.code.offset(case.start, at - lowest)];
    let mut spread = Spread { scale: 1, fields: fields as u8 };
    match layout {
        Layout::Contiguous => {}
        Layout::Step { bytes, known: true } => args.push(case.code.int(Type::I64, bytes)),
        Layout::Step { bytes, known: false } => args.push(case.opaque(Scalar::I64, &[bytes as u64])),
        Layout::Indices { scale, stored, extension } => {
            let step = case.opaque(stored, &indices.iter().map(|&index| index as u64).collect::<Vec<_>>());
            args.push(extension.map_or(step, |signed| case.code.resize(step, Scalar::I64, signed)));
            spread.scale = scale;
        }
    }
    let is_spread = args.len() == 2;
    args.extend(stores.then(|| case.input(ty)));
    let mask = density.map(|_| mask(&mut case, &on));
    args.extend(mask);
    if stores {
        case.code.emit(if is_spread { Op::Scatter(GLOBAL, spread) } else { Op::Store(GLOBAL) }, &args, Type::VOID);
    } else {
        let mut loaded =
            case.code.emit(if is_spread { Op::Gather(GLOBAL, spread) } else { Op::Load(GLOBAL) }, &args, ty);
        if let Some(mask) = mask {
            let (mask, zero) =
                (case.code.shuffle(&[mask], (0..ty.lanes).map(|lane| lane % count)), case.code.int(ty, 0));
            loaded = case.code.select(mask, loaded, zero);
        }
        case.output(loaded);
    }
    if !at_start {
        case.used_bytes = at as usize + span;
    }
    case.check(1, at_start);
}

fn mask(case: &mut Case, on: &[u64]) -> Value {
    let scalar = one_of(&mut case.rng, &[Scalar::I32, Scalar::I64]);
    let flags = case.opaque(scalar, on);
    case.code.compare_imm(Condition::Ne, flags, 0)
}

#[test]
fn accesses_touch_their_bytes_alone() {
    (0..1200).for_each(access);
}

/// An instruction's memory operand may be wider than the load that it stands for.
#[test]
fn operands_are_read_no_further_than_their_last_byte() {
    const BYTES: u32 = 1024;
    let last = |case: &mut Case, ty: Type| {
        if ty.scalar == Scalar::Bool {
            return case.input(ty);
        }
        let address = case.code.offset(case.start, (BYTES - ty.bytes()).into());
        case.code.load(GLOBAL, address, ty)
    };
    let check = |seed: usize, operations: &[(Op, Vec<Type>, Type)]| {
        let mut case = Case::new(seed as u64);
        for (op, types, result) in operations {
            let args: Vec<_> = types.iter().map(|&ty| last(&mut case, ty)).collect();
            let result = case.code.emit(op.clone(), &args, *result);
            case.output(result);
        }
        case.used_bytes = BYTES as usize;
        case.check(2, false);
    };
    for (seed, signature) in operations().into_iter().enumerate() {
        let on = |lanes| (signature.0.clone(), operand_types(&signature, lanes), Type::new(signature.2, lanes));
        check(seed, &[1, 2, 3, 4, 8].map(on));
    }
    for (seed, ty) in numbers().flat_map(|scalar| [2, 4, 8].map(|lanes| Type::new(scalar, lanes))).enumerate() {
        let (lane, long) = (ty.element(), ty.with_lanes(16));
        let moves = [
            (Op::Splat, vec![lane], ty),
            (Op::Build, vec![lane; ty.lanes.into()], ty),
            (Op::Extract(ty.lanes - 1), vec![ty], lane),
            (Op::Insert(0), vec![ty, lane], ty),
            (Op::Insert(1), vec![ty, lane], ty),
            (Op::Shuffle((0..16).map(|at| at % ty.lanes).collect()), vec![ty], long),
            (Op::Shuffle((0..16).map(|at| at * 3 % (2 * ty.lanes)).collect()), vec![ty, ty], long),
        ];
        check(seed, &moves);
    }
}

#[test]
fn a_loop_on_a_volatile_load_sees_another_thread() {
    // It gives up after some seconds, and stores whether the first word has changed in the second.
    let wait = "function {
        block0(v0: i64):
            v1 = load.i32<global volatile> v0
            jump block1(0)
        block1(v2: i64):
            v3 = load.i32<global volatile> v0
            v4 = ne.bool v3, v1
            v5 = eq.bool v2, 0x400000000
            v6 = or.bool v4, v5
            v7 = add.i64 v2, 1
            branch v6, block2, block1(v7)
        block2:
            v8 = zext.i32 v4
            v9 = ptradd.i64 v0, 4
            store<global> v9, v8
            return
        }";
    for (name, code) in compile_all(&wait.parse().unwrap()) {
        let words = [0, 0].map(AtomicU32::new);
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| call(&code, words.as_ptr().cast_mut().cast()));
            while !waiter.is_finished() {
                words[0].fetch_add(1, Relaxed);
                std::thread::yield_now();
            }
        });
        assert_eq!(words[1].load(Relaxed), 1, "{name}");
    }
}

#[test]
fn addresses_are_summed() {
    for seed in 0..60 {
        let mut case = Case::new(seed);
        let (mut address, mut offset) = (case.reserve(64), 0i64);
        for _ in 0..case.rng.u8(1..4) {
            let (index, factor) = (case.rng.i64(-9..9), one_of(&mut case.rng, &[1, 2, 3, 4, 8, 16, 1 << 33]));
            let bias = one_of(&mut case.rng, &[0, 5, -7, 1 << 30]);
            let narrow = case.opaque(Scalar::I32, &[index as u64]);
            let long = case.code.resize(narrow, Scalar::I64, true);
            let biased = case.code.binary_imm(BinaryOp::Add, long, bias);
            let bytes = case.code.binary_imm(BinaryOp::Mul, biased, factor);
            address = case.code.binary(BinaryOp::PtrAdd, address, bytes);
            offset = offset.wrapping_add((index + bias).wrapping_mul(factor));
        }
        let address = case.code.offset(address, 24i64.wrapping_sub(offset));
        let loaded = case.code.load(GLOBAL, address, Type::new(Scalar::I32, 8));
        case.output(loaded);
        case.check(1, true);
    }
}

#[test]
fn atomics_give_the_old_value_and_store_the_new() {
    for scalar in [Scalar::I32, Scalar::I64] {
        let mut case = Case::new(0);
        for op in AtomicOp::iter().chain([AtomicOp::CompareExchange; 3]) {
            let (cell, [first, second]) = (case.reserve(8), [(); 2].map(|()| case.input(scalar.into())));
            case.code.store(GLOBAL, cell, first);
            let args = match op {
                AtomicOp::Load => vec![cell],
                AtomicOp::CompareExchange => vec![cell, one_of(&mut case.rng, &[first, second]), second],
                _ => vec![cell, second],
            };
            let ty = if op == AtomicOp::Store { Type::VOID } else { scalar.into() };
            let old = case.code.emit(Op::Atomic(op, Space::Global), &args, ty);
            case.code.emit(Op::Fence, &[], Type::VOID);
            if ty != Type::VOID {
                case.output(old);
            }
        }
        case.check(20, true);
    }
}
