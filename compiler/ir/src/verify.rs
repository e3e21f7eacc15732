//! The check that a function is well formed.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::text::InstText;
use crate::{
    AtomicOp, BinaryOp, Block, Cast, Function, Op, Scalar, Spread, SubGroupOp, Terminator, Type, UnaryOp, Value,
};

/// Checks types, edges and dominance in the blocks that the entry reaches. The error names the first fault.
pub fn verify(function: &Function) -> Result<(), String> {
    check_indices(function)?;
    let cfg = Cfg::new(function);
    let places = find_places(function, &cfg)?;
    let check_use = |value: Value, block: Block, position: usize| {
        let inst = function.values.get(value).ok_or_else(|| format!("{value} does not exist"))?;
        match places[value] {
            _ if inst.ty.scalar == Scalar::Void => Err(format!("{value} has no result")),
            _ if inst.op.is_const() => {
                ensure(is_valid_constant(&inst.op, inst.ty), || format!("{value} is not a constant of {}", inst.ty))
            }
            None => Err(format!("{value} is in no reachable block")),
            Some((home, at)) => {
                let dominates = if home == block { at < position } else { cfg.dominates(home, block) };
                ensure(dominates, || format!("{value} of {home} does not dominate its use"))
            }
        }
    };
    for &block in &cfg.order {
        let data = &function[block];
        for (index, &value) in data.insts.iter().enumerate() {
            let inst = &function[value];
            let fault = |reason| format!("{block}: `{}`: {reason}", InstText(function, value));
            inst.args.iter().try_for_each(|&arg| check_use(arg, block, index + 1)).map_err(fault)?;
            let args: Vec<Type> = inst.args.iter().map(|&arg| function.ty(arg)).collect();
            let has_slot = !matches!(inst.op, Op::SlotAddress(slot) if !function.slots.is_valid(slot));
            ensure(has_slot, || fault("no such slot".into()))?;
            ensure(is_well_typed(&inst.op, &args, inst.ty), || fault(format!("cannot take ({})", list(&args))))?;
        }
        let uses = data.terminator.values().try_for_each(|value| check_use(value, block, usize::MAX));
        uses.and_then(|()| check_terminator(function, &data.terminator))
            .map_err(|reason| format!("{block}: terminator: {reason}"))?;
    }
    Ok(())
}

fn ensure(holds: bool, reason: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason()) }
}

fn list(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}

/// What must hold before the graph can be walked and types looked up.
fn check_indices(function: &Function) -> Result<(), String> {
    ensure(!function.blocks.is_empty(), || "no entry block".into())?;
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut stack = vec![Function::ENTRY];
    while let Some(block) = stack.pop() {
        for &value in function[block].params.iter().chain(&function[block].insts) {
            ensure(function.values.is_valid(value), || format!("{block}: {value} does not exist"))?;
        }
        for to in function.successors(block) {
            ensure(function.blocks.is_valid(to) && to != Function::ENTRY, || format!("{block}: cannot go to {to}"))?;
            if !std::mem::replace(&mut seen[to], true) {
                stack.push(to);
            }
        }
    }
    Ok(())
}

/// Each listed value's block and position; parameters are at 0.
type Places = SecondaryMap<Value, Option<(Block, usize)>>;

fn find_places(function: &Function, cfg: &Cfg) -> Result<Places, String> {
    let mut places = Places::new();
    for &block in &cfg.order {
        let data = &function[block];
        for &param in &data.params {
            let is_param = function[param].op == Op::Param(block) && function.ty(param).scalar != Scalar::Void;
            ensure(is_param, || format!("{block}: {param} is not a parameter of this block"))?;
        }
        for (&value, position) in data.params.iter().zip(std::iter::repeat(0)).chain(data.insts.iter().zip(1..)) {
            let is_new = places[value].replace((block, position)).is_none();
            ensure(is_new, || format!("{block}: {value} is listed twice"))?;
        }
    }
    Ok(places)
}

fn check_terminator(function: &Function, terminator: &Terminator) -> Result<(), String> {
    let types = |values: &[Value]| values.iter().map(|&value| function.ty(value)).collect::<Vec<_>>();
    for edge in terminator.edges() {
        let (given, wanted) = (types(&edge.args), types(&function[edge.to].params));
        ensure(given == wanted, || format!("{} takes ({}), not ({})", edge.to, list(&wanted), list(&given)))?;
    }
    let wanted = match terminator {
        Terminator::Branch(..) => Type::BOOL,
        Terminator::Return(_) => function.result,
        _ => Type::VOID,
    };
    let given = terminator.operand().map_or(Type::VOID, |value| function.ty(value));
    ensure(given == wanted, || format!("needs {wanted}, not {given}"))
}

fn is_valid_constant(op: &Op, ty: Type) -> bool {
    let fits = |&bits: &u64| bits <= ty.scalar.ones();
    match op {
        Op::Const(bits) => ty.lanes > 0 && fits(bits),
        Op::ConstLanes(lanes) => {
            lanes.len() == usize::from(ty.lanes) && lanes.iter().all(fits) && lanes.iter().any(|&lane| lane != lanes[0])
        }
        _ => false,
    }
}

fn is_number(ty: Type) -> bool {
    ty.scalar.is_int() || ty.scalar.is_float()
}

fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.scalar == Scalar::Bool
}

/// Whether `rest` is empty, or one mask of `lanes` lanes.
fn is_optional_mask(rest: &[Type], lanes: u16) -> bool {
    rest.is_empty() || (lanes > 1 && rest == [Type::new(Scalar::Bool, lanes)])
}

fn is_well_typed(op: &Op, args: &[Type], ty: Type) -> bool {
    use Op::*;
    const PTR: Type = Type::PTR;
    let void = ty == Type::VOID;
    if ty.lanes == 0 || (ty.scalar == Scalar::Void && !void) {
        return false;
    }
    match (op, args) {
        (Unary(UnaryOp::Abs | UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount), &[a]) => a == ty && ty.scalar.is_int(),
        (Unary(_), &[a]) => a == ty && ty.scalar.is_float(),
        (Binary(op), &[a, b]) => a == ty && b == ty && takes(*op, ty.scalar),
        (Fma | MulAdd, _) => args == [ty; 3] && ty.scalar.is_float(),
        (Compare(condition), &[a, b]) => {
            a == b && is_number(a) && a.scalar.is_float() == condition.is_float() && ty == a.with_scalar(Scalar::Bool)
        }
        (Select, &[condition, a, b]) => {
            a == ty && b == ty && [Type::BOOL, ty.with_scalar(Scalar::Bool)].contains(&condition)
        }
        (Cast(cast), &[a]) => a.lanes == ty.lanes && converts(*cast, a.scalar, ty.scalar),
        (Bitcast, &[a]) => is_number(a) && is_number(ty) && a.bytes() == ty.bytes(),

        (Splat, &[a]) => ty.is_vector() && a == ty.element(),
        (Build, _) => ty.is_vector() && args.len() == ty.lanes.into() && args.iter().all(|&a| a == ty.element()),
        (Extract(lane), &[a]) => a.is_vector() && *lane < a.lanes && ty == a.element(),
        (Insert(lane), &[a, b]) => a == ty && ty.is_vector() && *lane < ty.lanes && b == ty.element(),
        (Shuffle(lanes), _) => {
            let available: u32 = args.iter().map(|a| u32::from(a.lanes)).sum();
            ty.is_vector()
                && lanes.len() == ty.lanes.into()
                && args.iter().all(|a| a.is_vector() && a.scalar == ty.scalar)
                && lanes.iter().all(|&lane| u32::from(lane) < available)
        }
        (MaskBits, &[mask]) => is_mask(mask) && mask.lanes <= 64 && ty == Type::I64,
        (Any | All, &[mask]) => is_mask(mask) && ty == Type::BOOL,

        (Load(_), &[PTR, ref mask @ ..]) => is_number(ty) && is_optional_mask(mask, ty.lanes),
        (Store(_), &[PTR, value, ref mask @ ..]) => void && is_number(value) && is_optional_mask(mask, value.lanes),
        (Gather(_, spread), &[PTR, step, ref mask @ ..]) => spreads(*spread, step, ty, mask),
        (Scatter(_, spread), &[PTR, step, value, ref mask @ ..]) => void && spreads(*spread, step, value, mask),
        (Atomic(AtomicOp::Store, _), _) => void && matches!(*args, [PTR, Type::I32 | Type::I64]),
        (Atomic(op, _), &[PTR, ref values @ ..]) => {
            let count = match op {
                AtomicOp::Load => 0,
                AtomicOp::CompareExchange => 2,
                _ => 1,
            };
            matches!(ty, Type::I32 | Type::I64) && values == &[ty; 2][..count]
        }
        (CallHost, &[PTR, ref rest @ ..]) => rest.len() <= 6 && !ty.is_vector() && !rest.iter().any(|a| a.is_vector()),

        (Fence | Barrier(_) | Converge | Mark | Rare | BailOut, [])
        | (Count(_), [Type::BOOL | Type::I64])
        | (BailOut, [Type::BOOL])
        | (Set(_), [_])
        | (Copy { .. }, &[PTR, PTR])
        | (Zero { .. } | Prefetch, &[PTR]) => void,
        (SlotAddress(_) | VariableAddress(_), []) => ty == PTR,
        (Call(_), _) => true,
        (CallLanes(_), _) => {
            let lanes = args.iter().map(|a| a.lanes).fold(ty.lanes, u16::max);
            (void || ty.lanes == lanes) && args.iter().all(|a| a.lanes == 1 || a.lanes == lanes)
        }
        (Query(_, dimension), []) => *dimension < 3 && matches!(ty, Type::I32 | Type::I64),
        (Get(_), []) => !void,
        (SubGroup(SubGroupOp::Ballot), &[Type::BOOL]) => ty == Type::I64,
        (SubGroup(SubGroupOp::Shuffle), &[a, Type::I32]) => a == ty && is_number(ty) && !ty.is_vector(),
        (SubGroup(SubGroupOp::Reduce(op, _) | SubGroupOp::Scan(op) | SubGroupOp::ScanExclusive(op)), &[a]) => {
            a == ty && is_number(ty) && !ty.is_vector() && takes(*op, ty.scalar)
        }
        (ImageFormat, &[PTR]) | (Printf, &[PTR, PTR, Type::I64]) => ty == Type::I32,
        (Assert(_), &[a, b, ref mask @ ..]) => void && a == b && a.scalar.is_int() && is_optional_mask(mask, a.lanes),
        (Trap, &[Type::I32]) => void,
        (Clock, []) | (Serve, &[Type::I64, Type::I64, Type::I64]) => ty == Type::I64,
        (HasFma, []) => ty == Type::BOOL,
        _ => false,
    }
}

fn takes(op: BinaryOp, scalar: Scalar) -> bool {
    match op {
        BinaryOp::PtrAdd => scalar == Scalar::I64,
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => scalar.is_int() || scalar == Scalar::Bool,
        _ if op.is_float() => scalar.is_float(),
        _ => scalar.is_int(),
    }
}

fn converts(cast: Cast, from: Scalar, to: Scalar) -> bool {
    match cast {
        Cast::Narrow => from.is_int() && to.is_int() && to.bits() < from.bits(),
        Cast::Zext | Cast::Sext => (from.is_int() || from == Scalar::Bool) && to.is_int() && to.bits() > from.bits(),
        Cast::FloatToSint | Cast::FloatToUint => from.is_float() && to.is_int(),
        Cast::SintToFloat | Cast::UintToFloat => from.is_int() && to.is_float(),
        Cast::FloatToFloat => from.is_float() && to.is_float() && from != to,
    }
}

fn spreads(Spread { scale, fields }: Spread, step: Type, value: Type, mask: &[Type]) -> bool {
    if fields == 0 || !value.lanes.is_multiple_of(fields.into()) {
        return false;
    }
    let items = value.lanes / u16::from(fields);
    let has_valid_step = match step {
        Type::I64 => scale == 1,
        Type { scalar: Scalar::I32 | Scalar::I64, lanes: lanes @ 2.. } => {
            lanes == items && matches!(scale, 1 | 2 | 4 | 8)
        }
        _ => false,
    };
    has_valid_step && is_number(value) && is_optional_mask(mask, items)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(body: &str) -> Result<(), String> {
        let text = format!("function {{\nblock0(v0: i64, v1: i32, v2: f32x4, v3: boolx4, v4: bool):\n{body}\n}}");
        verify(&text.parse()?)
    }

    #[test]
    fn badly_typed_instructions_are_refused() {
        for inst in [
            "add.i32 v1, v0",
            "add.i32 v1",
            "ptradd.i32 v1, v1",
            "xor.f32x4 v2, v2",
            "sqrt.i32 v1",
            "eq.boolx4 v2, v2",
            "eq.bool v4, v4",
            "select.i32 v3, v1, v1",
            "zext.i32 v1",
            "narrow.bool v1",
            "bitcast.i64 v2",
            "extract.f32<4> v2",
            "shuffle.f32x2<0 4> v2",
            "load.bool<global> v0",
            "load.i32<global> v0, v4",
            "load.i32x8<global> v0, v3",
            "gather.i32x4<global 4 1> v0, v0",
            "gather.i32x4<global 1 2> v0, v0, v3",
            "atomic.i32<compareexchange global> v0, v1",
            "query.i64<localid 3>",
        ] {
            let error = check(&format!("v5 = {inst}\nreturn")).unwrap_err();
            assert!(error.contains("cannot take"), "{inst}: {error}");
        }
    }

    #[test]
    fn bad_graphs_are_refused() {
        for (body, reason) in [
            ("v5 = add.i32 v5, 1\nreturn", "does not dominate"),
            (
                "branch v4, block1, block2\nblock1:\nv5 = abs.i32 v1\njump block2\nblock2:\nv6 = abs.i32 v5\nreturn",
                "dominate",
            ),
            ("v6 = abs.i32 v5\nreturn\nblock1:\nv5 = abs.i32 v1\nreturn", "no reachable block"),
            ("jump block1(v0)\nblock1(v5: i32):\nreturn", "takes (i32), not (i64)"),
            ("branch v1, block1, block1\nblock1:\nreturn", "needs bool"),
            ("return v1", "needs void"),
            ("jump block0(v0, v1, v2, v3, v4)", "cannot go to block0"),
            ("v5 = slot.i64<0>\nreturn", "no such slot"),
        ] {
            let error = check(body).unwrap_err();
            assert!(error.contains(reason), "{body}: {error}");
        }
    }

    #[test]
    fn unreachable_blocks_are_ignored() {
        assert_eq!(check("return\nblock1:\nv5 = fadd.i32 v5\nreturn v5"), Ok(()));
    }
}
