//! Implicit conversions and casts.

use super::Checker;
use crate::Revision;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::tree::{Expr, ExprKind, Initializer};
use crate::types::{Scalar, Type, TypeKind};
use crate::warnings::Warning;
use oxcl_ir::{Cast, Condition, ImageAccess, Op, Space};
use std::cmp::Ordering;

/// How well a value fits a type, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    AddsQualifiers,
    Promotion,
    Conversion,
    Splat,
    ConvertedSplat,
    /// This and the rest are allowed with a warning.
    DropsQualifiers,
    IncompatiblePointer,
    PointerAndInteger,
}

pub fn is_null_pointer(expr: Expr<'_>) -> bool {
    expr.integer_constant() == Some(0)
        || expr.ty.pointee().is_some_and(Type::is_void) && expr.constant_lane(0) == Some(0)
}

/// Whether every address in `inner` is one in `outer`.
pub fn space_within(inner: Space, outer: Space) -> bool {
    inner == outer || outer == Space::Generic && inner != Space::Constant
}

/// `for_builtin` lets a pointer to const with no named space take constant memory too.
pub fn fit<'a>(value: Expr<'a>, to: Type<'a>, for_builtin: bool) -> Option<Fit> {
    use TypeKind::*;
    Some(match (value.ty.kind, to.kind) {
        _ if value.ty.matches(to) => Fit::Exact,
        (Number(from, 1), Number(to, 1)) => match (from, to) {
            (Scalar::Half, Scalar::Float) | (Scalar::Float, Scalar::Double) => Fit::Promotion,
            (_, Scalar::Int) if from < to => Fit::Promotion,
            _ => Fit::Conversion,
        },
        (Number(from, 1), Number(to, _)) if from == to => Fit::Splat,
        (Number(_, 1), Number(..)) => Fit::ConvertedSplat,
        (Number(_, 1), Atomic(_)) | (Pointer(_), Number(Scalar::Bool, 1)) => Fit::Conversion,
        (Number(_, 1) | Complex(_), Complex(_)) | (Complex(_), Number(_, 1)) => Fit::Conversion,
        (Pipe(_, access), Pipe(_, wanted)) if for_builtin && access == wanted => Fit::Conversion,
        // A block keeps its own type, which leads to its code.
        (_, Block(_)) if Type::from(Block(value.ty.block()?.signature)).matches(to) => Fit::Exact,
        (_, Opaque(opaque)) if opaque.words() == 1 && is_null_pointer(value) => Fit::Conversion,
        (_, Pointer(_) | Event) if is_null_pointer(value) => Fit::Conversion,
        (_, Sampler) if value.ty.integer().is_some() => Fit::Conversion,
        (Pointer(from), Pointer(to)) => {
            let reads_constant = for_builtin && to.space() == Space::Generic && to.qualifiers.is_const;
            if !space_within(from.space(), to.space()) && !reads_constant {
                return None;
            }
            let (had, has) = (from.qualifiers, to.qualifiers);
            if !from.matches(*to) && !from.is_void() && !to.is_void() {
                Fit::IncompatiblePointer
            } else if had.is_const && !to.is_read_only() || had.is_volatile && !has.is_volatile {
                Fit::DropsQualifiers
            } else if !from.matches(*to) {
                Fit::Conversion
            } else if from.space() == to.space() {
                Fit::AddsQualifiers
            } else {
                Fit::Promotion
            }
        }
        (Pointer(_), _) if to.integer().is_some() => Fit::PointerAndInteger,
        (_, Pointer(_)) if value.ty.integer().is_some() => Fit::PointerAndInteger,
        (Image(from, access), Image(to, wanted))
            if from == to
                && for_builtin
                && (wanted.is_none() || matches!(access, None | Some(ImageAccess::ReadWrite))) =>
        {
            Fit::Conversion
        }
        _ => return None,
    })
}

impl<'a> Checker<'_, 'a> {
    /// An expression used for its value: an array becomes a pointer, and a known constant its value.
    pub fn value(&self, expr: Expr<'a>) -> Expr<'a> {
        match expr.ty.element() {
            Some(element) => self.address(expr, element),
            None => self.known_value(expr).unwrap_or(expr),
        }
    }

    pub fn retype(&self, value: Expr<'a>, ty: Type<'a>, loc: Loc) -> Expr<'a> {
        let kind = match value.kind {
            _ if ty.is_void() => ExprKind::Retype(value),
            ExprKind::Constant(bits) => ExprKind::Constant(bits),
            ExprKind::ConstantLanes(lanes) => ExprKind::ConstantLanes(lanes),
            _ => ExprKind::Retype(value),
        };
        self.node(kind, ty, loc)
    }

    /// Converts each lane of a number.
    pub fn convert_lanes(&self, value: Expr<'a>, to: Scalar) -> Expr<'a> {
        let Some((from, lanes)) = value.ty.number().filter(|&(from, _)| from != to) else { return value };
        let ty = Type::vector(to, lanes);
        let cast = match (from.is_float(), to.is_float()) {
            _ if to == Scalar::Bool => return self.is_nonzero(value),
            (true, true) => Cast::FloatToFloat,
            (true, false) if to.is_signed() => Cast::FloatToSint,
            (true, false) => Cast::FloatToUint,
            (false, true) if from < Scalar::Int => {
                return self.convert_lanes(self.convert_lanes(value, Scalar::Int), to);
            }
            (false, true) if from.is_signed() => Cast::SintToFloat,
            (false, true) => Cast::UintToFloat,
            (false, false) => match from.bits().cmp(&to.bits()) {
                Ordering::Equal => return self.retype(value, ty, value.loc),
                Ordering::Greater => Cast::Narrow,
                Ordering::Less if from.is_signed() => Cast::Sext,
                Ordering::Less => Cast::Zext,
            },
        };
        self.operation(Op::Cast(cast), &[value], ty, value.loc)
    }

    /// Converts a number to a type with as many lanes, or a scalar to a vector.
    pub fn convert_number(&self, value: Expr<'a>, to: Scalar, lanes: u8) -> Expr<'a> {
        let converted = self.convert_lanes(value, to);
        if converted.ty.lanes() == lanes {
            return converted;
        }
        self.operation(Op::Splat, &[converted], Type::vector(to, lanes), value.loc)
    }

    pub fn promote(&self, value: Expr<'a>) -> Expr<'a> {
        value.ty.scalar().map_or(value, |scalar| self.convert_lanes(value, scalar.promoted()))
    }

    /// Which lanes of a number or pointer are not zero.
    pub fn is_nonzero(&self, value: Expr<'a>) -> Expr<'a> {
        match (&value.kind, value.ty.number()) {
            (_, Some((Scalar::Bool, _))) => value,
            (&ExprKind::Operation(Op::Cast(Cast::Zext | Cast::Sext), &[narrow]), _) => self.is_nonzero(narrow),
            (_, number) => {
                let is_float = number.is_some_and(|(scalar, _)| scalar.is_float());
                let op = Op::Compare(if is_float { Condition::FNe } else { Condition::Ne });
                let zero = self.constant(value.ty, 0, value.loc);
                self.operation(op, &[value, zero], Type::vector(Scalar::Bool, value.ty.lanes()), value.loc)
            }
        }
    }

    /// The `bool` that an expression stands for where it is tested.
    pub fn condition(&self, expr: Expr<'a>) -> Result<Expr<'a>> {
        let value = self.value(expr);
        self.require_values_of(&[value.ty], expr.loc)?;
        if value.ty.complex().is_some() {
            return Ok(self.has_nonzero_part(value));
        } else if value.ty.scalar().is_none() && value.ty.pointee().is_none() {
            bail!(expr.loc, "a condition must be a scalar or a pointer, not {}", self.show(value.ty));
        }
        Ok(self.is_nonzero(value))
    }

    /// Converts as assignment does.
    pub fn implicit(&mut self, expr: Expr<'a>, to: Type<'a>) -> Result<Expr<'a>> {
        self.pass(expr, to, false)
    }

    pub(super) fn pass(&mut self, expr: Expr<'a>, to: Type<'a>, to_builtin: bool) -> Result<Expr<'a>> {
        let value = self.value(expr);
        self.require_values_of(&[value.ty, to], expr.loc)?;
        let (warning, problem) = match fit(value, to, to_builtin || self.session.library_mode) {
            Some(Fit::Exact) => return Ok(value),
            Some(Fit::DropsQualifiers) => (Warning::IncompatiblePointerTypesDiscardsQualifiers, "discards qualifiers"),
            Some(Fit::IncompatiblePointer) => (Warning::IncompatiblePointerTypes, "mixes incompatible pointer types"),
            Some(Fit::PointerAndInteger) => (Warning::IntConversion, "mixes a pointer and an integer without a cast"),
            Some(_) => return Ok(self.convert(value, to)),
            None => return self.refuse_conversion(value, to),
        };
        let (from_name, to_name) = (self.show(value.ty), self.show(to));
        self.session.warn(warning, expr.loc, format_args!("converting {from_name} to {to_name} {problem}"));
        Ok(self.convert(value, to))
    }

    fn refuse_conversion(&self, value: Expr<'a>, to: Type<'a>) -> Result<Expr<'a>> {
        let reason = match (value.ty.kind, to.kind) {
            (TypeKind::Pointer(_), TypeKind::Pointer(pointee))
                if self.session.has_private_pointers && pointee.space() == Space::Private =>
            {
                ": it changes the pointer's address space, and the device lacks __opencl_c_generic_address_space"
            }
            (TypeKind::Pointer(_), TypeKind::Pointer(_)) => ": it changes the pointer's address space",
            (TypeKind::Number(_, from), TypeKind::Number(_, lanes)) if from == lanes => {
                ": use a convert_ or as_ function"
            }
            _ => "",
        };
        bail!(value.loc, "cannot convert {} to {}{reason}", self.show(value.ty), self.show(to));
    }

    /// Carries out a conversion that has been found legal.
    pub(super) fn convert(&self, value: Expr<'a>, to: Type<'a>) -> Expr<'a> {
        let value = self.held(value);
        let (scalar, lanes) = match to.kind {
            TypeKind::Complex(scalar) => return self.as_complex(value, scalar, 0.0),
            TypeKind::Block(_) => return value,
            kind if to.bit_width.is_some() => return self.wrapped(self.convert(value, kind.into()), to),
            TypeKind::Number(scalar, lanes) => (scalar, lanes),
            TypeKind::Atomic(scalar) => (scalar, 1),
            TypeKind::Sampler => (Scalar::UInt, 1),
            _ => (Scalar::ULong, 1),
        };
        let number = match value.ty.kind {
            // `true` is -1 in a vector.
            TypeKind::Number(Scalar::Bool, 1)
                if lanes > 1 && (!scalar.is_float() || self.session.since(Revision::Second)) =>
            {
                let integer = if scalar.is_float() { Scalar::Int } else { scalar };
                self.operation(Op::Cast(Cast::Sext), &[value], integer.into(), value.loc)
            }
            TypeKind::Number(..) => value,
            TypeKind::Complex(_) if scalar == Scalar::Bool => self.has_nonzero_part(value),
            TypeKind::Complex(part) => {
                self.pick_lanes(self.retype(value, Type::vector(part, 2), value.loc), &[0], value.loc)
            }
            TypeKind::Pointer(_) if to.number().is_some() => self.retype(value, Scalar::ULong.into(), value.loc),
            _ => return self.retype(value, to.unqualified(), value.loc),
        };
        let converted = self.convert_number(number, scalar, lanes);
        if to.number().is_some() { converted } else { self.retype(converted, to.unqualified(), value.loc) }
    }

    pub fn cast(&self, expr: Expr<'a>, to: Type<'a>, loc: Loc) -> Result<Expr<'a>> {
        let value = self.value(expr);
        self.require_values_of(&[value.ty, to], loc)?;
        if to.is_void() || value.ty.matches(to) {
            return Ok(self.retype(value, to.unqualified(), loc));
        }
        if (value.ty.casts_bits || to.casts_bits) && value.ty.number().and(to.number()).is_some() {
            return self.reinterpret(value, to.unqualified(), loc);
        }
        if let TypeKind::Record(record) = to.kind
            && record.is_union
            && record.fields().iter().any(|field| field.ty.matches(value.ty))
        {
            let initializer = Initializer { parts: self.session.arena.alloc([(0, value)]), complete: false };
            return Ok(self.retype(self.node(ExprKind::CompoundLiteral(initializer), to, loc), to.unqualified(), loc));
        }
        let library_mode = self.session.library_mode;
        let is_opaque = |ty: Type<'a>| matches!(ty.kind, TypeKind::Opaque(_) | TypeKind::Pipe(..));
        if library_mode && (is_opaque(value.ty) || is_opaque(to)) && value.ty.ir() == to.ir() {
            return Ok(self.retype(value, to.unqualified(), loc));
        }
        let legal = match (value.ty.pointee(), to.pointee()) {
            (Some(from), Some(to)) if library_mode || space_within(to.space(), from.space()) => true,
            _ => fit(value, to, library_mode).is_some(),
        };
        if legal { Ok(self.convert(value, to)) } else { self.refuse_conversion(value, to) }
    }

    /// The `as_TYPE` operators.
    pub fn reinterpret(&self, expr: Expr<'a>, to: Type<'a>, loc: Loc) -> Result<Expr<'a>> {
        let value = self.value(expr);
        let value = if to.size() == Some(8) { self.narrowed_constant(value) } else { value };
        let has_bits = |ty: Type<'a>| match ty.kind {
            TypeKind::Number(scalar, _) => scalar != Scalar::Bool,
            kind => matches!(kind, TypeKind::Pointer(_) | TypeKind::Complex(_) | TypeKind::Opaque(_)),
        };
        if !has_bits(value.ty) || !has_bits(to) || value.ty.size() != to.size() {
            bail!(loc, "cannot reinterpret {} as {}: it needs numbers of one size", self.show(value.ty), self.show(to));
        }
        let bitcast = |value: Expr<'a>, to: Type<'a>| match value.ty.ir() == to.ir() {
            true => self.retype(value, to, loc),
            false => self.operation(Op::Bitcast, &[value], to, loc),
        };
        Ok(match (value.ty.lanes(), to.number()) {
            (3, Some((_, 3))) => bitcast(value, to),
            (3, _) => bitcast(self.pick_lanes(value, &[0, 1, 2, 3], loc), to),
            (_, Some((scalar, 3))) => self.pick_lanes(bitcast(value, Type::vector(scalar, 4)), &[0, 1, 2], loc),
            _ => bitcast(value, to),
        })
    }
}
