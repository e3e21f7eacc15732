//! The `convert_` functions in every rounding and saturation mode.

use std::cmp::Ordering;

use strum::VariantArray;

use super::Call;
use crate::number::Scalar;
use crate::subset::Check;

pub fn checks() -> Vec<Check> {
    let check = |&to: &Scalar| {
        Check::new(format!("convert_{to}"), move |session| {
            for &from in Scalar::VARIANTS {
                // Rounding cannot matter between integers, and floats do not saturate.
                let modes: &[&str] =
                    if from.is_float() || to.is_float() { &["", "_rte", "_rtz", "_rtp", "_rtn"] } else { &[""] };
                for saturation in if to.is_float() { &[""][..] } else { &["", "_sat"] } {
                    for mode in modes {
                        let function = &format!("convert_{to}{{n}}{saturation}{mode}");
                        Call { function, result: to, operands: &[from] }.verify(session, |row| {
                            let expected = reference(from, to, !saturation.is_empty(), mode, row[0]);
                            move |found, _| expected.is_none_or(|expected| to.same(expected, found))
                        })?;
                    }
                }
            }
            Ok(())
        })
    };
    Scalar::VARIANTS.iter().map(check).collect()
}

/// `None` where the result is up to the platform.
fn reference(from: Scalar, to: Scalar, saturate: bool, mode: &str, bits: u64) -> Option<u64> {
    if to.is_float() {
        return Some(to_float(from, to, mode, bits));
    }
    let round = match mode {
        "_rte" => f64::round_ties_even,
        "_rtp" => f64::ceil,
        "_rtn" => f64::floor,
        _ => f64::trunc,
    };
    let value = if from.is_float() { round(from.float(bits)) as i128 } else { from.integer(bits) };
    if saturate {
        return Some(to.saturate(value));
    }
    let is_defined = !from.is_float() || (!from.is_nan(bits) && (to.lowest()..=to.highest()).contains(&value));
    is_defined.then(|| to.wrap(value))
}

/// Rounds to nearest, then steps one float back if that went the wrong way.
fn to_float(from: Scalar, to: Scalar, mode: &str, bits: u64) -> u64 {
    let (nearest, error) = if from.is_float() {
        let nearest = to.round(from.float(bits));
        (nearest, to.float(nearest).partial_cmp(&from.float(bits)))
    } else {
        let nearest = to.convert(from.integer(bits));
        (nearest, Some((to.float(nearest) as i128).cmp(&from.integer(bits))))
    };
    let Some(error) = error.filter(|error| error.is_ne()) else { return nearest };
    let is_negative = to.float(nearest).is_sign_negative();
    let went_outwards = (error == Ordering::Less) == is_negative;
    let wants_outwards = match mode {
        "_rtz" => false,
        "_rtp" => !is_negative,
        "_rtn" => is_negative,
        _ => went_outwards,
    };
    nearest + u64::from(wants_outwards) - u64::from(went_outwards)
}
