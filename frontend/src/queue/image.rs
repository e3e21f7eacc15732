//! Commands on images. In their coordinates the layers of a 1D array are rows.

use opencl_sys::*;

use super::region::{Rect, Region};
use super::{Command, Enqueued};
use crate::backend::{FillColor, ImageKind, Strided};
use crate::ensure;
use crate::error::Result;
use crate::mem::{HostAccess, Mem};

/// An image, and the first pixel of a region in it.
type Corner<'a> = (&'a Mem, [usize; 3]);

impl Command<'_> {
    fn image_region(&self, (image, origin): Corner, pixels: [usize; 3]) -> Result<Region> {
        let view = image.image()?;
        self.check_context(image)?;
        let (size, row_pitch) = match view.kind {
            ImageKind::Image1dArray => ([view.width, view.depth, 1], view.slice_pitch),
            _ => ([view.width, view.height, view.depth], view.row_pitch),
        };
        ensure!(
            (0..3).all(|axis| pixels[axis] > 0 && origin[axis].saturating_add(pixels[axis]) <= size[axis]),
            CL_INVALID_VALUE,
            "the region {pixels:?} at {origin:?} is empty or outside the image's {size:?}"
        );
        let pixel_size = view.format.pixel_size();
        let address = view.address + origin[0] * pixel_size + origin[1] * row_pitch + origin[2] * view.slice_pitch;
        Ok(Region {
            place: Strided { address, row_pitch, slice_pitch: view.slice_pitch },
            extent: [pixels[0] * pixel_size, pixels[1], pixels[2]],
            owner: Some(image.share()),
        })
    }

    /// # Safety
    /// The box at `host` must stay valid until the command ends.
    pub unsafe fn transfer_image(
        self,
        access: HostAccess,
        corner: Corner,
        pixels: [usize; 3],
        host: usize,
        [row_pitch, slice_pitch]: [usize; 2],
    ) -> Enqueued {
        let object = self.image_region(corner, pixels)?;
        let kind = corner.0.image()?.kind;
        ensure!(
            slice_pitch == 0 || kind.has_slices(),
            CL_INVALID_VALUE,
            "the slice pitch of a 1D or 2D image is not 0"
        );
        let (row_pitch, slice_pitch) = match kind {
            ImageKind::Image1dArray if slice_pitch != 0 => (slice_pitch, 0),
            _ => (row_pitch, slice_pitch),
        };
        let host = Region::host_rect(host, Rect { origin: [0; 3], row_pitch, slice_pitch }, object.extent)?;
        // SAFETY: as this function requires.
        unsafe { self.transfer(access, object, host) }
    }

    pub fn copy_image(self, from: Corner, to: Corner, pixels: [usize; 3]) -> Enqueued {
        ensure!(from.0.image()?.format == to.0.image()?.format, CL_IMAGE_FORMAT_MISMATCH, "the images' formats differ");
        self.copy_between_objects(self.image_region(from, pixels)?, self.image_region(to, pixels)?)
    }

    /// Copies to the buffer if `access` to the image is a read, and from it otherwise.
    pub fn copy_image_and_buffer(
        self,
        access: HostAccess,
        corner: Corner,
        pixels: [usize; 3],
        (buffer, offset): (&Mem, usize),
    ) -> Enqueued {
        buffer.check_is_buffer()?;
        let image = self.image_region(corner, pixels)?;
        ensure!(
            corner.0.image()?.kind != ImageKind::Image1dBuffer || corner.0.parent.as_deref() != Some(buffer),
            CL_INVALID_MEM_OBJECT,
            "the image was created from this buffer"
        );
        let buffer = self.buffer_rect(buffer, Rect { origin: [offset, 0, 0], ..Rect::default() }, image.extent)?;
        match access {
            HostAccess::Read => self.copy_between_objects(image, buffer),
            HostAccess::Write => self.copy_between_objects(buffer, image),
        }
    }

    pub fn fill_image(self, corner: Corner, pixels: [usize; 3], color: FillColor) -> Enqueued {
        let region = self.image_region(corner, pixels)?;
        let pixel = self.queue.context.backend.memory().pack_color(corner.0.image()?.format, color);
        // SAFETY: the region is in a memory object.
        unsafe { self.fill(region, &pixel) }
    }

    /// Sets `mapped` to the address of the mapping.
    pub fn map_image(self, corner: Corner, pixels: [usize; 3], flags: cl_map_flags, mapped: &mut usize) -> Enqueued {
        let region = self.image_region(corner, pixels)?;
        self.map(corner.0, region, flags, mapped)
    }
}
