//! OpenCL C's format strings: C99's, with a vector specifier and the `hl` length.

use fish_printf::{Arg, printf_c_locale};

use super::argument::{Arguments, Element};
use crate::device::PRINTF_BUFFER_SIZE;

/// Reads the C string at an address.
type StringAt<'a, 'b> = &'a dyn Fn(usize) -> Option<&'b [u8]>;

/// The text of one call, or `None` if the format is bad, does not fit the arguments or overfills the buffer.
pub(crate) fn render(mut format: &[u8], arguments: &[u8], string_at: StringAt) -> Option<Vec<u8>> {
    let mut arguments = Arguments(arguments);
    let mut text = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' || eat(&mut format, b"%") {
            text.push(byte);
            continue;
        }
        let conversion = Conversion::parse(&mut format, &mut arguments)?;
        for (lane, element) in arguments.take(conversion.lanes)?.into_iter().enumerate() {
            if lane > 0 {
                text.push(b',');
            }
            conversion.write(element, string_at, &mut text)?;
            if text.len() > PRINTF_BUFFER_SIZE {
                return None;
            }
        }
    }
    Some(text)
}

/// What follows one `%`.
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    lanes: usize,
    /// The bits of an integer that the length modifier keeps.
    integer_bits: u32,
    specifier: char,
}

impl Conversion {
    fn parse(format: &mut &[u8], arguments: &mut Arguments) -> Option<Self> {
        let mut flags: String =
            eat_while(format, |byte| b"-+ #0".contains(byte)).iter().copied().map(char::from).collect();
        let width = field_size(format, arguments)?;
        if width < 0 {
            flags.push('-');
        }
        let precision = if eat(format, b".") { usize::try_from(field_size(format, arguments)?).ok() } else { None };
        let lanes =
            if eat(format, b"v") { number(format).filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))? } else { 1 };
        let integer_bits = match eat_while(format, |byte| b"hlzjt".contains(byte)) {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            b"l" | b"ll" | b"z" | b"j" | b"t" => 64,
            _ => return None,
        };
        let specifier = char::from(*format.split_off_first()?);
        Some(Self {
            flags,
            width: width.unsigned_abs() as usize,
            precision,
            lanes: lanes as usize,
            integer_bits,
            specifier,
        })
    }

    fn write(&self, element: Element, string_at: StringAt, text: &mut Vec<u8>) -> Option<()> {
        let unused_bits = 64 - self.integer_bits;
        let argument = match (self.specifier, element) {
            ('d' | 'i', _) => Arg::SInt(element.integer()? << unused_bits >> unused_bits, 64),
            ('o' | 'u' | 'x' | 'X', _) => Arg::UInt((element.integer()? as u64) << unused_bits >> unused_bits),
            ('p', _) => Arg::UInt(element.integer()? as u64),
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', Element::Float(value)) => Arg::Float(value),
            ('c', _) => {
                self.write_padded(&[element.integer()? as u8], text);
                return Some(());
            }
            ('s', Element::Pointer(address)) => {
                let string = string_at(address)?;
                self.write_padded(self.precision.and_then(|most| string.get(..most)).unwrap_or(string), text);
                return Some(());
            }
            _ => return None,
        };
        let format = format!("%{}*.*{}", self.flags, self.specifier);
        let precision = self.precision.map_or(-1, |digits| digits as i64);
        let mut number = String::new();
        let arguments = &mut [Arg::UInt(self.width as u64), Arg::SInt(precision, 64), argument];
        printf_c_locale(&mut number, format.as_str(), arguments).ok()?;
        text.extend_from_slice(number.as_bytes());
        Some(())
    }

    /// Characters and strings are bytes, which need not be UTF-8.
    fn write_padded(&self, bytes: &[u8], text: &mut Vec<u8>) {
        let padding = b" ".repeat(self.width.saturating_sub(bytes.len()));
        text.extend(if self.flags.contains('-') { [bytes, &padding] } else { [&padding, bytes] }.concat());
    }
}

/// A width or a precision, written out or taken from the arguments. An absent one is 0.
fn field_size(format: &mut &[u8], arguments: &mut Arguments) -> Option<i64> {
    let size = if eat(format, b"*") { arguments.take(1)?[0].integer()? } else { number(format)? };
    (size.unsigned_abs() <= PRINTF_BUFFER_SIZE as u64).then_some(size)
}

fn number(format: &mut &[u8]) -> Option<i64> {
    match eat_while(format, u8::is_ascii_digit) {
        b"" => Some(0),
        digits => str::from_utf8(digits).ok()?.parse().ok(),
    }
}

fn eat(format: &mut &[u8], prefix: &[u8]) -> bool {
    format.strip_prefix(prefix).map(|rest| *format = rest).is_some()
}

fn eat_while<'a>(format: &mut &'a [u8], accept: impl Fn(&u8) -> bool) -> &'a [u8] {
    let (eaten, rest) = format.split_at(format.iter().take_while(|byte| accept(byte)).count());
    *format = rest;
    eaten
}
