//! Splits the source's own vectors into scalars, which frees the lanes for work-items.
//!
//! Needs and keeps: a canonical function. Only a vector argument of the kernel stays whole.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Args, BinaryOp, Builder, Function, Inst, Location, Op, Space, Type, Value};

use crate::pipeline::settle;
use crate::rewrite::rebuild::rewrite;
use crate::rewrite::simplify::Simplifier;

/// `None` if there are none.
pub(super) fn scalarise(function: &Function) -> Option<Function> {
    let mut function = function.values.values().any(|inst| inst.ty.is_vector()).then(|| function.clone())?;
    split_params(&mut function);
    // Every vector becomes a `Build`, from which its users pick scalars, and then is unused.
    Some(settle(rewrite(&function, &mut split)))
}

fn split_params(function: &mut Function) {
    let nowhere = Location::default();
    for block in Cfg::new(function).order {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            for arg in std::mem::take(&mut edge.args) {
                let ty = function.ty(arg);
                if !ty.is_vector() {
                    edge.args.push(arg);
                    continue;
                }
                for lane in 0..ty.lanes {
                    let scalar = function.create(Op::Extract(lane), &[arg], ty.element(), nowhere);
                    function[block].insts.push(scalar);
                    edge.args.push(scalar);
                }
            }
        }
        function[block].terminator = terminator;
        for param in std::mem::take(&mut function[block].params) {
            let ty = function.ty(param);
            if !ty.is_vector() || block == Function::ENTRY {
                function[block].params.push(param);
                continue;
            }
            function[param].args = (0..ty.lanes).map(|_| function.add_param(block, ty.element())).collect();
            function[param].op = Op::Build;
            function[block].insts.insert(0, param);
        }
    }
}

fn lanes_of(out: &mut Simplifier, vector: Value) -> Vec<Value> {
    (0..out.ty(vector).lanes).map(|lane| out.extract(vector, lane)).collect()
}

fn split(out: &mut Simplifier, inst: &Inst, args: &[Value]) -> Option<Value> {
    let ty = args.iter().map(|&arg| out.ty(arg)).fold(inst.ty, |a, b| if b.lanes > a.lanes { b } else { a });
    if !ty.is_vector() {
        return None;
    }
    let lanes: Vec<_> = match inst.op {
        // Otherwise moves among the lanes of a vector argument could form a chain of any length.
        Op::Insert(_) | Op::Shuffle(_) => {
            let moved = out.emit(inst.op.clone(), args, inst.ty);
            lanes_of(out, moved)
        }
        Op::Bitcast => reinterpret(out, args[0], inst.ty),
        Op::Any | Op::All => {
            let op = if inst.op == Op::Any { BinaryOp::Or } else { BinaryOp::And };
            return lanes_of(out, args[0]).into_iter().reduce(|a, b| out.binary(op, a, b));
        }
        // As words, all of a pixel is read even if some channels are not used, which is the quicker.
        Op::Load(access) if ty.scalar.bytes() < 4 && ty.bytes().is_multiple_of(4) && access.space != Space::Private => {
            let load_word = |index| {
                let address = out.offset(args[0], 4 * i64::from(index));
                out.load(access, address, Type::I32)
            };
            let words: Vec<_> = (0..ty.bytes() / 4).map(load_word).collect();
            let words = out.build(&words);
            reinterpret(out, words, ty)
        }
        _ if inst.op.is_lanewise() || matches!(inst.op, Op::Load(_) | Op::Store(_)) => (0..ty.lanes)
            .map(|lane| {
                let mut args: Args = args.iter().map(|&arg| out.extract(arg, lane)).collect();
                if !inst.op.is_lanewise() {
                    args[0] = out.offset(args[0], i64::from(lane) * i64::from(ty.scalar.bytes()));
                }
                out.emit(inst.op.clone(), &args, inst.ty.element())
            })
            .collect(),
        _ => return None,
    };
    Some(if inst.ty == Type::VOID { lanes[0] } else { out.build(&lanes) })
}

/// The lanes of a bit cast.
pub(super) fn reinterpret(out: &mut impl Builder, value: Value, to: Type) -> Vec<Value> {
    let from = out.ty(value);
    let (source_int, target_int) = (from.scalar.as_int(), to.scalar.as_int());
    let (source_bits, target_bits) = (from.scalar.bits(), to.scalar.bits());
    let lane = |index: u32| {
        let (start, end) = (index * target_bits, (index + 1) * target_bits);
        let mut joined = None;
        for source in start / source_bits..end.div_ceil(source_bits) {
            let piece = out.extract(value, source as u16);
            let mut piece = out.bitcast(piece, source_int.into());
            piece = out.binary_imm(BinaryOp::LShr, piece, (start % source_bits).into());
            piece = out.resize(piece, target_int, false);
            piece = out.binary_imm(BinaryOp::Shl, piece, (source * source_bits).saturating_sub(start).into());
            joined = Some(joined.map_or(piece, |low| out.binary(BinaryOp::Or, low, piece)));
        }
        joined.map(|joined| out.bitcast(joined, to.element()))
    };
    (0..to.lanes.into()).filter_map(lane).collect()
}
