//! The math and relational functions, within the specification's limits in units of the last place.
//!
//! Floats are compared with `libm`'s doubles. Doubles are compared with 256-bit numbers; `libm` gives their exact
//! functions and their special values.

use std::f64::consts::PI;

use super::Call;
use super::precise::Real;
use crate::number::Scalar::{self, Double, Float};
use crate::rule;
use crate::subset::Check;

#[derive(Clone, Copy)]
struct Function {
    name: &'static str,
    arity: usize,
    /// For floats and for doubles.
    ulps: [f64; 2],
    plain: fn(f64, f64) -> f64,
    /// `None` where `plain` is good enough, or for operands that the formula cannot take.
    precise: fn(f64, f64) -> Option<Real>,
}

macro_rules! function {
    ($name:ident($x:ident $(, $y:ident)?), $ulps:expr, $plain:expr $(, $precise:expr $(, if $domain:expr)?)?) => {
        Function {
            name: stringify!($name),
            arity: [stringify!($x) $(, stringify!($y))?].len(),
            ulps: $ulps,
            plain: |$x, function!(@pattern $($y)?)| $plain,
            precise: function!(@precise $x, function!(@pattern $($y)?) $(, $precise $(, $domain)?)?),
        }
    };
    (@pattern) => { _ };
    (@pattern $y:ident) => { $y };
    (@precise $x:ident, $y:pat) => { |_, _| None };
    (@precise $x:ident, $y:pat, $precise:expr) => { |$x, $y| Some($precise) };
    (@precise $x:ident, $y:pat, $precise:expr, $domain:expr) => { |$x, $y| $domain.then(|| $precise) };
}

fn real(value: f64) -> Real {
    value.into()
}

/// `sin(pi x)`, reduced exactly.
fn sin_pi(x: f64) -> f64 {
    let (whole, rest) = (x.round(), x - x.round());
    if rest == 0.0 { 0.0 * x } else { libm::sin(PI * if whole % 2.0 == 0.0 { rest } else { -rest }) }
}

fn cos_pi(x: f64) -> f64 {
    sin_pi(0.5 - libm::remainder(x, 2.0).abs())
}

fn precise_atan2(y: f64, x: f64) -> Real {
    (real(y) / x).atan() + Real::pi() * if x > 0.0 { 0.0 } else { y.signum() }
}

const EXACT: [f64; 2] = [0.0; 2];
const TINY: f64 = 1e-30;

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    function!(acos(x), [4.0; 2], libm::acos(x), real(x).acos()),
    function!(acosh(x), [4.0; 2], if x < 1.0 { f64::NAN } else { libm::acosh(x) }, real(x).acosh()),
    function!(acospi(x), [5.0; 2], libm::acos(x) / PI, real(x).acos() / Real::pi()),
    function!(asin(x), [4.0; 2], libm::asin(x), real(x).asin()),
    function!(asinh(x), [4.0; 2], libm::asinh(x), real(x).asinh()),
    function!(asinpi(x), [5.0; 2], libm::asin(x) / PI, real(x).asin() / Real::pi()),
    function!(atan(x), [5.0; 2], libm::atan(x), real(x).atan()),
    function!(atan2(y, x), [6.0; 2], libm::atan2(y, x), precise_atan2(y, x)),
    function!(atanh(x), [5.0; 2], libm::atanh(x), real(x).atanh()),
    function!(atanpi(x), [5.0; 2], libm::atan(x) / PI, real(x).atan() / Real::pi()),
    function!(cbrt(x), [2.0; 2], libm::cbrt(x), (real(x.abs()).ln() / 3.0).exp() * x.signum()),
    function!(cos(x), [4.0; 2], libm::cos(x), real(x).cos()),
    function!(cosh(x), [4.0; 2], libm::cosh(x), real(x).cosh()),
    function!(cospi(x), [4.0; 2], cos_pi(x), (Real::pi() * (x % 2.0)).cos()),
    function!(erf(x), [16.0; 2], libm::erf(x), real(x).erf(), if x.abs() < 6.0),
    function!(erfc(x), [16.0; 2], libm::erfc(x), real(1.0) - real(x).erf(), if x.abs() < 6.0),
    function!(exp(x), [3.0; 2], libm::exp(x), real(x).exp()),
    function!(exp2(x), [3.0; 2], libm::exp2(x), (real(2.0).ln() * x).exp()),
    function!(exp10(x), [3.0; 2], libm::exp10(x), (real(10.0).ln() * x).exp()),
    function!(expm1(x), [3.0; 2], libm::expm1(x), real(x).exp() - 1.0, if x.abs() > TINY && x > -100.0),
    function!(hypot(x, y), [4.0; 2], libm::hypot(x, y), (real(x) * x + real(y) * y).sqrt()),
    function!(log(x), [3.0; 2], libm::log(x), real(x).ln()),
    function!(log2(x), [3.0; 2], libm::log2(x), real(x).ln() / real(2.0).ln()),
    function!(log10(x), [3.0; 2], libm::log10(x), real(x).ln() / real(10.0).ln()),
    function!(log1p(x), [2.0; 2], libm::log1p(x), (real(x) + 1.0).ln(), if x.abs() > TINY),
    function!(pow(x, y), [16.0; 2], libm::pow(x, y), (real(x.abs()).ln() * y).exp() * libm::pow(x.signum(), y)),
    function!(rsqrt(x), [2.0; 2], 1.0 / x.sqrt(), real(1.0) / real(x).sqrt()),
    function!(sin(x), [4.0; 2], libm::sin(x), real(x).sin()),
    function!(sinh(x), [4.0; 2], libm::sinh(x), real(x).sinh()),
    function!(sinpi(x), [4.0; 2], sin_pi(x), (Real::pi() * (x % 2.0)).sin()),
    function!(sqrt(x), [3.0, 0.0], x.sqrt()),
    function!(tan(x), [5.0; 2], libm::tan(x), real(x).tan()),
    function!(tanh(x), [5.0; 2], libm::tanh(x), real(x).sinh() / real(x).cosh(), if x.abs() < 100.0),
    function!(tgamma(x), [16.0; 2], libm::tgamma(x)),
    function!(ceil(x), EXACT, x.ceil()),
    function!(copysign(x, y), EXACT, x.copysign(y)),
    function!(fabs(x), EXACT, x.abs()),
    function!(fdim(x, y), [0.5, 0.0], libm::fdim(x, y)),
    function!(floor(x), EXACT, x.floor()),
    function!(fmod(x, y), EXACT, x % y),
    function!(remainder(x, y), EXACT, libm::remainder(x, y)),
    function!(rint(x), EXACT, x.round_ties_even()),
    function!(round(x), EXACT, x.round()),
    function!(trunc(x), EXACT, x.trunc()),
];

type Relation = fn(Scalar, f64, f64) -> bool;

const RELATIONS: [(&str, usize, Relation); 10] = [
    ("isequal", 2, |_, x, y| x == y),
    ("isnotequal", 2, |_, x, y| x != y),
    ("isless", 2, |_, x, y| x < y),
    ("isgreaterequal", 2, |_, x, y| x >= y),
    ("islessgreater", 2, |_, x, y| x.partial_cmp(&y).is_some_and(|order| order.is_ne())),
    ("isunordered", 2, |_, x, y| x.is_nan() || y.is_nan()),
    ("isfinite", 1, |_, x, _| x.is_finite()),
    ("isinf", 1, |_, x, _| x.is_infinite()),
    ("isnan", 1, |_, x, _| x.is_nan()),
    ("isnormal", 1, |ty, x, _| if ty == Float { (x as f32).is_normal() } else { x.is_normal() }),
];

pub fn checks() -> Vec<Check> {
    let mut checks = Vec::new();
    for ty in [Float, Double] {
        let operands = move |row: &[u64]| (ty.float(row[0]), ty.float(row[row.len() - 1]));
        checks.extend(FUNCTIONS.iter().map(|function| {
            Check::new(format!("{ty}_{}", function.name), function.rule(ty), move |session| {
                let call = Call { function: function.name, result: ty, operands: &[ty; 2][..function.arity] };
                call.verify(session, |row| function.test(ty, operands(row)))
            })
        }));
        let rule = rule::RELATIONS.says("a test that holds gives 1 for a scalar, and -1 in a vector's lane");
        checks.push(Check::new(format!("{ty}_relations"), rule, move |session| {
            RELATIONS.into_iter().try_for_each(|(function, arity, holds)| {
                let result = ty.signed();
                Call { function, result, operands: &[ty; 2][..arity] }.verify(session, |row| {
                    let truth = i128::from(holds(ty, operands(row).0, operands(row).1));
                    move |found, is_vector| result.integer(found) == if is_vector { -truth } else { truth }
                })
            })
        }));
    }
    checks
}

impl Function {
    fn rule(&self, ty: Scalar) -> rule::Rule {
        let limit = match self.ulps[usize::from(ty == Double)] {
            ..=0.5 => "correctly rounded".into(),
            ulps => format!("within {ulps} ulp"),
        };
        rule::ACCURACY.says(format!("{} is {limit}, and has the special values of \"Edge Case Behavior\"", self.name))
    }

    fn test(&self, ty: Scalar, (x, y): (f64, f64)) -> impl Fn(u64, bool) -> bool + use<> {
        // This one has no precise formula, so its limit is widened by the error of `libm`'s own result.
        let slack = if ty == Double && self.name == "tgamma" { 8.0 } else { 0.0 };
        let (plain, ulps) = ((self.plain)(x, y), self.ulps[usize::from(ty == Double)] + slack);
        let is_ordinary = |value: f64| value.is_finite() && value != 0.0;
        let precise = (ty == Double && [x, y, plain].into_iter().all(is_ordinary)).then(|| (self.precise)(x, y));
        let precise = precise.flatten();
        // A zero from ordinary operands may be an underflow, which the limit applies to.
        let is_special = !plain.is_finite() || (plain == 0.0 && (ulps == 0.0 || !is_ordinary(x) || !is_ordinary(y)));
        move |found, _| {
            if is_special || ty.same(found, ty.round(plain)) && !ty.float(found).is_finite() {
                return ty.same(found, ty.round(plain));
            }
            let (found, exact) = (ty.float(found), precise.clone().unwrap_or_else(|| plain.into()));
            found.is_finite() && (exact - found).abs() <= real(last_place(ty, plain)) * ulps
        }
    }
}

/// The distance between neighbouring values of `ty` around `value`.
fn last_place(ty: Scalar, value: f64) -> f64 {
    let (digits, lowest) =
        if ty == Float { (f32::MANTISSA_DIGITS, f32::MIN_EXP) } else { (f64::MANTISSA_DIGITS, f64::MIN_EXP) };
    libm::ldexp(1.0, libm::ilogb(value).max(lowest - 1) + 1 - digits as i32)
}
