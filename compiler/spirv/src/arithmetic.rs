//! Arithmetic, comparisons, logic and conversions.

use oxcl_ir::{self as ir, BinaryOp, Builder, Cast, Condition, Scalar, UnaryOp, Value};
use oxcl_opencl_c::{Argument, number_name};
use spirv::{Decoration, FPRoundingMode, Op};

use crate::translator::{Operation, Translator};
use crate::{Id, Result, extension};

pub fn binary(op: Op) -> Option<BinaryOp> {
    Some(match op {
        Op::IAdd => BinaryOp::Add,
        Op::ISub => BinaryOp::Sub,
        Op::IMul => BinaryOp::Mul,
        Op::UDiv => BinaryOp::UDiv,
        Op::SDiv => BinaryOp::SDiv,
        Op::UMod => BinaryOp::URem,
        Op::SRem => BinaryOp::SRem,
        Op::FAdd => BinaryOp::FAdd,
        Op::FSub => BinaryOp::FSub,
        Op::FMul | Op::VectorTimesScalar => BinaryOp::FMul,
        Op::FDiv => BinaryOp::FDiv,
        Op::ShiftLeftLogical => BinaryOp::Shl,
        Op::ShiftRightLogical => BinaryOp::LShr,
        Op::ShiftRightArithmetic => BinaryOp::AShr,
        Op::BitwiseAnd | Op::LogicalAnd => BinaryOp::And,
        Op::BitwiseOr | Op::LogicalOr => BinaryOp::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => BinaryOp::Xor,
        _ => return None,
    })
}

/// The condition, whether the operands are swapped, and whether the result is negated.
pub fn comparison(op: Op) -> Option<(Condition, bool, bool)> {
    use Condition::*;
    Some(match op {
        Op::IEqual | Op::PtrEqual => (Eq, false, false),
        Op::INotEqual | Op::PtrNotEqual => (Ne, false, false),
        Op::ULessThan | Op::UGreaterThan => (ULt, op == Op::UGreaterThan, false),
        Op::SLessThan | Op::SGreaterThan => (SLt, op == Op::SGreaterThan, false),
        Op::ULessThanEqual | Op::UGreaterThanEqual => (ULe, op == Op::UGreaterThanEqual, false),
        Op::SLessThanEqual | Op::SGreaterThanEqual => (SLe, op == Op::SGreaterThanEqual, false),
        Op::FOrdEqual => (FEq, false, false),
        Op::FUnordNotEqual => (FNe, false, false),
        Op::FOrdLessThan | Op::FOrdGreaterThan => (FLt, op == Op::FOrdGreaterThan, false),
        Op::FOrdLessThanEqual | Op::FOrdGreaterThanEqual => (FLe, op == Op::FOrdGreaterThanEqual, false),
        Op::FUnordLessThan | Op::FUnordGreaterThan => (FLe, op == Op::FUnordLessThan, true),
        Op::FUnordLessThanEqual | Op::FUnordGreaterThanEqual => (FLt, op == Op::FUnordLessThanEqual, true),
        _ => return None,
    })
}

/// The built-in function that does an instruction's work.
fn library_function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::FRem => "fmod",
        Op::IsNan => "isnan",
        Op::IsInf => "isinf",
        Op::IsFinite => "isfinite",
        Op::IsNormal => "isnormal",
        Op::SignBitSet => "signbit",
        Op::Ordered => "isordered",
        Op::Unordered => "isunordered",
        Op::LessOrGreater | Op::FOrdNotEqual => "islessgreater",
        Op::BitReverse => "bit_reverse",
        Op::BitFieldInsert => "bitfield_insert",
        Op::BitFieldSExtract => "bitfield_extract_signed",
        Op::BitFieldUExtract => "bitfield_extract_unsigned",
        _ => return None,
    })
}

fn is_conversion(op: Op) -> bool {
    use Op::*;
    matches!(op, ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | FConvert)
        || matches!(op, UConvert | SConvert | SatConvertSToU | SatConvertUToS)
}

/// The end of a built-in's name for an `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| "the rounding mode is unknown".into())
}

impl Translator<'_> {
    pub fn arithmetic(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match it.op {
            _ if let Some(op) = binary(it.op) => self.binary(it, op)?,
            _ if let Some((condition, swapped, negated)) = comparison(it.op) => {
                let [a, b] = self.operands(it, matches!(condition, Condition::SLt | Condition::SLe))?;
                let holds = if swapped { self.ir.compare(condition, b, a) } else { self.ir.compare(condition, a, b) };
                if negated { self.ir.not(holds) } else { holds }
            }
            _ if let Some(name) = library_function(it.op) => {
                let result = self.builtin_on(name, it.operands.words, false)?;
                self.conform(result, it.to.scalar)
            }
            FUnordEqual | LogicalEqual => {
                let op = if it.op == LogicalEqual { LogicalNotEqual } else { FOrdNotEqual };
                self.compute(&Operation { op, ..*it }).map(|differ| self.ir.not(differ))?
            }
            Not | LogicalNot => self.operands(it, false).map(|[a]| self.ir.not(a))?,
            FNegate => self.operands(it, false).map(|[a]| self.ir.unary(UnaryOp::FNeg, a))?,
            SNegate => self.operands(it, false).map(|[a]| self.ir.negate(a))?,
            BitCount => {
                let count = self.operands(it, false).map(|[a]| self.ir.unary(UnaryOp::Popcount, a))?;
                self.conform(count, it.to.scalar)
            }
            Select => self.operands(it, false).map(|[condition, a, b]| self.ir.select(condition, a, b))?,
            Any => self.operands(it, false).map(|[a]| self.ir.fold_lanes(BinaryOp::Or, a))?,
            All => self.operands(it, false).map(|[a]| self.ir.fold_lanes(BinaryOp::And, a))?,
            Dot => self.operands(it, false).map(|[a, b]| self.ir.dot(a, b))?,
            SMod | FMod => self.modulus(it)?,
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.wide_arithmetic(it)?,
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(it)?,
            _ if is_conversion(it.op) => self.convert(it)?,
            _ => return Ok(None),
        }))
    }

    /// OpenCL lets only conversions saturate, or round other than to the nearest.
    pub fn check_conversion_decorations(&self, it: &Operation<'_>) -> Result<()> {
        let rounding = self.annotations.literal(it.id, Decoration::FPRoundingMode);
        let decoration = match rounding {
            _ if is_conversion(it.op) || self.settings.is_lenient() => return Ok(()),
            Some(mode) if mode != FPRoundingMode::RTE as u32 => Decoration::FPRoundingMode,
            _ if self.annotations.has(it.id, Decoration::SaturatedConversion) => Decoration::SaturatedConversion,
            _ => return Ok(()),
        };
        Err(format!("the decoration {decoration:?} is supported on conversions only"))
    }

    fn binary(&mut self, it: &Operation<'_>, op: BinaryOp) -> Result<Value> {
        let [a, mut b] = self.operands(it, matches!(op, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr))?;
        if let BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr = op {
            b = self.ir.resize(b, it.to.scalar, false);
        } else if it.op == Op::VectorTimesScalar {
            b = self.ir.splat(b, it.to.lanes);
        }
        if let Some(extended) = extension::recover(&mut self.ir, op, a, b) {
            return Ok(extended);
        }
        let is_exact = |id: &u32| self.annotations.has(*id, Decoration::NoContraction);
        let may_contract =
            op.is_float() && self.may_contract && !it.operands.words.iter().chain([&it.id]).any(is_exact);
        Ok(if may_contract { self.ir.contracted(op, a, b) } else { self.ir.binary(op, a, b) })
    }

    /// The remainder with the divisor's sign.
    fn modulus(&mut self, it: &Operation<'_>) -> Result<Value> {
        let [a, b] = self.operands(it, true)?;
        let (remainder, less, add) = match it.op {
            Op::FMod => (self.builtin_on("fmod", it.operands.words, false)?, Condition::FLt, BinaryOp::FAdd),
            _ => (self.ir.binary(BinaryOp::SRem, a, b), Condition::SLt, BinaryOp::Add),
        };
        let zero = self.ir.int(it.to, 0);
        let [below, above] = [[remainder, b], [b, remainder]].map(|[low, high]| {
            let (is_low, is_high) = (self.ir.compare(less, low, zero), self.ir.compare(less, zero, high));
            self.ir.binary(BinaryOp::And, is_low, is_high)
        });
        let (signs_differ, moved) = (self.ir.binary(BinaryOp::Or, below, above), self.ir.binary(add, remainder, b));
        let modulus = self.ir.select(signs_differ, moved, remainder);
        // A zero takes the divisor's sign too.
        let arguments = [modulus, b].map(|value| Argument::number(value, true));
        if it.op == Op::FMod { self.builtin("copysign", &arguments) } else { Ok(modulus) }
    }

    /// Gives a struct of the low and the high half.
    fn wide_arithmetic(&mut self, it: &Operation<'_>) -> Result<Value> {
        let ([a, b], half) = (self.operands(it, false)?, self.part(it.ty, 0)?.1);
        if self.wide_bits(half).is_some() {
            return Err("integers of more than 64 bits are not supported here".into());
        }
        let is_odd = self.ty(half)?.spare_bits() > 0;
        let op = match it.op {
            Op::IAddCarry => BinaryOp::Add,
            Op::ISubBorrow => BinaryOp::Sub,
            _ if is_odd && !self.settings.is_lenient() => {
                return Err("integers of an odd width are not supported here".into());
            }
            _ => BinaryOp::Mul,
        };
        let low = self.ir.binary(op, a, b);
        let (low, out) = (self.truncate(low, half)?, &mut self.ir);
        let high = match it.op {
            Op::IAddCarry => out.compare(Condition::ULt, low, a),
            Op::ISubBorrow => out.compare(Condition::ULt, a, b),
            Op::UMulExtended => out.binary(BinaryOp::UMulHi, a, b),
            _ => out.binary(BinaryOp::SMulHi, a, b),
        };
        let high = out.resize(high, out.ty(a).scalar, false);
        self.pair(it.ty, [low, high])
    }

    /// A struct of two numbers.
    pub fn pair(&mut self, ty: Id, members: [Value; 2]) -> Result<Value> {
        let result = self.slot(ty)?;
        for (index, value) in (0..).zip(members) {
            let (offset, member) = self.part(ty, index)?;
            if self.ty(member)?.ir() != self.ir.ty(value) {
                return Err("the result's members do not fit the operands' type".into());
            }
            let address = self.ir.offset(result, offset as i64);
            self.ir.write((address, ir::Space::Private.into()), value);
        }
        Ok(result)
    }

    fn integer_dot(&mut self, it: &Operation<'_>) -> Result<Value> {
        let signed = !matches!(it.op, Op::UDot | Op::UDotAccSat);
        let signs = [signed, matches!(it.op, Op::SDot | Op::SDotAccSat)];
        let vectors: [Value; 2] = self.operands(it, false)?;
        let arguments = [0, 1]
            .map(|index| Argument::number(self.ir.bitcast(vectors[index], ir::Type::new(Scalar::I8, 4)), signs[index]));
        let product = self.builtin("dot", &arguments).map(|dot| self.ir.resize(dot, it.to.scalar, signed))?;
        if let Op::SDot | Op::UDot | Op::SUDot = it.op {
            return Ok(product);
        }
        let sum = self.argument(it.operands.word(2)?, signed)?;
        self.builtin("add_sat", &[Argument::number(product, signed), sum])
    }

    fn convert(&mut self, it: &Operation<'_>) -> Result<Value> {
        use Op::*;
        let from_signed = matches!(it.op, ConvertSToF | SConvert | SatConvertSToU);
        let to_signed = matches!(it.op, ConvertFToS | SConvert | SatConvertUToS);
        let saturates = matches!(it.op, SatConvertSToU | SatConvertUToS)
            || self.annotations.has(it.id, Decoration::SaturatedConversion);
        let rounding = self.annotations.literal(it.id, Decoration::FPRoundingMode).map(rounding_suffix).transpose()?;
        if saturates || rounding.is_some() {
            let (to, saturation) = (number_name(it.to, to_signed), if saturates { "_sat" } else { "" });
            let name = format!("convert_{to}{saturation}{}", rounding.unwrap_or_default());
            return self.builtin_on(&name, it.operands.words, from_signed);
        }
        let [value] = self.operands(it, from_signed)?;
        let cast = match it.op {
            ConvertFToU => Cast::FloatToUint,
            ConvertFToS => Cast::FloatToSint,
            ConvertSToF => Cast::SintToFloat,
            ConvertUToF => Cast::UintToFloat,
            FConvert => Cast::FloatToFloat,
            _ => return Ok(self.ir.resize(value, it.to.scalar, from_signed)),
        };
        Ok(self.ir.cast(cast, value, it.to.scalar))
    }
}
