//! Moves private variables that are accessed only at constant offsets from memory into values.
//!
//! Such a variable's address goes nowhere else, so these are all its accesses. Those that overlap make one piece, and
//! each piece becomes a register. A union of a `float4` and four `int`s is one piece, with bit casts and lane moves.
//!
//! Needs: nothing. Keeps: the graph.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BinaryOp, Builder, Cursor, Function, Op, Scalar, Slot, Type, Value};

use crate::rewrite::ssa;

/// The most bytes that overlapping accesses may span and still become one value.
const LARGEST_PIECE: i64 = 256;

/// A part of a variable that no access straddles.
#[derive(Clone, Copy)]
struct Piece {
    start: i64,
    ty: Type,
    register: u32,
}

type Addresses = SecondaryMap<Value, Option<(Slot, i64)>>;
/// For each variable, the offsets and types of its accesses; `None` if its address is used in any other way.
type Accesses = SecondaryMap<Slot, Option<Vec<(i64, Type)>>>;

/// Returns whether anything moved.
pub fn promote(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::new(function);
    let (addresses, accesses) = find_accesses(function, &cfg);
    let mut registers = 0..;
    let mut pieces = SecondaryMap::<Slot, Vec<Piece>>::new();
    for slot in function.slots.keys() {
        if let Some(accesses) = accesses[slot].clone() {
            pieces[slot] = cut(accesses, &mut registers).unwrap_or_default();
        }
    }
    if pieces.values().all(Vec::is_empty) {
        return false;
    }
    let mut out = Cursor::new(std::mem::replace(function, Function::new(&[], Type::VOID)));
    for &block in &cfg.order {
        out.switch_to(block);
        for value in std::mem::take(&mut out.function[block].insts) {
            let inst = &out.function[value];
            if let Op::Load(_) | Op::Store(_) = inst.op
                && let Some((slot, offset)) = addresses[inst.args[0]]
                && let Some(index) = pieces[slot].partition_point(|piece| piece.start <= offset).checked_sub(1)
            {
                access_piece(&mut out, value, pieces[slot][index], offset);
            }
            out.function[block].insts.push(value);
        }
    }
    *function = out.function;
    ssa::construct(function);
    true
}

pub fn find_accesses(function: &Function, cfg: &Cfg) -> (Addresses, Accesses) {
    let mut addresses = Addresses::new();
    let mut accesses = SecondaryMap::with_default(Some(Vec::new()));
    for &block in &cfg.order {
        for &value in &function[block].insts {
            let inst = &function[value];
            let mut escaping = &inst.args[..];
            match (&inst.op, inst.args.first().and_then(|&base| addresses[base])) {
                (Op::SlotAddress(slot), _) => addresses[value] = Some((*slot, 0)),
                (Op::Binary(BinaryOp::PtrAdd), Some((slot, offset)))
                    if let Some(more) = function.as_signed(inst.args[1]).and_then(|more| i32::try_from(more).ok()) =>
                {
                    addresses[value] = Some((slot, offset + i64::from(more)));
                    continue;
                }
                // No other thread can see such a variable, so that even a volatile one need not stay in memory.
                (Op::Load(_) | Op::Store(_), Some((slot, offset))) => {
                    let stored = inst.args.get(1).filter(|_| inst.ty == Type::VOID);
                    if inst.args.len() == 1 + usize::from(stored.is_some()) {
                        let ty = stored.map_or(inst.ty, |&stored| function.ty(stored));
                        accesses[slot].iter_mut().for_each(|accesses| accesses.push((offset, ty)));
                        escaping = &inst.args[1..];
                    }
                }
                _ => {}
            }
            escaping.iter().filter_map(|&arg| addresses[arg]).for_each(|(slot, _)| accesses[slot] = None);
        }
        function[block]
            .terminator
            .values()
            .filter_map(|arg| addresses[arg])
            .for_each(|(slot, _)| accesses[slot] = None);
    }
    (addresses, accesses)
}

fn cut(mut accesses: Vec<(i64, Type)>, registers: &mut impl Iterator<Item = u32>) -> Option<Vec<Piece>> {
    accesses.sort_by_key(|&(offset, ty)| (offset, std::cmp::Reverse(ty.bytes()), !ty.scalar.is_float()));
    let mut pieces = Vec::new();
    let mut rest = &accesses[..];
    while let Some(&(start, first)) = rest.first() {
        let (mut end, mut alignments) = (start + 1, 8);
        while let Some(&(offset, ty)) = rest.first().filter(|&&(offset, _)| offset < end) {
            end = end.max(offset + i64::from(ty.bytes()));
            alignments |= (offset - start) | i64::from(ty.scalar.bytes());
            rest = &rest[1..];
        }
        if end - start > LARGEST_PIECE {
            return None;
        }
        let unit = unit(first.scalar, alignments);
        let spanning = Type::new(unit, ((end - start) as u32 / unit.bytes()) as u16);
        let ty = if spanning.bytes() == first.bytes() { first } else { spanning };
        pieces.push(Piece { start, ty, register: registers.next()? });
    }
    Some(pieces)
}

/// A lane type whose size divides every number merged into `alignments`; `preferred` if that is the largest.
fn unit(preferred: Scalar, alignments: i64) -> Scalar {
    let bytes = 1 << alignments.trailing_zeros();
    if bytes == preferred.bytes() { preferred } else { Scalar::int_of_bytes(bytes).unwrap_or(Scalar::I8) }
}

/// Turns a load or store into a read or write of the piece's register, after the instructions that it then needs.
fn access_piece(out: &mut Cursor, access: Value, piece: Piece, offset: i64) {
    let stored = out.function[access].args.get(1).copied();
    let ty = out.ty(stored.unwrap_or(access));
    let unit = unit(piece.ty.scalar, (offset - piece.start) | i64::from(piece.ty.scalar.bytes() | ty.bytes()));
    let in_units = |bytes: u32| (bytes / unit.bytes()) as u16;
    let (whole, part) = (Type::new(unit, in_units(piece.ty.bytes())), Type::new(unit, in_units(ty.bytes())));
    let first = in_units((offset - piece.start) as u32);
    let lanes = first..first + part.lanes;
    let read_whole = |out: &mut Cursor| {
        let current = out.append(Op::Get(piece.register), &[], piece.ty);
        out.bitcast(current, whole)
    };
    let (op, operand) = match stored {
        None if ty == piece.ty => (Op::Get(piece.register), None),
        None => {
            let current = read_whole(out);
            let picked = if part.is_vector() { out.shuffle(&[current], lanes) } else { out.extract(current, first) };
            (Op::Bitcast, Some(picked))
        }
        Some(stored) if part == whole => (Op::Set(piece.register), Some(out.bitcast(stored, piece.ty))),
        Some(stored) => {
            let (current, stored) = (read_whole(out), out.bitcast(stored, part));
            let pick = |lane| if lanes.contains(&lane) { whole.lanes + lane - first } else { lane };
            let updated = match part.is_vector() {
                true => out.shuffle(&[current, stored], (0..whole.lanes).map(pick)),
                false => out.emit(Op::Insert(first), &[current, stored], whole),
            };
            (Op::Set(piece.register), Some(out.bitcast(updated, piece.ty)))
        }
    };
    out.function[access].op = op;
    out.function[access].args = operand.into_iter().collect();
}
