//! Selection of the instructions that give an integer, a truth value or flags.
//!
//! A `bool` is 0 or 1 in all 64 bits of its register. Above any other value's bits is anything, unless the instruction
//! that made it is known to clear them. Flags are set just before the instruction that reads them.

use iced_x86::{Code, OpKind};
use oxcl_ir::{BinaryOp, Cast, Condition, Inst, Op, Scalar, Type, UnaryOp, Value};
use regalloc2::VReg;

use super::machine::{Address, Arg, Base, RAX, RCX, RDX, Size};
use super::opcodes::{self, Alu, Flag, General};
use super::select::{Selector, by_lane, size_of};

impl Selector<'_> {
    pub fn general(&mut self, value: Value) -> VReg {
        let inst = &self.function[value];
        let size = size_of(inst.ty);
        match (&inst.op, &inst.args[..]) {
            (Op::Unary(op), &[a]) => {
                let codes = match op {
                    UnaryOp::Clz => opcodes::LZCNT,
                    UnaryOp::Ctz => opcodes::TZCNT,
                    _ => opcodes::POPCNT,
                };
                let a = self.word(a, size);
                self.sized(codes, size, &[a])
            }
            (Op::Binary(op), &[a, b]) => self.integer_binary(value, *op, a, b),
            (Op::Compare(Condition::FEq | Condition::FNe), _) => {
                let mask = self.float_compare(inst);
                if self.evex {
                    return self.compute(Code::VEX_Kmovw_r32_kr, size, &[Arg::Use(mask, Size::Mask)]);
                }
                let bits = self.sized(opcodes::FROM_VECTOR, Size::Dword, &[Arg::Use(mask, Size::Xmm)]);
                self.update(Code::And_rm32_imm8, size, bits, &[Arg::Immediate(OpKind::Immediate8to32, 1)])
            }
            (Op::Compare(_) | Op::Any | Op::All, _) => {
                let flag = self.test(value);
                let byte = self.compute(flag.codes().set, Size::Byte, &[]);
                self.compute(Code::Movzx_r32_rm8, size, &[Arg::Use(byte, Size::Byte)])
            }
            (Op::Select, &[condition, then, otherwise]) => {
                let swap = self.suits_overwriting(then) > self.suits_overwriting(otherwise);
                let [kept, moved] =
                    if swap { [then, otherwise] } else { [otherwise, then] }.map(|arg| self.register(arg));
                let flag = if swap { self.test(condition).opposite() } else { self.test(condition) };
                self.update(size.choose(flag.codes().select), size, kept, &[Arg::Any(moved, size)])
            }
            (Op::Cast(cast), &[a]) => self.cast_to_general(*cast, a, size),
            (Op::Bitcast | Op::Extract(_), &[a]) => {
                if let Some(memory) = self.in_memory(if inst.op == Op::Bitcast { a } else { value }, size.bytes()) {
                    return self.sized(opcodes::MOV, size, &[memory]);
                }
                let vector = self.in_register(a, Size::Xmm);
                match inst.op {
                    Op::Extract(lane @ 1..) => self.sized(opcodes::PEXTR, size, &[vector, Arg::byte(lane)]),
                    _ => self.sized(opcodes::FROM_VECTOR, size, &[vector]),
                }
            }
            (Op::MaskBits, &[mask]) => self.mask_bits(mask),
            (Op::SlotAddress(_), _) => self.sized(opcodes::LEA, size, &[Arg::Memory(Base::Scratch.into())]),
            (op, _) => unreachable!("{op:?} is not legal"),
        }
    }

    fn word(&mut self, value: Value, size: Size) -> Arg {
        self.anywhere(value, size, size.bytes())
    }

    fn mask_bits(&mut self, mask: Value) -> VReg {
        let ty = self.function.ty(mask);
        if self.evex {
            let mask = Arg::Use(self.mask_register(mask), Size::Mask);
            let code = if ty.lanes == 16 { Code::VEX_Kmovw_r32_kr } else { Code::VEX_Kmovb_r32_kr };
            let (bits, (clear, lanes)) = (
                self.compute(code, Size::Dword, &[mask]),
                with_immediate(opcodes::AND, Size::Dword, (1 << ty.lanes) - 1),
            );
            return if ty.lanes < 8 { self.update(clear, Size::Dword, bits, &[lanes]) } else { bits };
        }
        let mask = self.in_register(mask, size_of(ty));
        self.compute(size_of(ty).choose(by_lane(opcodes::MOVMSK, ty)), Size::Dword, &[mask])
    }

    /// The constant, if an instruction can hold it.
    fn immediate(&self, value: Value) -> Option<i32> {
        let bits = self.function.as_const(value)?;
        let scalar = self.function.ty(value).scalar;
        i32::try_from(if scalar == Scalar::Bool { bits as i64 } else { scalar.signed(bits) }).ok()
    }

    fn integer_binary(&mut self, value: Value, op: BinaryOp, a: Value, b: Value) -> VReg {
        use BinaryOp::*;
        let size = size_of(self.function.ty(a));
        let is_loaded = |value| self.foldable_load(value, size.bytes()).is_some();
        match (op, self.immediate(b)) {
            (Add | PtrAdd, _) if !is_loaded(a) && !is_loaded(b) => {
                let address = Arg::Memory(self.address(value, 0));
                self.sized(opcodes::LEA, size, &[address])
            }
            (Add | PtrAdd, _) => self.alu(opcodes::ADD, a, b, true),
            (Sub, _) if self.function.as_const(a) == Some(0) => {
                let b = self.register(b);
                self.update(size.choose(opcodes::NEG), size, b, &[])
            }
            (Sub, _) => self.alu(opcodes::SUB, a, b, false),
            (Mul, Some(factor @ (3 | 5 | 9))) => {
                let a = self.register(a);
                let sum =
                    Address { index: Some((a, Size::Qword)), scale: factor as u8 - 1, ..Base::Register(a).into() };
                self.sized(opcodes::LEA, size, &[Arg::Memory(sum)])
            }
            (Mul, Some(factor)) => {
                let ((code, factor), a) = (with_immediate(opcodes::IMUL, size, factor), self.word(a, size));
                self.compute(code, size, &[a, factor])
            }
            (Mul, _) => self.alu(opcodes::IMUL, a, b, true),
            (And, _) if let Some(bits) = self.without_lowest_bit(a, b) => {
                let bits = self.word(bits, size);
                self.sized(opcodes::BLSR, size, &[bits])
            }
            (And, _) => {
                match self.and_not(a, b).filter(|_| self.function.ty(a) != Type::BOOL && self.immediate(b).is_none()) {
                    Some((inverted, plain)) => {
                        let args = [self.in_register(inverted, size), self.word(plain, size)];
                        self.sized(opcodes::ANDN, size, &args)
                    }
                    None => self.alu(opcodes::AND, a, b, true),
                }
            }
            (Or, _) => self.alu(opcodes::OR, a, b, true),
            (Xor, _) => self.alu(opcodes::XOR, a, b, true),
            (Shl, _) => self.shift(opcodes::SHL, opcodes::SHLX, a, b),
            (LShr, _) => self.shift(opcodes::SHR, opcodes::SHRX, a, b),
            (AShr, _) => self.shift(opcodes::SAR, opcodes::SARX, a, b),
            (Rotl, Some(count)) => {
                let a = self.word(a, size);
                self.sized(opcodes::RORX, size, &[a, Arg::byte(count.wrapping_neg() & size.choose([31, 63]))])
            }
            (Rotl, _) => {
                let (a, count) = (self.register(a), self.register(b));
                // The count is copied, since the rotated value may be the count itself.
                let count = self.sized(opcodes::MOV, size, &[Arg::Any(count, size)]);
                self.update(size.choose(opcodes::ROL), size, a, &[Arg::FixedUse(count, RCX)])
            }
            _ => self.double_width(op, a, b, size),
        }
    }

    /// The `x` of `x & (x - 1)`.
    fn without_lowest_bit(&self, a: Value, b: Value) -> Option<Value> {
        let is_one_less = |less, bits| {
            let mut steps = [(BinaryOp::Add, -1), (BinaryOp::Sub, 1)].into_iter();
            steps.any(|(op, step)| {
                self.nearby(less, op).is_some_and(|(of, by)| of == bits && self.immediate(by) == Some(step))
            })
        };
        [(a, b), (b, a)].into_iter().find(|&(bits, less)| is_one_less(less, bits)).map(|(bits, _)| bits)
    }

    /// For `a & b` where one is a complement: what that complements, and the other.
    pub fn and_not(&self, a: Value, b: Value) -> Option<(Value, Value)> {
        [(a, b), (b, a)].into_iter().find_map(|(inverse, plain)| Some((self.complemented(inverse)?, plain)))
    }

    fn alu(&mut self, codes: Alu, a: Value, b: Value, commutes: bool) -> VReg {
        let size = size_of(self.function.ty(a));
        if let Some(number) = self.immediate(b) {
            let ((code, number), a) = (with_immediate(codes, size, number), self.register(a));
            return self.update(code, size, a, &[number]);
        }
        let rank = |value| (self.foldable_load(value, size.bytes()).is_none(), self.suits_overwriting(value));
        let (a, b) = if commutes && rank(b) > rank(a) { (b, a) } else { (a, b) };
        let (a, b) = (self.register(a), self.word(b, size));
        self.update(size.choose(codes[0]), size, a, &[b])
    }

    fn shift(&mut self, constant: General, variable: General, a: Value, count: Value) -> VReg {
        let size = size_of(self.function.ty(a));
        if let Some(count) = self.function.as_const(count) {
            let a = self.register(a);
            return self.update(size.choose(constant), size, a, &[Arg::byte(count as u8 & size.choose([31, 63]))]);
        }
        let args = [self.word(a, size), self.in_register(count, size)];
        self.sized(variable, size, &args)
    }

    /// The multiplications and divisions that work on `rdx` and `rax`.
    fn double_width(&mut self, op: BinaryOp, a: Value, b: Value, size: Size) -> VReg {
        use BinaryOp::*;
        let (low, high, first) = (self.temporary(size), self.temporary(size), Arg::FixedUse(self.register(a), RAX));
        let mut args = vec![self.word(b, size), first, Arg::FixedDef(low, RAX), Arg::FixedDef(high, RDX)];
        let codes = match op {
            SMulHi => opcodes::IMUL_WIDE,
            UMulHi => opcodes::MUL_WIDE,
            SDiv | SRem => {
                let sign = self.temporary(size);
                self.push(size.choose([Code::Cdq, Code::Cqo]), &[first, Arg::FixedDef(sign, RDX)]);
                args.push(Arg::FixedUse(sign, RDX));
                opcodes::IDIV
            }
            UDiv | URem => {
                args.push(Arg::FixedUse(self.repeated(0, Scalar::I64, Size::Qword), RDX));
                opcodes::DIV
            }
            _ => unreachable!("a scalar {op} is not legal"),
        };
        self.push(size.choose(codes), &args);
        if matches!(op, SDiv | UDiv) { low } else { high }
    }

    fn cast_to_general(&mut self, cast: Cast, a: Value, size: Size) -> VReg {
        let from = self.function.ty(a);
        let (code, written, read) = match (cast, from.scalar) {
            (Cast::FloatToSint, _) => (size.choose(by_lane(opcodes::CVTTS2SI, from)), size, Size::Xmm),
            (Cast::FloatToFloat, _) => {
                let args = [self.in_register(a, Size::Xmm), Arg::byte(0)];
                let half = Arg::Use(self.sized(opcodes::CVTPS2PH, Size::Xmm, &args), Size::Xmm);
                return self.sized(opcodes::FROM_VECTOR, size, &[half]);
            }
            (Cast::Sext, Scalar::Bool) => {
                let truth = self.register(a);
                return self.update(size.choose(opcodes::NEG), size, truth, &[]);
            }
            (Cast::Zext, _) if self.is_zero_extended(a) => return self.register(a),
            (Cast::Zext, Scalar::I8) => (Code::Movzx_r32_rm8, Size::Dword, Size::Byte),
            (Cast::Zext, Scalar::I16) => (Code::Movzx_r32_rm16, Size::Dword, Size::Word),
            (Cast::Zext, _) => (Code::Mov_r32_rm32, Size::Dword, Size::Dword),
            (_, Scalar::I8) => (Code::Movsx_r32_rm8, size, Size::Byte),
            (_, Scalar::I16) => (Code::Movsx_r32_rm16, size, Size::Word),
            _ => (Code::Movsxd_r64_rm32, size, Size::Dword),
        };
        let a = self.anywhere(a, read, from.bytes());
        self.compute(code, written, &[a])
    }

    /// Whether the value's register has zeros above its bits, as after every instruction that writes 32 bits.
    fn is_zero_extended(&self, value: Value) -> bool {
        let inst = &self.function[value];
        inst.ty == Type::BOOL
            || matches!(inst.op, Op::Load(_) | Op::Binary(_) | Op::Unary(_) | Op::Select | Op::Extract(_))
    }

    /// Sets the flags from a `bool`, and gives the test that holds when it does.
    pub fn test(&mut self, condition: Value) -> Flag {
        if let Some(plain) = self.complemented(condition) {
            return self.test(plain).opposite();
        }
        let inst = &self.function[condition];
        match (&inst.op, &inst.args[..]) {
            _ if self.facts[condition].block != self.block => self.test_zero(condition).opposite(),
            (Op::Compare(condition @ (Condition::FLt | Condition::FLe)), &[a, b]) => {
                let ty = self.function.ty(a);
                let args = [self.in_register(b, Size::Xmm), self.anywhere(a, Size::Xmm, ty.bytes())];
                self.push(by_lane([Code::VEX_Vucomiss_xmm_xmmm32, Code::VEX_Vucomisd_xmm_xmmm64], ty), &args);
                if *condition == Condition::FLt { Flag::Above } else { Flag::AboveOrEqual }
            }
            (Op::Compare(condition), _) if !condition.is_float() => self.compare_integers(*condition, inst),
            (Op::Any | Op::All, &[mask]) if self.evex && self.function.ty(mask).lanes >= 8 => {
                let code = if self.function.ty(mask).lanes == 16 {
                    Code::VEX_Kortestw_kr_kr
                } else {
                    Code::VEX_Kortestb_kr_kr
                };
                let mask = Arg::Use(self.mask_register(mask), Size::Mask);
                self.push(code, &[mask, mask]);
                if inst.op == Op::Any { Flag::NotEqual } else { Flag::Below }
            }
            (Op::Any, &[mask]) if !self.evex => {
                let size = size_of(self.function.ty(mask));
                let (a, b) =
                    self.nearby(mask, BinaryOp::And).filter(|_| self.facts[mask].uses == 1).unwrap_or((mask, mask));
                let args = [self.in_register(a, size), self.in_register(b, size)];
                self.push(size.choose(opcodes::TESTPS), &args);
                Flag::NotEqual
            }
            (Op::Any | Op::All, &[mask]) => {
                let (bits, flag) = if inst.op == Op::Any {
                    (0, Flag::NotEqual)
                } else {
                    ((1 << self.function.ty(mask).lanes) - 1, Flag::Equal)
                };
                let (code, pattern) = with_immediate(opcodes::CMP, Size::Dword, bits);
                let bits = self.mask_bits(mask);
                self.push(code, &[Arg::Use(bits, Size::Dword), pattern]);
                flag
            }
            _ => self.test_zero(condition).opposite(),
        }
    }

    fn test_zero(&mut self, value: Value) -> Flag {
        let size = size_of(self.function.ty(value));
        let (a, b) =
            self.nearby(value, BinaryOp::And).filter(|_| self.facts[value].uses == 1).unwrap_or((value, value));
        let (codes, b) = match self.immediate(b) {
            Some(bits) => (opcodes::TEST_IMMEDIATE, wide_immediate(size, bits)),
            None => (opcodes::TEST, self.in_register(b, size)),
        };
        let a = self.in_register(a, size);
        self.push(size.choose(codes), &[a, b]);
        Flag::Equal
    }

    fn compare_integers(&mut self, condition: Condition, inst: &Inst) -> Flag {
        let (mut a, mut b) = (inst.args[0], inst.args[1]);
        let size = size_of(self.function.ty(a));
        let mut flag = match condition {
            Condition::Eq => Flag::Equal,
            Condition::Ne => Flag::NotEqual,
            Condition::SLt => Flag::Less,
            Condition::SLe => Flag::LessOrEqual,
            Condition::ULt => Flag::Below,
            _ => Flag::BelowOrEqual,
        };
        let rank = |value| (self.immediate(value).is_some(), self.suits_memory(value, size.bytes()));
        if rank(a) > rank(b) {
            (a, b, flag) = (b, a, flag.mirrored());
        }
        match self.immediate(b) {
            Some(0) if matches!(flag, Flag::Equal | Flag::NotEqual) => _ = self.test_zero(a),
            Some(number) => {
                let ((code, number), a) = (with_immediate(opcodes::CMP, size, number), self.word(a, size));
                self.push(code, &[a, number]);
            }
            None => {
                let args = [self.in_register(a, size), self.word(b, size)];
                self.push(size.choose(opcodes::CMP[0]), &args);
            }
        }
        flag
    }
}

fn wide_immediate(size: Size, number: i32) -> Arg {
    Arg::Immediate(size.choose([OpKind::Immediate32, OpKind::Immediate32to64]), number.into())
}

/// The shortest encoding that holds the number.
pub fn with_immediate(codes: Alu, size: Size, number: i32) -> (Code, Arg) {
    if i8::try_from(number).is_err() {
        return (size.choose(codes[2]), wide_immediate(size, number));
    }
    (
        size.choose(codes[1]),
        Arg::Immediate(size.choose([OpKind::Immediate8to32, OpKind::Immediate8to64]), number.into()),
    )
}
