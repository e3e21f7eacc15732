//! The values of numbers, character constants and string literals.

use crate::Revision;
use crate::types::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(u128, Scalar),
    /// The value is exact in the type.
    Float(f64, Scalar),
}

/// Reads a preprocessing number; `default_float` is the type of a floating constant with no suffix.
pub fn number(text: &str, default_float: Scalar, revision: Revision) -> Result<Number, &'static str> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let (whole, suffix) = digits.split_at(digits.bytes().take_while(|&byte| char::from(byte).is_digit(radix)).count());
    if radix != 2 && suffix.starts_with(if radix == 16 { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] }) {
        return float(digits, radix, default_float).ok_or("invalid floating constant");
    }
    let radix = if radix == 10 && whole.starts_with('0') { 8 } else { radix };
    let value = u128::from_str_radix(whole, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "integer constant is too large for any type",
        _ => "invalid digit in integer constant",
    })?;
    let length = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let (unsigned, length) = (length.is_some(), length.unwrap_or(suffix));
    if !matches!(length, "" | "l" | "L" | "ll" | "LL") {
        return Err("invalid suffix on integer constant");
    }
    let is_long_long = length.len() == 2 && revision > Revision::First;
    let scalar = match value {
        _ if is_long_long => long_long(value, unsigned),
        ..=0x7FFF_FFFF if length.is_empty() && !unsigned => Scalar::Int,
        ..=0xFFFF_FFFF if length.is_empty() && (unsigned || radix != 10) => Scalar::UInt,
        ..=0x7FFF_FFFF_FFFF_FFFF if !unsigned => Scalar::Long,
        ..=0xFFFF_FFFF_FFFF_FFFF if unsigned || radix != 10 || revision == Revision::First => Scalar::ULong,
        _ => long_long(value, unsigned),
    };
    Ok(Number::Integer(value, scalar))
}

fn long_long(value: u128, unsigned: bool) -> Scalar {
    if unsigned || value.cast_signed() < 0 { Scalar::ULongLong } else { Scalar::LongLong }
}

fn float(text: &str, radix: u32, default: Scalar) -> Option<Number> {
    let (body, scalar) = match text.as_bytes().last()? {
        b'f' | b'F' => (&text[..text.len() - 1], Scalar::Float),
        b'h' | b'H' => (&text[..text.len() - 1], Scalar::Half),
        b'l' | b'L' => (&text[..text.len() - 1], Scalar::Double),
        _ => (text, default),
    };
    let value = match (radix, scalar) {
        (16, _) => hexadecimal_float(body, scalar)?,
        (_, Scalar::Float) => body.parse::<f32>().ok()?.into(),
        _ => round_to(body.parse().ok()?, scalar),
    };
    Some(Number::Float(value, scalar))
}

fn hexadecimal_float(text: &str, scalar: Scalar) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // Digits this far down only break ties.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(round_scaled(significand, exponent, scalar))
}

/// Rounds to the nearest value of a floating type, ties to even.
pub fn round_to(value: f64, scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Half if value.is_normal() => {
            let bits = value.abs().to_bits();
            round_scaled(bits & ((1 << 52) - 1) | 1 << 52, (bits >> 52) as i64 - 1075, scalar).copysign(value)
        }
        Scalar::Half | Scalar::Float => f64::from(value as f32),
        _ => value,
    }
}

/// The value of a floating type nearest to `significand * 2^exponent`.
pub fn round_scaled(significand: u64, exponent: i64, scalar: Scalar) -> f64 {
    let (precision, least_exponent, greatest) = match scalar {
        Scalar::Half => (11, -24, 65504.0),
        Scalar::Float => (24, -149, f64::from(f32::MAX)),
        _ => (53, -1074, f64::MAX),
    };
    let width = i64::from(64 - significand.leading_zeros());
    let dropped = (width - precision).max(least_exponent - exponent).clamp(0, 66);
    let wide = u128::from(significand);
    let bias = if dropped == 0 { 0 } else { (1 << (dropped - 1)) - 1 + (wide >> dropped & 1) };
    let kept = ((wide + bias) >> dropped) as u64;
    // Two steps, since the whole power need not be a normal number.
    let scale = (exponent + dropped).clamp(-2000, 2000);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let value = kept as f64 * power(scale / 2) * power(scale - scale / 2);
    if value > greatest { f64::INFINITY } else { value }
}

/// Appends the bytes that a string literal or character constant stands for.
pub fn unescape(spelling: &[u8], bytes: &mut Vec<u8>, revision: Revision) -> Result<(), &'static str> {
    let spelling = spelling.strip_prefix(b"L").unwrap_or(spelling);
    let mut rest = &spelling[1..spelling.len() - 1];
    while let Some(backslash) = rest.iter().position(|&byte| byte == b'\\') {
        bytes.extend_from_slice(&rest[..backslash]);
        let escape = &rest[backslash + 1..];
        let (radix, skipped, most_digits) = match escape[0] {
            b'0'..=b'7' => (8, 0, 3),
            b'x' => (16, 1, if revision > Revision::First { usize::MAX } else { 8 }),
            b'u' => (16, 1, 4),
            b'U' => (16, 1, 8),
            letter => {
                let control = b"abefnrtv".iter().position(|&known| known == letter);
                bytes.push(control.map_or(letter, |index| b"\x07\x08\x1B\x0C\n\r\t\x0B"[index]));
                rest = &escape[1..];
                continue;
            }
        };
        let digits = escape[skipped..].iter().take(most_digits).map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, value) = digits
            .fold((0, 0u32), |(count, value), digit| (count + 1, value.saturating_mul(radix).saturating_add(digit)));
        if count == 0 {
            return Err("escape sequence has no digits");
        } else if matches!(escape[0], b'u' | b'U') {
            let character = char::from_u32(value).ok_or("invalid universal character name")?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        } else {
            bytes.push(u8::try_from(value).map_err(|_| "escape sequence is out of range")?);
        }
        rest = &escape[skipped + count..];
    }
    bytes.extend_from_slice(rest);
    Ok(())
}

pub fn character(spelling: &[u8], revision: Revision) -> Result<i32, &'static str> {
    let mut bytes = Vec::new();
    unescape(spelling, &mut bytes, revision)?;
    let is_wide = spelling.starts_with(b"L") && revision > Revision::First;
    match bytes[..] {
        [] => Err("empty character constant"),
        [byte] if is_wide => Ok(byte.into()),
        _ if is_wide => match str::from_utf8(&bytes).ok().and_then(|text| text.parse::<char>().ok()) {
            Some(character) => Ok(character as i32),
            None => Err("a wide character constant holds one character"),
        },
        [byte] => Ok((byte as i8).into()),
        _ => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// Appends `text` as the inside of a string literal.
pub fn escape(text: &[u8], spelling: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            b'"' | b'\\' => spelling.extend([b'\\', byte]),
            b'\n' => spelling.extend(b"\\n"),
            b'\r' => spelling.extend(b"\\r"),
            _ => spelling.push(byte),
        }
    }
}

pub fn quote(text: &[u8]) -> Vec<u8> {
    let mut spelling = vec![b'"'];
    escape(text, &mut spelling);
    spelling.push(b'"');
    spelling
}
