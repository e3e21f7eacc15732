//! Creating and describing buffers and images.

use std::ptr;

use std::sync::Arc;

use opencl_sys::*;
use oxcl_frontend::backend::Version;
use oxcl_frontend::context::Context;
use oxcl_frontend::error::Error;
use oxcl_frontend::mem::{self, ImageRequest, Mem, MemRequest};
use oxcl_frontend::{ensure, require};

use crate::abi::{Handle, In, Out, UserData};
use crate::call::{DestructorCallback, add_destructor, create, query, status};

/// Only the calls of OpenCL 3.0 have `properties`.
fn request<'a>(
    context: &'a Handle<Context>,
    properties: Option<&'a [u64]>,
    flags: cl_mem_flags,
    host_address: usize,
) -> Result<MemRequest<'a>, Error> {
    let context = context.get()?;
    if properties.is_some() {
        context.check_version(Version(3, 0, 0))?;
    }
    Ok(MemRequest { context, properties: properties.unwrap_or_default(), flags, host_address })
}

pub extern "C" fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: usize,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    // SAFETY: the client answers for its memory.
    create(errcode, || unsafe { request(&context, None, flags, host)?.create_buffer(size) })
}

pub extern "C" fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: cl_mem_flags,
    size: usize,
    host_address: usize,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    // SAFETY: the client answers for its memory.
    create(errcode, || unsafe {
        request(&context, Some(properties.properties()), flags, host_address)?.create_buffer(size)
    })
}

pub extern "C" fn clCreatePipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    packets: cl_uint,
    properties: In<u64>,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    create(errcode, || Mem::pipe(context.get()?, flags, packet_size, packets, properties.properties()))
}

pub extern "C" fn clGetPipeInfo(
    pipe: Handle<Mem>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || pipe.get()?.pipe_info(name))
}

pub extern "C" fn clCreateSubBuffer(
    buffer: Handle<Mem>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    region: In<cl_buffer_region>,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    create(errcode, || {
        let buffer = buffer.get()?;
        ensure!(create_type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "buffer_create_type is not valid");
        let region = region.required("buffer_create_info")?;
        buffer.sub_buffer(flags, region.origin, region.size)
    })
}

pub extern "C" fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host_address: usize,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    create(errcode, || {
        create_image(request(&context, Some(properties.properties()), flags, host_address)?, format, description)
    })
}

fn create_image(
    request: MemRequest,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
) -> Result<Arc<Mem>, Error> {
    let format = require!(format.at(0), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null");
    let description = require!(description.at(0), CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null");
    let parent = Handle::<Mem>::from_field(description.buffer);
    let parent = parent.optional().map_err(|error| Error { code: CL_INVALID_IMAGE_DESCRIPTOR, ..error })?;
    // SAFETY: the client answers for its memory.
    unsafe { request.create_image(&ImageRequest { format, description, parent }) }
}

pub extern "C" fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: usize,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    create(errcode, || create_image(request(&context, None, flags, host)?, format, description))
}

/// The calls of OpenCL 1.0, which report a bad description as a bad size.
fn create_described(
    (context, flags, format): (Handle<Context>, cl_mem_flags, In<cl_image_format>),
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth, image_row_pitch, image_slice_pitch]: [usize; 5],
    host: usize,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    };
    let image = clCreateImage(context, flags, format, In::of(&description), host, errcode);
    if errcode.as_in().at(0) == Some(CL_INVALID_IMAGE_DESCRIPTOR) {
        errcode.set(CL_INVALID_IMAGE_SIZE);
    }
    image
}

pub extern "C" fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: usize,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    create_described((context, flags, format), CL_MEM_OBJECT_IMAGE2D, [width, height, 1, row_pitch, 0], host, errcode)
}

pub extern "C" fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: usize,
    errcode: Out<cl_int>,
) -> Handle<Mem> {
    // This call, unlike its successor, takes one slice to be no depth at all.
    let geometry = [width, height, if depth == 1 { 0 } else { depth }, row_pitch, slice_pitch];
    create_described((context, flags, format), CL_MEM_OBJECT_IMAGE3D, geometry, host, errcode)
}

pub extern "C" fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    capacity: cl_uint,
    formats: Out<[cl_uint; 2]>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let supported = mem::supported_formats(context.get()?, flags, image_type)?;
        ensure!(formats.is_null() || capacity > 0, CL_INVALID_VALUE, "num_entries is 0");
        for (index, format) in supported.iter().take(capacity as usize).enumerate() {
            formats.set_at(index, [format.order as cl_uint, format.channel_type as cl_uint]);
        }
        count.set(supported.len() as cl_uint);
        Ok(())
    })
}

pub extern "C" fn clGetMemObjectInfo(
    object: Handle<Mem>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || object.get()?.info(name))
}

pub extern "C" fn clGetImageInfo(
    image: Handle<Mem>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || image.get()?.image_info(name))
}

pub extern "C" fn clSetMemObjectDestructorCallback(
    object: Handle<Mem>,
    notify: DestructorCallback,
    user_data: UserData,
) -> cl_int {
    status(|| add_destructor(&object.get()?.destructors, notify, user_data))
}
