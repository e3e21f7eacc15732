//! Contexts and their shared virtual memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

use crate::backend::{self, AccessQualifier, Allocation, Argument, DeviceDescription, Strided};
use crate::device::{self, Device};
use crate::error::Result;
use crate::info::{Info, answer, unknown_query};
use crate::mem::flags;
use crate::object::{Destructors, Kind, Object};
use crate::platform::Platform;
use crate::{ensure, properties, require};

pub type Context = Object<ContextData>;

/// Tells the client of an error that no call can return.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct ContextData {
    pub(crate) devices: Vec<Arc<Device>>,
    pub(crate) backend: &'static dyn backend::Device,
    pub(crate) description: &'static DeviceDescription,
    properties: Vec<u64>,
    pub(crate) notify: Option<Notify>,
    /// By address.
    svm: Mutex<BTreeMap<usize, SvmAllocation>>,
    pub destructors: Destructors,
}

struct SvmAllocation {
    size: usize,
    access: AccessQualifier,
    _memory: Box<dyn Allocation>,
}

impl Kind for ContextData {
    const TAG: [u8; 4] = *b"oxCx";
    const INVALID: (cl_int, &str) = (CL_INVALID_CONTEXT, "context");

    fn destroy(&mut self, handle: usize) {
        self.destructors.run(handle);
    }
}

impl Context {
    pub fn new(platform: &Platform, list: &[u64], devices: &[&Device], notify: Option<Notify>) -> Result<Arc<Self>> {
        let names = [CL_CONTEXT_PLATFORM as u64, CL_CONTEXT_INTEROP_USER_SYNC as u64];
        let [named_platform, user_sync] = properties::parse(list, names, CL_INVALID_PROPERTY)?;
        ensure!(
            named_platform.is_none_or(|handle| handle == platform.handle() as u64),
            CL_INVALID_PLATFORM,
            "CL_CONTEXT_PLATFORM is not this platform"
        );
        ensure!(user_sync <= Some(1), CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
        let first = require!(devices.first(), CL_INVALID_VALUE, "the list of devices is empty");
        Ok(platform.create(ContextData {
            devices: device::distinct(devices),
            backend: first.backend,
            description: first.description,
            properties: list.to_vec(),
            notify,
            svm: Mutex::default(),
            destructors: Destructors::default(),
        }))
    }

    pub fn info(&self, name: cl_context_info) -> Result<Info> {
        match name {
            CL_CONTEXT_REFERENCE_COUNT => answer(self.reference_count()),
            CL_CONTEXT_NUM_DEVICES => answer(self.devices.len() as u32),
            CL_CONTEXT_DEVICES => answer(&self.devices),
            CL_CONTEXT_PROPERTIES => answer(&self.properties),
            _ => Err(unknown_query(name)),
        }
    }

    pub fn check_device(&self, device: &Device) -> Result {
        ensure!(device.position_in(&self.devices).is_some(), CL_INVALID_DEVICE, "the device is not in the context");
        Ok(())
    }

    #[inline]
    pub(crate) fn check_same(&self, other: &Context, what: &str) -> Result {
        ensure!(self == other, CL_INVALID_CONTEXT, "{what} belongs to another context");
        Ok(())
    }

    pub(crate) fn check_allocation_size(&self, size: usize) -> Result {
        let limit = self.description.max_allocation_size;
        ensure!((1..=limit).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "size {size} is not in 1..={limit}");
        Ok(())
    }

    pub(crate) fn allocate(&self, size: usize, alignment: usize) -> Result<Box<dyn Allocation>> {
        let memory = self.backend.memory().allocate(size, alignment.max(self.description.base_alignment));
        Ok(require!(memory, CL_MEM_OBJECT_ALLOCATION_FAILURE, "{size} bytes cannot be allocated"))
    }

    pub fn allocate_svm(&self, svm_flags: cl_svm_mem_flags, size: usize, alignment: usize) -> Result<usize> {
        const MAX_ALIGNMENT: usize = 4096;
        flags::check(svm_flags & !(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS), flags::KERNEL_ACCESS)?;
        if svm_flags & CL_MEM_SVM_ATOMICS != 0 {
            let is_fine = svm_flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
            ensure!(is_fine, CL_INVALID_VALUE, "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
            let has_atomics = self.devices[0].svm_capabilities() & CL_DEVICE_SVM_ATOMICS != 0;
            ensure!(has_atomics, CL_INVALID_VALUE, "the device has no SVM atomics");
        }
        self.check_allocation_size(size)?;
        ensure!(
            alignment == 0 || (alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT),
            CL_INVALID_VALUE,
            "alignment {alignment} is not a power of two up to {MAX_ALIGNMENT}"
        );
        let memory = self.allocate(size, alignment)?;
        let address = memory.address();
        if svm_flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 {
            let (region, extent) = Strided::row(address, size);
            self.backend.memory().expose(region, extent);
        }
        let access = flags::kernel_access(svm_flags);
        self.svm.lock().insert(address, SvmAllocation { size, access, _memory: memory });
        Ok(address)
    }

    pub fn free_svm(&self, address: usize) -> Result {
        let allocation = self.svm.lock().remove(&address);
        ensure!(address == 0 || allocation.is_some(), CL_INVALID_VALUE, "{address:#x} is not from clSVMAlloc");
        Ok(())
    }

    /// The bytes from `address` to the end of the SVM allocation that holds it.
    pub(crate) fn svm_bytes_from(&self, address: usize) -> Option<usize> {
        let svm = self.svm.lock();
        let (start, allocation) = svm.range(..=address).next_back()?;
        (start + allocation.size).checked_sub(address).filter(|&bytes| bytes > 0)
    }

    /// `address` as a kernel's argument. A pointer to the end of an allocation belongs to that allocation, or to
    /// whatever follows it, so its bounds are as unknown as those of the client's own memory.
    pub(crate) fn svm_argument(&self, address: usize) -> Argument {
        let svm = self.svm.lock();
        let reaching =
            svm.range(..=address).rev().take_while(|&(start, allocation)| address - start <= allocation.size);
        match reaching.last().map(|(start, allocation)| (address - start, allocation)) {
            Some((before, &SvmAllocation { size, access, .. })) if before < size => {
                Argument::Buffer { address, size: size - before, before, access }
            }
            _ => Argument::unbounded(address),
        }
    }
}
