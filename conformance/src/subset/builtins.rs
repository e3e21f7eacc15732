//! The built-in functions, against references computed here in higher precision.

mod conversions;
mod integers;
mod math;
mod precise;

use anyhow::{Result, bail};
use fastrand::Rng;

use super::Check;
use crate::client::{Arg, Info, Range, Session};
use crate::number::Scalar;
use crate::support::{require, require_extension};

/// A multiple of every vector width.
const SAMPLES: usize = 48 * 12;

pub(super) fn checks() -> Vec<Check> {
    [math::checks(), integers::checks(), conversions::checks()].into_iter().flatten().collect()
}

/// A call of `function`, in whose name `{n}` stands for the vector width.
struct Call<'a> {
    function: &'a str,
    result: Scalar,
    operands: &'a [Scalar],
}

impl Call<'_> {
    /// Runs the call on scalars and on vectors of one width. For each row of operands, `reference` makes a test that
    /// takes the result's bits and whether it came from a vector.
    fn verify<T: Fn(u64, bool) -> bool>(&self, session: &Session, reference: impl Fn(&[u64]) -> T) -> Result<()> {
        if self.result == Scalar::Double || self.operands.contains(&Scalar::Double) {
            require_extension(session, "cl_khr_fp64")?;
        }
        let mut rng = Rng::with_seed(self.function.bytes().map(u64::from).sum::<u64>() * 16 + self.operands[0] as u64);
        let (rows, width) = (self.rows(session, &mut rng)?, [2, 3, 4, 8, 16][rng.usize(..5)]);
        let mut buffers = vec![session.buffer(&vec![0u8; SAMPLES * self.result.bytes()])?];
        for (column, ty) in self.operands.iter().enumerate() {
            let bytes = rows.iter().flat_map(|row| row[column].to_le_bytes().into_iter().take(ty.bytes()));
            buffers.push(session.buffer(&bytes.collect::<Vec<_>>())?);
        }
        let args: Vec<&dyn Arg> = buffers.iter().map(|buffer| buffer as _).collect();
        let program = session.build(&[self.kernel(1), self.kernel(width)].concat(), "")?;
        let tests: Vec<T> = rows.iter().map(|row| reference(row)).collect();
        for lanes in [1, width] {
            session.queue.fill(&buffers[0], &[0xa5], 0..SAMPLES * self.result.bytes(), &[])?;
            session.run(&program, &format!("width{lanes}"), &args, &Range::items(SAMPLES / lanes))?;
            let results = session.read::<u8>(&buffers[0])?;
            for ((bytes, test), row) in results.chunks(self.result.bytes()).zip(&tests).zip(&rows) {
                let found = self.result.load(bytes);
                if !test(found, lanes > 1) {
                    let operands: Vec<_> =
                        self.operands.iter().zip(row).map(|(ty, &bits)| format!("({ty}){}", ty.show(bits))).collect();
                    bail!(
                        "{}({}) at width {lanes} gave {}",
                        self.function.replace("{n}", ""),
                        operands.join(", "),
                        self.result.show(found)
                    );
                }
            }
        }
        Ok(())
    }

    fn kernel(&self, lanes: usize) -> String {
        let suffix = if lanes == 1 { String::new() } else { lanes.to_string() };
        let params: String =
            self.operands.iter().enumerate().map(|(index, ty)| format!(", global {ty}* in{index}")).collect();
        let load = |index| if lanes == 1 { format!("in{index}[i]") } else { format!("vload{lanes}(i, in{index})") };
        let operands: Vec<_> = (0..self.operands.len()).map(load).collect();
        let call = format!("{}({})", self.function.replace("{n}", &suffix), operands.join(", "));
        let store = if lanes == 1 { format!("out[i] = {call}") } else { format!("vstore{lanes}({call}, i, out)") };
        format!(
            "kernel void width{lanes}(global {}* out{params}) {{ size_t i = get_global_id(0); {store}; }}\n",
            self.result
        )
    }

    /// Pairs of special values, then random ones.
    fn rows(&self, session: &Session, rng: &mut Rng) -> Result<Vec<Vec<u64>>> {
        let config: u64 = session.device.info(opencl_sys::CL_DEVICE_SINGLE_FP_CONFIG)?;
        require(config & opencl_sys::CL_FP_DENORM != 0 || !self.operands.contains(&Scalar::Float), "denormals")?;
        let row = |index: usize| {
            let operand = |(column, &ty): (usize, &Scalar)| {
                let special = special_values(ty);
                let pairs = special.len().pow(self.operands.len().min(2) as u32);
                let position = [index, index / special.len(), rng.usize(..special.len())][column];
                if index < pairs { special[position % special.len()] } else { random_value(ty, rng) }
            };
            self.operands.iter().enumerate().map(operand).collect()
        };
        Ok((0..SAMPLES).map(row).collect())
    }
}

fn special_values(ty: Scalar) -> Vec<u64> {
    if !ty.is_float() {
        let (low, high) = (ty.lowest(), ty.highest());
        return [0, 1, 2, -1, -2, low, low + 1, high, high - 1, high / 2, high / 2 + 1]
            .map(|value| ty.wrap(value))
            .into();
    }
    let largest = ty.round(f64::INFINITY) - 1;
    let positive =
        [0.0, 0.5, 1.0, 2.0, 2.5, f64::INFINITY].map(|value| ty.round(value)).into_iter().chain([1, largest]);
    positive.flat_map(|bits| [bits, bits | 1 << (ty.bits() - 1)]).chain([ty.round(f64::NAN)]).collect()
}

fn random_value(ty: Scalar, rng: &mut Rng) -> u64 {
    let scale = [1.0, 1.0, 4.0, 30.0, 700.0, 2f64.powi(rng.i32(-70..70))][rng.usize(..6)];
    match (ty.is_float(), rng.u8(..5)) {
        (_, 0) => ty.unsigned().wrap(rng.i128(..)),
        (true, 1) => ty.round(f64::from(rng.i16(-600..600)) / 2.0),
        (true, _) => ty.round((rng.f64() * 2.0 - 1.0) * scale),
        (false, _) => ty.wrap((rng.i64(..) >> rng.u32(64 - ty.bits()..64)).into()),
    }
}
