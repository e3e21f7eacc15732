//! Calls, and the built-ins that take a type.

use super::Parser;
use super::scope::Meaning;
use super::standard::number_named;
use crate::Revision;
use crate::check::Intrinsic;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::token::Punct;
use crate::tree::Expr;
use crate::types::{Scalar, Type};

/// The library functions that also answer to `__builtin_NAME`, for double, and `__builtin_NAMEf`.
const MATH_BUILTINS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 \
    expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb nextafter pow remainder rint round \
    sin sinh sqrt tan tanh tgamma trunc";

/// The library function behind a `__builtin_` name, and the type that it converts its arguments to.
fn library_alias(name: &str) -> Option<(&str, Option<Scalar>)> {
    let name = name.strip_prefix("__builtin_")?;
    let is_math = |name: &&str| MATH_BUILTINS.split(' ').any(|known| known == *name);
    match name {
        "isnan" | "isinf" | "isfinite" | "isnormal" | "signbit" | "isgreater" | "isgreaterequal" | "isless"
        | "islessequal" | "islessgreater" | "isunordered" => Some((name, None)),
        _ if is_math(&name) => Some((name, Some(Scalar::Double))),
        _ => Some((name.strip_suffix('f').filter(is_math)?, Some(Scalar::Float))),
    }
}

/// The built-in for `long` that has the same job as this one for `long long`.
fn long_twin(name: &str) -> Option<String> {
    let stem = name.strip_prefix("__builtin_")?.trim_end_matches("_overflow");
    (stem == "llabs" || stem.ends_with("ll") && !stem.ends_with("mull")).then(|| name.replacen("ll", "l", 1))
}

pub fn is_compiler_builtin(name: &str) -> bool {
    let takes_type = matches!(
        name.strip_prefix("__builtin_"),
        Some("astype" | "bit_cast" | "convertvector" | "offsetof" | "types_compatible_p")
    );
    takes_type || library_alias(name).is_some() || Intrinsic::from_name(name, false).is_some()
}

impl<'a> Parser<'_, 'a> {
    /// Parses the arguments of a call of `name`.
    pub(super) fn call(&mut self, name: Name, loc: Loc) -> Result<Expr<'a>> {
        let text = self.text(name);
        match text {
            "__builtin_astype" | "__builtin_convertvector" | "__oxcl_convert" => {
                self.bracketed(|it| it.conversion(text, loc))
            }
            "__builtin_bit_cast" => self.bracketed(|parser| {
                let ty = parser.type_name()?.unqualified();
                parser.expect(Punct::Comma)?;
                parser.assignment().and_then(|value| parser.check.reinterpret(value, ty, loc))
            }),
            "__builtin_offsetof" => self.bracketed(|parser| parser.offset_of(loc)),
            "__builtin_types_compatible_p" => self.bracketed(|parser| {
                let first = parser.type_name()?;
                parser.expect(Punct::Comma)?;
                let same = parser.type_name()?.matches(first);
                Ok(parser.check.constant(Scalar::Int, same.into(), loc))
            }),
            _ => {
                let is_lazy = matches!(text, "__builtin_choose_expr" | "__builtin_constant_p");
                let arguments = self.unsuspected_if(is_lazy, Self::expression_list)?;
                let call = self.resolve_call(name, arguments, loc)?;
                if self.check.session.is_strict() {
                    self.restrict_call(text, call, loc)?;
                }
                Ok(call)
            }
        }
    }

    fn resolve_call(&mut self, name: Name, mut arguments: Vec<Expr<'a>>, loc: Loc) -> Result<Expr<'a>> {
        let text = self.text(name);
        arguments.iter_mut().for_each(|argument| *argument = self.check.value(argument));
        if matches!(self.meaning(name), Some(Meaning::Function)) {
            // An overloadable function joins the built-ins of its name, as does a prototype of one; others hide them.
            let own = &self.linked.entry(name).functions;
            let joins = own.iter().all(|it| it.overloadable || it.repeats.is_some() && it.body.get().is_none());
            let builtins = if joins { self.builtins(name) } else { &[] };
            let own = &self.linked.entry(name).functions;
            let candidates = if builtins.is_empty() { own } else { &[own, builtins].concat() };
            return self.check.call(text, candidates, &arguments, loc);
        }
        if let Some(call) = self.generic_builtin(text, &arguments, loc) {
            return call;
        }
        let twin = if self.since(Revision::Second) { None } else { long_twin(text) };
        let text = twin.map_or(text, |twin| self.arena.alloc_str(&twin));
        if let Some(intrinsic) = Intrinsic::from_name(text, self.check.session.library_mode)
            && intrinsic.takes(&arguments)
        {
            if let Intrinsic::Printf = intrinsic {
                self.suspect_format(&arguments, loc);
            }
            return self.check.intrinsic(text, intrinsic, &arguments, loc);
        }
        if let (Some(ty), &[value]) = (text.strip_prefix("as_").and_then(number_named), &arguments[..]) {
            return self.check.reinterpret(value, ty, loc);
        }
        let (library_name, argument_type) = library_alias(text).unwrap_or((text, None));
        if let Some(scalar) = argument_type {
            let floats = if library_name == "ldexp" { 1 } else { arguments.len() };
            arguments.iter_mut().take(floats).for_each(|it| *it = self.check.convert_lanes(it, scalar));
        }
        if matches!(text, "__builtin_add_overflow" | "__builtin_sub_overflow" | "__builtin_mul_overflow") {
            self.widen_overflow_operands(&mut arguments);
        }
        let library_name = self.check.session.names.intern(library_name.as_bytes());
        let call = match self.builtins(library_name) {
            [] => bail!(loc, "call to undeclared function '{text}'"),
            candidates => self.check.call(text, candidates, &arguments, loc)?,
        };
        Ok(match (text, call.ty.pointee(), arguments.first().and_then(|pointer| pointer.ty.pointee())) {
            ("to_global" | "to_local" | "to_private", Some(result), Some(pointee)) => {
                self.check.retype(call, self.check.pointer_to(pointee.in_space(result.space())), loc)
            }
            _ => call,
        })
    }

    /// The library has these functions for operands of 64 bits, and for those of 128.
    fn widen_overflow_operands(&self, arguments: &mut [Expr<'a>]) {
        arguments.iter_mut().for_each(|argument| *argument = self.check.narrowed_constant(argument));
        let needs_128 = arguments.iter().any(|it| it.ty.pointee().unwrap_or(it.ty).is_int128());
        // It holds every value of the other integer types, but for its unsigned twin.
        let signed = if needs_128 { Scalar::LongLong } else { Scalar::Long };
        let is_narrow = |it: &&mut Expr<'a>| it.ty.integer().is_some_and(|it| it != signed.unsigned_twin());
        arguments.iter_mut().filter(is_narrow).for_each(|it| *it = self.check.convert_lanes(it, signed));
    }

    /// The operands `value, TYPE` of the built-in `name`.
    fn conversion(&mut self, name: &str, loc: Loc) -> Result<Expr<'a>> {
        let value = self.assignment().map(|expr| self.check.value(expr))?;
        self.expect(Punct::Comma)?;
        let ty = self.type_name()?.unqualified();
        match (value.ty.number(), ty.number()) {
            _ if name == "__builtin_astype" => self.check.reinterpret(value, ty, loc),
            (Some((_, from)), Some((scalar, lanes))) if from == lanes => Ok(self.check.convert_lanes(value, scalar)),
            _ => bail!(loc, "cannot convert {} to {}", self.check.show(value.ty), self.check.show(ty)),
        }
    }

    fn offset_of(&mut self, loc: Loc) -> Result<Expr<'a>> {
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        let object = self.check.dereference(self.check.constant(self.check.pointer_to(ty), 0, loc), loc)?;
        let member = self.identifier().and_then(|name| self.check.member(object, name, loc))?;
        let member = self.postfix(member)?;
        self.check.cast(self.check.address_of(member, loc)?, Type::from(Scalar::ULong), loc)
    }
}
