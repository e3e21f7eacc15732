//! How image formats hold colours.

use half::f16;
use opencl_sys::*;

use crate::number::Scalar;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Integer,
    Normalised,
    Half,
    Float,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub raw: cl_image_format,
    /// For each stored channel, its place in a colour.
    places: &'static [usize],
    stored: Scalar,
    encoding: Encoding,
}

impl Format {
    /// `None` for the packed, sRGB and single-value formats.
    pub fn new(raw: cl_image_format) -> Option<Self> {
        let places: &[usize] = match raw.image_channel_order {
            CL_R => &[0],
            CL_A => &[3],
            CL_RG => &[0, 1],
            CL_RA => &[0, 3],
            CL_RGBA => &[0, 1, 2, 3],
            CL_BGRA => &[2, 1, 0, 3],
            CL_ARGB => &[3, 0, 1, 2],
            CL_ABGR => &[3, 2, 1, 0],
            _ => return None,
        };
        let (stored, encoding) = match raw.image_channel_data_type {
            CL_SNORM_INT8 => (Scalar::Char, Encoding::Normalised),
            CL_SNORM_INT16 => (Scalar::Short, Encoding::Normalised),
            CL_UNORM_INT8 => (Scalar::UChar, Encoding::Normalised),
            CL_UNORM_INT16 => (Scalar::UShort, Encoding::Normalised),
            CL_SIGNED_INT8 => (Scalar::Char, Encoding::Integer),
            CL_SIGNED_INT16 => (Scalar::Short, Encoding::Integer),
            CL_SIGNED_INT32 => (Scalar::Int, Encoding::Integer),
            CL_UNSIGNED_INT8 => (Scalar::UChar, Encoding::Integer),
            CL_UNSIGNED_INT16 => (Scalar::UShort, Encoding::Integer),
            CL_UNSIGNED_INT32 => (Scalar::UInt, Encoding::Integer),
            CL_HALF_FLOAT => (Scalar::UShort, Encoding::Half),
            CL_FLOAT => (Scalar::Float, Encoding::Float),
            _ => return None,
        };
        Some(Self { raw, places, stored, encoding })
    }

    pub fn bytes(&self) -> usize {
        self.places.len() * self.stored.bytes()
    }

    /// Whether a pixel has a channel for this place in a colour.
    pub fn stores(&self, place: usize) -> bool {
        self.places.contains(&place)
    }

    /// The type that kernels see, and the suffix of the functions for it.
    pub fn colour_type(&self) -> (Scalar, &'static str) {
        match self.encoding {
            Encoding::Integer if self.stored.is_signed() => (Scalar::Int, "i"),
            Encoding::Integer => (Scalar::UInt, "ui"),
            _ => (Scalar::Float, "f"),
        }
    }

    /// Pixels that writing their own colours reproduces exactly.
    pub fn random_pixels(&self, count: usize, rng: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = vec![0; count * self.bytes()];
        for channel in bytes.chunks_mut(self.stored.bytes()) {
            let (real, highest) = (f64::from(rng.i16(-500..500)) / 64.0, self.stored.highest());
            let bits = match self.encoding {
                Encoding::Half => f16::from_f64(real).to_bits().into(),
                Encoding::Float => self.stored.round(real),
                _ => self.stored.wrap(rng.i128(self.stored.lowest().max(-highest)..=highest)),
            };
            self.stored.store(bits, channel);
        }
        bytes
    }

    pub fn colour(&self, pixel: &[u8]) -> [f64; 4] {
        let mut colour = [0.0, 0.0, 0.0, 1.0];
        for (&place, channel) in self.places.iter().zip(pixel.chunks(self.stored.bytes())) {
            let bits = self.stored.load(channel);
            colour[place] = match self.encoding {
                Encoding::Integer => self.stored.integer(bits) as f64,
                Encoding::Normalised => self.stored.integer(bits) as f64 / self.stored.highest() as f64,
                Encoding::Half => f16::from_bits(bits as u16).into(),
                Encoding::Float => self.stored.float(bits),
            };
        }
        colour
    }
}
