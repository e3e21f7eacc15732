//! Where a launch's objects are, and the shadow memory that goes with them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use oxcl_check::{Home, Object, Usage};
use oxcl_frontend::backend::{AccessQualifier, Argument, LaunchError};
use oxcl_ir::Space;
use parking_lot::Mutex;

use super::Subject;
use super::memory::{Mirror, Zeroed};
use super::restrict::Aliases;
use crate::jit::LinkedProgram;

/// A launch is taken to touch most of its stamps if there are no more than this many bytes of them for a work-item.
const DENSE_BYTES: u64 = 1024;

pub(super) const NO_MEMORY: &str = "there is no memory to check for data races";

/// For each granule of some memory, the stamp of its last write and of a read since.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamps {
    /// The address that the first stamps are for.
    pub base: u64,
    pub granule: u8,
    pub has_atomics: bool,
    /// The addresses of arrays of `u64`; zero if the kernel makes no writes, or no reads.
    pub writes: u64,
    pub reads: u64,
}

impl Stamps {
    pub fn new(base: u64, size: u64, usage: Usage, is_dense: impl Fn(u64) -> bool) -> Option<(Self, Zeroed)> {
        let bytes = 8 * (size >> usage.granule);
        let memory = Zeroed::new(bytes << u8::from(usage.is_read), is_dense(bytes))?;
        let (writes, Usage { granule, has_atomics, .. }) = (memory.address(), usage);
        Some((
            Self { base, granule, has_atomics, writes, reads: if usage.is_read { writes + bytes } else { 0 } },
            memory,
        ))
    }
}

/// An object's memory.
#[derive(Clone, Default)]
pub(super) struct Span {
    pub start: u64,
    pub size: u64,
    /// How many bytes may be read, and written: all or none. They are none too where an access needs a closer look.
    pub limits: [u64; 2],
    /// Whether it may be read, and written.
    pub rights: [bool; 2],
    /// What its start counts as aligned to; zero for memory whose addresses speak for themselves.
    pub align: u32,
    /// Whether an address that is aligned in fact will do too.
    pub is_aligned_by_hand: bool,
    /// The address that offsets are reported from.
    pub zero: u64,
    /// From a byte to its mirror; zero for memory that is always initialised.
    pub mirror_distance: u64,
    pub mirror: Option<Arc<Mirror>>,
    pub stamps: Stamps,
    pub is_local: bool,
    pub is_private: bool,
    /// The client's own memory, whose bounds nobody knows.
    pub is_unbounded: bool,
    /// The address of a local object's marks, if it has a gate.
    pub marks: u64,
    pub has_marks_set: bool,
}

impl Span {
    fn new(start: u64, size: u64, access: AccessQualifier) -> Self {
        let rights = [AccessQualifier::WriteOnly, AccessQualifier::ReadOnly].map(|it| access != it);
        let limits = rights.map(|has_right| if has_right { size } else { 0 });
        Self { start, size, limits, rights, zero: start, ..Self::default() }
    }

    fn mirrored(self) -> Self {
        let mirror = Mirror::holding(self.start, self.size);
        Self { mirror_distance: mirror.as_ref().map_or(0, |mirror| mirror.distance()), mirror, ..self }
    }

    fn of(object: &Object, argument: Option<&Argument>, program: &LinkedProgram) -> Self {
        let allowed = |given| if object.space == Space::Constant { AccessQualifier::ReadOnly } else { given };
        let (size, any) = (object.bytes.unwrap_or(0), allowed(AccessQualifier::ReadWrite));
        let span = match (&object.home, argument) {
            (Home::Private { .. }, _) => Self { size, rights: [true; 2], is_private: true, ..Self::default() },
            (_, Some(&Argument::Local(size))) => Self { is_local: true, ..Self::new(0, size as u64, any) },
            _ if object.space == Space::Local => Self { is_local: true, ..Self::new(0, size, any) },
            (Home::Variable(symbol), _) => Self::new(program.address_of(symbol), size, any),
            (_, Some(argument @ &Argument::Buffer { address, .. })) if *argument == Argument::unbounded(address) => {
                Self { is_unbounded: true, ..Self::default() }
            }
            (_, Some(&Argument::Buffer { address, size, before, access })) => {
                let span = Self::new((address - before) as u64, (before + size) as u64, allowed(access));
                Self { zero: address as u64, ..span.mirrored() }
            }
            (_, Some(Argument::Image(image))) => Self::new(image.address as u64, image.bytes() as u64, any).mirrored(),
            (_, Some(Argument::Bytes(bytes))) => Self::new(bytes.as_ptr() as u64, size, any),
            _ => Self::default(),
        };
        Self { align: object.align, is_aligned_by_hand: object.is_aligned_by_hand, ..span }
    }

    /// Of an address at this offset from its start, whatever the place that the host has given to the object.
    #[inline(always)]
    pub fn is_aligned(&self, offset: u64, address: u64, align: u32) -> bool {
        let low_bits = u64::from(align) - 1;
        (offset | u64::from(self.align)) & low_bits == 0 || self.is_aligned_by_hand && address & low_bits == 0
    }

    #[inline(always)]
    pub fn has_aligned(&self, address: u64, align: u32) -> bool {
        self.is_aligned(address.wrapping_sub(self.start), address, align)
    }

    pub fn clear_marks(&mut self) {
        if std::mem::take(&mut self.has_marks_set) {
            // SAFETY: the object's gate has a mark for each granule.
            unsafe { std::ptr::write_bytes(self.marks as *mut u8, 0, (self.size >> self.stamps.granule) as usize) };
        }
    }

    /// Whether the address is in it, or just past its end.
    pub fn is_around(&self, address: u64) -> bool {
        self.size > 0 && address.wrapping_sub(self.start) <= self.size
    }

    #[inline(always)]
    pub fn has_within(&self, limit: u64, address: u64, bytes: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < limit && bytes <= limit - offset
    }
}

pub(super) struct Objects {
    /// One for each of the pass's objects. A worker completes its copies of the local and private ones.
    pub spans: Vec<Span>,
    /// The arguments for the kernel's gates.
    pub gates: Vec<Argument>,
    pub aliases: Aliases,
    /// The allocations that only pointers in memory have led to, and everybody's stamps.
    found: Mutex<(Vec<Span>, Vec<Zeroed>)>,
    other_usage: Usage,
    /// Whether an object has had to go without its shadow memory.
    pub lacks_memory: AtomicBool,
    /// Whether an access has gone to the client's own memory, which has neither bounds nor stamps.
    pub has_foreign_access: AtomicBool,
}

impl Objects {
    pub fn new(
        Subject { kernel, checked, .. }: Subject,
        arguments: &[Argument],
        program: &LinkedProgram,
        items: u64,
    ) -> Result<Self, LaunchError> {
        let objects = &checked.objects;
        let span = |(index, object)| Span::of(object, arguments.get(index), program);
        let mut spans: Vec<_> = objects.iter().enumerate().map(span).collect();
        let mut shared: Vec<_> = (0..spans.len()).filter(|&index| spans[index].start != 0).collect();
        shared.sort_by_key(|&index| spans[index].start);
        // Objects that overlap share their stamps.
        let (mut rest, mut memory) = (&shared[..], Vec::new());
        while let Some(&first) = rest.first() {
            let (start, mut end, mut usage) = (spans[first].start, spans[first].start + 1, objects[first].usage);
            let overlaps = |&&index: &&usize| {
                let overlaps = spans[index].start < end;
                if overlaps {
                    (end, usage) = (end.max(spans[index].start + spans[index].size), usage.and(objects[index].usage));
                }
                overlaps
            };
            let overlapping;
            (overlapping, rest) = rest.split_at(rest.iter().take_while(overlaps).count());
            if usage.is_written && overlapping.iter().any(|&index| spans[index].limits[1] > 0) {
                let (stamps, block) = Stamps::new(start, end - start, usage, |bytes| bytes / DENSE_BYTES <= items)
                    .ok_or_else(|| LaunchError(NO_MEMORY.into()))?;
                overlapping.iter().for_each(|&index| spans[index].stamps = stamps);
                memory.push(block);
            }
        }
        let aliases = Aliases::watch(&kernel.params, &mut spans)?;
        // The pass has taken each argument for aligned, which a pointer into an allocation need not be.
        for (index, span) in (0..).zip(&mut spans).filter(|(_, span)| span.zero != span.start) {
            let mut sites = checked.sites.iter().filter(|site| site.object.is_none_or(|object| object == index));
            if sites.any(|site| !span.has_aligned(span.zero, site.align)) {
                span.limits = [0; 2];
            }
        }
        let gates = objects.iter().zip(&spans).filter(|(object, _)| object.has_gate).flat_map(gate).collect();
        let (found, (lacks_memory, has_foreign_access)) = (Mutex::new((Vec::new(), memory)), Default::default());
        Ok(Self { spans, gates, aliases, found, other_usage: checked.other_usage, lacks_memory, has_foreign_access })
    }

    /// The allocation that holds this address or ends there.
    pub fn find(&self, address: u64) -> Option<Span> {
        let mirror = Mirror::around(address)?;
        let (spans, memory) = &mut *self.found.lock();
        if let Some(known) = spans.iter().find(|span| span.start == mirror.start) {
            return Some(known.clone());
        }
        let mut span = Span::new(mirror.start, mirror.size, AccessQualifier::ReadWrite).mirrored();
        if self.other_usage.is_written {
            match Stamps::new(span.start, span.size, self.other_usage, |_| false) {
                Some((stamps, block)) => {
                    span.stamps = stamps;
                    memory.push(block);
                }
                None => self.lacks_memory.store(true, Relaxed),
            }
        }
        Some(spans.push_mut(span).clone())
    }
}

/// Nothing can be wrong with a read of initialised bytes that the launch does not write.
fn gate((object, span): (&Object, &Span)) -> [Argument; 2] {
    let number = |number: u64| Argument::buffer(number as usize, 0);
    if span.is_local {
        return [number(span.size), Argument::Local((span.size >> object.usage.granule) as usize)];
    }
    let readable = if span.stamps.writes == 0 { span.limits[0].saturating_sub(span.zero - span.start) } else { 0 };
    [number(span.mirror.as_ref().map_or(readable, |mirror| mirror.initialised(span.zero, readable))), number(span.zero)]
}
