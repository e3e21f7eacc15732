//! Arguments of `printf` that do not fit its format.

use super::Parser;
use crate::check::constant_address;
use crate::source::Loc;
use crate::tree::{Expr, Storage};
use crate::types::{Scalar, Type};
use crate::warnings::Warning;

/// What a conversion, or a `*` in one, takes.
#[derive(Clone, Copy)]
enum Wanted {
    /// With its bytes after promotion, where the format is sure of them.
    Integer(Option<u64>, u8),
    Float(u8),
    Pointer,
}

impl Wanted {
    fn takes(self, ty: Type<'_>) -> bool {
        match (self, ty.number()) {
            (Self::Integer(bytes, wanted), Some((scalar, lanes))) if !scalar.is_float() => {
                lanes == wanted && bytes.is_none_or(|bytes| bytes == scalar.max(Scalar::Int).bytes().min(8))
            }
            (Self::Float(wanted), Some((scalar, lanes))) => scalar.is_float() && lanes == wanted,
            (Self::Pointer, None) => true,
            _ => false,
        }
    }
}

fn eat<'t>(text: &mut &'t [u8], set: &[u8]) -> &'t [u8] {
    let (eaten, rest) = text.split_at(text.iter().take_while(|byte| set.contains(byte)).count());
    *text = rest;
    eaten
}

/// What each argument must be, with the text that says so. `None` for a format that cannot be read.
fn conversions(mut text: &[u8]) -> Option<Vec<(Wanted, &[u8])>> {
    let mut found = Vec::new();
    while let Some(percent) = text.iter().position(|&byte| byte == b'%') {
        let start = &text[percent..];
        text = &start[1..];
        let stars = eat(&mut text, b"-+ #0123456789.*").iter().filter(|&&byte| byte == b'*').count();
        let lanes = match eat(&mut text, b"v") {
            [] => 1,
            _ => str::from_utf8(eat(&mut text, b"0123456789")).ok()?.parse().ok()?,
        };
        let bytes = match eat(&mut text, b"hlzjt") {
            _ if lanes > 1 => None,
            [] | [b'h', ..] => Some(4),
            _ => Some(8),
        };
        let wanted = match text.split_off_first()? {
            b'%' => continue,
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => Wanted::Integer(bytes, lanes),
            b'c' => Wanted::Integer(Some(4), lanes),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => Wanted::Float(lanes),
            b's' | b'p' => Wanted::Pointer,
            _ => return None,
        };
        let spelling = &start[..start.len() - text.len()];
        found.extend(std::iter::repeat_n((Wanted::Integer(Some(4), 1), spelling), stars));
        found.push((wanted, spelling));
    }
    Some(found)
}

fn constant_text<'a>(pointer: Expr<'a>) -> Option<&'a [u8]> {
    let (Some(variable), 0) = constant_address(pointer)? else { return None };
    let Storage::Static(stored) = &variable.storage else { return None };
    stored.data.get()?.bytes.split(|&byte| byte == 0).next()
}

impl<'a> Parser<'_, 'a> {
    pub(in crate::parse) fn suspect_format(&mut self, arguments: &[Expr<'a>], loc: Loc) {
        let [format, values @ ..] = arguments else { return };
        let Some(conversions) = constant_text(format).and_then(conversions) else { return };
        for (&(_, spelling), value) in conversions.iter().zip(values).filter(|(it, value)| !it.0.takes(value.ty)) {
            let (spelling, ty) = (String::from_utf8_lossy(spelling), self.check.show(value.ty));
            self.suspect(Warning::Format, value.loc, format_args!("'{spelling}' does not print a value of type {ty}"));
        }
        let (wanted, given) = (conversions.len(), values.len());
        if wanted != given {
            let warning = if wanted > given { Warning::FormatInsufficientArgs } else { Warning::FormatExtraArgs };
            self.suspect(warning, loc, format_args!("the format takes {wanted} arguments, not {given}"));
        }
    }
}
