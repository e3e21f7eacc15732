//! Buffers, images and samplers.

use std::ptr::null_mut;

use bytemuck::Pod;
use opencl_sys::*;

use super::object::{facet, run_boxed};
use super::{Context, Info, Memory, Object, Result, Sampler};

/// An image's type, and its size as a region: unused dimensions are 1, and layers follow the last used one.
#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub kind: cl_mem_object_type,
    pub region: [usize; 3],
}

impl ImageShape {
    pub fn pixels(&self) -> usize {
        self.region.iter().product()
    }
}

impl Context {
    pub fn buffer(&self, flags: cl_mem_flags, bytes: usize) -> Result<Memory> {
        // SAFETY: no host memory is passed.
        unsafe { create!(Memory, clCreateBuffer(self.raw(), flags, bytes, null_mut())) }
    }

    pub fn buffer_from<T: Pod>(&self, flags: cl_mem_flags, contents: &[T]) -> Result<Memory> {
        let (flags, host) = (flags | CL_MEM_COPY_HOST_PTR, contents.as_ptr().cast_mut().cast());
        // SAFETY: the contents are only read, and only during the call.
        unsafe { create!(Memory, clCreateBuffer(self.raw(), flags, size_of_val(contents), host)) }
    }

    /// A buffer that uses the host's memory, for good.
    pub fn buffer_over(&self, host: &'static mut [u8]) -> Result<Memory> {
        // SAFETY: nothing else can use or free the memory.
        unsafe { self.buffer_at(host.as_mut_ptr(), host.len()) }
    }

    /// A buffer that uses the host's memory.
    ///
    /// # Safety
    /// The bytes are the buffer's alone until it is released and its commands have ended.
    pub unsafe fn buffer_at(&self, host: *mut u8, bytes: usize) -> Result<Memory> {
        // SAFETY: as this function requires.
        unsafe { create!(Memory, clCreateBuffer(self.raw(), CL_MEM_USE_HOST_PTR, bytes, host.cast())) }
    }

    /// An image without contents, or over `buffer`.
    pub fn image(&self, format: cl_image_format, shape: ImageShape, buffer: Option<&Memory>) -> Result<Memory> {
        let [width, height, depth] = shape.region;
        let description = cl_image_desc {
            image_type: shape.kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: if shape.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { height } else { depth },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: buffer.map_or(null_mut(), Memory::raw),
        };
        // SAFETY: the structures outlive the call, and no host memory is passed.
        unsafe { create!(Memory, clCreateImage(self.raw(), CL_MEM_READ_WRITE, &format, &description, null_mut())) }
    }

    pub fn image_formats(&self, kind: cl_mem_object_type) -> Result<Vec<cl_image_format>> {
        let mut formats = vec![cl_image_format { image_channel_order: 0, image_channel_data_type: 0 }; 1024];
        let mut count = formats.len() as u32;
        // SAFETY: the count is the list's length.
        unsafe {
            call!(clGetSupportedImageFormats(
                self.raw(),
                CL_MEM_READ_WRITE,
                kind,
                count,
                formats.as_mut_ptr(),
                &mut count
            ))
        }?;
        formats.truncate(count as usize);
        Ok(formats)
    }

    pub fn sampler(&self, normalized: bool, addressing: cl_addressing_mode, filter: cl_filter_mode) -> Result<Sampler> {
        // SAFETY: the handle is alive.
        unsafe { create!(Sampler, clCreateSampler(self.raw(), normalized.into(), addressing, filter)) }
    }
}

impl Memory {
    pub fn sub_buffer(&self, flags: cl_mem_flags, origin: usize, size: usize) -> Result<Memory> {
        let region: *const cl_buffer_region = &cl_buffer_region { origin, size };
        // SAFETY: the region outlives the call.
        unsafe { create!(Memory, clCreateSubBuffer(self.raw(), flags, CL_BUFFER_CREATE_TYPE_REGION, region.cast())) }
    }

    pub fn image_info(&self) -> impl Info {
        // SAFETY: the handle is alive, and the size is the value's.
        facet(|name, size, value, written| unsafe { call!(clGetImageInfo(self.raw(), name, size, value, written)) })
    }

    pub fn on_destruction<F: FnOnce() + Send + 'static>(&self, callback: F) -> Result<()> {
        let callback = Box::into_raw(Box::new(callback));
        // SAFETY: the handle is alive, and the data is what the function expects.
        unsafe { call!(clSetMemObjectDestructorCallback(self.raw(), Some(run_boxed::<F>), callback.cast())) }
    }
}
