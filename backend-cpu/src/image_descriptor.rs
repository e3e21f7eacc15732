//! Images and samplers as the built-in library reads them; see `image_texel.cl`.

use oxcl_frontend::backend::{Addressing, ChannelType, Filter, ImageView, Sampler};

/// A kernel's image argument is the address of one of these.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct ImageDescriptor {
    /// All that the kernel's code is specialised on.
    pub(crate) format: u32,
    width: u32,
    height: u32,
    depth: u32,
    texels: usize,
    row_pitch: usize,
    slice_pitch: usize,
}

impl ImageDescriptor {
    pub(crate) fn new(image: &ImageView) -> Self {
        Self {
            format: format_word(image),
            width: image.width as u32,
            height: image.height as u32,
            depth: image.depth as u32,
            texels: image.address,
            row_pitch: image.row_pitch,
            slice_pitch: image.slice_pitch,
        }
    }
}

fn format_word(image: &ImageView) -> u32 {
    use ChannelType::*;
    let channel_type = image.format.channel_type;
    let texel_size = image.format.pixel_size();
    let channel_size = if channel_type.is_packed() { 0 } else { channel_type.size() };
    let is_signed = matches!(channel_type, SnormInt8 | SnormInt16 | SignedInt8 | SignedInt16 | SignedInt32);
    (image.format.order as u32 & 0xff)
        | (channel_type as u32 & 0xff) << 8
        | (texel_size as u32) << 16
        | (channel_size as u32) << 21
        | u32::from(is_signed) << 24
        | u32::from(matches!(channel_type, HalfFloat | Float)) << 25
        | u32::from(image.bytes() > i32::MAX as usize) << 26
        | u32::from(image.width == 1) << 27
}

/// The value that the same sampler has when written with OpenCL C's `CLK_*` constants.
pub(crate) fn sampler_bits(sampler: Sampler) -> u32 {
    let addressing = match sampler.addressing {
        Addressing::None => 0,
        Addressing::ClampToEdge => 2,
        Addressing::Clamp => 4,
        Addressing::Repeat => 6,
        Addressing::MirroredRepeat => 8,
    };
    let filter = match sampler.filter {
        Filter::Nearest => 0x10,
        Filter::Linear => 0x20,
    };
    u32::from(sampler.normalized_coordinates) | addressing | filter
}
