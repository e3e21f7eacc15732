//! Integers of 65 to 128 bits. Each is held zero-extended, as OpenCL C holds an `unsigned __int128`.

use oxcl_ir::{self as ir, Address, BinaryOp, Builder, Cast, UnaryOp, Value};
use oxcl_opencl_c::Int128;
use spirv::{Decoration, Op};

use crate::arithmetic::{binary, comparison};
use crate::translator::{Operation, Translator, Typed};
use crate::types::Kind;
use crate::{Id, Result};

impl Translator<'_> {
    /// The width of such a type.
    pub fn wide_bits(&self, ty: Id) -> Option<u32> {
        if let Kind::WideInteger(bits) = self.types.get(&ty)?.kind { Some(bits) } else { None }
    }

    pub fn int128(&mut self) -> Int128<'_> {
        Int128 { ir: &mut self.ir, known: &mut self.locals.halves, library: self.settings.library }
    }

    fn on_wide(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        let ty = self.ir.ty(a);
        self.int128().operation(&ir::Op::Binary(op), &[a, b], ty)
    }

    fn on_wide_and(&mut self, op: BinaryOp, a: Value, b: i128) -> Result<Value> {
        let b = self.int128().constant(b);
        self.on_wide(op, a, b)
    }

    fn cut(&mut self, value: Value, bits: u32) -> Result<Value> {
        if bits == 128 {
            Ok(value)
        } else {
            self.on_wide_and(BinaryOp::And, value, (u128::MAX >> (128 - bits)) as i128)
        }
    }

    /// An integer of any width, extended to 128 bits.
    fn widened(&mut self, id: Id, signed: bool) -> Result<Value> {
        let Typed { value, ty } = self.typed(id)?;
        match self.wide_bits(ty) {
            Some(bits @ ..128) if signed => {
                let raised = self.on_wide_and(BinaryOp::Shl, value, (128 - bits).into())?;
                self.on_wide_and(BinaryOp::AShr, raised, (128 - bits).into())
            }
            Some(_) => Ok(value),
            None if self.ir.ty(value).is_vector() || !self.ir.ty(value).scalar.is_int() => {
                Err(format!("%{id} is not a scalar integer"))
            }
            None => {
                let (narrow, cast) = if signed { (self.signed(id)?, Cast::Sext) } else { (value, Cast::Zext) };
                self.int128().operation(&ir::Op::Cast(cast), &[narrow], ir::Type::I64.with_lanes(2))
            }
        }
    }

    pub fn wide_integer(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use Op::*;
        if !self.has_wide_integers {
            return Ok(None);
        }
        let first = it.operands.words.first().copied().unwrap_or(0);
        let first_type =
            || self.locals.values.get(&first).map(|it| it.ty).or(self.constants.get(&first).map(|it| it.0));
        let bits = self.wide_bits(it.ty);
        if bits.or_else(|| self.wide_bits(first_type()?)).is_none() {
            return Ok(None);
        }
        let both = |this: &mut Self, signed| {
            Result::Ok([this.widened(first, signed)?, this.widened(it.operands.word(1)?, signed)?])
        };
        let is_plain = [Decoration::SaturatedConversion, Decoration::FPRoundingMode]
            .map(|kind| self.annotations.has(it.id, kind))
            == [false; 2];
        let value = match it.op {
            Undef | Load | Select | CopyObject | ExpectKHR | CompositeExtract | CompositeInsert
            | CompositeConstruct => return Ok(None),
            _ if let Some((condition, swapped, false)) = comparison(it.op).filter(|_| bits.is_none()) => {
                let [a, b] = both(self, matches!(condition, ir::Condition::SLt | ir::Condition::SLe))?;
                self.int128().operation(&ir::Op::Compare(condition), &if swapped { [b, a] } else { [a, b] }, it.to)?
            }
            _ if let Some(op) = binary(it.op).filter(|op| !op.is_float() && bits.is_some()) => {
                let [a, b] = both(self, matches!(op, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr))?;
                self.on_wide(op, a, b)?
            }
            Not => self.widened(first, false).and_then(|a| self.on_wide_and(BinaryOp::Xor, a, -1))?,
            SNegate => self.widened(first, false).and_then(|a| self.on_wide_and(BinaryOp::Mul, a, -1))?,
            UConvert | SConvert | BitCount if is_plain && (bits.is_some() || it.to.scalar.is_int()) => {
                let mut value = self.widened(first, it.op == SConvert)?;
                if it.op == BitCount {
                    value = self.int128().operation(&ir::Op::Unary(UnaryOp::Popcount), &[value], it.to)?;
                }
                if bits.is_some() {
                    value
                } else {
                    self.int128().operation(&ir::Op::Cast(Cast::Narrow), &[value], it.to)?
                }
            }
            ConvertSToF | ConvertUToF if is_plain && it.to.scalar.is_float() => {
                let (value, is_signed) = (self.widened(first, it.op == ConvertSToF)?, it.op == ConvertSToF);
                let cast = if is_signed { Cast::SintToFloat } else { Cast::UintToFloat };
                self.int128().operation(&ir::Op::Cast(cast), &[value], it.to)?
            }
            ConvertFToS | ConvertFToU if is_plain => {
                let value = self.value(first)?;
                self.int128().operation(&ir::Op::Cast(Cast::FloatToSint), &[value], it.to)?
            }
            Bitcast => self.value(first).and_then(|value| self.same_bits(value, it.to))?,
            _ => return Err("the instruction is not supported for integers of more than 64 bits".into()),
        };
        bits.map_or(Ok(value), |bits| self.cut(value, bits)).map(Some)
    }

    /// Between such an integer and a vector, which may fill only some of its 128 bits.
    fn same_bits(&mut self, value: Value, to: ir::Type) -> Result<Value> {
        let (from, full) = (self.ir.ty(value), |ty: ir::Type| (16 / ty.stored().scalar.bytes().max(1)) as u16);
        if !from.is_vector() || !to.is_vector() || from.lanes > full(from) || to.lanes > full(to) {
            return Err("the types have different sizes".into());
        }
        let padded = self.ir.shuffle(&[value], (0..full(from)).map(|lane| lane % from.lanes));
        let cast = self.ir.bitcast(padded, to.with_lanes(full(to)));
        Ok(self.ir.shuffle(&[cast], 0..to.lanes))
    }

    /// `fshl` or `fshr`.
    pub fn wide_funnel_shift(&mut self, it: &Operation<'_>, bits: u32, leftwards: bool) -> Result<Value> {
        use BinaryOp::*;
        let mut operand = |index| self.widened(it.operands.word(index)?, false);
        let (high, low, count) = (operand(0)?, operand(1)?, operand(2)?);
        let (kept, forwards, entering, backwards) =
            if leftwards { (high, Shl, low, LShr) } else { (low, LShr, high, Shl) };
        let (count, last) = (self.on_wide_and(URem, count, bits.into())?, self.int128().constant((bits - 1).into()));
        let (entering, rest) = (self.on_wide_and(backwards, entering, 1)?, self.on_wide(Sub, last, count)?);
        let (kept, entering) = (self.on_wide(forwards, kept, count)?, self.on_wide(backwards, entering, rest)?);
        self.on_wide(Or, kept, entering).and_then(|joined| self.cut(joined, bits))
    }

    pub fn read_wide(&mut self, (base, access): Address, bits: u32) -> Result<Value> {
        let (low, rest) = (self.ir.load(access, base, ir::Type::I64), (self.ir.offset(base, 8), access));
        let high = self.read_partially(rest, ir::Type::I64, bits.div_ceil(8) - 8);
        let whole = self.ir.build(&[low, high]);
        self.cut(whole, bits)
    }

    pub fn write_wide(&mut self, (base, access): Address, value: Value, bits: u32) {
        let ([low, high], rest) = ([0, 1].map(|half| self.ir.extract(value, half)), (self.ir.offset(base, 8), access));
        self.ir.store(access, base, low);
        self.write_partially(rest, high, bits.div_ceil(8) - 8);
    }
}
