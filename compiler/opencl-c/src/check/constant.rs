//! Constant folding, address constants and the initial values of static variables.

use super::Checker;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::tree::{Data, Expr, ExprKind, Initializer, Node, Storage, Variable};
use crate::types::Type;
use crate::{Revision, limits};
use oxcl_ir::{BinaryOp, Op, eval};
use smallvec::SmallVec;
use std::collections::BTreeMap;

type Lanes = SmallVec<[u64; 16]>;

/// A static variable, or none for a plain number, and an offset from it.
type Address<'a> = (Option<&'a Variable<'a>>, u64);

/// The value of a pointer that is known before the program runs.
pub fn constant_address(pointer: Expr<'_>) -> Option<Address<'_>> {
    resolve(pointer, false)
}

fn resolve(mut expr: Expr<'_>, mut is_object: bool) -> Option<Address<'_>> {
    /// Longer chains are not constants, which keeps asking at every link of one linear.
    const MOST_STEPS: usize = 256;
    let mut offset = 0u64;
    for _ in 0..MOST_STEPS {
        let (inner, added) = match (&expr.kind, is_object) {
            (&ExprKind::Constant(bits), false) => return Some((None, offset.wrapping_add(bits))),
            (&ExprKind::Variable(variable @ Variable { storage: Storage::Static(_), .. }), true) => {
                return Some((Some(variable), offset));
            }
            (&ExprKind::AddressOf(inner), false) | (&ExprKind::Deref(inner), true) => {
                is_object = !is_object;
                (inner, 0)
            }
            (&ExprKind::Member(base, field), true) => (base, field.offset),
            (&ExprKind::Retype(inner), false) => (inner, 0),
            (&ExprKind::Operation(Op::Binary(BinaryOp::PtrAdd), &[base, bytes]), false) => {
                (base, bytes.constant_lane(0)?)
            }
            _ => return None,
        };
        (expr, offset) = (inner, offset.wrapping_add(added));
    }
    None
}

/// The initial value of the read-only static variable that `object` lies in, and its offset there.
fn read_only_data(object: Expr<'_>) -> Option<(Data<'_>, u64)> {
    let (variable, offset) = resolve(object, true)?;
    let (ty, Storage::Static(stored)) = (variable?.ty.get(), &variable?.storage) else { return None };
    let inside = offset.checked_add(object.ty.size()?)? <= ty.size()?;
    let fixed = ty.is_read_only() && !object.ty.qualifiers.is_volatile && !stored.is_replaceable;
    stored.data.get().filter(|_| inside && fixed).map(|&data| (data, offset))
}

/// The bytes that a scalar or vector constant has in memory.
fn to_bytes(constant: Expr<'_>) -> Option<SmallVec<[u8; 32]>> {
    let ty = constant.ty.ir();
    let mut bytes = SmallVec::new();
    for lane in 0..ty.lanes.into() {
        bytes.extend_from_slice(&constant.constant_lane(lane)?.to_le_bytes()[..ty.scalar.bytes().max(1) as usize]);
    }
    Some(bytes)
}

impl<'a> Checker<'_, 'a> {
    pub fn constant_lanes(&self, ty: Type<'a>, lanes: &[u64], loc: Loc) -> Expr<'a> {
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.constant(ty, lanes[0], loc);
        }
        self.node(ExprKind::ConstantLanes(self.session.arena.alloc_slice_copy(lanes)), ty, loc)
    }

    /// The constant stored in `bytes`, which are followed by zeros.
    fn constant_in(&self, bytes: &[u8], ty: Type<'a>, loc: Loc) -> Expr<'a> {
        let width = ty.ir().scalar.bytes().max(1) as usize;
        let lane =
            |index| bytes.iter().skip(index * width).take(width).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.constant_lanes(ty, &(0..ty.ir().lanes.into()).map(lane).collect::<Lanes>(), loc)
    }

    /// Builds an IR operation on values.
    pub fn operation(&self, op: Op, operands: &[Expr<'a>], ty: Type<'a>, loc: Loc) -> Expr<'a> {
        self.fold(&op, operands, ty, loc)
            .unwrap_or_else(|| self.node(ExprKind::Operation(op, self.list(operands)), ty, loc))
    }

    /// An operation whose last operand comes first in the source. C leaves the order open, and programs that call a
    /// random generator on both sides count on Clang's.
    pub(super) fn rotated_operation(&self, op: Op, operands: &[Expr<'a>], ty: Type<'a>, loc: Loc) -> Expr<'a> {
        match operands.last().is_some_and(|last| !last.is_constant()) && self.session.since(Revision::Second) {
            true => self.node(ExprKind::Rotated(op, self.list(operands)), ty, loc),
            false => self.operation(op, operands, ty, loc),
        }
    }

    fn fold(&self, op: &Op, operands: &[Expr<'a>], ty: Type<'a>, loc: Loc) -> Option<Expr<'a>> {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        let last = operands.last().filter(|_| operands.iter().all(|operand| operand.is_constant()))?;
        let lane = |lane| {
            let bits: SmallVec<[u64; 3]> = operands.iter().filter_map(|operand| operand.constant_lane(lane)).collect();
            let divides_by_zero = matches!(op, Op::Binary(SDiv | UDiv | SRem | URem)) && bits[1] == 0;
            eval::lane(op, last.ty.ir().scalar, ty.ir().scalar, &bits).filter(|_| !divides_by_zero)
        };
        match op {
            Op::Splat => Some(self.constant(ty, last.constant_lane(0)?, loc)),
            Op::Bitcast => Some(self.constant_in(&to_bytes(last)?, ty, loc)),
            _ if ty.is_int128() || last.ty.is_int128() => self.fold_int128(op, operands, ty, loc),
            _ => Some(self.constant_lanes(ty, &(0..ty.lanes().into()).map(lane).collect::<Option<Lanes>>()?, loc)),
        }
    }

    /// The value of an lvalue, if nothing can change it.
    pub(super) fn known_value(&self, object: Expr<'a>) -> Option<Expr<'a>> {
        match object.kind {
            ExprKind::Variable(variable) => {
                Some(self.retype(variable.value.get()?, object.ty.unqualified(), object.loc))
            }
            ExprKind::Swizzle(base, lanes) if !matches!(base.kind, ExprKind::Swizzle(..)) => {
                Some(self.pick_lanes(self.known_value(base)?, lanes, object.loc))
            }
            ExprKind::Member(..) | ExprKind::Deref(_) if object.ty.is_read_only() && object.ty.number().is_some() => {
                let (data, offset) = read_only_data(object).filter(|(data, _)| data.addresses.is_empty())?;
                let bytes = data.bytes.get(offset as usize..).unwrap_or_default();
                Some(self.constant_in(bytes, object.ty.unqualified(), object.loc))
            }
            _ => None,
        }
    }

    pub fn static_data(&mut self, initializer: Initializer<'a>) -> Result<Data<'a>> {
        let (mut bytes, mut addresses) = (Vec::new(), BTreeMap::new());
        self.write_parts(initializer, 0, &mut bytes, &mut addresses)?;
        let arena = self.session.arena;
        Ok(Data { bytes: arena.alloc_slice_copy(&bytes), addresses: arena.alloc_slice_fill_iter(addresses) })
    }

    fn write_parts(
        &mut self,
        initializer: Initializer<'a>,
        start: u64,
        bytes: &mut Vec<u8>,
        addresses: &mut BTreeMap<u64, &'a Variable<'a>>,
    ) -> Result<()> {
        for &(offset, value) in initializer.parts {
            let at = start + offset;
            // A part replaces all that earlier ones put in its place.
            let end = (at + value.ty.size().unwrap_or(0)).min(bytes.len() as u64);
            if at < end {
                bytes[at as usize..end as usize].fill(0);
                addresses.extract_if(at..end, |_, _| true).for_each(drop);
            }
            let mut write = |new: &[u8]| {
                let end = at as usize + new.len();
                self.session.initial_bytes += end.saturating_sub(bytes.len());
                if self.session.initial_bytes > limits::INITIAL_BYTES {
                    bail!(value.loc, "the initial values exceed the limit of {} bytes", limits::INITIAL_BYTES);
                }
                // They are copied to the tree, and from there to the module.
                self.session.check_room(4 * self.session.initial_bytes, value.loc)?;
                bytes.resize(bytes.len().max(end), 0);
                bytes[at as usize..end].copy_from_slice(new);
                Ok(())
            };
            if let Some(constant) = to_bytes(value) {
                write(&constant)?;
            } else if let Some((Some(variable), offset)) = constant_address(value) {
                write(&offset.to_le_bytes())?;
                addresses.insert(at, variable);
            } else if let Some((data, from)) = read_only_data(value) {
                let range = from..from + value.ty.size().unwrap_or(0);
                let stored = data.bytes.get(from as usize..).unwrap_or_default();
                write(&stored[..stored.len().min((range.end - from) as usize)])?;
                let inside = data.addresses.iter().filter(|(offset, _)| range.contains(offset));
                addresses.extend(inside.map(|&(offset, variable)| (at + offset - from, variable)));
            } else if let ExprKind::CompoundLiteral(inner)
            | ExprKind::Retype(&Node { kind: ExprKind::CompoundLiteral(inner), .. }) = value.kind
            {
                self.session.enter(value.loc)?;
                self.write_parts(inner, at, bytes, addresses)?;
                self.session.leave();
            } else {
                bail!(value.loc, "initializer element is not a compile-time constant");
            }
        }
        Ok(())
    }
}
