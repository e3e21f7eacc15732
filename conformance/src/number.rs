//! The scalar and vector types of OpenCL C. A lane's value is kept as its bits, zero-extended to a `u64`.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub const INTEGERS: [Self; 8] = [Char, UChar, Short, UShort, Int, UInt, Long, ULong];

    pub fn bytes(self) -> usize {
        match self {
            Char | UChar => 1,
            Short | UShort => 2,
            Int | UInt | Float => 4,
            Long | ULong | Double => 8,
        }
    }

    pub fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Float | Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Self {
        Self::INTEGERS[self.bytes().ilog2() as usize * 2]
    }

    pub fn unsigned(self) -> Self {
        Self::INTEGERS[self.bytes().ilog2() as usize * 2 + 1]
    }

    pub fn lowest(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    pub fn highest(self) -> i128 {
        self.lowest() + (1 << self.bits()) - 1
    }

    pub fn integer(self, bits: u64) -> i128 {
        let value = i128::from(bits);
        if value > self.highest() { value - (1 << self.bits()) } else { value }
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits()))
    }

    pub fn saturate(self, value: i128) -> u64 {
        self.wrap(value.clamp(self.lowest(), self.highest()))
    }

    pub fn float(self, bits: u64) -> f64 {
        if self == Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// Rounds to the nearest value of a float type.
    pub fn round(self, value: f64) -> u64 {
        if self == Float { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    /// Converts an integer as C does.
    pub fn convert(self, value: i128) -> u64 {
        match self {
            Float => (value as f32).to_bits().into(),
            Double => (value as f64).to_bits(),
            _ => self.wrap(value),
        }
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.is_float() && self.float(bits).is_nan()
    }

    /// Whether the bits are equal, or both mean NaN.
    pub fn same(self, a: u64, b: u64) -> bool {
        a == b || (self.is_nan(a) && self.is_nan(b))
    }

    pub fn show(self, bits: u64) -> String {
        match self {
            Float => format!("{:?}", self.float(bits) as f32),
            Double => format!("{:?}", self.float(bits)),
            _ => self.integer(bits).to_string(),
        }
    }

    /// Reads the value at the start of `bytes`.
    pub fn load(self, bytes: &[u8]) -> u64 {
        bytes[..self.bytes()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn store(self, bits: u64, bytes: &mut [u8]) {
        bytes[..self.bytes()].copy_from_slice(&bits.to_le_bytes()[..self.bytes()]);
    }

    pub const fn times(self, lanes: usize) -> Number {
        Number { scalar: self, lanes }
    }
}

/// A scalar, which has one lane, or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Number {
    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.lanes.next_power_of_two()
    }

    /// The type that a comparison gives.
    pub fn truth(self) -> Self {
        if self.lanes == 1 { Int.times(1) } else { self.scalar.signed().times(self.lanes) }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.lanes == 1 { self.scalar.fmt(f) } else { write!(f, "{}{}", self.scalar, self.lanes) }
    }
}
