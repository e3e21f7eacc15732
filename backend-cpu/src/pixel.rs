//! The image formats that the device supports, and the packing of a fill colour into each.

use half::f16;
use oxcl_frontend::backend::{AccessQualifier, ChannelOrder, ChannelType, DeviceDescription, FillColor, ImageFormat};
use smallvec::SmallVec;

const ALPHA: usize = 3;

/// Which of red, green, blue and alpha each channel holds, or nothing if the order is not supported.
fn components(order: ChannelOrder) -> &'static [usize] {
    use ChannelOrder::*;
    match order {
        R | Intensity | Luminance | Depth => &[0],
        A => &[ALPHA],
        Rg => &[0, 1],
        Ra => &[0, ALPHA],
        Rgb => &[0, 1, 2],
        Rgba | Srgba => &[0, 1, 2, ALPHA],
        Bgra | Sbgra => &[2, 1, 0, ALPHA],
        Argb => &[ALPHA, 0, 1, 2],
        Abgr => &[ALPHA, 2, 1, 0],
        Rx | Rgx | Rgbx | Srgb | Srgbx => &[],
    }
}

fn is_srgb(order: ChannelOrder) -> bool {
    matches!(order, ChannelOrder::Srgba | ChannelOrder::Sbgra)
}

pub fn formats(description: &DeviceDescription, access: AccessQualifier) -> Vec<ImageFormat> {
    if access == AccessQualifier::ReadWrite && !description.supports("__opencl_c_read_write_images") {
        return Vec::new();
    }
    ImageFormat::all()
        .filter(|it| !components(it.order).is_empty() && (access == AccessQualifier::ReadOnly || !is_srgb(it.order)))
        .filter(|it| it.order != ChannelOrder::Depth || description.supports("cl_khr_depth_images"))
        .filter(|it| it.channel_type != ChannelType::UnormInt1010102)
        .collect()
}

pub fn pack(ImageFormat { order, channel_type }: ImageFormat, mut color: FillColor) -> SmallVec<[u8; 16]> {
    if is_srgb(order) {
        color[..ALPHA].iter_mut().for_each(|bits| *bits = encode_srgb(f32::from_bits(*bits)).to_bits());
    }
    let bytes = |channel: u32| channel.to_le_bytes().into_iter().take(channel_type.size());
    let packed = |widths: [u32; 3]| {
        let pixel = std::iter::zip(widths, color).fold(0, |pixel, (width, bits)| pixel << width | unorm(bits, width));
        bytes(pixel).collect()
    };
    match channel_type {
        ChannelType::UnormShort565 => packed([5, 6, 5]),
        ChannelType::UnormShort555 => packed([5, 5, 5]),
        ChannelType::UnormInt101010 => packed([10, 10, 10]),
        _ => components(order).iter().flat_map(|&component| bytes(channel(channel_type, color[component]))).collect(),
    }
}

fn channel(channel_type: ChannelType, bits: u32) -> u32 {
    use ChannelType::*;
    let width = channel_type.size() as u32 * 8;
    let (signed_max, unsigned_max) = (i32::MAX >> (32 - width), u32::MAX >> (32 - width));
    match channel_type {
        UnormInt8 | UnormInt16 => unorm(bits, width),
        SnormInt8 | SnormInt16 => {
            let scaled = (f32::from_bits(bits) * signed_max as f32).round_ties_even() as i32;
            scaled.clamp(!signed_max, signed_max) as u32
        }
        SignedInt8 | SignedInt16 => (bits as i32).clamp(!signed_max, signed_max) as u32,
        UnsignedInt8 | UnsignedInt16 => bits.min(unsigned_max),
        HalfFloat => f16::from_f32(f32::from_bits(bits)).to_bits().into(),
        _ => bits,
    }
}

fn unorm(bits: u32, width: u32) -> u32 {
    let max = (1 << width) - 1;
    ((f32::from_bits(bits) * max as f32).round_ties_even() as u32).min(max)
}

fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use {super::*, ChannelOrder::*, ChannelType::*};

    fn packed(order: ChannelOrder, channel_type: ChannelType, color: [f32; 4]) -> Vec<u8> {
        pack(ImageFormat { order, channel_type }, color.map(f32::to_bits)).to_vec()
    }

    #[test]
    fn colours_are_reordered_rounded_and_saturated() {
        assert_eq!(packed(Bgra, UnormInt8, [2.0, 0.5, -1.0, f32::NAN]), [0, 128, 255, 0]);
        assert_eq!(packed(Ra, SnormInt8, [-1.0, 0.0, 0.0, -9.0]), [0x81, 0x80]);
        assert_eq!(packed(Rgb, UnormShort565, [1.0, 0.0, 1.0, 0.0]), 0xf81f_u16.to_le_bytes());
        assert_eq!(packed(A, HalfFloat, [0.0, 0.0, 0.0, 1.0]), 0x3c00_u16.to_le_bytes());
        assert_eq!(packed(Srgba, UnormInt8, [0.5, 0.0, 1.0, 0.5]), [188, 0, 255, 128]);
        let format = ImageFormat { order: Rg, channel_type: SignedInt8 };
        assert_eq!(pack(format, [300, -300_i32 as u32, 0, 0])[..], [0x7f, 0x80]);
    }
}
