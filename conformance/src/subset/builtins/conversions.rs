//! The `convert_` functions in every rounding and saturation mode.

use std::cmp::Ordering;

use anyhow::Result;
use strum::VariantArray;

use super::Call;
use crate::client::Session;
use crate::number::Scalar;
use crate::rule;
use crate::subset::Check;
use crate::support::require_version;

pub fn checks() -> Vec<Check> {
    let check = |&to: &Scalar| {
        let rule = rule::CONVERSIONS.says("a conversion rounds in the mode named, and _sat clamps to the type's range");
        Check::new(format!("convert_{to}"), rule, move |session| {
            let saturations = if to.is_float() { &[false][..] } else { &[false, true] };
            for from in types(session)? {
                saturations.iter().try_for_each(|&saturate| verify(session, from, to, saturate, false))?;
            }
            Ok(())
        })
    };
    let of_nan = checks![saturated_nan: SATURATION "from 3.1 on, a saturated conversion makes a NaN zero"];
    Scalar::VARIANTS.iter().map(check).chain(of_nan).collect()
}

fn types(session: &Session) -> Result<impl Iterator<Item = Scalar>> {
    let has_doubles = session.device.has_extension("cl_khr_fp64")?;
    Ok(Scalar::VARIANTS.iter().copied().filter(move |&ty| has_doubles || ty != Scalar::Double))
}

/// Earlier versions only recommend it.
fn saturated_nan(session: &Session) -> Result<()> {
    require_version(session, [3, 1])?;
    for from in types(session)?.filter(|from| from.is_float()) {
        Scalar::INTEGERS.into_iter().try_for_each(|to| verify(session, from, to, true, true))?;
    }
    Ok(())
}

/// Tries every rounding mode. A NaN that becomes an integer counts only `with_nan`.
fn verify(session: &Session, from: Scalar, to: Scalar, saturate: bool, with_nan: bool) -> Result<()> {
    // Rounding cannot matter between integers.
    let modes: &[&str] = if from.is_float() || to.is_float() { &["", "_rte", "_rtz", "_rtp", "_rtn"] } else { &[""] };
    modes.iter().try_for_each(|mode| {
        let function = &format!("convert_{to}{{n}}{}{mode}", if saturate { "_sat" } else { "" });
        Call { function, result: to, operands: &[from] }.verify(session, |row| {
            let counts = with_nan || to.is_float() || !from.is_nan(row[0]);
            let expected = reference(from, to, saturate, mode, row[0]).filter(|_| counts);
            move |found, _| expected.is_none_or(|expected| to.same(expected, found))
        })
    })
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
