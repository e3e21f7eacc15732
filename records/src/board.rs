//! Which threads are running which kernels, in memory that all processes share.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use memmap2::MmapRaw;

const SLOTS: usize = 256;
/// A longer name is cut.
const NAME_WORDS: usize = 254;

#[repr(C)]
struct Slot {
    /// Zero if the slot is free.
    thread: AtomicU32,
    process: AtomicU32,
    name_bytes: AtomicU64,
    name: [AtomicU64; NAME_WORDS],
}

pub struct Board(MmapRaw);

#[derive(Debug, PartialEq)]
pub struct Activity {
    pub process: u32,
    pub thread: u32,
    pub kernel: String,
}

/// Leaves the board when dropped.
pub struct Entry<'a>(&'a Slot);

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        self.0.thread.store(0, Release);
    }
}

impl Board {
    pub fn create(path: &Path) -> io::Result<Self> {
        // A hole in the file would fault if the disk filled up.
        std::fs::write(path, vec![0; size_of::<[Slot; SLOTS]>()])?;
        Self::open(path)
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let map = MmapRaw::map_raw(&File::options().read(true).write(true).open(path)?)?;
        if map.len() == size_of::<[Slot; SLOTS]>() { Ok(Self(map)) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    fn slots(&self) -> &[Slot; SLOTS] {
        // SAFETY: the mapping is aligned and of this size, and any bytes make valid atomics.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// `None` if the board is full.
    pub fn enter(&self, process: u32, thread: u32, kernel: &str) -> Option<Entry<'_>> {
        let mut slots = (0..SLOTS).map(|step| &self.slots()[(thread as usize + step) % SLOTS]);
        let slot = slots.find(|slot| slot.thread.compare_exchange(0, thread, Acquire, Relaxed).is_ok())?;
        slot.process.store(process, Relaxed);
        slot.name_bytes.store(kernel.len() as u64, Relaxed);
        for (word, bytes) in slot.name.iter().zip(kernel.as_bytes().chunks(8)) {
            word.store(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)), Relaxed);
        }
        Some(Entry(slot))
    }

    /// That of a thread which is just entering may still have parts of the slot's last one.
    pub fn activities(&self) -> impl Iterator<Item = Activity> {
        self.slots().iter().filter_map(|slot| {
            let thread = Some(slot.thread.load(Acquire)).filter(|&thread| thread != 0)?;
            let bytes = slot.name.iter().flat_map(|word| word.load(Relaxed).to_le_bytes());
            let name: Vec<_> = bytes.take(slot.name_bytes.load(Relaxed) as usize).collect();
            Some(Activity {
                process: slot.process.load(Relaxed),
                thread,
                kernel: String::from_utf8_lossy(&name).into(),
            })
        })
    }
}
