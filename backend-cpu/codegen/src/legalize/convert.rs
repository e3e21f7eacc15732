//! Casts and bitcasts.
//!
//! Every conversion of a float to an integer ends in the CPU's signed one, by the same steps for scalars and vectors,
//! so that they also agree out of range.

use oxcl_ir::BinaryOp::*;
use oxcl_ir::{Builder, Cast, Condition, Scalar, Type, Value};
use smallvec::SmallVec;

use super::{Output, Pieces, container};
use oxcl_ir::known_bits::unsigned_bits;

impl Output {
    /// A `Cast` of a whole value. A mask has the result's width already.
    pub fn convert(&mut self, cast: Cast, pieces: &[Value], from: Type, to: Scalar) -> Pieces {
        let signed = matches!(cast, Cast::Sext | Cast::SintToFloat | Cast::FloatToSint);
        if from.scalar == Scalar::Bool {
            return pieces.iter().map(|&piece| self.count_truth(piece, container(to), signed)).collect();
        }
        let pieces: Pieces = match cast {
            Cast::Narrow => pieces.into(),
            _ if from.scalar == Scalar::F16 => pieces.iter().map(|&piece| self.half_to_float(piece)).collect(),
            _ => pieces.iter().map(|&piece| self.extend(piece, from.scalar, signed)).collect(),
        };
        if matches!(cast, Cast::Narrow | Cast::Zext | Cast::Sext) {
            return self.resize_lanes(&pieces, from.lanes, container(to), cast);
        }
        let wider = if to.bits() == 64 { to } else { container(from.scalar) };
        let parts = self.regroup(&pieces, from.lanes, self.piece_type(wider, from.lanes).lanes);
        let converted: Pieces = parts.into_iter().map(|part| self.convert_piece(cast, part, signed, to)).collect();
        self.regroup(&converted, from.lanes, self.piece_type(container(to), from.lanes).lanes)
    }

    fn count_truth(&mut self, truth: Value, to: Scalar, signed: bool) -> Value {
        let ty = self.ty(truth);
        if signed || !ty.is_vector() {
            return self.resize(truth, to, signed);
        }
        let zero = self.int(ty, 0);
        self.binary(Sub, zero, truth)
    }

    /// Changes between `i32` and `i64` lanes; `extension` says how they grow.
    pub fn resize_lanes(&mut self, pieces: &[Value], lanes: u16, to: Scalar, extension: Cast) -> Pieces {
        let (from, per_piece) = (self.ty(pieces[0]), self.piece_type(to, lanes).lanes);
        if from.scalar == to {
            pieces.into()
        } else if to == Scalar::I64 || !from.is_vector() {
            let parts = self.regroup(pieces, lanes, per_piece);
            parts.into_iter().map(|part| self.resize(part, to, extension == Cast::Sext)).collect()
        } else {
            // Upper halves need not be shifted down first.
            let unshifted = |&piece: &Value| {
                self.operands_of(piece, LShr)
                    .filter(|&(_, by)| self.function().as_const(by) == Some(32))
                    .map(|pair| pair.0)
            };
            let (pieces, half) =
                pieces.iter().map(unshifted).collect::<Option<Pieces>>().map_or((pieces.into(), 0), |whole| (whole, 1));
            let words: Pieces = pieces.iter().map(|&piece| self.retype(piece, to)).collect();
            let low: SmallVec<[_; 64]> = (0..lanes).map(|lane| self.locate(&words, 2 * lane + half)).collect();
            self.collect_lanes(low, per_piece)
        }
    }

    fn convert_piece(&mut self, cast: Cast, piece: Value, signed: bool, to: Scalar) -> Value {
        match cast {
            Cast::FloatToSint | Cast::FloatToUint => self.float_to_int(piece, signed || to.bits() < 32, container(to)),
            Cast::FloatToFloat if to == Scalar::F16 => self.float_to_half(piece),
            Cast::FloatToFloat if to == self.ty(piece).scalar => piece,
            Cast::FloatToFloat => self.cast(cast, piece, to),
            // An integer that a float must round overflows a half.
            _ if to == Scalar::F16 => {
                let float = self.int_to_float(piece, signed, Scalar::F32);
                self.float_to_half(float)
            }
            _ => self.int_to_float(piece, signed, to),
        }
    }

    fn float_to_int(&mut self, float: Value, signed: bool, to: Scalar) -> Value {
        let ty = self.ty(float);
        if ty.is_vector() && to == Scalar::I64 && !self.target.complete {
            return self.lane_by_lane(&[float], |out, args| out.float_to_int(args[0], signed, to));
        }
        if signed {
            return self.cast(Cast::FloatToSint, float, to);
        }
        let (middle, zero) = (self.float(ty, to.sign_bit() as f64), self.float(ty, 0.0));
        let is_high = self.compare(Condition::FLe, middle, float);
        let excess = self.select(is_high, middle, zero);
        let lowered = self.binary(FSub, float, excess);
        let low_bits = self.cast(Cast::FloatToSint, lowered, to);
        let is_high = if ty.is_vector() { self.resize_lanes(&[is_high], ty.lanes, to, Cast::Sext)[0] } else { is_high };
        let is_high = self.resize(is_high, to, false);
        let top_bit = self.binary_imm(Shl, is_high, i64::from(to.bits()) - 1);
        self.binary(Xor, low_bits, top_bit)
    }

    pub fn int_to_float(&mut self, int: Value, signed: bool, to: Scalar) -> Value {
        let ty = self.ty(int);
        let signed = signed || unsigned_bits(self.function(), int) < ty.scalar.bits();
        match (ty.scalar, to) {
            _ if signed && (ty.scalar == Scalar::I32 || !ty.is_vector()) => self.cast(Cast::SintToFloat, int, to),
            _ if ty.is_vector() && self.target.complete => {
                self.cast(if signed { Cast::SintToFloat } else { Cast::UintToFloat }, int, to)
            }
            (Scalar::I32, _) if !ty.is_vector() => {
                let long = self.cast(Cast::Zext, int, Scalar::I64);
                self.cast(Cast::SintToFloat, long, to)
            }
            (Scalar::I32, Scalar::F32) => {
                let halves = [self.binary_imm(LShr, int, 16), self.binary_imm(And, int, 0xffff)];
                let [high, low] = halves.map(|half| self.cast(Cast::SintToFloat, half, to));
                let scale = self.float(self.ty(high), 65536.0);
                let high = self.binary(FMul, high, scale);
                self.binary(FAdd, high, low)
            }
            (Scalar::I32, _) => {
                let centred = self.binary_imm(Xor, int, 1 << 31);
                let centred = self.cast(Cast::SintToFloat, centred, to);
                let middle = self.float(self.ty(centred), 2f64.powi(31));
                self.binary(FAdd, centred, middle)
            }
            (_, Scalar::F64) => self.long_to_double(int, signed),
            _ => {
                let short = self.fit_double(int, signed);
                let double = self.long_to_double(short, signed);
                self.cast(Cast::FloatToFloat, double, to)
            }
        }
    }

    /// Puts each half into the fraction of a power of two, takes the powers away exactly, and adds.
    fn long_to_double(&mut self, long: Value, signed: bool) -> Value {
        let (low_power, high_power) = (2f64.powi(52), 2f64.powi(84));
        let (sign, bias) = if signed { (1 << 31, 2f64.powi(63)) } else { (0, 0.0) };
        let (low, high) = (self.binary_imm(And, long, 0xffff_ffff), self.binary_imm(LShr, long, 32));
        let [low, high] = [(low, low_power.to_bits()), (high, high_power.to_bits() | sign)].map(|(half, power)| {
            let bits = self.binary_imm(Xor, half, power as i64);
            self.retype(bits, Scalar::F64)
        });
        let powers = self.float(self.ty(high), high_power + bias + low_power);
        let high = self.binary(FSub, high, powers);
        self.binary(FAdd, high, low)
    }

    /// Rounds a number of over 53 bits to odd, so that it is a double that rounds to the same float.
    fn fit_double(&mut self, long: Value, signed: bool) -> Value {
        if unsigned_bits(self.function(), long) <= 53 {
            return long;
        }
        let dropped = self.binary_imm(And, long, 0x7ff);
        let carry = self.binary_imm(Add, dropped, 0x7ff);
        let sticky = self.binary(Or, long, carry);
        let rounded = self.binary_imm(And, sticky, !0x7ff);
        let raised = self.binary_imm(Add, long, if signed { 1 << 52 } else { 0 });
        let top = self.binary_imm(LShr, raised, 53);
        let fits = self.compare_imm(Condition::Eq, top, 0);
        self.select(fits, long, rounded)
    }

    /// A `Bitcast` of a whole value.
    pub fn reinterpret(&mut self, pieces: &[Value], from: Type, to: Type) -> Pieces {
        let (from_bits, to_bits) = (from.scalar.bits(), to.scalar.bits());
        let result = self.piece_type(container(to.scalar), to.lanes);
        if from_bits == to_bits || from_bits.min(to_bits) == 32 {
            return pieces.iter().map(|&piece| self.bitcast(piece, result)).collect();
        }
        // One side is narrow: go through integers that are shifted apart or together.
        let whole = if from_bits > to_bits { from } else { to };
        let whole_holder = container(whole.scalar.as_int());
        let (part, parts) =
            (if from_bits > to_bits { to } else { from }.scalar, from.lanes.max(to.lanes) / whole.lanes);
        let shift = |index: u16| i64::from(index) * i64::from(part.bits());
        if from_bits > to_bits {
            let ints: Pieces = pieces.iter().map(|&piece| self.retype(piece, whole_holder)).collect();
            let fields: Vec<Pieces> = (0..parts)
                .map(|index| {
                    let shifted: Pieces = ints.iter().map(|&int| self.binary_imm(LShr, int, shift(index))).collect();
                    self.resize_lanes(&shifted, whole.lanes, Scalar::I32, Cast::Narrow)
                })
                .collect();
            let lanes = (0..to.lanes).map(|lane| self.locate(&fields[usize::from(lane % parts)], lane / parts));
            return self.collect_lanes(lanes.collect::<Vec<_>>(), result.lanes);
        }
        let zero = self.int(result.with_scalar(whole_holder), 0);
        let mut ints = Pieces::from_elem(zero, to.lanes.div_ceil(result.lanes).into());
        for index in 0..parts {
            let lanes: Vec<_> = (0..to.lanes).map(|lane| self.locate(pieces, lane * parts + index)).collect();
            let field = self.collect_lanes(lanes, self.piece_type(Scalar::I32, to.lanes).lanes);
            let field = self.convert(Cast::Zext, &field, to.with_scalar(part.as_int()), whole_holder);
            for (int, field) in ints.iter_mut().zip(field) {
                let placed = self.binary_imm(Shl, field, shift(index));
                *int = self.binary(Or, *int, placed);
            }
        }
        ints.into_iter().map(|int| self.bitcast(int, result)).collect()
    }
}
