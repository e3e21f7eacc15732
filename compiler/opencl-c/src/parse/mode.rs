//! The `mode` attribute, which gives a declaration's type another size.

use super::Parser;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::types::{Scalar, Type};

/// The floating type of a machine mode, or its signed integer.
pub fn mode_named(name: &str) -> Option<Scalar> {
    Some(match name {
        "QI" | "byte" => Scalar::Char,
        "HI" => Scalar::Short,
        "SI" => Scalar::Int,
        "DI" | "word" | "pointer" | "unwind_word" => Scalar::Long,
        "TI" => Scalar::LongLong,
        "HF" => Scalar::Half,
        "SF" => Scalar::Float,
        "DF" => Scalar::Double,
        _ => return None,
    })
}

impl<'a> Parser<'_, 'a> {
    /// The type keeps its sign and qualifiers.
    pub(super) fn apply_mode(&self, ty: Type<'a>, mode: Option<Scalar>, loc: Loc) -> Result<Type<'a>> {
        let Some(mode) = mode else { return Ok(ty) };
        let Some(scalar) = ty.scalar().filter(|scalar| scalar.is_float() == mode.is_float()) else {
            bail!(loc, "the mode of '{}' does not apply to {}", mode.name(), self.check.show(ty));
        };
        Ok(Type::from(if scalar.is_signed() { mode } else { mode.unsigned_twin() }).qualified(ty.qualifiers))
    }
}
