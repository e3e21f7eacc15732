//! Selection of the instructions that give a float or a vector.
//!
//! A scalar or a short vector lies in the low bytes of its register. The instruction also computes on the rest, which
//! is harmless while float exceptions are masked.

use iced_x86::Code;
use oxcl_ir::{BinaryOp, Cast, Condition, Inst, Op, Scalar, Type, UnaryOp, Value};
use regalloc2::VReg;

use super::evex;
use super::machine::{Arg, Size, VECTOR};
use super::opcodes::{self, Float, Packed};
use super::select::{Selector, by_lane, size_of};
use oxcl_ir::known_bits::{signed_bits, unsigned_bits};

fn float_code(codes: Float, ty: Type) -> Code {
    let double = usize::from(ty.scalar == Scalar::F64);
    codes[if ty.is_vector() { 2 * double + size_of(ty).choose([0, 1]) } else { 4 + double }]
}

/// How much of a memory operand an instruction on this type reads.
fn bytes_read(ty: Type) -> u32 {
    if ty.is_vector() { size_of(ty).bytes() } else { ty.bytes() }
}

impl Selector<'_> {
    pub fn vector(&mut self, value: Value) -> VReg {
        let inst = &self.function[value];
        let (ty, size) = (inst.ty, size_of(inst.ty));
        match (&inst.op, &inst.args[..]) {
            (Op::Unary(op), &[a]) => self.vector_unary(*op, a),
            (Op::Binary(op), &[a, b]) if op.is_float() => {
                let codes = match op {
                    BinaryOp::FAdd => opcodes::FADD,
                    BinaryOp::FSub => opcodes::FSUB,
                    BinaryOp::FMul => opcodes::FMUL,
                    BinaryOp::FDiv => opcodes::FDIV,
                    BinaryOp::FMin => opcodes::FMIN,
                    _ => opcodes::FMAX,
                };
                let args = self.pair(a, b, op.is_commutative());
                self.compute(float_code(codes, ty), size, &args)
            }
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), &[a, b]) => self.logic(value, *op, a, b),
            (Op::Binary(op), &[a, b]) => self.packed_binary(*op, a, b),
            (Op::Fma, &[a, b, c]) => self.fused(a, b, c),
            (Op::Compare(condition), _) if condition.is_float() => self.float_compare(inst),
            (Op::Compare(Condition::Eq), &[a, b]) => self.packed(by_lane(opcodes::PCMPEQ, ty), a, b, true),
            (Op::Compare(_), &[a, b]) => self.packed(by_lane(opcodes::PCMPGT, ty), b, a, false),
            (Op::Select, &[condition, then, otherwise]) => {
                let mask = self.mask(condition, ty);
                let (code, mask) = match self.evex {
                    true => (size.among(by_lane(evex::BLENDM, ty)), Arg::Governing(mask)),
                    false => (size.choose(by_lane(opcodes::BLENDV, ty)), Arg::Use(mask, size)),
                };
                let args = [self.in_register(otherwise, size), self.anywhere(then, size, size.bytes()), mask];
                self.compute(code, size, &args)
            }
            (Op::Cast(cast), &[a]) if ty.is_vector() => self.packed_cast(*cast, a, ty),
            (Op::Cast(_), &[a]) => self.cast_to_float(a, ty),
            (Op::Bitcast, &[a]) => self.low_lane(a),
            (Op::Splat, &[a]) => {
                let source = match self.in_memory(a, ty.scalar.bytes()) {
                    Some(memory) => memory,
                    None if self.evex && matches!(self.function.ty(a), Type::I32 | Type::I64) => {
                        let bits = self.in_register(a, size_of(self.function.ty(a)));
                        return self.compute(size.among(by_lane(evex::BROADCAST_GENERAL, ty)), size, &[bits]);
                    }
                    None => Arg::Any(self.low_lane(a), Size::Xmm),
                };
                self.sized(opcodes::BROADCAST[ty.scalar.bytes().ilog2() as usize], size, &[source])
            }
            (Op::Extract(lane), &[a]) => {
                let (a, first) = (self.anywhere(a, size, 16), lane * by_lane([1, 2], ty));
                self.sized(opcodes::PSHUFD, size, &[a, Arg::byte(first | ((first + 1) % 4) << 2)])
            }
            (Op::Insert(lane), &[vector, scalar]) => self.insert(vector, *lane, scalar),
            (op, _) => unreachable!("{op:?} is not legal"),
        }
    }

    /// Two operands, of which the second may be memory.
    pub fn pair(&mut self, a: Value, b: Value, commutes: bool) -> [Arg; 2] {
        let (size, bytes) = (size_of(self.function.ty(a)), bytes_read(self.function.ty(a)));
        let (a, b) =
            if commutes && self.suits_memory(a, bytes) > self.suits_memory(b, bytes) { (b, a) } else { (a, b) };
        [self.in_register(a, size), self.anywhere(b, size, bytes)]
    }

    pub fn packed(&mut self, codes: Packed, a: Value, b: Value, commutes: bool) -> VReg {
        let args = self.pair(a, b, commutes);
        self.sized(codes, size_of(self.function.ty(a)), &args)
    }

    fn combine(&mut self, codes: Packed, size: Size, a: VReg, b: VReg) -> VReg {
        self.sized(codes, size, &[Arg::Use(a, size), Arg::Any(b, size)])
    }

    /// A vector register with the scalar in its first lane.
    fn low_lane(&mut self, scalar: Value) -> VReg {
        let size = size_of(self.function.ty(scalar));
        if size.class() == VECTOR {
            return self.register(scalar);
        }
        let bits = self.anywhere(scalar, size, size.bytes());
        self.compute(size.choose(opcodes::TO_VECTOR), Size::Xmm, &[bits])
    }

    fn vector_unary(&mut self, op: UnaryOp, a: Value) -> VReg {
        let ty = self.function.ty(a);
        let size = size_of(ty);
        let (codes, rounding) = match op {
            UnaryOp::FNeg | UnaryOp::FAbs => {
                let sign = ty.scalar.sign_bit();
                let (codes, bits) = if op == UnaryOp::FNeg { (opcodes::XORPS, sign) } else { (opcodes::ANDPS, !sign) };
                let (a, bits) = (self.register(a), self.repeated(bits, ty.scalar, size));
                return self.combine(codes, size, a, bits);
            }
            UnaryOp::Abs | UnaryOp::Clz => {
                let code = match op {
                    UnaryOp::Clz => size.among(by_lane(evex::PLZCNT, ty)),
                    _ => by_lane([size.choose(opcodes::PABSD), size.among(evex::PABSQ)], ty),
                };
                let a = self.anywhere(a, size, size.bytes());
                return self.compute(code, size, &[a]);
            }
            UnaryOp::Popcount => return self.count_ones(a),
            UnaryOp::Sqrt => (opcodes::SQRT, None),
            UnaryOp::Rint => (opcodes::ROUND, Some(0)),
            UnaryOp::Floor => (opcodes::ROUND, Some(1)),
            UnaryOp::Ceil => (opcodes::ROUND, Some(2)),
            UnaryOp::Trunc => (opcodes::ROUND, Some(3)),
            _ => unreachable!("a vector {op} is not legal"),
        };
        // A scalar form keeps the upper lanes of another operand; its own operand delays nothing.
        let mut args = if ty.is_vector() {
            vec![self.anywhere(a, size, size.bytes())]
        } else {
            vec![self.in_register(a, size); 2]
        };
        const NO_EXCEPTION: u8 = 8;
        args.extend(rounding.map(|mode: u8| Arg::byte(mode | NO_EXCEPTION)));
        self.compute(float_code(codes, ty), size, &args)
    }

    /// Looks up each half of each byte in a table, and sums a lane's bytes.
    fn count_ones(&mut self, a: Value) -> VReg {
        let (ty, whole) = (self.function.ty(a), self.register(a));
        let size = size_of(ty);
        let table = self.constant(std::array::from_fn(|at| (at % 16).count_ones() as u8), size);
        let [low, high] = [whole, self.shifted(opcodes::PSRL[0], size, whole, 4)].map(|bits| {
            let kept = self.repeated(0xf, Scalar::I8, size);
            let halves = self.combine(opcodes::ANDPS, size, bits, kept);
            self.combine(opcodes::PSHUFB, size, table, halves)
        });
        let by_byte = self.combine(opcodes::PADD[0], size, low, high);
        let sums: &[_] = by_lane([&[(opcodes::PMADDUBSW, 0x101), (opcodes::PMADDWD, 1)], &[(opcodes::PSADBW, 0)]], ty);
        sums.iter().fold(by_byte, |counts, &(codes, shorts)| {
            let constant = self.repeated(shorts, Scalar::I16, size);
            self.combine(codes, size, counts, constant)
        })
    }

    fn packed_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> VReg {
        use BinaryOp::*;
        let ty = self.function.ty(a);
        let size = size_of(ty);
        let either = |word: Packed, long: evex::Sized| by_lane([size.choose(word), size.among(long)], ty);
        let both = |codes| size.choose(by_lane(codes, ty));
        let (code, with_count) = match op {
            _ if ty.scalar.bits() < 32 => {
                let code = size.choose(opcodes::on_narrow_lanes(op, ty.scalar));
                (code, matches!(op, Shl | LShr | AShr).then_some(code))
            }
            Add => (both(opcodes::PADD), None),
            Sub => (both(opcodes::PSUB), None),
            Mul if ty.scalar == Scalar::I64 => return self.long_products(a, b),
            Mul => (size.choose(opcodes::PMULLD), None),
            SMulHi => return self.high_products(opcodes::PMULDQ, a, b),
            UMulHi => return self.high_products(opcodes::PMULUDQ, a, b),
            Shl => (both(opcodes::PSLLV), Some(both(opcodes::PSLL))),
            LShr => (both(opcodes::PSRLV), Some(both(opcodes::PSRL))),
            AShr => (either(opcodes::PSRAVD, evex::PSRAVQ), Some(either(opcodes::PSRAD, evex::PSRAQ))),
            Rotl => (size.among(by_lane(evex::PROLV, ty)), Some(size.among(by_lane(evex::PROL, ty)))),
            SMin => (either(opcodes::PMINSD, evex::PMINSQ), None),
            SMax => (either(opcodes::PMAXSD, evex::PMAXSQ), None),
            UMin => (either(opcodes::PMINUD, evex::PMINUQ), None),
            UMax => (either(opcodes::PMAXUD, evex::PMAXUQ), None),
            _ => unreachable!("a vector {op} is not legal"),
        };
        let (code, args) = match with_count.zip(self.function.as_const(b)) {
            Some((code, count)) => (code, [self.in_register(a, size), Arg::byte(count as u8)]),
            None => (code, self.pair(a, b, op.is_commutative())),
        };
        self.compute(code, size, &args)
    }

    fn shifted(&mut self, codes: Packed, size: Size, a: VReg, count: u8) -> VReg {
        self.sized(codes, size, &[Arg::Use(a, size), Arg::byte(count)])
    }

    /// The upper half of each 64 bits in its lower half.
    fn odd_words(&mut self, value: Value) -> VReg {
        let ty = self.function.ty(value);
        match self.function.as_const(value) {
            Some(bits) => self.repeated(bits >> (ty.scalar.bits() - 32), ty.scalar, size_of(ty)),
            None => {
                let whole = self.register(value);
                self.shifted(opcodes::PSRL[1], size_of(ty), whole, 32)
            }
        }
    }

    /// Leaves out the partial products of upper halves that are known to be zero.
    fn long_products(&mut self, a: Value, b: Value) -> VReg {
        let (function, size) = (self.function, size_of(self.function.ty(a)));
        if signed_bits(function, a).max(signed_bits(function, b)) <= 32 {
            return self.packed(opcodes::PMULDQ, a, b, true);
        }
        if self.evex && unsigned_bits(function, a).max(unsigned_bits(function, b)) > 32 {
            let args = self.pair(a, b, true);
            return self.compute(size.among(evex::PMULLQ), size, &args);
        }
        let [first, second] = [a, b].map(|value| self.register(value));
        let (low, mut crossed) = (self.combine(opcodes::PMULUDQ, size, first, second), None);
        for (value, other) in
            [(a, second), (b, first)].into_iter().filter(|&(value, _)| unsigned_bits(function, value) > 32)
        {
            let upper = self.odd_words(value);
            let product = self.combine(opcodes::PMULUDQ, size, upper, other);
            crossed = Some(crossed.map_or(product, |sum| self.combine(opcodes::PADD[1], size, sum, product)));
        }
        let Some(crossed) = crossed else { return low };
        let high = self.shifted(opcodes::PSLL[1], size, crossed, 32);
        self.combine(opcodes::PADD[1], size, low, high)
    }

    fn high_products(&mut self, multiply: Packed, a: Value, b: Value) -> VReg {
        let size = size_of(self.function.ty(a));
        let factors = [[a, b].map(|value| self.register(value)), [a, b].map(|value| self.odd_words(value))];
        let [even, odd] = factors.map(|[a, b]| self.combine(multiply, size, a, b));
        let even = self.shifted(opcodes::PSRL[1], size, even, 32);
        self.blend_words(size, [Arg::Use(even, size), Arg::Use(odd, size)], 0xaaaa)
    }

    /// Chooses the form that overwrites a dying operand and reads from memory what is there anyway.
    fn fused(&mut self, a: Value, b: Value, c: Value) -> VReg {
        let ty = self.function.ty(a);
        let (size, bytes) = (size_of(ty), bytes_read(ty));
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = [a, b, c].map(|value| match &self.function[value] {
            Inst { op: Op::Unary(UnaryOp::FNeg), args, .. } if self.facts[value].block == self.block => (args[0], true),
            _ => (value, false),
        });
        let fitness =
            |value| if self.foldable_load(value, bytes).is_some() { 1 } else { self.suits_overwriting(value) };
        let prefers_memory = |x, y| self.suits_memory(x, bytes) > self.suits_memory(y, bytes);
        let (a, b) = if fitness(b) > fitness(a) { (b, a) } else { (a, b) };
        let (form, [tied, second, third]) = match fitness(c) >= fitness(a) {
            true if prefers_memory(a, b) => (2, [c, b, a]),
            true => (2, [c, a, b]),
            false if prefers_memory(b, c) => (0, [a, c, b]),
            false => (1, [a, b, c]),
        };
        let codes = opcodes::FMA[usize::from(minus_a != minus_b)][usize::from(minus_c)][form];
        let (tied, args) = (self.register(tied), self.pair(second, third, false));
        self.update(float_code(codes, ty), size, tied, &args)
    }

    pub fn float_compare(&mut self, inst: &Inst) -> VReg {
        let ty = self.function.ty(inst.args[0]);
        // These do not signal on a NaN.
        let predicates: [u8; 2] = match inst.op {
            Op::Compare(Condition::FEq) => [0x00, 0x00],
            Op::Compare(Condition::FNe) => [0x04, 0x04],
            Op::Compare(Condition::FLt) => [0x11, 0x1e],
            _ => [0x12, 0x1d],
        };
        let (code, result) = match (self.evex, ty.is_vector()) {
            (true, true) => (size_of(ty).among(by_lane(evex::FCMP, ty)), Size::Mask),
            (true, false) => (by_lane(evex::SCALAR_FCMP, ty), Size::Mask),
            _ => (float_code(opcodes::FCMP, ty), size_of(ty)),
        };
        self.compare_lanes(code, result, inst, predicates)
    }

    /// The second predicate is for swapped operands.
    pub fn compare_lanes(&mut self, code: Code, result: Size, inst: &Inst, predicates: [u8; 2]) -> VReg {
        let (a, b, bytes) = (inst.args[0], inst.args[1], bytes_read(self.function.ty(inst.args[0])));
        let swap = self.suits_memory(a, bytes) > self.suits_memory(b, bytes);
        let [a, b] = if swap { self.pair(b, a, false) } else { self.pair(a, b, false) };
        self.compute(code, result, &[a, b, Arg::byte(predicates[usize::from(swap)])])
    }

    /// The condition as a mask for lanes of `ty`.
    fn mask(&mut self, condition: Value, ty: Type) -> VReg {
        let inst = &self.function[condition];
        if ty.is_vector() {
            return if self.evex { self.mask_register(condition) } else { self.register(condition) };
        }
        if matches!(inst.op, Op::Compare(_)) && self.function.ty(inst.args[0]) == ty {
            return self.float_compare(inst);
        }
        if self.evex {
            return self.mask_from_bits(condition);
        }
        let truth = self.register(condition);
        let ones = self.update(Code::Neg_rm64, Size::Qword, truth, &[]);
        self.compute(Code::VEX_Vmovq_xmm_rm64, Size::Xmm, &[Arg::Use(ones, Size::Qword)])
    }

    fn packed_cast(&mut self, cast: Cast, a: Value, to: Type) -> VReg {
        let from = self.function.ty(a);
        let wider = if from.bytes() > to.bytes() { from } else { to };
        let size = size_of(wider);
        let code = match (cast, from.scalar, to.scalar) {
            (Cast::Zext | Cast::Sext, _, Scalar::I16) => {
                size.choose(opcodes::BYTES_TO_SHORTS[usize::from(cast == Cast::Sext)])
            }
            (Cast::Zext | Cast::Sext, ..) => {
                size.choose(opcodes::EXTEND[usize::from(cast == Cast::Sext)][from.scalar.bytes().ilog2() as usize])
            }
            (Cast::UintToFloat, ..) => size.among(by_lane(by_lane(evex::UNSIGNED_TO_FLOAT, from), to)),
            (_, Scalar::I64, _) => size.among(by_lane(evex::LONG_TO_FLOAT, to)),
            (_, _, Scalar::I64) => size.among(by_lane(evex::FLOAT_TO_LONG, from)),
            (_, Scalar::I32, _) => size.choose(by_lane([opcodes::CVTDQ2PS, opcodes::CVTDQ2PD], to)),
            (_, _, Scalar::I32) => size.choose(by_lane([opcodes::CVTTPS2DQ, opcodes::CVTTPD2DQ], from)),
            (_, Scalar::I16, _) => size.choose(opcodes::CVTPH2PS),
            (_, _, Scalar::I16) => {
                let args = [self.in_register(a, size), Arg::byte(0)];
                return self.compute(size.choose(opcodes::CVTPS2PH), size_of(to), &args);
            }
            _ => size.choose(by_lane([opcodes::CVTPS2PD, opcodes::CVTPD2PS], from)),
        };
        // Some register must show the emitter how wide the instruction is.
        let a = match size_of(to) < size {
            true => self.in_register(a, size),
            false => self.anywhere(a, size_of(from), size.bytes() * from.bytes() / wider.bytes()),
        };
        self.compute(code, size_of(to), &[a])
    }

    fn cast_to_float(&mut self, a: Value, to: Type) -> VReg {
        let from = self.function.ty(a);
        match from.scalar {
            Scalar::I16 => {
                let half = Arg::Use(self.low_lane(a), Size::Xmm);
                self.sized(opcodes::CVTPH2PS, Size::Xmm, &[half])
            }
            Scalar::I32 | Scalar::I64 => {
                let upper = Arg::Use(self.repeated(0, Scalar::I64, Size::Xmm), Size::Xmm);
                let a = self.anywhere(a, size_of(from), from.bytes());
                self.compute(by_lane(by_lane(opcodes::CVTSI2S, to), from), Size::Xmm, &[upper, a])
            }
            _ => {
                let code = by_lane([Code::VEX_Vcvtss2sd_xmm_xmm_xmmm32, Code::VEX_Vcvtsd2ss_xmm_xmm_xmmm64], from);
                let a = self.in_register(a, Size::Xmm);
                self.compute(code, Size::Xmm, &[a, a])
            }
        }
    }

    fn insert(&mut self, vector: Value, lane: u16, scalar: Value) -> VReg {
        let ty = self.function.ty(scalar);
        let (vector, source) = (self.in_register(vector, Size::Xmm), self.anywhere(scalar, size_of(ty), ty.bytes()));
        let source = match source {
            Arg::Any(register, size) if ty.scalar == Scalar::F64 => Arg::Use(register, size),
            _ => source,
        };
        let (code, control) = match (ty.scalar, source, lane) {
            (Scalar::I8, ..) => (Code::VEX_Vpinsrb_xmm_xmm_r32m8_imm8, Some(lane)),
            (Scalar::I16, ..) => (Code::VEX_Vpinsrw_xmm_xmm_r32m16_imm8, Some(lane)),
            (Scalar::I32, ..) => (Code::VEX_Vpinsrd_xmm_xmm_rm32_imm8, Some(lane)),
            (Scalar::I64, ..) => (Code::VEX_Vpinsrq_xmm_xmm_rm64_imm8, Some(lane)),
            (Scalar::F32, ..) => (Code::VEX_Vinsertps_xmm_xmm_xmmm32_imm8, Some(lane << 4)),
            (_, Arg::Memory(_), 0) => (Code::VEX_Vmovlps_xmm_xmm_m64, None),
            (_, Arg::Memory(_), _) => (Code::VEX_Vmovhps_xmm_xmm_m64, None),
            (_, _, 0) => (Code::VEX_Vmovsd_xmm_xmm_xmm, None),
            _ => (Code::VEX_Vunpcklpd_xmm_xmm_xmmm128, None),
        };
        let args: Vec<_> = [vector, source].into_iter().chain(control.map(Arg::byte)).collect();
        self.compute(code, Size::Xmm, &args)
    }
}
