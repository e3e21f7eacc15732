//! `cl_khr_command_buffer` and `cl_khr_command_buffer_mutable_dispatch`.

use opencl_sys::*;
use oxcl_frontend::command_buffer::{CommandBuffer, MutableCommand, Update};
use oxcl_frontend::ensure;
use oxcl_frontend::error::{Error, Result};
use oxcl_frontend::event::Event;
use oxcl_frontend::kernel::{ArgumentValue, Kernel, RangeRequest};
use oxcl_frontend::mem::HostAccess::{Read, Write};
use oxcl_frontend::mem::Mem;
use oxcl_frontend::queue::{Command, Queue};

use crate::abi::{Handle, In, Out};
use crate::call::{create, growing, query, status};
use crate::enqueue::{Triple, corner, fill_color, rect};
use crate::kernel::{check_exec_info, range_request, set_argument};
use crate::queue::{Events, submit};

pub extern "C" fn clCreateCommandBufferKHR(
    count: cl_uint,
    queues: In<Handle<Queue>>,
    properties: In<u64>,
    errcode: Out<cl_int>,
) -> Handle<CommandBuffer> {
    create(errcode, || {
        ensure!(count == 1, CL_INVALID_VALUE, "num_queues is not 1");
        CommandBuffer::new(queues.objects(count, "queues")?[0], properties.properties())
    })
}

pub extern "C" fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    status(|| buffer.get()?.finalize())
}

pub extern "C" fn clEnqueueCommandBufferKHR(
    count: cl_uint,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    wait_count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    status(|| {
        let buffer = buffer.get()?;
        ensure!(count <= 1, CL_INVALID_VALUE, "num_queues is more than 1");
        let queue = buffer.queue_or_own(queues.objects(count, "queues")?.first().copied())?;
        // SAFETY: the client answers for its kernels, and keeps its memory valid until the command ends.
        let replay = |command: Command| unsafe { buffer.enqueue(command) };
        submit(queue, CL_COMMAND_COMMAND_BUFFER_KHR, CL_FALSE, Events(wait_count, waits, event), replay)
    })
}

pub extern "C" fn clGetCommandBufferInfoKHR(
    buffer: Handle<CommandBuffer>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || buffer.get()?.info(name))
}

/// Checks what every recording call has, and gives the sync-points to wait for.
fn sync_points<'a>(queue: usize, count: cl_uint, waits: In<cl_sync_point_khr>) -> Result<&'a [cl_sync_point_khr]> {
    ensure!(queue == 0, CL_INVALID_COMMAND_QUEUE, "command_queue is not null");
    let waits = waits.list(count, "sync_point_wait_list");
    waits.map_err(|error| Error { code: CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, ..error })
}

/// Defines the calls that record what `body` would enqueue.
macro_rules! recordings {
    ($($name:ident($($argument:ident: $type:ty),* $(,)?) => $body:expr;)*) => {$(
        pub extern "C" fn $name(
            buffer: Handle<CommandBuffer>,
            queue: usize,
            properties: In<u64>,
            $($argument: $type,)*
            wait_count: cl_uint,
            waits: In<cl_sync_point_khr>,
            sync_point: Out<cl_sync_point_khr>,
            mutable_handle: usize,
        ) -> cl_int {
            growing(|| {
                let (buffer, waits) = (buffer.get()?, sync_points(queue, wait_count, waits)?);
                ensure!(mutable_handle == 0, CL_INVALID_VALUE, "only a launch can have a mutable_handle");
                buffer.record(properties.properties(), waits, $body).map(|point| sync_point.set(point))
            })
        }
    )*};
}

recordings! {
    clCommandBarrierWithWaitListKHR() => |_| Ok(None);

    clCommandCopyBufferKHR(from: Handle<Mem>, to: Handle<Mem>, from_offset: usize, to_offset: usize, size: usize)
    => |command| command.copy_buffer((from.get()?, from_offset), (to.get()?, to_offset), size);

    clCommandCopyBufferRectKHR(
        from: Handle<Mem>, to: Handle<Mem>, from_origin: Triple, to_origin: Triple, region: Triple,
        from_row_pitch: usize, from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize,
    ) => |command| {
        let from = (from.get()?, rect(from_origin, from_row_pitch, from_slice_pitch)?);
        command.copy_buffer_rect(from, (to.get()?, rect(to_origin, to_row_pitch, to_slice_pitch)?), region.required("region")?)
    };

    clCommandCopyBufferToImageKHR(from: Handle<Mem>, image: Handle<Mem>, offset: usize, origin: Triple, region: Triple)
    => |command| {
        command.copy_image_and_buffer(Write, corner(&image, origin)?, region.required("region")?, (from.get()?, offset))
    };

    clCommandCopyImageKHR(from: Handle<Mem>, to: Handle<Mem>, from_origin: Triple, to_origin: Triple, region: Triple)
    => |command| command.copy_image(corner(&from, from_origin)?, corner(&to, to_origin)?, region.required("region")?);

    clCommandCopyImageToBufferKHR(image: Handle<Mem>, to: Handle<Mem>, origin: Triple, region: Triple, offset: usize)
    => |command| {
        command.copy_image_and_buffer(Read, corner(&image, origin)?, region.required("region")?, (to.get()?, offset))
    };

    clCommandFillBufferKHR(to: Handle<Mem>, pattern: In<u8>, pattern_size: usize, offset: usize, size: usize)
    => |command| command.fill_buffer(to.get()?, pattern.slice(pattern_size), offset, size);

    clCommandFillImageKHR(image: Handle<Mem>, color: In<u32>, origin: Triple, region: Triple) => |command| {
        let corner = corner(&image, origin)?;
        command.fill_image(corner, region.required("region")?, fill_color(corner.0, color)?)
    };

    clCommandSVMMemcpyKHR(to: usize, from: usize, size: usize) => |command| {
        // SAFETY: the client keeps its memory valid for as long as it replays the command.
        unsafe { command.copy_svm(from, to, size) }
    };

    clCommandSVMMemFillKHR(address: usize, pattern: In<u8>, pattern_size: usize, size: usize) => |command| {
        // SAFETY: as above.
        unsafe { command.fill_svm(address, pattern.slice(pattern_size), size) }
    };
}

pub extern "C" fn clCommandNDRangeKernelKHR(
    buffer: Handle<CommandBuffer>,
    queue: usize,
    properties: In<u64>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    wait_count: cl_uint,
    waits: In<cl_sync_point_khr>,
    sync_point: Out<cl_sync_point_khr>,
    mutable_handle: Out<Handle<MutableCommand>>,
) -> cl_int {
    growing(|| {
        let (buffer, waits) = (buffer.get()?, sync_points(queue, wait_count, waits)?);
        let request = range_request(dimensions, [offset, global, local]);
        let (point, command) = buffer.record_launch(properties.properties(), waits, kernel.get()?, request)?;
        sync_point.set(point);
        mutable_handle.set(Handle::of(&command));
        Ok(())
    })
}

/// `cl_mutable_dispatch_arg_khr`; and `cl_mutable_dispatch_exec_info_khr`, which has a name for the index.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Setting {
    index: cl_uint,
    size: usize,
    value: In<u8>,
}

/// `cl_mutable_dispatch_config_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DispatchConfig {
    command: Handle<MutableCommand>,
    counts: [cl_uint; 3],
    dimensions: cl_uint,
    /// The arguments, the SVM arguments and the execution information.
    lists: [In<Setting>; 3],
    sizes: [In<usize>; 3],
}

impl DispatchConfig {
    fn update(&self) -> Result<Update<'_>> {
        let command = self.command.get()?;
        let list = |at: usize| self.lists[at].list(self.counts[at], "a list in a configuration");
        let (arguments, pointers, infos) = (list(0)?, list(1)?, list(2)?);
        let set = move |kernel: &Kernel| {
            arguments.iter().try_for_each(|it| set_argument(kernel, it.index, it.size, it.value))?;
            for it in pointers {
                kernel.argument(it.index as usize)?.set(ArgumentValue::Svm(it.value.address()))?;
            }
            infos.iter().try_for_each(|it| check_exec_info(it.index, it.size, it.value))
        };
        let of_arguments = if arguments.len() + pointers.len() > 0 { CL_MUTABLE_DISPATCH_ARGUMENTS_KHR } else { 0 };
        let fields = of_arguments | if infos.is_empty() { 0 } else { CL_MUTABLE_DISPATCH_EXEC_INFO_KHR };
        // With another count, the update fails before it reads the sizes.
        let known = if [0, command.dimensions].contains(&self.dimensions) { command.dimensions } else { 0 };
        let range = RangeRequest { dimensions: self.dimensions, ..range_request(known, self.sizes) };
        Ok(Update { command, range, fields, set: Box::new(set) })
    }
}

pub extern "C" fn clUpdateMutableCommandsKHR(
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    kinds: In<cl_command_buffer_update_type_khr>,
    configs: In<In<DispatchConfig>>,
) -> cl_int {
    growing(|| {
        let (buffer, kinds) = (buffer.get()?, kinds.list(count, "config_types")?);
        let are_known = kinds.iter().all(|&kind| kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR);
        ensure!(are_known, CL_INVALID_VALUE, "config_types holds an unknown type");
        let configs = configs.list(count, "configs")?.iter().map(|config| config.required("a configuration"));
        let configs: Vec<_> = configs.collect::<Result<_>>()?;
        buffer.update(configs.iter().map(DispatchConfig::update).collect::<Result<_>>()?)
    })
}

pub extern "C" fn clGetMutableCommandInfoKHR(
    command: Handle<MutableCommand>,
    name: cl_uint,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> cl_int {
    query(size, value, size_ret, || command.get()?.info(name))
}
