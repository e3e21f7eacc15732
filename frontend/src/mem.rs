//! Memory objects. Each is a range of the device's addresses: its own, its parent's or the client's. On a discrete device the
//! client sees only a `HostCopy` of it.

pub(crate) mod flags;
pub(crate) mod host_copy;
mod image;
pub(crate) mod mapping;
mod pipe;

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::host_copy::HostCopy;
pub use self::image::{ImageRequest, supported_formats};
use self::mapping::Mapping;
use crate::area::Area;
use crate::backend::{Allocation, Direction, ImageView, Strided};
use crate::check::commands::History;
use crate::context::Context;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::object::{Destructors, Kind, Object};
use crate::{ensure, properties, require};

/// Of `cl_ext_buffer_device_address`, which `opencl_sys` has under an older name.
const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: u64 = 0x5000;

pub type Mem = Object<MemData>;

pub struct MemData {
    pub(crate) context: Arc<Context>,
    pub(crate) flags: cl_mem_flags,
    properties: Vec<u64>,
    pub(crate) address: usize,
    pub(crate) size: usize,
    shape: Shape,
    /// The object whose memory a sub-buffer or an image shares.
    pub(crate) parent: Option<Arc<Mem>>,
    allocation: Option<Box<dyn Allocation>>,
    pub(crate) host_copy: Option<Box<HostCopy>>,
    pub(crate) history: Mutex<History>,
    /// By the address that the client was given.
    mappings: Mutex<FxHashMap<usize, SmallVec<[Mapping; 1]>>>,
    pub destructors: Destructors,
}

#[derive(Clone, Copy)]
enum Shape {
    Buffer,
    Image(ImageView),
    Pipe { packet_size: u32, packets: u32 },
}

impl Kind for MemData {
    const TAG: [u8; 4] = *b"oxMe";
    const INVALID: (cl_int, &str) = (CL_INVALID_MEM_OBJECT, "memory object");

    fn destroy(&mut self, handle: usize) {
        self.host_copy.iter().for_each(|copy| copy.unregister(self, handle));
        self.destructors.run(handle);
        if self.allocation.is_some() && has_device_address(&self.properties) {
            self.context.pointers.remove_buffer(self.address);
        }
    }
}

impl MemData {
    /// For a report.
    pub(crate) fn describe(&self) -> String {
        match self.shape {
            Shape::Image(ImageView { width, height, depth, .. }) => {
                format!("an image of {width}x{height}x{depth} pixels")
            }
            _ => format!("a buffer of {} bytes", self.size),
        }
    }
}

fn has_device_address(properties: &[u64]) -> bool {
    properties.as_chunks().0.contains(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into()])
}

#[derive(Clone, Copy, PartialEq)]
pub enum HostAccess {
    Read,
    Write,
}

/// What the calls that create buffers and images have in common.
#[derive(Clone, Copy)]
pub struct MemRequest<'a> {
    pub context: &'a Context,
    pub properties: &'a [u64],
    pub flags: cl_mem_flags,
    pub host_address: usize,
}

enum Storage<'a> {
    Own(Box<dyn Allocation>),
    Client(usize),
    /// A parent, and an offset into it.
    Shared(&'a Mem, usize),
}

impl MemRequest<'_> {
    /// `names` are the properties that this kind of object may have, all of them truth values.
    fn check<const N: usize>(&self, names: [u64; N]) -> Result {
        let values = properties::parse(self.properties, names, CL_INVALID_PROPERTY)?;
        ensure!(values.iter().all(|&value| value <= Some(1)), CL_INVALID_PROPERTY, "a property is not a cl_bool");
        flags::check(self.flags, flags::ALL)
    }

    fn check_host_address(&self) -> Result {
        ensure!(
            (self.host_address != 0) == (self.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0),
            CL_INVALID_HOST_PTR,
            "host_ptr must be given with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with those"
        );
        Ok(())
    }

    /// The client's memory, or new memory for a box of `extent` without padding.
    ///
    /// # Safety
    /// If the flags ask for a copy, the box at the host address with these pitches must be valid.
    unsafe fn storage(&self, extent: [usize; 3], [row_pitch, slice_pitch]: [usize; 2]) -> Result<Storage<'static>> {
        let from = Area { place: Strided { address: self.host_address, row_pitch, slice_pitch }, extent };
        let is_discrete = self.context.description.is_discrete;
        if is_discrete {
            self.context.coarse.lend(self.host_address);
        }
        if self.flags & CL_MEM_USE_HOST_PTR != 0 {
            if !is_discrete || self.context.pointers.bytes_from(self.host_address).is_some() {
                return Ok(Storage::Client(self.host_address));
            }
            // The copy keeps the client's layout, so that a mapping has the same pitches on both sides.
            let whole = Area::linear(from.span());
            let allocation = self.context.allocate(whole.extent[0], 0)?;
            // SAFETY: the allocation is as long as the source, for which the caller answers.
            unsafe { self.context.copy(Direction::ToDevice, whole, whole.at(allocation.address())) }?;
            return Ok(Storage::Own(allocation));
        }
        let allocation = self.context.allocate(extent.iter().product(), 0)?;
        if self.flags & CL_MEM_COPY_HOST_PTR != 0 {
            // SAFETY: the allocation holds the box, and the caller answers for the source.
            unsafe { self.context.copy(Direction::ToDevice, from, Area::packed(allocation.address(), extent)) }?;
        }
        Ok(Storage::Own(allocation))
    }

    /// An image's address is set here.
    fn create(&self, storage: Storage, size: usize, shape: Shape) -> Arc<Mem> {
        let (address, parent, allocation) = match storage {
            Storage::Own(allocation) => (allocation.address(), None, Some(allocation)),
            Storage::Client(address) => (address, None, None),
            Storage::Shared(parent, offset) => (parent.address + offset, Some(parent.share()), None),
        };
        let client = (self.flags & CL_MEM_USE_HOST_PTR != 0).then_some(self.host_address);
        let host_copy = (self.context.description.is_discrete && allocation.is_some()).then(|| {
            let length = if let Shape::Image(view) = shape { view.bytes() } else { size };
            // SAFETY: the client's memory has just been copied from.
            unsafe { HostCopy::new(address..address + length, client) }
        });
        let object = self.context.create(MemData {
            host_copy,
            history: Mutex::default(),
            context: self.context.share(),
            flags: self.flags,
            properties: self.properties.to_vec(),
            address,
            size,
            shape: if let Shape::Image(view) = shape { Shape::Image(ImageView { address, ..view }) } else { shape },
            parent,
            allocation,
            mappings: Mutex::default(),
            destructors: Destructors::default(),
        });
        object.host_copy.iter().filter(|_| client.is_some()).for_each(|copy| copy.register(&object));
        object
    }

    /// # Safety
    /// A host address must be valid for `size` bytes: during the call if it is copied, and for as long as the buffer
    /// lives if it is used.
    pub unsafe fn create_buffer(mut self, size: usize) -> Result<Arc<Mem>> {
        self.check([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT])?;
        if has_device_address(self.properties) {
            self.context.check_supports("cl_ext_buffer_device_address")?;
        }
        self.context.check_allocation_size(size)?;
        self.check_host_address()?;
        if self.host_address != 0 {
            let available = self.context.pointers.bytes_from(self.host_address).unwrap_or(size);
            ensure!(size <= available, CL_INVALID_BUFFER_SIZE, "size {size} passes the end of the SVM allocation");
        }
        self.flags = flags::or_default(self.flags);
        // SAFETY: as this function requires.
        let storage = unsafe { self.storage([size, 1, 1], [size, size]) }?;
        if let (Storage::Own(memory), true) = (&storage, has_device_address(self.properties)) {
            self.context.pointers.add_buffer(memory.address(), size, flags::kernel_access(self.flags));
        }
        Ok(self.create(storage, size, Shape::Buffer))
    }
}

impl Mem {
    pub fn sub_buffer(&self, flags: cl_mem_flags, offset: usize, size: usize) -> Result<Arc<Mem>> {
        self.check_is_buffer()?;
        ensure!(self.parent.is_none(), CL_INVALID_MEM_OBJECT, "the buffer is itself a sub-buffer");
        let flags = flags::inherit(flags, self.flags)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
        self.check_range(offset, size)?;
        let alignment = self.context.description.base_alignment;
        ensure!(
            offset.is_multiple_of(alignment),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "{offset} is not a multiple of {alignment}"
        );
        let request = MemRequest { context: &self.context, properties: &[], flags, host_address: 0 };
        Ok(request.create(Storage::Shared(self, offset), size, Shape::Buffer))
    }

    /// The object that owns, or was given, this one's memory.
    pub(crate) fn root(&self) -> &Mem {
        std::iter::successors(Some(self), |object| object.parent.as_deref()).last().unwrap_or(self)
    }

    /// The address of a buffer, for the client's code to read and write.
    pub fn expose_buffer(&self) -> Result<usize> {
        self.context.map_in_place(Area::linear(self.buffer_address()?..self.address + self.size), true)?;
        Ok(self.address)
    }

    #[inline]
    pub(crate) fn buffer_address(&self) -> Result<usize> {
        self.check_is_buffer().map(|()| self.address)
    }

    #[inline]
    pub(crate) fn check_is_buffer(&self) -> Result {
        ensure!(
            matches!(self.shape, Shape::Buffer),
            CL_INVALID_MEM_OBJECT,
            "an image or a pipe was given where a buffer is needed"
        );
        Ok(())
    }

    pub fn image(&self) -> Result<&ImageView> {
        Ok(require!(self.view(), CL_INVALID_MEM_OBJECT, "a buffer or a pipe was given where an image is needed"))
    }

    fn view(&self) -> Option<&ImageView> {
        if let Shape::Image(view) = &self.shape { Some(view) } else { None }
    }

    #[inline]
    pub(crate) fn check_range(&self, offset: usize, size: usize) -> Result {
        let total = self.size;
        ensure!(
            offset.saturating_add(size) <= total,
            CL_INVALID_VALUE,
            "{size} bytes at {offset} do not fit in {total}"
        );
        Ok(())
    }

    #[inline]
    pub(crate) fn check_host_access(&self, access: HostAccess) -> Result {
        let (forbidding, verb) = match access {
            HostAccess::Read => (CL_MEM_HOST_WRITE_ONLY, "read"),
            HostAccess::Write => (CL_MEM_HOST_READ_ONLY, "write"),
        };
        let is_allowed = self.flags & (forbidding | CL_MEM_HOST_NO_ACCESS) == 0;
        ensure!(is_allowed, CL_INVALID_OPERATION, "the object's flags forbid the host to {verb} it");
        Ok(())
    }

    pub(crate) fn add_mapping(&self, address: usize, mapping: Mapping) {
        self.mappings.lock().entry(address).or_default().push(mapping);
    }

    pub(crate) fn remove_mapping(&self, address: usize) -> Option<Mapping> {
        let mut mappings = self.mappings.lock();
        let mut here = mappings.remove(&address)?;
        let last = here.pop();
        mappings.extend((!here.is_empty()).then_some((address, here)));
        last
    }

    /// Of an object with `CL_MEM_USE_HOST_PTR`.
    fn client_address(&self) -> usize {
        let root = self.root();
        let start = root.host_copy.as_ref().and_then(|copy| copy.client_address());
        start.map_or(self.address, |start| start + (self.address - root.address))
    }

    pub fn info(&self, name: cl_mem_info) -> Result<Info> {
        let uses_host_memory = self.flags & CL_MEM_USE_HOST_PTR != 0;
        match name {
            CL_MEM_TYPE if self.is_pipe() => answer(CL_MEM_OBJECT_PIPE),
            CL_MEM_TYPE => answer(self.view().map_or(CL_MEM_OBJECT_BUFFER, |view| view.kind as u32)),
            CL_MEM_FLAGS => answer(self.flags),
            CL_MEM_SIZE => answer(self.size),
            CL_MEM_HOST_PTR => answer(if uses_host_memory { self.client_address() } else { 0 }),
            CL_MEM_MAP_COUNT => answer(self.mappings.lock().values().map(|all| all.len() as u32).sum::<u32>()),
            CL_MEM_REFERENCE_COUNT => answer(self.reference_count()),
            CL_MEM_CONTEXT => answer(&self.context),
            CL_MEM_ASSOCIATED_MEMOBJECT => answer(&self.parent),
            CL_MEM_OFFSET => answer(self.parent.as_ref().map_or(0, |parent| self.address - parent.address)),
            CL_MEM_USES_SVM_POINTER => answer(uses_host_memory && self.context.pointers.is_svm(self.address)),
            CL_MEM_DEVICE_ADDRESS_EXT => {
                let has_address = self.view().is_none() && has_device_address(&self.root().properties);
                ensure!(has_address, CL_INVALID_OPERATION, "it was not created with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT");
                answer(vec![self.address; self.context.devices.len()])
            }
            CL_MEM_PROPERTIES => answer(&self.properties),
            _ => Err(unknown_query(name)),
        }
    }
}
