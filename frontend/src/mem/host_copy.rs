//! The host's side of a memory object on a discrete device. Only a map and an unmap move data between the two.
//!
//! It is the client's memory for `CL_MEM_USE_HOST_PTR`, and otherwise pages of ours, which are discarded while nothing
//! is mapped.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use memmap2::MmapRaw;
use opencl_sys::*;
use oxcl_os::pages;
use parking_lot::Mutex;

use super::mapping::{Mapping, OpenMappings};
use super::{Mem, MemData};
use crate::area::{Access, Area, bytes, intersect};
use crate::backend::Direction;
use crate::check::{self, Label};
use crate::error::{Result, map_failure};

/// While checking, the objects that have the client's memory or have been mapped, by handle.
static CHECKED: Mutex<BTreeMap<usize, Checked>> = Mutex::new(BTreeMap::new());

struct Checked {
    object: Weak<Mem>,
    /// Empty unless the object has the client's memory.
    client: Range<usize>,
}

pub(crate) struct HostCopy {
    /// The object's own memory.
    device: Range<usize>,
    state: Mutex<State>,
}

struct State {
    open: OpenMappings,
    side: Side,
}

enum Side {
    Client {
        address: usize,
        /// While checking, what the client's memory held when a command last had to do with it.
        last_seen: Vec<u8>,
        /// The launch whose results no command has read.
        last_writer: Option<Arc<Label>>,
    },
    /// Until the first map.
    Absent,
    Pages {
        memory: MmapRaw,
        /// All that has been mapped since the pages were last discarded.
        used: Range<usize>,
        /// Pages that nothing may touch now, and the command since which that is so.
        closed: Option<(Range<usize>, Arc<Label>)>,
    },
}

fn hull(a: &Range<usize>, b: Range<usize>) -> Range<usize> {
    if a.is_empty() { b } else { a.start.min(b.start)..a.end.max(b.end) }
}

/// Whether the area is in memory that was given with `CL_MEM_USE_HOST_PTR`.
pub(crate) fn backs_object(area: &Area) -> bool {
    CHECKED.lock().values().any(|it| intersect(&it.client, &area.span()))
}

pub(crate) fn check_all() {
    let objects: Vec<_> = CHECKED.lock().values().filter_map(|it| it.object.upgrade()).collect();
    objects.iter().for_each(|object| object.host_copy.iter().for_each(|copy| copy.check_at_end(object)));
}

impl HostCopy {
    /// # Safety
    /// The client's memory, if there is any, must be as long as `device`, which must hold a copy of it.
    pub(super) unsafe fn new(device: Range<usize>, client: Option<usize>) -> Box<Self> {
        let side = client.map_or(Side::Absent, |address| {
            let length = if check::enabled() { device.len() } else { 0 };
            // SAFETY: as the caller promises.
            let last_seen = unsafe { bytes(address..address + length) }.to_vec();
            Side::Client { address, last_seen, last_writer: None }
        });
        Box::new(Self { device, state: Mutex::new(State { open: OpenMappings::default(), side }) })
    }

    pub(super) fn register(&self, object: &Mem) {
        if check::enabled() {
            let client = self.client_address().map_or(0..0, |address| address..address + self.device.len());
            CHECKED.lock().insert(object.handle(), Checked { object: object.watch(), client });
        }
    }

    pub(super) fn unregister(&self, object: &MemData, handle: usize) {
        if check::enabled() && CHECKED.lock().remove(&handle).is_some() {
            self.check_at_end(object);
        }
    }

    pub(super) fn client_address(&self) -> Option<usize> {
        if let Side::Client { address, .. } = self.state.lock().side { Some(address) } else { None }
    }

    /// Where the host will see an area of `object`, once `map` has run.
    pub fn reserve(&self, object: &Mem, area: Area, map: &Arc<Label>) -> Result<Area> {
        self.register(object);
        let State { open, side } = &mut *self.state.lock();
        if let Side::Absent = side {
            // A huge page would look as if its neighbours had been touched.
            let memory = oxcl_os::memory::map_sparse(self.device.len(), false);
            let memory = memory.map_err(|error| crate::error!(CL_MAP_FAILURE, "{error}"))?;
            *side = Side::Pages { memory: memory.into(), used: 0..0, closed: None };
        }
        let host = self.on_host(side, area);
        if let Side::Pages { closed, .. } = side
            && let wanted = pages::around(&host.span())
            && open.is_empty()
        {
            match closed {
                Some((pages, _)) => *pages = hull(pages, wanted),
                None => *closed = (!pages::are_touched(&wanted)).then(|| (wanted, map.clone())),
            }
        }
        Ok(host)
    }

    fn on_host(&self, side: &Side, area: Area) -> Area {
        let start = match side {
            Side::Client { address, .. } => *address,
            Side::Pages { memory, .. } => memory.as_ptr().expose_provenance(),
            Side::Absent => unreachable!("a map has been enqueued"),
        };
        area.at(start + (area.place.address - self.device.start))
    }

    /// The host's side of a mapping.
    pub fn area_of(&self, mapping: &Mapping) -> Area {
        self.on_host(&self.state.lock().side, mapping.area)
    }

    pub fn map(&self, object: &Mem, mapping: Mapping, map: Arc<Label>) -> Result {
        let State { open, side } = &mut *self.state.lock();
        let host = self.on_host(side, mapping.area);
        if let Side::Pages { used, closed, .. } = side {
            check_closed(object, closed.take());
            *used = hull(used, pages::around(&host.span()));
        }
        if mapping.shows_content() {
            let memory = object.context.backend.memory();
            // SAFETY: the command owns the object, and both areas have been checked to lie in its two copies.
            unsafe { memory.copy(Direction::ToHost, mapping.area.place, host.place, host.extent) }
                .map_err(map_failure)?;
        }
        open.add(mapping, map);
        Ok(())
    }

    pub fn unmap(&self, object: &Mem, mapping: Mapping, unmap: Arc<Label>) -> Result {
        let State { open, side } = &mut *self.state.lock();
        let Some(map) = open.remove(|it| *it == mapping) else { return Ok(()) };
        let host = self.on_host(side, mapping.area);
        if mapping.is_writable() {
            // SAFETY: as in `map`.
            unsafe { object.context.copy(Direction::ToDevice, host, mapping.area) }?;
        // SAFETY: as in `map`.
        } else if check::enabled() && !open.has_writable() && unsafe { differ(object, host, mapping.area) }? {
            let memory = object.describe();
            let details = format_args!("{map} mapped {memory} for reading, and the mapping differs from it at {unmap}");
            unmap.report("write to read-only mapping", Some(&map), details);
        }
        self.take_in(object, side, mapping.area)?;
        if let Side::Pages { used, closed, .. } = side
            && open.is_empty()
        {
            let pages = std::mem::take(used);
            // SAFETY: the pages are ours, and hold no mapping.
            *closed = unsafe { pages::discard(&pages) }.then_some((pages, unmap));
        }
        Ok(())
    }

    /// Notes what the client's memory holds in an area. Says whether that is a change which the device lacks.
    fn take_in(&self, object: &Mem, side: &mut Side, area: Area) -> Result<bool> {
        let Side::Client { address, last_seen, .. } = side else { return Ok(false) };
        let offsets = |range: Range<usize>| range.start - self.device.start..range.end - self.device.start;
        let in_client = |range: Range<usize>| *address + offsets(range.clone()).start..*address + offsets(range).end;
        if last_seen.is_empty() {
            return Ok(false);
        }
        if !pages::exist(&in_client(area.span())) {
            return Ok(true);
        }
        area.rows().try_fold(false, |is_lost, row| {
            // SAFETY: the client's memory is there.
            let (host, seen) = (unsafe { bytes(in_client(row.clone())) }, &mut last_seen[offsets(row.clone())]);
            if host == seen {
                return Ok(is_lost);
            }
            // SAFETY: the row lies in the object.
            let device = unsafe { object.context.download(Area::linear(row)) }?;
            let lacks = (0..host.len()).any(|at| host[at] != seen[at] && host[at] != device[at]);
            seen.copy_from_slice(host);
            Ok(is_lost || lacks)
        })
    }

    /// Checks an access that is about to be made.
    pub fn check_access(&self, object: &Mem, access: &Access, label: &Arc<Label>) -> Result {
        let State { open, side } = &mut *self.state.lock();
        if label.is_unmap() || !label.is_map() && open.forbid(access, label) {
            return Ok(());
        }
        if open.is_empty() && self.take_in(object, side, access.area)? && access.reads {
            let memory = object.describe();
            let details = format_args!(
                "{label} reads {memory} that has CL_MEM_USE_HOST_PTR\n\
                 the host changed or freed that memory without mapping it, so the device has the old content"
            );
            label.report("host pointer used without map", None, details);
        }
        if let Side::Client { last_writer, .. } = side {
            *last_writer = (access.writes && label.runs_kernels()).then(|| label.clone());
        }
        Ok(())
    }

    fn check_at_end(&self, object: &MemData) {
        match &mut self.state.lock().side {
            Side::Pages { closed, .. } => check_closed(object, closed.take()),
            Side::Client { last_writer, last_seen, .. } => {
                // SAFETY: the object still has its memory.
                let content = || unsafe { object.context.download(Area::linear(self.device.clone())) };
                let changer = last_writer.take().filter(|_| content().is_ok_and(|content| content != *last_seen));
                let Some(launch) = changer else { return };
                let memory = object.describe();
                let details = format_args!(
                    "{launch} wrote {memory} that has CL_MEM_USE_HOST_PTR\n\
                     nothing mapped or read it afterwards, so the host's memory has the old content"
                );
                launch.report("host pointer used without map", None, details);
            }
            Side::Absent => {}
        }
    }
}

/// # Safety
/// `host` must be valid, and of the shape of `device`, which must lie in the object.
unsafe fn differ(object: &Mem, host: Area, device: Area) -> Result<bool> {
    // SAFETY: as the caller promises.
    let content = unsafe { object.context.download(device) }?;
    // SAFETY: as the caller promises.
    Ok(host.rows().zip(content.chunks(host.extent[0])).any(|(row, content)| unsafe { bytes(row) } != content))
}

fn check_closed(object: &MemData, closed: Option<(Range<usize>, Arc<Label>)>) {
    if let Some((_, since)) = closed.filter(|(pages, _)| check::enabled() && pages::are_touched(pages)) {
        let (memory, time) = (object.describe(), if since.is_map() { "before waiting for" } else { "after" });
        let rest = if since.is_map() { "" } else { ", when no map had completed" };
        since.report(
            "use of unmapped memory",
            None,
            format_args!("the host used a mapping of {memory} {time} {since}{rest}"),
        );
    }
}
