//! The functions that a checked kernel calls. [`Runtime`] gives their contracts, which the pass keeps.

use std::cell::{Cell, RefCell};

use oxcl_check::{Action, CopyArguments, Runtime, Site};
use oxcl_os::kernel_abi;

use super::accesses::{Access, bytes_at};
use super::report::{Fault, Spot};
use super::worker::{Crew, Worker};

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
        access: access_function,
        report: report as *const () as u64,
        barrier: barrier as *const () as u64,
        finish: finish as *const () as u64,
        start_copy: start_copy as *const () as u64,
        await_copy: await_copy as *const () as u64,
        enter: enter as *const () as u64,
        printf: printf as *const () as u64,
        variable,
    }
}

kernel_abi! {
    fn begin<'a>(header: &mut Header<'a>, crew: &Crew<'a>, x: u64, y: u64, z: u64) {
        header.0 = crew.worker(&raw const *header as u64);
        header.worker().begin([x, y, z]);
    }
}

kernel_abi! {
    fn place(header: &mut Header, object: usize, address: u64, marks: u64) {
        header.worker().place(object, address, marks);
    }
}

kernel_abi! { type AccessFunction = unsafe fn(&mut Header, u64, usize, u64, u64, u64) -> u64; }

/// Each common size has code of its own.
fn access_function(site: &Site) -> u64 {
    fn sized<const KIND: u8>(site: &Site) -> AccessFunction {
        match site.bytes {
            1 => quick_access::<KIND, 1>,
            2 if !site.is_plainly_aligned => quick_access_if_aligned::<KIND, 2>,
            4 if !site.is_plainly_aligned => quick_access_if_aligned::<KIND, 4>,
            8 if !site.is_plainly_aligned => quick_access_if_aligned::<KIND, 8>,
            16 if !site.is_plainly_aligned => quick_access_if_aligned::<KIND, 16>,
            2 => quick_access::<KIND, 2>,
            4 => quick_access::<KIND, 4>,
            8 => quick_access::<KIND, 8>,
            16 => quick_access::<KIND, 16>,
            _ => access::<KIND, ANY_SIZE>,
        }
    }
    let function = match site.action {
        Action::Read { is_volatile: false } => sized::<READ>(site),
        Action::Read { .. } => access::<VOLATILE_READ, ANY_SIZE>,
        Action::Write { .. } => sized::<WRITE>(site),
        _ if site.bytes == 4 => access::<ATOMIC, 4>,
        _ => access::<ATOMIC, 8>,
    };
    function as usize as u64
}

const READ: u8 = 0;
const VOLATILE_READ: u8 = 1;
const WRITE: u8 = 2;
const ATOMIC: u8 = 3;
const ANY_SIZE: usize = 0;

kernel_abi! {
    unsafe fn quick_access_if_aligned<const KIND: u8, const BYTES: usize>(
        header: &mut Header,
        site: u64,
        item: usize,
        origin: u64,
        address: u64,
        frame: u64,
    ) -> u64 {
        // No access demands more than its size.
        let is_aligned =
            header.worker().spans.get(!origin as usize).is_some_and(|it| it.has_aligned(address, BYTES as u32));
        let function: AccessFunction = if is_aligned { quick_access::<KIND, BYTES> } else { access::<KIND, BYTES> };
        // SAFETY: as in `access`.
        unsafe { function(header, site, item, origin, address, frame) }
    }
}

kernel_abi! {
    unsafe fn quick_access<const KIND: u8, const BYTES: usize>(
        header: &mut Header,
        site: u64,
        item: usize,
        origin: u64,
        address: u64,
        frame: u64,
    ) -> u64 {
        let (worker, whole) =
            (header.worker(), Access { site: site as u32, item, origin, address, bytes: BYTES as u64, frame });
        // SAFETY: as in `access`.
        unsafe {
            let done =
                if KIND == WRITE { worker.write_quickly::<BYTES>(whole) } else { worker.read_quickly::<BYTES>(whole) };
            if done.is_some() { 0 } else { access::<KIND, BYTES>(header, site, item, origin, address, frame) }
        }
    }
}

kernel_abi! {
    #[inline(never)]
    unsafe fn access<const KIND: u8, const BYTES: usize>(
        header: &mut Header,
        site: u64,
        item: usize,
        origin: u64,
        address: u64,
        frame: u64,
    ) -> u64 {
        let worker = header.worker();
        let bytes = if BYTES == ANY_SIZE { worker.sites[site as usize].bytes.into() } else { BYTES as u64 };
        let access = Access { site: site as u32, item, origin, address, bytes, frame };
        // SAFETY: the pass makes room in the frame for the widest value and its mirror, and fills them for a write.
        unsafe {
            match KIND {
                WRITE => worker.write(access),
                ATOMIC => return worker.atomic(access),
                _ => worker.read(access, KIND == VOLATILE_READ),
            }
        }
        0
    }
}

kernel_abi! {
    fn report(header: &mut Header, site: u64, item: usize, x: i64, y: i64, z: i64) {
        let worker = header.worker();
        let facts = &worker.sites[site as usize];
        let object = facts.object.map(|object| object as usize);
        let fault = match (facts.action, object) {
            (Action::Subscript, _) => Fault::Subscript { index: x / y, length: z },
            (Action::Texel, _) => Fault::Texel(object, [x, y, z]),
            (Action::Read { .. } | Action::Write { .. }, Some(span)) => {
                let (variable, spot) = (&worker.spans[span], Spot { span, offset: x });
                match variable.size.checked_sub(facts.bytes.into()) {
                    Some(last) if x as u64 <= last && variable.is_aligned(x as u64, y as u64, facts.align) => return,
                    Some(last) if x as u64 <= last => Fault::Misaligned(spot),
                    _ => Fault::Outside(spot),
                }
            }
            _ => Fault::Used,
        };
        worker.report(site as u32, item, fault);
    }
}

kernel_abi! {
    fn barrier(header: &mut Header, site: u64, item: usize, flags: u64, lanes: u64) {
        header.worker().barrier(site as u32, item, flags, lanes);
    }
}

kernel_abi! {
    fn finish(header: &mut Header, item: usize) {
        if header.worker().arrive(item, None) {
            header.worker().settle_copies(true);
        }
    }
}

kernel_abi! {
    fn start_copy(header: &mut Header, site: u64, item: usize, arguments: &CopyArguments, event: u64) -> u64 {
        header.worker().start_copy(site as u32, item, *arguments, event)
    }
}

kernel_abi! {
    fn await_copy(header: &mut Header, event: u64) {
        header.worker().await_copy(event);
    }
}

kernel_abi! {
    fn enter(header: &mut Header, subroutine: u64, call: u64) {
        header.worker().entered.insert(subroutine as u32, call as u32);
    }
}

kernel_abi! {
    unsafe fn printf(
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
            let Some(index) = worker.span_around(address, |span| span.has_within(span.size, address, 1), true) else {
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
}
