//! The arguments of a `printf` call, as the compiler packs them.

use oxcl_ir::Scalar;
use oxcl_ir::eval::float_value;

const FLOAT: u8 = 1;
const POINTER: u8 = 2;

/// One lane of an argument.
#[derive(Clone, Copy)]
pub(super) enum Element {
    /// Sign-extended: the conversion decides how many bits count.
    Integer(i64),
    Float(f64),
    Pointer(usize),
}

/// The arguments not yet used. Each is its kind, its bytes per element and its lanes, then the elements.
pub(super) struct Arguments<'a>(pub(super) &'a [u8]);

impl Arguments<'_> {
    /// The next argument's lanes, if it has this many.
    pub(super) fn take(&mut self, lanes: usize) -> Option<Vec<Element>> {
        let (&[kind, size, count], rest) = self.0.split_first_chunk()?;
        let integer = Scalar::int_of_bytes(size.into())?;
        let (elements, rest) = rest.split_at_checked(usize::from(size) * usize::from(count))?;
        self.0 = rest;
        let element = |bytes: &[u8]| {
            let mut word = [0; 8];
            word[..bytes.len()].copy_from_slice(bytes);
            let bits = u64::from_le_bytes(word);
            match (kind, size) {
                (FLOAT, 2) => Element::Float(float_value(Scalar::F16, bits)),
                (FLOAT, 4) => Element::Float(float_value(Scalar::F32, bits)),
                (FLOAT, _) => Element::Float(f64::from_bits(bits)),
                (POINTER, _) => Element::Pointer(bits as usize),
                _ => Element::Integer(integer.signed(bits)),
            }
        };
        (usize::from(count) == lanes).then(|| elements.chunks(size.into()).map(element).collect())
    }
}

impl Element {
    pub(super) fn integer(self) -> Option<i64> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Pointer(address) => Some(address as i64),
            Self::Float(_) => None,
        }
    }
}
