//! The data that kernels take: its layout, its seeded contents, and when two results agree.

use anyhow::ensure;
use strum::EnumString;

#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }

    fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    fn encode(self, number: f64, place: &mut [u8]) {
        let bits = match self {
            Self::Float => (number as f32).to_bits().into(),
            Self::Double => number.to_bits(),
            Self::Ulong => number as u64,
            _ => number.floor() as i64 as u64,
        };
        place.copy_from_slice(&bits.to_le_bytes()[..self.size()]);
    }

    fn decode(self, place: &[u8]) -> f64 {
        let bits = place.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.size();
        match self {
            Self::Float => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
            Self::Char | Self::Short | Self::Int | Self::Long => ((bits << unused) as i64 >> unused) as f64,
            _ => bits as f64,
        }
    }
}

/// The numbers of one field, through all records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    Constant(f64),
    Random { low: f64, high: f64 },
    Sorted { low: f64, high: f64 },
    Ramp { start: f64, step: f64 },
    Shuffle,
}

impl Fill {
    fn numbers(self, count: usize, random: &mut fastrand::Rng) -> Vec<f64> {
        let mut numbers: Vec<f64> = (0..count)
            .map(|index| match self {
                Self::Constant(number) => number,
                Self::Random { low, high } | Self::Sorted { low, high } => low + (high - low) * random.f64(),
                Self::Ramp { start, step } => start + step * index as f64,
                Self::Shuffle => index as f64,
            })
            .collect();
        match self {
            Self::Sorted { .. } => numbers.sort_unstable_by(f64::total_cmp),
            Self::Shuffle => random.shuffle(&mut numbers),
            _ => {}
        }
        numbers
    }
}

/// A scalar, a vector or an array of either.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    pub scalar: Scalar,
    pub lanes: usize,
    pub length: usize,
    pub fill: Fill,
}

impl Field {
    fn element_size(&self) -> usize {
        self.scalar.size() * self.lanes.next_power_of_two()
    }
}

/// How far two results may lie apart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// For floats: a share of the number's magnitude, or of its field's mean magnitude if that is larger.
    pub relative: f64,
    /// For integers: a distance.
    pub slack: f64,
}

/// An array of structs, laid out as OpenCL C does.
#[derive(Debug, PartialEq)]
pub struct Records {
    /// Each field with its offset.
    pub fields: Vec<(usize, Field)>,
    stride: usize,
    count: usize,
}

impl Records {
    pub fn new(fields: &[Field], count: usize) -> Self {
        let mut end = 0usize;
        let place = |field: &Field| {
            let offset = end.next_multiple_of(field.element_size());
            end = offset + field.element_size() * field.length;
            (offset, *field)
        };
        let placed = fields.iter().map(place).collect();
        let alignment = fields.iter().map(Field::element_size).max().unwrap_or(1);
        Self { fields: placed, stride: end.next_multiple_of(alignment), count }
    }

    pub fn size(&self) -> usize {
        self.stride * self.count
    }

    /// The bytes of each of a field's numbers. Padding, the fourth lane of three included, is left out.
    fn places(&self, (offset, field): (usize, Field)) -> impl Iterator<Item = std::ops::Range<usize>> {
        let size = field.scalar.size();
        let lanes = move |element| (0..field.lanes).map(move |lane| element * field.element_size() + lane * size);
        let within: Vec<_> = (0..field.length).flat_map(lanes).collect();
        (0..self.count * within.len()).map(move |index| {
            let start = index / within.len() * self.stride + offset + within[index % within.len()];
            start..start + size
        })
    }

    pub fn generate(&self, seed: u64) -> Vec<u8> {
        let (mut bytes, mut random) = (vec![0; self.size()], fastrand::Rng::with_seed(seed));
        for &(offset, field) in self.fields.iter().filter(|(_, field)| field.fill != Fill::Constant(0.0)) {
            let numbers = field.fill.numbers(self.count * field.length * field.lanes, &mut random);
            for (place, number) in self.places((offset, field)).zip(numbers) {
                field.scalar.encode(number, &mut bytes[place]);
            }
        }
        bytes
    }

    pub fn all_finite(&self, bytes: &[u8]) -> bool {
        let mut floats = self.fields.iter().filter(|(_, field)| field.scalar.is_float());
        floats.all(|&placed| self.places(placed).all(|place| placed.1.scalar.decode(&bytes[place]).is_finite()))
    }

    /// The error names the first number that differs.
    pub fn compare(&self, left: &[u8], right: &[u8], tolerance: Tolerance) -> anyhow::Result<()> {
        if left == right {
            return Ok(());
        }
        for &placed @ (_, Field { scalar, .. }) in &self.fields {
            let magnitudes = self.places(placed).map(|place| scalar.decode(&left[place]).abs());
            let (sum, count) = magnitudes.fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
            for place in self.places(placed).filter(|place| left[place.clone()] != right[place.clone()]) {
                let [a, b] = [left, right].map(|bytes| scalar.decode(&bytes[place.clone()]));
                let allowed =
                    if scalar.is_float() { tolerance.relative * a.abs().max(sum / count) } else { tolerance.slack };
                // Without a tolerance the bits count, which a double cannot tell apart for every long.
                ensure!(
                    allowed > 0.0 && (a - b).abs() <= allowed,
                    "{a} against {b} in element {}",
                    place.start / self.stride
                );
            }
        }
        Ok(())
    }
}
