//! The functions that the compiler itself provides and whose arguments are all expressions.

use super::operator::by_kind;
use super::{Checker, constant_address};
use crate::Revision;
use crate::literal::{self, Number};
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::tree::{Expr, ExprKind, Storage, Variable};
use crate::types::{Scalar, Type, TypeKind, is_vector_length};
use oxcl_ir::{self as ir, AtomicOp, BinaryOp, Op, Query, Scope, Service, SubGroupOp, TrapCause, UnaryOp, eval};

#[derive(Clone)]
pub enum Intrinsic {
    Printf,
    /// An operation on this many numbers of one type, for signed integers, unsigned ones and floats.
    Lanewise(usize, [Option<Op>; 3]),
    /// An operation on no operand.
    Nullary(Op, Option<Scalar>),
    Query(Query),
    /// For signed and unsigned integers.
    Atomic(AtomicOp, AtomicOp),
    /// A reduction or a scan, with its operation for signed integers, unsigned ones and floats.
    SubGroupCombine(Span, [Option<BinaryOp>; 3]),
    SubGroupBallot,
    SubGroupShuffle,
    ImageDescriptor,
    ImageFormat,
    SamplerBits,
    CountBits(UnaryOp, Scalar),
    Rotate {
        left: bool,
        scalar: Scalar,
    },
    SwapBytes(Scalar),
    Float(f64, Scalar),
    /// Gives its first argument as a `long`.
    Expect,
    /// Gives its first argument.
    Identity,
    /// Advice that is not taken, and whose arguments are not evaluated.
    Hint,
    Prefetch,
    Trap,
    /// See [`Service`].
    Serve(Service),
    MakeComplex,
    /// Of a complex number of this type: a part, or with `None` the conjugate.
    OfComplex {
        scalar: Scalar,
        is_imaginary: Option<bool>,
    },
    /// Of the call.
    Line,
    IsConstant,
    Choose,
    ShuffleVector,
    CopyBytes,
    ClearBytes,
    Load,
    Store,
}

/// The work-items whose values a sub-group operation combines.
#[derive(Clone, Copy)]
pub enum Span {
    Cluster,
    Inclusive,
    Exclusive,
}

impl Intrinsic {
    /// The `__oxcl_` family is for the built-in library alone.
    pub fn from_name(name: &str, library_mode: bool) -> Option<Self> {
        match name.strip_prefix("__oxcl_") {
            Some(name) if library_mode => Self::for_library(name),
            _ if name == "printf" => Some(Self::Printf),
            _ => Self::from_gnu_name(name.strip_prefix("__builtin_")?),
        }
    }

    /// False for the calls that are left to the library's function of the same name.
    pub fn takes(&self, arguments: &[Expr<'_>]) -> bool {
        match (self, arguments) {
            (Self::CopyBytes, [_, _, count]) => count.is_constant(),
            (Self::ClearBytes, [_, byte, count]) => count.is_constant() && byte.integer_constant() == Some(0),
            _ => true,
        }
    }

    fn for_library(name: &str) -> Option<Self> {
        use BinaryOp::*;
        let float = |count, op| Self::Lanewise(count, [None, None, Some(op)]);
        let integer = |count, op: Op| Self::Lanewise(count, [Some(op.clone()), Some(op), None]);
        let binary = |ops: [Option<BinaryOp>; 3]| Self::Lanewise(2, ops.map(|op| op.map(Op::Binary)));
        Some(match name {
            "sqrt" | "fabs" | "floor" | "ceil" | "trunc" | "rint" => float(1, Op::Unary(name.parse().ok()?)),
            "abs" | "clz" | "ctz" | "popcount" => integer(1, Op::Unary(name.parse().ok()?)),
            "fma" => float(3, Op::Fma),
            "mad" => float(3, Op::MulAdd),
            "min" => binary([Some(SMin), Some(UMin), Some(FMin)]),
            "max" => binary([Some(SMax), Some(UMax), Some(FMax)]),
            "mul_hi" => binary([Some(SMulHi), Some(UMulHi), None]),
            "rotate" => integer(2, Op::Binary(Rotl)),
            "has_fma" => Self::Nullary(Op::HasFma, Some(Scalar::Bool)),
            "work_dim" => Self::Nullary(Op::Query(Query::WorkDim, 0), Some(Scalar::ULong)),
            "barrier" => Self::Nullary(Op::Barrier(Scope::WorkGroup), None),
            "sub_group_barrier" => Self::Nullary(Op::Barrier(Scope::SubGroup), None),
            "sub_group_size" => Self::Query(Query::SubGroupSize),
            "sub_group_ballot" => Self::SubGroupBallot,
            "sub_group_shuffle" => Self::SubGroupShuffle,
            _ if let Some(name) = name.strip_prefix("sub_group_") => Self::sub_group_combine(name)?,
            _ if let Some(name) = name.strip_prefix("service_") => Self::Serve(name.parse().ok()?),
            "converge" => Self::Nullary(Op::Converge, None),
            "clock" => Self::Nullary(Op::Clock, Some(Scalar::ULong)),
            "rare" => Self::Nullary(Op::Rare, None),
            "fence" => Self::Nullary(Op::Fence, None),
            "image" => Self::ImageDescriptor,
            "image_format" => Self::ImageFormat,
            "sampler" => Self::SamplerBits,
            "atomic_min" => Self::Atomic(AtomicOp::SMin, AtomicOp::UMin),
            "atomic_max" => Self::Atomic(AtomicOp::SMax, AtomicOp::UMax),
            "atomic_xchg" => Self::Atomic(AtomicOp::Exchange, AtomicOp::Exchange),
            "atomic_cmpxchg" => Self::Atomic(AtomicOp::CompareExchange, AtomicOp::CompareExchange),
            _ => match name.strip_prefix("atomic_") {
                Some(op) => op.parse().map(|op| Self::Atomic(op, op)).ok()?,
                None => Self::Query(name.replace('_', "").parse().ok()?),
            },
        })
    }

    fn sub_group_combine(name: &str) -> Option<Self> {
        use BinaryOp::*;
        let (span, operation) = name.split_once('_')?;
        let span = match span {
            "reduce" => Span::Cluster,
            "inclusive" => Span::Inclusive,
            "exclusive" => Span::Exclusive,
            _ => return None,
        };
        let ops = match operation {
            "add" => [Add, Add, FAdd].map(Some),
            "mul" => [Mul, Mul, FMul].map(Some),
            "min" => [SMin, UMin, FMin].map(Some),
            "max" => [SMax, UMax, FMax].map(Some),
            "and" | "or" | "xor" => [operation.parse().ok(), operation.parse().ok(), None],
            _ => return None,
        };
        Some(Self::SubGroupCombine(span, ops))
    }

    fn from_gnu_name(name: &str) -> Option<Self> {
        let (stem, bits) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let sized = [("8", Scalar::UChar), ("16", Scalar::UShort), ("32", Scalar::UInt), ("64", Scalar::ULong)];
        Some(match (stem, sized.into_iter().find(|size| size.0 == bits).map(|size| size.1)) {
            ("bswap", Some(scalar)) if scalar != Scalar::UChar => Self::SwapBytes(scalar),
            ("rotateleft" | "rotateright", Some(scalar)) => Self::Rotate { left: stem == "rotateleft", scalar },
            _ if !bits.is_empty() => return None,
            ("clz" | "ctz" | "popcount", _) => Self::CountBits(name.parse().ok()?, Scalar::UInt),
            ("clzl" | "ctzl" | "popcountl", _) => {
                Self::CountBits(name.trim_end_matches('l').parse().ok()?, Scalar::ULong)
            }
            ("clzll" | "ctzll" | "popcountll", _) => {
                Self::CountBits(name.trim_end_matches('l').parse().ok()?, Scalar::ULongLong)
            }
            ("clzs" | "ctzs", _) => Self::CountBits(name[..3].parse().ok()?, Scalar::UShort),
            ("inf" | "huge_val", _) => Self::Float(f64::INFINITY, Scalar::Double),
            ("inff" | "huge_valf", _) => Self::Float(f64::INFINITY, Scalar::Float),
            ("nan", _) => Self::Float(f64::NAN, Scalar::Double),
            ("nanf", _) => Self::Float(f64::NAN, Scalar::Float),
            ("expect" | "expect_with_probability" | "unpredictable", _) => Self::Expect,
            ("assume_aligned", _) => Self::Identity,
            ("assume" | "unreachable", _) => Self::Hint,
            ("trap" | "debugtrap", _) => Self::Trap,
            ("complex", _) => Self::MakeComplex,
            ("creal" | "crealf" | "cimag" | "cimagf" | "conj" | "conjf", _) => Self::OfComplex {
                scalar: if name.ends_with('f') { Scalar::Float } else { Scalar::Double },
                is_imaginary: (!name.starts_with("conj")).then(|| name.starts_with("cimag")),
            },
            ("LINE", _) => Self::Line,
            ("prefetch", _) => Self::Prefetch,
            ("constant_p", _) => Self::IsConstant,
            ("choose_expr", _) => Self::Choose,
            ("shufflevector", _) => Self::ShuffleVector,
            ("memcpy", _) => Self::CopyBytes,
            ("memset", _) => Self::ClearBytes,
            ("nontemporal_load", _) => Self::Load,
            ("nontemporal_store", _) => Self::Store,
            _ => return None,
        })
    }
}

impl<'a> Checker<'_, 'a> {
    /// The arguments are values.
    pub fn intrinsic(
        &mut self,
        name: &str,
        intrinsic: Intrinsic,
        arguments: &[Expr<'a>],
        loc: Loc,
    ) -> Result<Expr<'a>> {
        let is_image = |value: Expr<'a>| matches!(value.ty.kind, TypeKind::Image(..));
        let is_second = self.session.since(Revision::Second);
        let result = match (intrinsic, arguments) {
            (Intrinsic::Printf, _) => Some(self.printf(arguments, loc)?),
            (Intrinsic::Lanewise(count, ops), _) if count == arguments.len() => self.lanewise(ops, arguments, loc),
            (Intrinsic::Nullary(op, result), []) => {
                Some(self.operation(op, &[], result.map_or(Type::void(), Type::from), loc))
            }
            (Intrinsic::Query(query), [dimension]) if let Some(dimension @ 0..=2) = dimension.integer_constant() => {
                Some(self.operation(Op::Query(query, dimension as u8), &[], Scalar::ULong.into(), loc))
            }
            (Intrinsic::Atomic(signed, unsigned), _) => self.atomic(signed, unsigned, arguments, loc),
            (Intrinsic::SubGroupCombine(span, ops), _) => self.sub_group_combine(span, ops, arguments, loc),
            (Intrinsic::SubGroupBallot, [vote]) => {
                let vote = self.implicit(vote, Scalar::Bool.into())?;
                Some(self.operation(Op::SubGroup(SubGroupOp::Ballot), &[vote], Scalar::ULong.into(), loc))
            }
            (Intrinsic::SubGroupShuffle, &[value, lane]) if let Some(scalar) = value.ty.scalar() => {
                let operands = [value, self.implicit(lane, Scalar::UInt.into())?];
                Some(self.operation(Op::SubGroup(SubGroupOp::Shuffle), &operands, scalar.into(), loc))
            }
            (Intrinsic::ImageDescriptor, [image]) if is_image(image) => {
                Some(self.retype(image, self.pointer_to(Type::void().in_space(ir::Space::Constant)), loc))
            }
            (Intrinsic::ImageFormat, [image]) if is_image(image) => {
                Some(self.operation(Op::ImageFormat, arguments, Scalar::UInt.into(), loc))
            }
            (Intrinsic::SamplerBits, [sampler]) if matches!(sampler.ty.kind, TypeKind::Sampler) => {
                Some(self.retype(sampler, Scalar::UInt.into(), loc))
            }
            (Intrinsic::CountBits(op, scalar), [value]) => {
                let value = self.implicit(value, scalar.into())?;
                Some(self.convert_lanes(self.operation(Op::Unary(op), &[value], scalar.into(), loc), Scalar::Int))
            }
            (Intrinsic::Rotate { left, scalar }, [value, count]) => {
                let count = if left { count } else { self.unary(crate::token::Punct::Minus, count, loc)? };
                let operands = [self.implicit(value, scalar.into())?, self.implicit(count, scalar.into())?];
                Some(self.operation(Op::Binary(BinaryOp::Rotl), &operands, scalar.into(), loc))
            }
            (Intrinsic::SwapBytes(scalar), [value]) => {
                let (value, count) = (self.implicit(value, scalar.into())?, scalar.bytes() as u8);
                let bytes = self.reinterpret(value, Type::vector(Scalar::UChar, count), loc)?;
                let reversed = self.pick_lanes(bytes, &(0..count).rev().collect::<Vec<_>>(), loc);
                Some(self.reinterpret(reversed, scalar.into(), loc)?)
            }
            (Intrinsic::Float(_, scalar), [payload]) if is_second => self.nan(scalar, payload, loc),
            (Intrinsic::Float(value, scalar), [] | [_]) => Some(self.float(scalar, value, loc)),
            (Intrinsic::Expect, [value, ..]) if is_second => Some(self.cast(value, Scalar::Long.into(), loc)?),
            (Intrinsic::Expect | Intrinsic::Identity, [value, ..]) => {
                Some(self.retype(value, value.ty.unqualified(), loc))
            }
            (Intrinsic::Prefetch, [address, ..]) if is_second => Some(self.retype(address, Type::void(), loc)),
            (Intrinsic::Hint | Intrinsic::Prefetch, _) => {
                Some(self.retype(self.constant(Scalar::Int, 0, loc), Type::void(), loc))
            }
            (Intrinsic::Trap, []) => {
                let cause = self.constant(Scalar::Int, TrapCause::Asked as u64, loc);
                Some(self.operation(Op::Trap, &[cause], Type::void(), loc))
            }
            (Intrinsic::Serve(service), [first, second]) => {
                let (word, service) = (Type::from(Scalar::ULong), self.constant(Scalar::ULong, service as u64, loc));
                let operands = [service, self.implicit(first, word)?, self.implicit(second, word)?];
                Some(self.operation(Op::Serve, &operands, word, loc))
            }
            (Intrinsic::MakeComplex, &[real, imaginary]) if real.ty.matches(imaginary.ty) => {
                real.ty.scalar().filter(|it| it.is_float()).map(|it| self.make_complex([real, imaginary], it, loc))
            }
            (Intrinsic::OfComplex { scalar, is_imaginary }, [value]) => {
                let value = self.implicit(value, TypeKind::Complex(scalar).into())?;
                Some(match is_imaginary {
                    Some(is_imaginary) => self.complex_part(value, is_imaginary, loc)?,
                    None => self.unary(crate::token::Punct::Tilde, value, loc)?,
                })
            }
            (Intrinsic::Line, []) => {
                Some(self.constant(Scalar::UInt, self.session.sources.position(loc.site).line.into(), loc))
            }
            (Intrinsic::IsConstant, [value]) => Some(self.constant(Scalar::Int, value.is_constant().into(), loc)),
            (Intrinsic::Choose, &[test, a, b]) => test.integer_constant().map(|test| if test != 0 { a } else { b }),
            (Intrinsic::ShuffleVector, [a, b, indices @ ..]) => self.shuffle_vector(a, b, indices, loc),
            (Intrinsic::CopyBytes, &[to, from, count]) => self.set_bytes(to, Some(from), count, loc),
            (Intrinsic::ClearBytes, &[to, _, count]) => self.set_bytes(to, None, count, loc),
            (Intrinsic::Load, [pointer]) => {
                let object = self.value(self.dereference(pointer, loc)?);
                Some(self.retype(object, object.ty.unqualified(), loc))
            }
            (Intrinsic::Store, [value, pointer]) => Some(self.assign(self.dereference(pointer, loc)?, value, loc)?),
            _ => None,
        };
        let Some(result) = result else {
            let types: Vec<_> = arguments.iter().map(|argument| self.show(argument.ty)).collect();
            bail!(loc, "invalid arguments to '{name}': {}", types.join(", "));
        };
        Ok(result)
    }

    /// The quiet NaN whose payload a string spells.
    fn nan(&self, scalar: Scalar, text: Expr<'a>, loc: Loc) -> Option<Expr<'a>> {
        let (Some(Variable { storage: Storage::Static(string), .. }), 0) = constant_address(text)? else { return None };
        let digits = str::from_utf8(string.data.get()?.bytes).ok()?.trim_end_matches('\0');
        let payload = match literal::number(digits, scalar, Revision::Second) {
            Ok(Number::Integer(payload, _)) => payload as u64,
            _ => digits.is_empty().then_some(0)?,
        };
        Some(self.constant(scalar, eval::float_bits(scalar.ir(), f64::NAN) | payload & !scalar.ir().sign_bit(), loc))
    }

    fn lanewise(
        &self,
        [signed, unsigned, float]: [Option<Op>; 3],
        arguments: &[Expr<'a>],
        loc: Loc,
    ) -> Option<Expr<'a>> {
        // A constant takes the type of the other operands.
        let typed = arguments.iter().find(|argument| !argument.is_constant()).unwrap_or(&arguments[0]);
        let (scalar, lanes) = typed.ty.number().filter(|&(scalar, _)| scalar != Scalar::Bool)?;
        let operand = |&value: &Expr<'a>| match value.is_constant() && value.ty.scalar().is_some() {
            true => Some(self.convert_number(value, scalar, lanes)),
            false => value.ty.matches(typed.ty).then_some(value),
        };
        let operands = arguments.iter().map(operand).collect::<Option<Vec<_>>>()?;
        Some(match by_kind(scalar, signed, unsigned, float)? {
            Op::Unary(UnaryOp::Abs) if !scalar.is_signed() => operands[0],
            op => self.operation(op, &operands, Type::vector(scalar, lanes), loc),
        })
    }

    fn atomic(&self, signed: AtomicOp, unsigned: AtomicOp, arguments: &[Expr<'a>], loc: Loc) -> Option<Expr<'a>> {
        let (&pointer, values) = arguments.split_first()?;
        let pointee = pointer.ty.pointee()?;
        let (TypeKind::Number(scalar, 1) | TypeKind::Atomic(scalar)) = pointee.kind else { return None };
        let op = by_kind(scalar, Some(signed), Some(unsigned), None).filter(|_| scalar >= Scalar::Int)?;
        let value_count = match op {
            AtomicOp::Load => 0,
            AtomicOp::CompareExchange => 2,
            _ => 1,
        };
        let values = values.iter().map(|value| value.ty.integer().map(|_| self.convert_lanes(value, scalar)));
        let operands = [Some(pointer)].into_iter().chain(values).collect::<Option<Vec<_>>>()?;
        let result = if op == AtomicOp::Store { Type::void() } else { scalar.into() };
        (operands.len() == value_count + 1)
            .then(|| self.operation(Op::Atomic(op, pointee.space()), &operands, result, loc))
    }

    fn sub_group_combine(
        &self,
        span: Span,
        [signed, unsigned, float]: [Option<BinaryOp>; 3],
        arguments: &[Expr<'a>],
        loc: Loc,
    ) -> Option<Expr<'a>> {
        let (&value, rest) = arguments.split_first()?;
        let scalar = value.ty.scalar()?;
        let combine = by_kind(scalar, signed, unsigned, float)?;
        let op = match (span, rest) {
            (Span::Cluster, [size]) => SubGroupOp::Reduce(combine, size.integer_constant()?.try_into().ok()?),
            (Span::Inclusive, []) => SubGroupOp::Scan(combine),
            (Span::Exclusive, []) => SubGroupOp::ScanExclusive(combine),
            _ => return None,
        };
        Some(self.operation(Op::SubGroup(op), &[value], scalar.into(), loc))
    }

    fn shuffle_vector(&self, a: Expr<'a>, b: Expr<'a>, indices: &[Expr<'a>], loc: Loc) -> Option<Expr<'a>> {
        let (scalar, lanes) = a.ty.number().filter(|&(_, lanes)| lanes > 1 && a.ty.matches(b.ty))?;
        let lane = |index: &Expr<'a>| u8::try_from(index.integer_constant()?.max(0)).ok().filter(|&it| it < 2 * lanes);
        let picked = indices.iter().map(lane).collect::<Option<Vec<_>>>()?;
        let both = self.node(ExprKind::Concatenate(self.list(&[a, b])), Type::vector(scalar, 2 * lanes), loc);
        is_vector_length(u8::try_from(picked.len()).ok()?).then(|| self.pick_lanes(both, &picked, loc))
    }

    /// Copies or clears a constant number of bytes.
    fn set_bytes(&self, to: Expr<'a>, from: Option<Expr<'a>>, count: Expr<'a>, loc: Loc) -> Option<Expr<'a>> {
        let bytes =
            u64::try_from(count.integer_constant()?).ok().filter(|&bytes| bytes <= crate::limits::OBJECT_BYTES)?;
        let target = to.ty.pointee().filter(|pointee| !pointee.is_read_only())?.space().into();
        Some(match from {
            Some(from) => {
                let op = Op::Copy { bytes, to: target, from: from.ty.pointee()?.space().into() };
                self.operation(op, &[to, from], Type::void(), loc)
            }
            None => self.operation(Op::Zero { bytes, to: target }, &[to], Type::void(), loc),
        })
    }
}
