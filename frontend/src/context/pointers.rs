//! Memory that the client names by its address: SVM, Intel's unified shared memory, and buffers with a device address.

use std::collections::BTreeMap;
use std::sync::Arc;

use opencl_sys::*;
use oxcl_os::pages;
use parking_lot::Mutex;

use super::Context;
use crate::area::Area;
use crate::backend::{AccessQualifier, Allocation, Argument};
use crate::check::{self, commands};
use crate::device::Device;
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::mem::flags;
use crate::{ensure, properties, require};

const MAX_ALIGNMENT: usize = 4096;
const USM: &str = "cl_intel_unified_shared_memory";

/// By address.
#[derive(Default)]
pub(crate) struct Pointers(Mutex<BTreeMap<usize, Block>>);

struct Block {
    size: usize,
    access: AccessQualifier,
    origin: Origin,
    /// A buffer keeps its own.
    memory: Option<Box<dyn Allocation>>,
}

#[derive(Clone)]
enum Origin {
    Svm,
    Usm(Usm),
    Buffer,
}

#[derive(Clone)]
struct Usm {
    kind: cl_unified_shared_memory_type_intel,
    device: Option<Arc<Device>>,
    flags: cl_mem_alloc_flags_intel,
}

impl Pointers {
    /// What `read` makes of the block that holds `address`, and of its start.
    fn find<T>(&self, address: usize, read: impl FnOnce(usize, &Block) -> Option<T>) -> Option<T> {
        let blocks = self.0.lock();
        let (&start, block) = blocks.range(..=address).next_back()?;
        (address - start < block.size).then(|| read(start, block))?
    }

    fn remove_if(&self, address: usize, is_it: impl FnOnce(&Origin) -> bool) -> Option<Block> {
        let mut blocks = self.0.lock();
        blocks.get(&address).is_some_and(|block| is_it(&block.origin)).then(|| blocks.remove(&address))?
    }

    pub fn add_buffer(&self, address: usize, size: usize, access: AccessQualifier) {
        self.0.lock().insert(address, Block { size, access, origin: Origin::Buffer, memory: None });
    }

    pub fn remove_buffer(&self, address: usize) {
        self.remove_if(address, |origin| matches!(origin, Origin::Buffer));
    }

    /// The bytes from `address` to the end of the block that holds it.
    pub fn bytes_from(&self, address: usize) -> Option<usize> {
        self.find(address, |start, block| Some(start + block.size - address))
    }

    pub fn is_svm(&self, address: usize) -> bool {
        self.find(address, |_, block| matches!(block.origin, Origin::Svm).then_some(())).is_some()
    }

    /// `address` as a kernel's argument. A pointer to the end of a block belongs to that block, or to whatever follows
    /// it, so its bounds are as unknown as those of the client's own memory.
    fn argument(&self, address: usize) -> Argument {
        let blocks = self.0.lock();
        let reaching = blocks.range(..=address).rev().take_while(|&(start, block)| address - start <= block.size);
        match reaching.last().map(|(start, block)| (address - start, block)) {
            Some((before, &Block { size, access, .. })) if before < size => {
                Argument::Buffer { address, size: size - before, before, access }
            }
            _ => Argument::unbounded(address),
        }
    }
}

impl Context {
    /// For the calls that SVM and unified shared memory have in common.
    pub(crate) fn check_has_pointers(&self) -> Result {
        if self.description.svm_capabilities != 0 { Ok(()) } else { self.check_supports(USM) }
    }

    pub(crate) fn pointer_argument(&self, address: usize) -> Result<Argument> {
        if self.description.svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM == 0 {
            let is_known = [address, address - 1].iter().any(|&at| self.pointers.bytes_from(at).is_some());
            ensure!(
                is_known,
                CL_INVALID_ARG_VALUE,
                "the device cannot reach {address:#x}, which OpenCL did not allocate"
            );
        }
        Ok(self.pointers.argument(address))
    }

    /// `is_exposed` says whether the host may write to it at any time.
    fn allocate_block(&self, block: Block, alignment: usize, is_exposed: bool) -> Result<usize> {
        self.check_allocation_size(block.size)?;
        ensure!(
            alignment == 0 || (alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT),
            CL_INVALID_VALUE,
            "alignment {alignment} is not a power of two up to {MAX_ALIGNMENT}"
        );
        let is_hidden = self.description.is_discrete && !is_exposed && matches!(block.origin, Origin::Svm);
        let memory = match is_hidden {
            true => self.allocate(block.size.next_multiple_of(pages::size()), pages::size())?,
            false => self.allocate(block.size, alignment)?,
        };
        let address = memory.address();
        if is_hidden {
            // SAFETY: the allocation is of whole pages, and `take_svm` removes it here before it gives it up.
            unsafe { self.coarse.add(pages::around(&(address..address + block.size))) };
        }
        if check::enabled() {
            commands::forget(&Area::linear(address..address + block.size));
        }
        if is_exposed {
            self.map_in_place(Area::linear(address..address + block.size), true)?;
        }
        self.pointers.0.lock().insert(address, Block { memory: Some(memory), ..block });
        Ok(address)
    }

    pub fn allocate_svm(&self, svm_flags: cl_svm_mem_flags, size: usize, alignment: usize) -> Result<usize> {
        flags::check(svm_flags & !(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS), flags::KERNEL_ACCESS)?;
        let is_fine = svm_flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        let has_atomics = svm_flags & CL_MEM_SVM_ATOMICS != 0;
        ensure!(is_fine || !has_atomics, CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
        for (is_needed, capability, name) in [
            (true, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "SVM"),
            (is_fine, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grained SVM"),
            (has_atomics, CL_DEVICE_SVM_ATOMICS, "SVM atomics"),
        ] {
            ensure!(
                !is_needed || self.description.svm_capabilities & capability != 0,
                CL_INVALID_VALUE,
                "the device has no {name}"
            );
        }
        let block = Block { size, access: flags::kernel_access(svm_flags), origin: Origin::Svm, memory: None };
        self.allocate_block(block, alignment, is_fine)
    }

    pub(crate) fn take_svm(&self, address: usize) -> Result<Option<Box<dyn Allocation>>> {
        let block = self.pointers.remove_if(address, |origin| matches!(origin, Origin::Svm));
        ensure!(address == 0 || block.is_some(), CL_INVALID_VALUE, "{address:#x} is not from clSVMAlloc");
        self.coarse.remove(address);
        Ok(block.and_then(|block| block.memory))
    }

    pub fn free_svm(&self, address: usize) -> Result {
        if check::enabled()
            && let Some(size) = self.pointers.bytes_from(address)
        {
            commands::check_unused(&Area::linear(address..address + size));
        }
        let memory = self.take_svm(address)?;
        if self.description.is_discrete { self.drop_after_commands(memory) } else { Ok(()) }
    }

    /// All three kinds are the same memory. The flags are hints.
    pub fn allocate_usm(
        &self,
        kind: cl_unified_shared_memory_type_intel,
        device: Option<&Device>,
        list: &[u64],
        size: usize,
        alignment: usize,
    ) -> Result<usize> {
        self.check_supports(USM)?;
        let is_ours = |device: &Device| device.position_in(&self.devices).is_some();
        ensure!(device.is_none_or(is_ours), CL_INVALID_DEVICE, "the device is not in the context");
        let [flags] = properties::parse(list, [CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
        let flags = flags.unwrap_or(0);
        let placements = [CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL];
        let placement = flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL;
        let is_valid = placement == 0 || kind == CL_MEM_TYPE_SHARED_INTEL && placements.contains(&placement);
        ensure!(is_valid, CL_INVALID_PROPERTY, "the allocation flags {flags:#x} are not valid for this kind of memory");
        let origin = Origin::Usm(Usm { kind, device: device.map(Device::share), flags });
        let block = Block { size, access: AccessQualifier::ReadWrite, origin, memory: None };
        self.allocate_block(block, alignment, kind != CL_MEM_TYPE_DEVICE_INTEL)
    }

    /// With `after_commands`, the memory lasts until all that has been enqueued has ended.
    pub fn free_usm(&self, address: usize, after_commands: bool) -> Result {
        if address == 0 {
            return Ok(());
        }
        let block = self.pointers.remove_if(address, |origin| matches!(origin, Origin::Usm(_)));
        let block = require!(block, CL_INVALID_VALUE, "{address:#x} is not the start of unified shared memory");
        // On a discrete device, commands that would have ended long ago elsewhere may be yet to run.
        if after_commands || self.description.is_discrete { self.drop_after_commands(block.memory) } else { Ok(()) }
    }

    pub fn usm_info(&self, address: usize, name: cl_mem_info_intel) -> Result<Info> {
        let found = self.pointers.find(address, |start, block| match &block.origin {
            Origin::Usm(usm) => Some((start, block.size, usm.clone())),
            _ => None,
        });
        let unknown = (0, 0, Usm { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 });
        let (start, size, Usm { kind, device, flags }) = found.unwrap_or(unknown);
        match name {
            CL_MEM_ALLOC_TYPE_INTEL => answer(kind),
            CL_MEM_ALLOC_BASE_PTR_INTEL => answer(start),
            CL_MEM_ALLOC_SIZE_INTEL => answer(size),
            CL_MEM_ALLOC_DEVICE_INTEL => answer(&device),
            _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => answer(flags),
            _ => Err(unknown_query(name)),
        }
    }
}
