//! Commands on buffers and images.

use opencl_sys::*;
use oxcl_frontend::ensure;
use oxcl_frontend::error::Result;
use oxcl_frontend::event::Event;
use oxcl_frontend::mem::HostAccess::{Read, Write};
use oxcl_frontend::mem::Mem;
use oxcl_frontend::queue::{Queue, Rect};

use crate::abi::{Handle, In, Out};
use crate::queue::{Events, commands, enqueue};

pub type Triple = In<[usize; 3]>;

pub fn rect(origin: Triple, row_pitch: usize, slice_pitch: usize) -> Result<Rect> {
    Ok(Rect { origin: origin.required("an origin")?, row_pitch, slice_pitch })
}

pub fn corner(image: &Handle<Mem>, origin: Triple) -> Result<(&Mem, [usize; 3])> {
    Ok((image.get()?, origin.required("an origin")?))
}

/// That of a depth image is one float.
pub fn fill_color(image: &Mem, color: In<u32>) -> Result<[u32; 4]> {
    match image.image()?.format.order as cl_channel_order {
        CL_DEPTH => Ok([color.required("fill_color")?; 4]),
        _ => color.cast().required("fill_color"),
    }
}

/// Reading and writing take the same arguments.
macro_rules! transfers {
    ($access:expr; $buffer:ident $buffer_type:ident; $rect:ident $rect_type:ident; $image:ident $image_type:ident) => {
        commands! {
            $buffer(buffer: Handle<Mem>, blocking: cl_bool, offset: usize, size: usize, host: usize)
            => $buffer_type, blocking, |command| {
                // SAFETY: the client keeps its memory valid until the command ends.
                unsafe { command.transfer_buffer($access, buffer.get()?, offset, size, host) }
            };
            $rect(
                buffer: Handle<Mem>, blocking: cl_bool, buffer_origin: Triple, host_origin: Triple, region: Triple,
                buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize,
                host: usize,
            ) => $rect_type, blocking, |command| {
                let buffer = (buffer.get()?, rect(buffer_origin, buffer_row_pitch, buffer_slice_pitch)?);
                let host = (host, rect(host_origin, host_row_pitch, host_slice_pitch)?);
                // SAFETY: as above.
                unsafe { command.transfer_buffer_rect($access, buffer, host, region.required("region")?) }
            };
            $image(
                image: Handle<Mem>, blocking: cl_bool, origin: Triple, region: Triple, row_pitch: usize,
                slice_pitch: usize, host: usize,
            ) => $image_type, blocking, |command| {
                let (corner, region) = (corner(&image, origin)?, region.required("region")?);
                // SAFETY: as above.
                unsafe { command.transfer_image($access, corner, region, host, [row_pitch, slice_pitch]) }
            };
        }
    };
}

transfers! {
    Read;
    clEnqueueReadBuffer CL_COMMAND_READ_BUFFER;
    clEnqueueReadBufferRect CL_COMMAND_READ_BUFFER_RECT;
    clEnqueueReadImage CL_COMMAND_READ_IMAGE
}

transfers! {
    Write;
    clEnqueueWriteBuffer CL_COMMAND_WRITE_BUFFER;
    clEnqueueWriteBufferRect CL_COMMAND_WRITE_BUFFER_RECT;
    clEnqueueWriteImage CL_COMMAND_WRITE_IMAGE
}

commands! {
    clEnqueueCopyBuffer(from: Handle<Mem>, to: Handle<Mem>, from_offset: usize, to_offset: usize, size: usize)
    => CL_COMMAND_COPY_BUFFER, CL_FALSE, |command| {
        command.copy_buffer((from.get()?, from_offset), (to.get()?, to_offset), size)
    };

    clEnqueueCopyBufferRect(
        from: Handle<Mem>, to: Handle<Mem>, from_origin: Triple, to_origin: Triple, region: Triple,
        from_row_pitch: usize, from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize,
    ) => CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, |command| {
        let from = (from.get()?, rect(from_origin, from_row_pitch, from_slice_pitch)?);
        let to = (to.get()?, rect(to_origin, to_row_pitch, to_slice_pitch)?);
        command.copy_buffer_rect(from, to, region.required("region")?)
    };

    clEnqueueFillBuffer(buffer: Handle<Mem>, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize)
    => CL_COMMAND_FILL_BUFFER, CL_FALSE, |command| {
        command.fill_buffer(buffer.get()?, pattern.slice(pattern_size), offset, size)
    };

    clEnqueueCopyImage(from: Handle<Mem>, to: Handle<Mem>, from_origin: Triple, to_origin: Triple, region: Triple)
    => CL_COMMAND_COPY_IMAGE, CL_FALSE, |command| {
        command.copy_image(corner(&from, from_origin)?, corner(&to, to_origin)?, region.required("region")?)
    };

    clEnqueueCopyImageToBuffer(image: Handle<Mem>, buffer: Handle<Mem>, origin: Triple, region: Triple, offset: usize)
    => CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE, |command| {
        let buffer = (buffer.get()?, offset);
        command.copy_image_and_buffer(Read, corner(&image, origin)?, region.required("region")?, buffer)
    };

    clEnqueueCopyBufferToImage(buffer: Handle<Mem>, image: Handle<Mem>, offset: usize, origin: Triple, region: Triple)
    => CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE, |command| {
        let buffer = (buffer.get()?, offset);
        command.copy_image_and_buffer(Write, corner(&image, origin)?, region.required("region")?, buffer)
    };

    clEnqueueFillImage(image: Handle<Mem>, color: In<u32>, origin: Triple, region: Triple)
    => CL_COMMAND_FILL_IMAGE, CL_FALSE, |command| {
        let corner = corner(&image, origin)?;
        command.fill_image(corner, region.required("region")?, fill_color(corner.0, color)?)
    };

    clEnqueueUnmapMemObject(object: Handle<Mem>, mapped: usize)
    => CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE, |command| command.unmap(object.get()?, mapped);

    clEnqueueMigrateMemObjects(count: cl_uint, objects: In<Handle<Mem>>, flags: cl_mem_migration_flags)
    => CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, |command| {
        command.migrate(objects.objects(count, "mem_objects")?, flags)
    };
}

fn mapping_result(status: cl_int, mapped: usize, errcode: Out<cl_int>) -> usize {
    errcode.set(status);
    if status == CL_SUCCESS { mapped } else { 0 }
}

pub extern "C" fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    wait_count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    errcode: Out<cl_int>,
) -> usize {
    let mut mapped = 0;
    let status = enqueue(queue, CL_COMMAND_MAP_BUFFER, blocking, Events(wait_count, waits, event), |command| {
        command.map_buffer(buffer.get()?, flags, offset, size, &mut mapped)
    });
    mapping_result(status, mapped, errcode)
}

pub extern "C" fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    wait_count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    errcode: Out<cl_int>,
) -> usize {
    let mut mapped = 0;
    let status = enqueue(queue, CL_COMMAND_MAP_IMAGE, blocking, Events(wait_count, waits, event), |command| {
        let corner = corner(&image, origin)?;
        let view = corner.0.image()?;
        let has_slices = view.kind.has_slices();
        ensure!(!(row_pitch.is_null() || has_slices && slice_pitch.is_null()), CL_INVALID_VALUE, "a pitch is null");
        row_pitch.set(view.row_pitch);
        slice_pitch.set(if has_slices { view.slice_pitch } else { 0 });
        command.map_image(corner, region.required("region")?, flags, &mut mapped)
    });
    mapping_result(status, mapped, errcode)
}
