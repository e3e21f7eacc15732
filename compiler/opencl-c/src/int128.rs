//! Integers of 128 bits, computed as two halves of 64.
//!
//! Such a value is an `i64x2` that is built from its halves and taken apart by its next user, so the vector itself is
//! dead code. So is a high half that nothing reads, as in `(ulong)(x * 3ULL)`.
//!
//! Most of these values come from a literal like `1ULL`, and are small. Each has bounds, which follow from the types
//! that it was widened from. Where they show that 64 bits suffice, comparisons, divisions, shifts and conversions are
//! the 64-bit ones.

mod bounds;

pub(crate) use self::bounds::Bounds;
use crate::library::{Argument, Library, call_builtin};
use oxcl_ir::{BinaryOp, Block, Builder, Cast, Condition, Cursor, Op, Scalar, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

type Result<T> = std::result::Result<T, String>;

/// Those of a function's values that were built from their halves.
#[derive(Default)]
pub struct KnownHalves(FxHashMap<Value, Halves>);

/// Appends operations on such values.
pub struct Int128<'a> {
    pub ir: &'a mut Cursor,
    pub known: &'a mut KnownHalves,
    pub library: &'a dyn Library,
}

#[derive(Clone, Copy)]
pub(crate) struct Halves {
    pub low: Value,
    pub high: Value,
    pub bounds: Bounds,
}

impl Halves {
    pub fn new([low, high]: [Value; 2]) -> Self {
        Self { low, high, bounds: Bounds::ANY }
    }
}

impl Int128<'_> {
    pub(crate) fn split(&mut self, value: Value) -> Halves {
        self.known
            .0
            .get(&value)
            .copied()
            .unwrap_or_else(|| Halves::new([0, 1].map(|half| self.ir.extract(value, half))))
    }

    pub(crate) fn join(&mut self, mut halves: Halves) -> Value {
        if halves.bounds.fit_unsigned() {
            halves.high = self.word(0);
        } else if halves.bounds.fit_signed() {
            halves.high = self.ir.binary_imm(BinaryOp::AShr, halves.low, 63);
        }
        let value = self.ir.build(&[halves.low, halves.high]);
        self.known.0.insert(value, halves);
        value
    }

    fn word(&mut self, number: i64) -> Value {
        self.ir.int(Type::I64, number)
    }

    pub fn constant(&mut self, number: i128) -> Value {
        let halves = [number, number >> 64].map(|half| self.word(half as i64));
        self.join(Halves { bounds: Bounds::exactly(number), ..Halves::new(halves) })
    }

    /// An operation whose operands or result, of type `ty`, have 128 bits.
    pub fn operation(&mut self, op: &Op, operands: &[Value], ty: Type) -> Result<Value> {
        let halves = match (op, operands) {
            (&Op::Binary(op), &[a, b]) => {
                let (a, b) = (self.split(a), self.split(b));
                Halves { bounds: Bounds::of(op, a.bounds, b.bounds), ..Halves::new(self.arithmetic(op, a, b)?) }
            }
            (&Op::Unary(op), &[a]) => self.count_bits(op, a),
            (&Op::Compare(condition), &[a, b]) => return Ok(self.compare(condition, a, b)),
            (&Op::Cast(cast @ (Cast::Zext | Cast::Sext)), &[a]) => {
                let bounds = Bounds::extended(&self.ir.function, a, cast == Cast::Sext);
                let low = self.ir.resize(a, Scalar::I64, cast == Cast::Sext);
                Halves { bounds, ..Halves::new([low; 2]) }
            }
            (Op::Cast(Cast::Narrow), &[a]) => {
                let low = self.split(a).low;
                return Ok(self.ir.resize(low, ty.scalar, false));
            }
            (Op::Cast(Cast::FloatToSint | Cast::FloatToUint), &[a]) => {
                let a = self.resize_float(a, Scalar::F64);
                return self.call_library("__oxcl_int128_from_double", &[a]);
            }
            (&Op::Cast(cast), &[a]) => return self.float_from(a, cast == Cast::SintToFloat, ty.scalar),
            _ => return Err(format!("{op:?} of 128 bits is not supported")),
        };
        Ok(self.join(halves))
    }

    /// `compiler/builtins/cl/int128.cl` has the long sequences.
    fn call_library(&mut self, name: &str, values: &[Value]) -> Result<Value> {
        let arguments: Vec<_> = values.iter().map(|&value| Argument::number(value, false)).collect();
        call_builtin(self.ir, self.library, name, &arguments)
    }

    fn arithmetic(&mut self, op: BinaryOp, a: Halves, b: Halves) -> Result<[Value; 2]> {
        use BinaryOp::*;
        Ok(match op {
            Add | Sub => {
                let [low, high] = [(a.low, b.low), (a.high, b.high)].map(|(a, b)| self.ir.binary(op, a, b));
                let (less, greater) = if op == Add { (low, a.low) } else { (a.low, b.low) };
                let carry = self.ir.compare(Condition::ULt, less, greater);
                let carry = self.ir.resize(carry, Scalar::I64, false);
                [low, self.ir.binary(op, high, carry)]
            }
            Mul if a.bounds.fit_signed() && b.bounds.fit_signed() => {
                [Mul, SMulHi].map(|op| self.ir.binary(op, a.low, b.low))
            }
            Mul => {
                let [low, mut high] = [Mul, UMulHi].map(|op| self.ir.binary(op, a.low, b.low));
                for (wide, other) in [(a, b), (b, a)].into_iter().filter(|(it, _)| !it.bounds.fit_unsigned()) {
                    let product = self.ir.binary(Mul, wide.high, other.low);
                    high = self.ir.binary(Add, high, product);
                }
                [low, high]
            }
            SDiv | UDiv | SRem | URem => self.divide(op, a, b)?,
            Shl | LShr | AShr => self.shift(op, a, b),
            _ => [(a.low, b.low), (a.high, b.high)].map(|(a, b)| self.ir.binary(op, a, b)),
        })
    }

    fn divide(&mut self, op: BinaryOp, a: Halves, b: Halves) -> Result<[Value; 2]> {
        use BinaryOp::*;
        let (is_signed, gives_remainder) = (matches!(op, SDiv | SRem), matches!(op, SRem | URem));
        if a.bounds.fit_unsigned() && b.bounds.fit_unsigned() {
            return Ok([self.ir.binary(if gives_remainder { URem } else { UDiv }, a.low, b.low), self.word(0)]);
        }
        // The bounds of the result leave out `LONG_MIN / -1`, which needs 65 bits.
        if is_signed && [a.bounds, b.bounds, Bounds::of(op, a.bounds, b.bounds)].iter().all(|it| it.fit_signed()) {
            let low = self.ir.binary(op, a.low, b.low);
            return Ok([low, self.ir.binary_imm(AShr, low, 63)]);
        }
        let result = self.call_library(&format!("__oxcl_int128_{op}"), &[a.low, a.high, b.low, b.high])?;
        Ok([0, 1].map(|half| self.ir.extract(result, half)))
    }

    /// The count wraps at 128, as that of a 64-bit shift does at 64.
    fn shift(&mut self, op: BinaryOp, a: Halves, count: Halves) -> [Value; 2] {
        use BinaryOp::*;
        let op = if op == AShr && a.bounds.least >= 0 { LShr } else { op };
        // Bits move from the `source` half into the `target` half.
        let (source, target, along, back) =
            if op == Shl { (a.low, a.high, Shl, LShr) } else { (a.high, a.low, LShr, Shl) };
        let fill = if op == AShr { self.ir.binary_imm(AShr, source, 63) } else { self.word(0) };
        let moved = self.ir.binary(op, source, count.low);
        let merged = if op == LShr && a.bounds.fit_unsigned() || op == AShr && a.bounds.fit_signed() {
            self.ir.binary(op, target, count.low)
        } else {
            let crossing = match count.bounds.only_value() {
                Some(count) if count % 64 != 0 => self.ir.binary_imm(back, source, (count as i64).wrapping_neg() & 63),
                // In two shifts, since one by 64 would wrap to none.
                _ => {
                    let (most, rest) = (self.ir.binary_imm(back, source, 1), self.ir.not(count.low));
                    self.ir.binary(back, most, rest)
                }
            };
            let kept = self.ir.binary(along, target, count.low);
            self.ir.binary(Or, kept, crossing)
        };
        let (near, far) = ([moved, merged], [fill, moved]);
        let [source, target] = match count.bounds {
            bounds if bounds.within(0, 63) => near,
            bounds if bounds.within(64, 127) => far,
            _ => {
                let whole_half = self.ir.binary_imm(And, count.low, 64);
                let is_near = self.ir.compare_imm(Condition::Eq, whole_half, 0);
                [0, 1].map(|half| self.ir.select(is_near, near[half], far[half]))
            }
        };
        if op == Shl { [source, target] } else { [target, source] }
    }

    fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        use Condition::*;
        let (a, b) = (self.split(a), self.split(b));
        let (unsigned, strict) = match condition {
            SLt => (ULt, SLt),
            SLe => (ULe, SLt),
            _ => (condition, ULt),
        };
        // Extending the sign keeps the unsigned order as well as the signed one.
        if a.bounds.fit_signed() && b.bounds.fit_signed() {
            return self.ir.compare(condition, a.low, b.low);
        }
        let low = self.ir.compare(unsigned, a.low, b.low);
        if a.bounds.fit_unsigned() && b.bounds.fit_unsigned() {
            return low;
        }
        let high = self.ir.compare(if condition == Ne { Ne } else { Eq }, a.high, b.high);
        let both = self.ir.binary(if condition == Ne { BinaryOp::Or } else { BinaryOp::And }, high, low);
        if matches!(condition, Eq | Ne) {
            return both;
        }
        let less = self.ir.compare(strict, a.high, b.high);
        self.ir.binary(BinaryOp::Or, less, both)
    }

    fn count_bits(&mut self, op: UnaryOp, a: Value) -> Halves {
        let a = self.split(a);
        let halves = if op == UnaryOp::Clz { [a.high, a.low] } else { [a.low, a.high] };
        let [first, second] = halves.map(|half| self.ir.unary(op, half));
        let mut count = self.ir.binary(BinaryOp::Add, first, second);
        if op != UnaryOp::Popcount {
            let goes_on = self.ir.compare_imm(Condition::Eq, halves[0], 0);
            count = self.ir.select(goes_on, count, first);
        }
        Halves { bounds: Bounds { least: 0, greatest: 128 }, ..Halves::new([count; 2]) }
    }

    fn resize_float(&mut self, a: Value, to: Scalar) -> Value {
        if self.ir.ty(a).scalar == to { a } else { self.ir.cast(Cast::FloatToFloat, a, to) }
    }

    fn float_from(&mut self, a: Value, is_signed: bool, to: Scalar) -> Result<Value> {
        let a = self.split(a);
        if is_signed && a.bounds.fit_signed() {
            return Ok(self.ir.cast(Cast::SintToFloat, a.low, to));
        } else if a.bounds.fit_unsigned() {
            return Ok(self.ir.cast(Cast::UintToFloat, a.low, to));
        }
        // A float holds exactly each integer that a half does not round to infinity.
        let name = if to == Scalar::F64 { "__oxcl_int128_to_double" } else { "__oxcl_int128_to_float" };
        let is_signed = self.word(is_signed.into());
        let result = self.call_library(name, &[a.low, a.high, is_signed])?;
        Ok(self.resize_float(result, to))
    }

    /// Switches on the high half, and then on the low one.
    pub fn switch(&mut self, value: Value, cases: &[(u128, Block)], default: Block) {
        let value = self.split(value);
        let possible = cases.iter().filter(|(bits, _)| value.bounds.hold(bits.cast_signed()));
        let cases: Vec<_> = possible.map(|&(bits, block)| ((bits >> 64) as u64, bits as u64, block)).collect();
        let low_cases = |cases: &[(u64, u64, Block)]| cases.iter().map(|it| (it.1, it.2)).collect::<Vec<_>>();
        if value.bounds.fit_unsigned() || value.bounds.fit_signed() {
            return self.ir.switch(value.low, &low_cases(&cases), default);
        }
        let groups = || cases.chunk_by(|a, b| a.0 == b.0);
        let high_cases: Vec<_> = groups().map(|group| (group[0].0, self.ir.add_block())).collect();
        self.ir.switch(value.high, &high_cases, default);
        for (group, (_, block)) in groups().zip(high_cases) {
            self.ir.switch_to(block);
            self.ir.switch(value.low, &low_cases(group), default);
        }
    }
}
