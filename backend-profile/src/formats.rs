//! A device's image formats. clinfo does not list them, so a report may have a key of our own.

use oxcl_frontend::backend::{ChannelOrder, ChannelType, DeviceDescription, ImageFormat, Version};

use crate::report::{Report, Result};

const KEY: &str = "IMAGE_FORMATS";

/// Whether `name` is OpenCL's for this value, as `CL_UNORM_INT8` is for `UnormInt8`.
fn is_named(value: impl std::fmt::Debug, name: &str) -> bool {
    format!("CL{value:?}").eq_ignore_ascii_case(&name.replace('_', ""))
}

/// What OpenCL 2.0 requires, which desktop and mobile GPUs of every version have.
fn is_common(ImageFormat { order, channel_type }: ImageFormat, description: &DeviceDescription) -> bool {
    match order {
        ChannelOrder::R | ChannelOrder::Rg | ChannelOrder::Rgba => true,
        ChannelOrder::Bgra => channel_type == ChannelType::UnormInt8,
        ChannelOrder::Srgba => matches!(description.version, Version(2, ..)),
        ChannelOrder::Depth => description.supports("cl_khr_depth_images"),
        _ => false,
    }
}

pub fn listed(report: &Report, description: &DeviceDescription) -> Result<Vec<ImageFormat>> {
    if !description.supports("__opencl_c_images") {
        return Ok(Vec::new());
    }
    let Some(table) = report.get(KEY) else {
        return Ok(ImageFormat::all().filter(|&format| is_common(format, description)).collect());
    };
    let mut formats = Vec::new();
    for order in report.keys(KEY)? {
        for channel_type in table[order].as_array().ok_or_else(|| format!("{KEY} has no list for {order:?}"))? {
            let name = channel_type.as_str().unwrap_or_default();
            let format = ImageFormat::all().find(|it| is_named(it.order, order) && is_named(it.channel_type, name));
            formats.push(format.ok_or_else(|| format!("{KEY}: {order:?} with {channel_type} is no image format"))?);
        }
    }
    Ok(formats)
}
