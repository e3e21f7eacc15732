//! The integer functions, against 128-bit arithmetic.

use super::Call;
use crate::number::Scalar;
use crate::rule;
use crate::subset::Check;

/// Takes the type and three operands. The result is wrapped to the type.
type Reference = fn(Scalar, [i128; 3]) -> i128;

fn high_half(ty: Scalar, a: i128, b: i128) -> i128 {
    a.wrapping_mul(b) >> ty.bits()
}

fn saturated(ty: Scalar, value: i128) -> i128 {
    ty.saturate(value).into()
}

const FUNCTIONS: [(&str, usize, Reference); 14] = [
    ("abs", 1, |_, [a, ..]| a.abs()),
    ("abs_diff", 2, |_, [a, b, _]| (a - b).abs()),
    ("add_sat", 2, |ty, [a, b, _]| saturated(ty, a + b)),
    ("sub_sat", 2, |ty, [a, b, _]| saturated(ty, a - b)),
    ("mad_sat", 3, |ty, [a, b, c]| saturated(ty, a.saturating_mul(b).saturating_add(c))),
    ("hadd", 2, |_, [a, b, _]| (a + b) >> 1),
    ("rhadd", 2, |_, [a, b, _]| (a + b + 1) >> 1),
    ("mul_hi", 2, |ty, [a, b, _]| high_half(ty, a, b)),
    ("mad_hi", 3, |ty, [a, b, c]| high_half(ty, a, b) + c),
    ("min", 2, |_, [a, b, _]| a.min(b)),
    ("max", 2, |_, [a, b, _]| a.max(b)),
    ("clz", 1, |ty, [a, ..]| (ty.wrap(a).leading_zeros() + ty.bits() - 64).into()),
    ("popcount", 1, |ty, [a, ..]| ty.wrap(a).count_ones().into()),
    ("rotate", 2, |ty, [a, b, _]| {
        let (a, count) = (i128::from(ty.wrap(a)), b.rem_euclid(ty.bits().into()));
        a << count | a >> (i128::from(ty.bits()) - count)
    }),
];

pub fn checks() -> Vec<Check> {
    let check = |(function, arity, reference): (&'static str, usize, Reference)| {
        let rule = rule::INTEGERS.says(format!("{function} gives its stated result for every operand"));
        Check::new(format!("integer_{function}"), rule, move |session| {
            Scalar::INTEGERS.into_iter().try_for_each(|ty| {
                let result = if function.starts_with("abs") { ty.unsigned() } else { ty };
                Call { function, result, operands: &[ty; 3][..arity] }.verify(session, |row| {
                    let expected = ty.wrap(reference(ty, std::array::from_fn(|index| ty.integer(row[index % arity]))));
                    move |found, _| found == expected
                })
            })
        })
    };
    FUNCTIONS.into_iter().map(check).collect()
}
