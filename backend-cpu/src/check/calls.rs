//! The functions that a checked kernel calls. [`Runtime`] gives their contracts, which the pass keeps.

use std::cell::{Cell, RefCell};

use oxcl_passes::check::{Action, Runtime};

use super::report::{Fault, Spot};
use super::worker::{Access, Crew, Worker, bytes_at};

/// In local memory.
#[repr(transparent)]
struct Header<'a>(*mut Worker<'a>);

impl<'a> Header<'a> {
    #[inline(always)]
    fn worker(&mut self) -> &mut Worker<'a> {
        // SAFETY: `begin` has set it, and only the thread with this local memory has the worker.
        unsafe { &mut *self.0 }
    }
}

pub(super) fn runtime<'a>(variable: &'a dyn Fn(&str) -> u64) -> Runtime<'a> {
    Runtime {
        begin: begin as *const () as u64,
        place: place as *const () as u64,
        read: read as *const () as u64,
        write: write as *const () as u64,
        atomic: atomic as *const () as u64,
        report: report as *const () as u64,
        barrier: barrier as *const () as u64,
        finish: finish as *const () as u64,
        printf: printf as *const () as u64,
        variable,
    }
}

extern "C" fn begin<'a>(header: &mut Header<'a>, crew: &Crew<'a>, x: u64, y: u64, z: u64) {
    header.0 = crew.worker(&raw const *header as u64);
    header.worker().begin([x, y, z]);
}

extern "C" fn place(header: &mut Header, object: usize, address: u64, marks: u64) {
    header.worker().place(object, address, marks);
}

/// Makes a function of a worker's method, with code of its own for each common size.
macro_rules! access {
    ($name:ident) => {
        unsafe extern "C" fn $name(header: &mut Header, site: u64, item: usize, origin: u64, address: u64, frame: u64) {
            let worker = header.worker();
            let access = |bytes| Access { site: site as u32, item, origin, address, bytes, frame };
            // SAFETY: the pass makes room in the frame for the widest value and its mirror.
            unsafe {
                match worker.sites[site as usize].bytes {
                    4 => worker.$name(access(4)),
                    1 => worker.$name(access(1)),
                    2 => worker.$name(access(2)),
                    8 => worker.$name(access(8)),
                    16 => worker.$name(access(16)),
                    bytes => worker.$name(access(bytes.into())),
                }
            }
        }
    };
}

access!(read);
access!(write);

unsafe extern "C" fn atomic(header: &mut Header, site: u64, item: usize, origin: u64, address: u64, frame: u64) -> u64 {
    let worker = header.worker();
    let facts = &worker.sites[site as usize];
    let Action::Atomic { op, is_result_used } = facts.action else { return frame };
    let access = |bytes| Access { site: site as u32, item, origin, address, bytes, frame };
    // SAFETY: a frame has at least eight bytes.
    unsafe {
        match facts.bytes {
            4 => worker.atomic(access(4), op, is_result_used),
            _ => worker.atomic(access(8), op, is_result_used),
        }
    }
}

extern "C" fn report(header: &mut Header, site: u64, item: usize, x: i64, y: i64, z: i64) {
    let worker = header.worker();
    let facts = &worker.sites[site as usize];
    let object = facts.object.map(|object| object as usize);
    let fault = match (facts.action, object) {
        (Action::Texel, _) => Fault::Texel(object, [x, y, z]),
        (Action::Read { .. } | Action::Write { .. }, Some(span)) => Fault::Outside(Spot { span, offset: x }),
        _ => Fault::Used,
    };
    worker.report(site as u32, item, fault);
}

extern "C" fn barrier(header: &mut Header, site: u64, item: usize, flags: u64, lanes: u64) {
    header.worker().barrier(site as u32, item, flags, lanes);
}

extern "C" fn finish(header: &mut Header, item: usize) {
    header.worker().arrive(item, None);
}

unsafe extern "C" fn printf(
    header: &mut Header,
    site: u64,
    item: usize,
    format: u64,
    arguments: u64,
    bytes: u64,
) -> u64 {
    let (worker, fault) = (RefCell::new(header.worker()), Cell::new(None));
    let string_at = |address: usize| {
        let (mut worker, address) = (worker.borrow_mut(), Some(address as u64).filter(|&address| address != 0)?);
        let Some(index) = worker.span_around(address, |span| span.has_within(span.size, address, 1)) else {
            fault.set(fault.take().or((!super::memory::is_mapped(address, 1)).then_some(Fault::Nowhere(address))));
            return Some(&[][..]);
        };
        let end = worker.spans[index].start + worker.spans[index].size;
        // SAFETY: the bytes lie in the span.
        let rest = unsafe { bytes_at(address, end - address) };
        let length = rest.iter().position(|&byte| byte == 0);
        fault.set(fault.take().or(length.is_none().then(|| Fault::Outside(worker.spot(index, end)))));
        Some(&rest[..length?])
    };
    // SAFETY: the arguments are in a private variable of this size.
    string_at(format as usize)
        .and_then(|format| crate::printf::render(format, unsafe { bytes_at(arguments, bytes) }, &string_at));
    fault.take().map_or(format, |fault| {
        worker.borrow_mut().report(site as u32, item, fault);
        0
    })
}
