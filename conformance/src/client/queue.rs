//! Commands. Those that touch the host's memory block; the others give their event.

use std::ptr::{null, null_mut};

use bytemuck::Pod;
use opencl_sys::{CL_IMAGE_ELEMENT_SIZE, CL_TRUE, cl_map_flags};
use serde::{Deserialize, Serialize};

use super::object::{handles, pointer};
use super::{Event, Info, Kernel, Memory, Object, Queue, Result};

/// The work-items of a launch. `local` and `offset` are empty, or as long as `global`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

impl Range {
    pub fn items(count: usize) -> Self {
        Self::groups(&[count], &[])
    }

    /// Whether all work-groups have the same size.
    pub fn is_uniform(&self) -> bool {
        self.global.iter().zip(&self.local).all(|(global, &local)| global.is_multiple_of(local))
    }

    pub fn groups(global: &[usize], local: &[usize]) -> Self {
        Self { global: global.into(), local: local.into(), offset: Vec::new() }
    }
}

/// A box of pixels or bytes.
#[derive(Clone, Copy)]
pub struct Rect {
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

/// Enqueues a command that waits for `$after`, and gives its event.
macro_rules! enqueue {
    ($after:expr, $name:ident($($arg:expr),*)) => {{
        let (after, mut event) = (handles::<Event>($after), null_mut());
        call!($name($($arg,)* after.len() as u32, pointer(&after), &mut event)).map(|()| Event(event as usize))
    }};
}

impl Queue {
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        unsafe { call!(clFlush(self.raw())) }
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        unsafe { call!(clFinish(self.raw())) }
    }

    pub fn marker(&self, after: &[&Event]) -> Result<Event> {
        // SAFETY: the handles are alive.
        unsafe { enqueue!(after, clEnqueueMarkerWithWaitList(self.raw())) }
    }

    pub fn barrier(&self, after: &[&Event]) -> Result<Event> {
        // SAFETY: the handles are alive.
        unsafe { enqueue!(after, clEnqueueBarrierWithWaitList(self.raw())) }
    }

    pub fn launch(&self, kernel: &Kernel, range: &Range, after: &[&Event]) -> Result<Event> {
        let dimensions = range.global.len();
        assert!([&range.local, &range.offset].iter().all(|list| [0, dimensions].contains(&list.len())));
        let [offset, global, local] = [&range.offset, &range.global, &range.local].map(|list| pointer(list));
        // SAFETY: each list is null or has an entry a dimension.
        unsafe {
            enqueue!(after, clEnqueueNDRangeKernel(self.raw(), kernel.raw(), dimensions as u32, offset, global, local))
        }
    }

    /// Reads `count` values from `offset` bytes on.
    pub fn read<T: Pod>(&self, buffer: &Memory, offset: usize, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        let (size, host) = (size_of_val(&*values), values.as_mut_ptr().cast());
        // SAFETY: the size is the vector's, and the call blocks.
        unsafe { enqueue!(&[], clEnqueueReadBuffer(self.raw(), buffer.raw(), CL_TRUE, offset, size, host)) }?;
        Ok(values)
    }

    pub fn write<T: Pod>(&self, buffer: &Memory, offset: usize, values: &[T]) -> Result<Event> {
        let (size, host) = (size_of_val(values), values.as_ptr().cast());
        // SAFETY: the size is the slice's, and the call blocks.
        unsafe { enqueue!(&[], clEnqueueWriteBuffer(self.raw(), buffer.raw(), CL_TRUE, offset, size, host)) }
    }

    /// Reads a box of a buffer that has these row and slice pitches, packed.
    pub fn read_rect(&self, buffer: &Memory, rect: Rect, [row, slice]: [usize; 2]) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; rect.size.iter().product()];
        let (from, to, size, host) = (rect.origin.as_ptr(), [0; 3], rect.size.as_ptr(), bytes.as_mut_ptr().cast());
        // SAFETY: the vector holds the packed box, and the call blocks.
        unsafe {
            enqueue!(
                &[],
                clEnqueueReadBufferRect(
                    self.raw(),
                    buffer.raw(),
                    CL_TRUE,
                    from,
                    to.as_ptr(),
                    size,
                    row,
                    slice,
                    0,
                    0,
                    host
                )
            )
        }?;
        Ok(bytes)
    }

    pub fn copy(&self, from: (&Memory, usize), to: (&Memory, usize), bytes: usize) -> Result<Event> {
        // SAFETY: the handles are alive.
        unsafe { enqueue!(&[], clEnqueueCopyBuffer(self.raw(), from.0.raw(), to.0.raw(), from.1, to.1, bytes)) }
    }

    pub fn fill(
        &self,
        buffer: &Memory,
        pattern: &[u8],
        bytes: std::ops::Range<usize>,
        after: &[&Event],
    ) -> Result<Event> {
        let (size, pattern) = (pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the size is the pattern's, which the call copies.
        unsafe {
            enqueue!(after, clEnqueueFillBuffer(self.raw(), buffer.raw(), pattern, size, bytes.start, bytes.len()))
        }
    }

    /// Maps some bytes of a buffer while `visit` runs.
    pub fn map<T>(
        &self,
        buffer: &Memory,
        flags: cl_map_flags,
        bytes: std::ops::Range<usize>,
        visit: impl FnOnce(&mut [u8]) -> T,
    ) -> Result<T> {
        let (queue, buffer, size) = (self.raw(), buffer.raw(), bytes.len());
        // SAFETY: the map blocks, and its bytes are used only until they are unmapped.
        unsafe {
            let host = create!(
                |address| address as *mut u8,
                clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, bytes.start, size, 0, null(), null_mut())
            )?;
            let result = visit(std::slice::from_raw_parts_mut(host, size));
            enqueue!(&[], clEnqueueUnmapMemObject(queue, buffer, host.cast()))?.wait().map(|()| result)
        }
    }

    /// Reads a box of pixels, packed.
    pub fn read_image(&self, image: &Memory, rect: Rect) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; packed_size(image, rect)?];
        let (origin, size, host) = (rect.origin.as_ptr(), rect.size.as_ptr(), bytes.as_mut_ptr().cast());
        // SAFETY: the vector holds the packed box, and the call blocks.
        unsafe { enqueue!(&[], clEnqueueReadImage(self.raw(), image.raw(), CL_TRUE, origin, size, 0, 0, host)) }?;
        Ok(bytes)
    }

    pub fn write_image(&self, image: &Memory, rect: Rect, bytes: &[u8]) -> Result<Event> {
        assert_eq!(bytes.len(), packed_size(image, rect)?);
        let (origin, size, host) = (rect.origin.as_ptr(), rect.size.as_ptr(), bytes.as_ptr().cast());
        // SAFETY: the slice holds the packed box, and the call blocks.
        unsafe { enqueue!(&[], clEnqueueWriteImage(self.raw(), image.raw(), CL_TRUE, origin, size, 0, 0, host)) }
    }

    pub fn copy_image(&self, from: &Memory, rect: Rect, to: &Memory, origin: [usize; 3]) -> Result<Event> {
        let (source, size) = (rect.origin.as_ptr(), rect.size.as_ptr());
        // SAFETY: the lists have three entries each.
        unsafe { enqueue!(&[], clEnqueueCopyImage(self.raw(), from.raw(), to.raw(), source, origin.as_ptr(), size)) }
    }

    /// `colour` has the bits of four floats or integers.
    pub fn fill_image(&self, image: &Memory, colour: [u32; 4], rect: Rect) -> Result<Event> {
        let (origin, size) = (rect.origin.as_ptr(), rect.size.as_ptr());
        // SAFETY: the colour has sixteen bytes, which the call copies, and the lists three entries each.
        unsafe { enqueue!(&[], clEnqueueFillImage(self.raw(), image.raw(), colour.as_ptr().cast(), origin, size)) }
    }
}

fn packed_size(image: &Memory, rect: Rect) -> Result<usize> {
    Ok(image.image_info().info::<usize>(CL_IMAGE_ELEMENT_SIZE)? * rect.size.iter().product::<usize>())
}
