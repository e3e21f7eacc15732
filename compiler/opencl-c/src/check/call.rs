//! Calls and overload resolution.

use super::Checker;
use super::convert::{Fit, fit};
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::tree::{Expr, ExprKind, Function};
use crate::types::{Qualifiers, Scalar, Type};
use oxcl_ir::Space;
use smallvec::SmallVec;

type Fits = SmallVec<[Fit; 8]>;

fn no_worse(a: &Fits, b: &Fits) -> bool {
    a.iter().zip(b).all(|(a, b)| a <= b)
}

impl<'a> Checker<'_, 'a> {
    /// The arguments are values. Of candidates with the same parameters the first is taken.
    pub fn call(
        &mut self,
        name: &str,
        candidates: &[&'a Function<'a>],
        arguments: &[Expr<'a>],
        loc: Loc,
    ) -> Result<Expr<'a>> {
        let function = match candidates {
            [only] => only,
            _ => self.resolve(name, candidates, arguments, loc).or_else(|error| {
                // No built-in takes 128 bits, so `popcount(1ULL)` is ambiguous until the constant is narrowed.
                let narrowed: Vec<_> = arguments.iter().map(|argument| self.narrowed_constant(argument)).collect();
                self.resolve(name, candidates, &narrowed, loc).ok().filter(|found| found.is_builtin).ok_or(error)
            })?,
        };
        let signature = function.signature;
        if signature.parameters.len() != arguments.len() {
            bail!(loc, "'{name}' takes {} arguments, not {}", signature.parameters.len(), arguments.len());
        }
        let mut passed = SmallVec::<[Expr<'a>; 8]>::new();
        for (argument, &parameter) in arguments.iter().zip(signature.parameters) {
            self.size_of(parameter, argument.loc)?;
            passed.push(self.pass(argument, parameter, function.is_builtin)?);
        }
        if !signature.result.is_void() {
            self.size_of(signature.result, loc)?;
        }
        Ok(self.node(ExprKind::Call(function, self.list(&passed)), signature.result.unqualified(), loc))
    }

    /// Calls a built-in that the source does not name, and so cannot hide.
    pub fn call_library(&mut self, name: &str, arguments: &[Expr<'a>], loc: Loc) -> Result<Expr<'a>> {
        let overloads = self.library.overloads(name).into_iter();
        let candidates: Vec<_> = overloads.map(|overload| overload.into_function(self.session.arena)).collect();
        self.call(name.trim_start_matches('_'), &candidates, arguments, loc)
    }

    /// The candidate that fits no argument worse than any other does.
    fn resolve(
        &self,
        name: &str,
        candidates: &[&'a Function<'a>],
        arguments: &[Expr<'a>],
        loc: Loc,
    ) -> Result<&'a Function<'a>> {
        let mut viable = SmallVec::<[(&Function<'a>, Fits); 8]>::new();
        for &candidate in candidates.iter().filter(|it| it.signature.parameters.len() == arguments.len()) {
            let for_builtin = candidate.is_builtin || self.session.library_mode;
            let pairs = arguments.iter().zip(candidate.signature.parameters);
            let Some(fits) = pairs.map(|(argument, &to)| fit(argument, to, for_builtin)).collect::<Option<Fits>>()
            else {
                continue;
            };
            if fits.iter().all(|&fit| fit == Fit::Exact) {
                return Ok(candidate);
            }
            viable.push((candidate, fits));
        }
        // What C allows only with a warning is a last resort, however well the other arguments fit.
        let is_sound = |fits: &Fits| fits.iter().all(|&fit| fit < Fit::IncompatiblePointer);
        if viable.iter().any(|(_, fits)| is_sound(fits)) {
            viable.retain(|(_, fits)| is_sound(fits));
        }
        let best = viable.iter().reduce(|best, next| if no_worse(&best.1, &next.1) { best } else { next });
        let beats_all = |(function, fits): &&(&Function<'a>, Fits)| {
            viable.iter().all(|(other, other_fits)| {
                no_worse(fits, other_fits)
                    && (fits != other_fits || function.signature.same_parameters(other.signature))
            })
        };
        if let Some((function, _)) = best.filter(beats_all) {
            return Ok(function);
        }
        let types: Vec<_> = arguments.iter().map(|it| it.ty.unqualified().describe(&self.session.names)).collect();
        let problem = if viable.is_empty() { "matches no overload" } else { "is ambiguous" };
        bail!(loc, "the call '{name}({})' {problem}", types.join(", "));
    }

    pub(super) fn printf(&mut self, arguments: &[Expr<'a>], loc: Loc) -> Result<Expr<'a>> {
        let [format, rest @ ..] = arguments else { bail!(loc, "'printf' needs a format") };
        let text = Qualifiers { is_const: true, space: Some(Space::Constant), ..Qualifiers::default() };
        let mut passed = vec![self.implicit(format, self.pointer_to(Type::from(Scalar::Char).qualified(text)))?];
        for &argument in rest {
            passed.push(match argument.ty.number() {
                Some((scalar, 1)) if scalar.is_float() => self.convert_lanes(argument, Scalar::Double),
                // No conversion prints more than the low half.
                Some((scalar, _)) if scalar.is_int128() => self.convert_lanes(argument, Scalar::ULong),
                None if argument.ty.pointee().is_none() => {
                    bail!(argument.loc, "cannot print {}", self.show(argument.ty))
                }
                _ => self.promote(argument),
            });
        }
        Ok(self.node(ExprKind::Printf(self.list(&passed)), Scalar::Int.into(), loc))
    }
}
