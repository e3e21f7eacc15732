//! A discrete device whose addresses the host cannot follow, and whose transfers fail on request.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use opencl_sys::*;
use oxcl_frontend::backend::*;
use parking_lot::Mutex;
use smallvec::SmallVec;

/// No process has memory there, so a front end that follows a device's address crashes.
const FIRST_ADDRESS: usize = 1 << 62;

type Blocks = Arc<Mutex<BTreeMap<usize, Vec<u8>>>>;

pub struct Mock {
    description: DeviceDescription,
    pub blocks: Blocks,
    pub is_broken: AtomicBool,
    next_address: AtomicUsize,
}

struct Block(usize, Blocks);

impl Allocation for Block {
    fn address(&self) -> usize {
        self.0
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.1.lock().remove(&self.0);
    }
}

impl Default for Mock {
    fn default() -> Self {
        let description = DeviceDescription {
            device_type: CL_DEVICE_TYPE_ACCELERATOR,
            version: Version(1, 2, 0),
            is_discrete: true,
            queue_properties: CL_QUEUE_PROFILING_ENABLE,
            compute_units: 1,
            max_allocation_size: 1 << 16,
            base_alignment: 16,
            ..DeviceDescription::default()
        };
        Self { description, blocks: Blocks::default(), is_broken: false.into(), next_address: FIRST_ADDRESS.into() }
    }
}

fn offsets(place: Strided, [width, rows, slices]: [usize; 3]) -> impl Iterator<Item = usize> {
    let starts = (0..slices).flat_map(move |z| (0..rows).map(move |y| z * place.slice_pitch + y * place.row_pitch));
    starts.flat_map(move |start| place.address + start..place.address + start + width)
}

fn with_byte<T>(blocks: &Blocks, address: usize, access: impl FnOnce(&mut u8) -> T) -> T {
    let mut blocks = blocks.lock();
    let (start, bytes) = blocks.range_mut(..=address).next_back().expect("an address of the device's");
    access(&mut bytes[address - start])
}

impl Mock {
    fn check(&self) -> Result<(), MemoryError> {
        if self.is_broken.load(Relaxed) { Err(MemoryError("the bus is down".into())) } else { Ok(()) }
    }
}

impl Memory for Mock {
    fn allocate(&self, size: usize, _: usize) -> Option<Box<dyn Allocation>> {
        let address = self.next_address.fetch_add(size.next_multiple_of(4096), Relaxed);
        self.blocks.lock().insert(address, vec![0xEE; size]);
        Some(Box::new(Block(address, self.blocks.clone())))
    }

    unsafe fn copy(
        &self,
        direction: Direction,
        from: Strided,
        to: Strided,
        extent: [usize; 3],
    ) -> Result<(), MemoryError> {
        self.check()?;
        for (from, to) in offsets(from, extent).zip(offsets(to, extent)) {
            let byte = match direction {
                // SAFETY: the caller answers for the host's side.
                Direction::ToDevice => unsafe { *std::ptr::with_exposed_provenance(from) },
                _ => with_byte(&self.blocks, from, |byte| *byte),
            };
            match direction {
                // SAFETY: the caller answers for the host's side.
                Direction::ToHost => unsafe { *std::ptr::with_exposed_provenance_mut(to) = byte },
                _ => with_byte(&self.blocks, to, |target| *target = byte),
            }
        }
        Ok(())
    }

    unsafe fn fill(&self, to: Strided, extent: [usize; 3], pattern: &[u8]) -> Result<(), MemoryError> {
        self.check()?;
        offsets(to, extent)
            .zip(pattern.iter().cycle())
            .for_each(|(at, &byte)| with_byte(&self.blocks, at, |it| *it = byte));
        Ok(())
    }

    fn pack_color(&self, _: ImageFormat, _: FillColor) -> SmallVec<[u8; 16]> {
        unreachable!("the device has no images")
    }
}

impl Device for Mock {
    fn description(&self) -> &DeviceDescription {
        &self.description
    }

    fn name(&self) -> String {
        "Mock".into()
    }

    fn clock_megahertz(&self) -> u32 {
        1
    }

    fn cache_size(&self) -> u64 {
        0
    }

    fn memory(&self) -> &dyn Memory {
        self
    }

    fn compiler(&self) -> &dyn Compiler {
        unreachable!("no test builds a program")
    }

    fn pipe_header(&self, _: u32, _: u32) -> Vec<u8> {
        unreachable!("the device has no pipes")
    }

    fn image_formats(&self, _: AccessQualifier) -> Vec<ImageFormat> {
        Vec::new()
    }
}
