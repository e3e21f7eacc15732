//! Creating and describing images.

use std::sync::Arc;

use opencl_sys::*;

use super::{Mem, MemRequest, Storage, flags};
use crate::backend::{AccessQualifier, ChannelOrder, ChannelType, ImageFormat, ImageKind, ImageView};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::info::{Info, answer, unknown_query};
use crate::{ensure, require};

pub struct ImageRequest<'a> {
    pub format: cl_image_format,
    pub description: cl_image_desc,
    /// The object that the description names.
    pub parent: Option<&'a Mem>,
}

pub fn supported_formats(
    context: &Context,
    mem_flags: cl_mem_flags,
    kind: cl_mem_object_type,
) -> Result<Vec<ImageFormat>> {
    flags::check(mem_flags & !CL_MEM_KERNEL_READ_AND_WRITE, flags::ALL)?;
    let kind = require!(ImageKind::from_repr(kind), CL_INVALID_VALUE, "image_type {kind:#x} is not valid");
    let access = if mem_flags & CL_MEM_KERNEL_READ_AND_WRITE != 0 {
        AccessQualifier::ReadWrite
    } else if mem_flags & CL_MEM_READ_ONLY != 0 {
        AccessQualifier::ReadOnly
    } else {
        AccessQualifier::WriteOnly
    };
    let mut formats = context.backend.image_formats(access);
    let has_depth = matches!(kind, ImageKind::Image2d | ImageKind::Image2dArray);
    formats.retain(|format| has_depth || format.order != ChannelOrder::Depth);
    Ok(formats)
}

impl ImageRequest<'_> {
    fn format(&self) -> Result<ImageFormat> {
        let cl_image_format { image_channel_order: order, image_channel_data_type: channel_type } = self.format;
        let format = ChannelOrder::from_repr(order)
            .zip(ChannelType::from_repr(channel_type))
            .map(|(order, channel_type)| ImageFormat { order, channel_type })
            .filter(|format| format.is_valid());
        Ok(require!(
            format,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "order {order:#x} with type {channel_type:#x} is not valid"
        ))
    }

    /// The image as the client lays it out, without an address.
    fn view(&self, context: &Context) -> Result<ImageView> {
        let format = self.format()?;
        let given = &self.description;
        let kind =
            require!(ImageKind::from_repr(given.image_type), CL_INVALID_IMAGE_DESCRIPTOR, "image_type is not valid");
        let is_plain = given.num_mip_levels == 0 && given.num_samples == 0;
        ensure!(is_plain, CL_INVALID_IMAGE_DESCRIPTOR, "num_mip_levels or num_samples is not 0");
        let limits = context.description.images;
        let ([side, rows], layers) = (limits.max_2d_size, limits.max_layers);
        let (width, height) = (given.image_width, given.image_height);
        let (size, limit) = match kind {
            ImageKind::Image1d => ([width, 1, 1], [side, 1, 1]),
            ImageKind::Image1dBuffer => ([width, 1, 1], [limits.max_buffer_width, 1, 1]),
            ImageKind::Image1dArray => ([width, 1, given.image_array_size], [side, 1, layers]),
            ImageKind::Image2d => ([width, height, 1], [side, rows, 1]),
            ImageKind::Image2dArray => ([width, height, given.image_array_size], [side, rows, layers]),
            ImageKind::Image3d => ([width, height, given.image_depth], limits.max_3d_size),
        };

        ensure!(
            (0..3).all(|axis| (1..=limit[axis]).contains(&size[axis])),
            CL_INVALID_IMAGE_SIZE,
            "the size {size:?} is empty or exceeds {limit:?}"
        );

        let [width, height, depth] = size;
        let row_pitch =
            pitch(given.image_row_pitch, width, format.pixel_size(), "image_row_pitch").map_err(|error| match self
                .parent
            {
                Some(_) => Error { code: CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, ..error },
                None => error,
            })?;
        let given_slice_pitch = if kind.has_slices() { given.image_slice_pitch } else { 0 };
        let slice_pitch = pitch(given_slice_pitch, height, row_pitch, "image_slice_pitch")?;
        Ok(ImageView { address: 0, kind, format, width, height, depth, row_pitch, slice_pitch })
    }
}

/// A pitch that holds at least `count` whole elements.
fn pitch(given: usize, count: usize, element_size: usize, name: &str) -> Result<usize> {
    let least = count.saturating_mul(element_size);
    ensure!(
        given == 0 || (given >= least && given.is_multiple_of(element_size)),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "{name} {given} is less than {least} or not a multiple of {element_size}"
    );
    Ok(given.max(least))
}

impl MemRequest<'_> {
    /// # Safety
    /// A host address must be valid for the whole image: during the call if it is copied, and for as long as the image
    /// lives if it is used.
    pub unsafe fn create_image(mut self, request: &ImageRequest) -> Result<Arc<Mem>> {
        self.context.check_supports("__opencl_c_images")?;
        self.check([])?;
        let mut view = request.view(self.context)?;
        self.flags = match request.parent {
            Some(parent) => {
                ensure!(self.host_address == 0, CL_INVALID_HOST_PTR, "host_ptr is given with a memory object");
                flags::inherit(self.flags, parent.flags)?
            }
            None => self.check_host_address().map(|()| flags::or_default(self.flags))?,
        };
        let is_supported = supported_formats(self.context, self.flags, view.kind as u32)?.contains(&view.format);
        ensure!(is_supported, CL_IMAGE_FORMAT_NOT_SUPPORTED, "{:?} is not supported with these flags", view.format);

        let storage = if let Some(parent) = request.parent {
            self.context.check_same(&parent.context, "mem_object")?;
            view = view_into(parent, view, request.description.image_row_pitch)?;
            Storage::Shared(parent, 0)
        } else {
            ensure!(view.kind != ImageKind::Image1dBuffer, CL_INVALID_IMAGE_DESCRIPTOR, "the buffer is null");
            let has_pitch = request.description.image_row_pitch != 0
                || (view.kind.has_slices() && request.description.image_slice_pitch != 0);
            ensure!(
                self.host_address != 0 || !has_pitch,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "a pitch is given without host_ptr"
            );
            let extent = [view.width * view.format.pixel_size(), view.height, view.depth];
            let (size, limit) = (extent.iter().product::<usize>(), self.context.description.max_allocation_size);
            ensure!(size as u64 <= limit, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image's {size} bytes exceed {limit}");
            ensure!(
                view.slice_pitch.checked_mul(view.depth).is_some(),
                CL_INVALID_IMAGE_SIZE,
                "the pitches are too large"
            );
            // SAFETY: as this function requires.
            let storage = unsafe { self.storage(extent, [view.row_pitch, view.slice_pitch]) }?;
            if self.flags & CL_MEM_USE_HOST_PTR == 0 {
                (view.row_pitch, view.slice_pitch) = (extent[0], extent[0] * extent[1]);
            }
            storage
        };
        Ok(self.create(storage, view.slice_pitch * view.depth, super::Shape::Image(view)))
    }
}

/// Checks an image that shares the memory of a buffer or of another image.
fn view_into(parent: &Mem, view: ImageView, given_row_pitch: usize) -> Result<ImageView> {
    let Some(&original) = parent.view() else {
        ensure!(!parent.is_pipe(), CL_INVALID_IMAGE_DESCRIPTOR, "an image cannot be created from a pipe");
        let kind_fits = matches!(view.kind, ImageKind::Image1dBuffer | ImageKind::Image2d);
        ensure!(kind_fits, CL_INVALID_IMAGE_DESCRIPTOR, "this type of image cannot be created from a buffer");
        if view.kind == ImageKind::Image2d {
            let description = parent.context.description;
            let is_able = description.supports("cl_khr_image2d_from_buffer");
            ensure!(is_able, CL_INVALID_IMAGE_DESCRIPTOR, "the device cannot make a 2D image from a buffer");
            let (pitch, unit) = (view.row_pitch, description.images.pitch_alignment * view.format.pixel_size());
            ensure!(
                pitch % unit == 0,
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "the row pitch {pitch} is not a multiple of {unit}"
            );
        }
        let needed = view.slice_pitch;
        ensure!(needed <= parent.size, CL_INVALID_IMAGE_SIZE, "the image needs {needed} bytes of {}", parent.size);
        return Ok(view);
    };
    let shape = |view: ImageView| (view.kind, view.width, view.height);
    ensure!(
        view.kind == ImageKind::Image2d
            && shape(view) == shape(original)
            && (given_row_pitch == 0 || given_row_pitch == original.row_pitch),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "an image created from an image must be 2D and have the same description"
    );
    let layout = |format: ImageFormat| {
        let order = match format.order {
            ChannelOrder::Srgba => ChannelOrder::Rgba,
            ChannelOrder::Sbgra => ChannelOrder::Bgra,
            ChannelOrder::Depth => ChannelOrder::R,
            order => order,
        };
        (order, format.channel_type)
    };
    let is_compatible = layout(view.format) == layout(original.format);
    ensure!(is_compatible, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format does not match the other image's");
    Ok(ImageView { format: view.format, ..original })
}

impl Mem {
    pub fn image_info(&self, name: cl_image_info) -> Result<Info> {
        use ImageKind::*;
        let view = self.image()?;
        let only_for = |kinds: &[ImageKind], value: usize| answer(if kinds.contains(&view.kind) { value } else { 0 });
        match name {
            CL_IMAGE_FORMAT => answer([view.format.order as u32, view.format.channel_type as u32]),
            CL_IMAGE_ELEMENT_SIZE => answer(view.format.pixel_size()),
            CL_IMAGE_ROW_PITCH => answer(view.row_pitch),
            CL_IMAGE_SLICE_PITCH => answer(if view.kind.has_slices() { view.slice_pitch } else { 0 }),
            CL_IMAGE_WIDTH => answer(view.width),
            CL_IMAGE_HEIGHT => only_for(&[Image2d, Image2dArray, Image3d], view.height),
            CL_IMAGE_DEPTH => only_for(&[Image3d], view.depth),
            CL_IMAGE_ARRAY_SIZE => only_for(&[Image1dArray, Image2dArray], view.depth),
            CL_IMAGE_BUFFER => answer(self.parent.clone().filter(|parent| parent.view().is_none())),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => answer(0u32),
            _ => Err(unknown_query(name)),
        }
    }
}
