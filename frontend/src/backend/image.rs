//! Images and samplers as plain data. Each enumeration has OpenCL's own values.

use opencl_sys::*;
use strum::{EnumIter, FromRepr, IntoEnumIterator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, FromRepr)]
#[repr(u32)]
pub enum ChannelOrder {
    R = CL_R,
    A = CL_A,
    Rg = CL_RG,
    Ra = CL_RA,
    Rgb = CL_RGB,
    Rgba = CL_RGBA,
    Bgra = CL_BGRA,
    Argb = CL_ARGB,
    Intensity = CL_INTENSITY,
    Luminance = CL_LUMINANCE,
    Rx = CL_Rx,
    Rgx = CL_RGx,
    Rgbx = CL_RGBx,
    Depth = CL_DEPTH,
    Srgb = CL_sRGB,
    Srgbx = CL_sRGBx,
    Srgba = CL_sRGBA,
    Sbgra = CL_sBGRA,
    Abgr = CL_ABGR,
}

impl ChannelOrder {
    /// The channels that a pixel stores, padding included.
    pub fn channels(self) -> usize {
        match self {
            Self::R | Self::A | Self::Intensity | Self::Luminance | Self::Depth => 1,
            Self::Rg | Self::Ra | Self::Rx => 2,
            Self::Rgb | Self::Rgx | Self::Srgb => 3,
            _ => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, FromRepr)]
#[repr(u32)]
pub enum ChannelType {
    SnormInt8 = CL_SNORM_INT8,
    SnormInt16 = CL_SNORM_INT16,
    UnormInt8 = CL_UNORM_INT8,
    UnormInt16 = CL_UNORM_INT16,
    UnormShort565 = CL_UNORM_SHORT_565,
    UnormShort555 = CL_UNORM_SHORT_555,
    UnormInt101010 = CL_UNORM_INT_101010,
    SignedInt8 = CL_SIGNED_INT8,
    SignedInt16 = CL_SIGNED_INT16,
    SignedInt32 = CL_SIGNED_INT32,
    UnsignedInt8 = CL_UNSIGNED_INT8,
    UnsignedInt16 = CL_UNSIGNED_INT16,
    UnsignedInt32 = CL_UNSIGNED_INT32,
    HalfFloat = CL_HALF_FLOAT,
    Float = CL_FLOAT,
    UnormInt1010102 = CL_UNORM_INT_101010_2,
}

impl ChannelType {
    /// Whether all the channels of a pixel share one integer.
    pub fn is_packed(self) -> bool {
        matches!(self, Self::UnormShort565 | Self::UnormShort555 | Self::UnormInt101010 | Self::UnormInt1010102)
    }

    /// Bytes in one channel, or in the whole pixel of a packed type.
    pub fn size(self) -> usize {
        match self {
            Self::SnormInt8 | Self::UnormInt8 | Self::SignedInt8 | Self::UnsignedInt8 => 1,
            Self::SignedInt32 | Self::UnsignedInt32 | Self::Float | Self::UnormInt101010 | Self::UnormInt1010102 => 4,
            _ => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
}

impl ImageFormat {
    /// Those that are valid.
    pub fn all() -> impl Iterator<Item = Self> {
        let with_order = |order| ChannelType::iter().map(move |channel_type| Self { order, channel_type });
        ChannelOrder::iter().flat_map(with_order).filter(|format| format.is_valid())
    }

    pub fn pixel_size(self) -> usize {
        let channels = if self.channel_type.is_packed() { 1 } else { self.order.channels() };
        channels * self.channel_type.size()
    }

    /// Whether the specification allows this order with this type, on any device.
    pub fn is_valid(self) -> bool {
        use {ChannelOrder::*, ChannelType::*};
        match (self.order, self.channel_type) {
            (order, UnormInt1010102) => order == Rgba,
            (Rgb | Rgbx, channel_type) => channel_type.is_packed(),
            (Intensity | Luminance, channel_type) => {
                matches!(channel_type, UnormInt8 | UnormInt16 | SnormInt8 | SnormInt16 | HalfFloat | Float)
            }
            (Depth, channel_type) => matches!(channel_type, UnormInt16 | Float),
            (Bgra | Argb | Abgr, channel_type) => channel_type.size() == 1,
            (Srgb | Srgbx | Srgba | Sbgra, channel_type) => channel_type == UnormInt8,
            (_, channel_type) => !channel_type.is_packed(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr)]
#[repr(u32)]
pub enum ImageKind {
    Image1d = CL_MEM_OBJECT_IMAGE1D,
    Image1dBuffer = CL_MEM_OBJECT_IMAGE1D_BUFFER,
    Image1dArray = CL_MEM_OBJECT_IMAGE1D_ARRAY,
    Image2d = CL_MEM_OBJECT_IMAGE2D,
    Image2dArray = CL_MEM_OBJECT_IMAGE2D_ARRAY,
    Image3d = CL_MEM_OBJECT_IMAGE3D,
}

impl ImageKind {
    /// Whether the client sees a slice pitch.
    pub fn has_slices(self) -> bool {
        matches!(self, Self::Image1dArray | Self::Image2dArray | Self::Image3d)
    }
}

/// Where an image's pixels lie. Pixel `(x, y)` of slice or layer `z` is at
/// `address + z * slice_pitch + y * row_pitch + x * pixel_size`, for every kind: a 1D array has one row a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageView {
    pub address: usize,
    pub kind: ImageKind,
    pub format: ImageFormat,
    pub width: usize,
    /// 1 for the one-dimensional kinds.
    pub height: usize,
    /// The slices of a 3D image or the layers of an array; 1 otherwise.
    pub depth: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl ImageView {
    /// From its first pixel to the end of its last.
    pub fn bytes(&self) -> usize {
        (self.depth - 1) * self.slice_pitch + (self.height - 1) * self.row_pitch + self.width * self.format.pixel_size()
    }
}

/// The bits of red, green, blue and alpha: floats, or integers for an unnormalised integer format.
pub type FillColor = [u32; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr)]
#[repr(u32)]
pub enum Addressing {
    None = CL_ADDRESS_NONE,
    ClampToEdge = CL_ADDRESS_CLAMP_TO_EDGE,
    Clamp = CL_ADDRESS_CLAMP,
    Repeat = CL_ADDRESS_REPEAT,
    MirroredRepeat = CL_ADDRESS_MIRRORED_REPEAT,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, FromRepr)]
#[repr(u32)]
pub enum Filter {
    Nearest = CL_FILTER_NEAREST,
    Linear = CL_FILTER_LINEAR,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub normalized_coordinates: bool,
    pub addressing: Addressing,
    pub filter: Filter,
}
