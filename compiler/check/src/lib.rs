//! Rewrites a kernel so that it reports its own faults; `docs/checking.md` says which.
//!
//! The source's functions are taken as they were lowered, since the optimiser removes and moves accesses. The result
//! is an ordinary kernel that calls a [`Runtime`], and takes the usual way to machine code.

mod accesses;
mod alignment;
mod async_copies;
mod calls;
mod definedness;
mod demands;
mod emit;
mod escapes;
mod flatten;
mod library;
mod roots;
mod variables;

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{AtomicOp, Function, Kernel, Location, Module, Op, Scope, Space, Symbol, Value};
use rustc_hash::FxHashMap;

use oxcl_ir::uses::{Incoming, incoming};
use oxcl_passes::{Error, Needs, Program};

pub use demands::Layouts;

/// Stands for all of a work-group's copies in [`Runtime::await_copy`].
pub const EVERY_EVENT: u64 = u64::MAX;

/// Those of an asynchronous copy. The stride is for the side that is not local.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct CopyArguments {
    pub to: u64,
    pub from: u64,
    pub count: u64,
    pub stride: u64,
}

/// The addresses of the C functions that a checked kernel calls. Every parameter is a 64-bit integer.
///
/// `header` is the address of eight bytes of local memory for the functions' own use, `site` indexes
/// [`Checked::sites`], and `item` is a linear local id. An `origin` is the complement of an index into
/// [`Checked::objects`], or else the pointer that an address was derived from. `frame` is the work-item's [`Frame`].
pub struct Runtime<'a> {
    /// `(header, launch, group x, y, z)`, before a work-group does anything else.
    pub begin: u64,
    /// `(header, object, address, marks)`, after `begin` for each local object; see [`Object::has_gate`].
    pub place: u64,
    /// `(header, site, item, origin, address, frame)`: for a read, copies a value and its mirror to the frame's start.
    /// The function for a write copies in the other direction. That for an atomic gives the address to use.
    pub access: fn(&Site) -> u64,
    /// `(header, site, item, three numbers)`: the kernel has found a fault. The numbers are an offset and
    /// its address, or coordinates.
    pub report: u64,
    /// `(header, site, item, fence flags, a bit for each lane of the sub-group that takes part)`
    pub barrier: u64,
    /// `(header, item)`, where a work-item of a kernel with barriers or asynchronous copies ends.
    pub finish: u64,
    /// `(header, site, item, the address of CopyArguments, event)`, giving the copy's event.
    pub start_copy: u64,
    /// `(header, event)`, before the barrier that waits.
    pub await_copy: u64,
    /// `(header, site, item, format, arguments, their bytes)`, giving the format, or null if a string is bad.
    pub printf: u64,
    /// The address of a variable that is not local.
    pub variable: &'a dyn Fn(&str) -> u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    /// What the parameter with the object's own index points to, or its image's texels.
    Argument,
    Variable(Symbol),
    Private {
        declared: Location,
        /// In the [`Frame`], where it lies if pointers of unknown origin may point to it.
        offset: Option<u64>,
    },
}

/// What a kernel may do to some memory.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub is_read: bool,
    pub is_written: bool,
    pub has_atomics: bool,
    /// Every access is to whole units of `1 << granule` bytes.
    pub granule: u8,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub home: Home,
    pub space: Space,
    /// Unless the launch decides.
    pub bytes: Option<u64>,
    /// As declared. A pointer argument's object suits any type.
    pub align: u32,
    /// Whether the kernel may look at the low bits of its address, and so rely on more than `align`.
    pub is_aligned_by_hand: bool,
    pub usage: Usage,
    /// Whether the kernel takes two parameters that let it read the object without a call. The first is a count of
    /// bytes from its start. The second is the address of an image's texels; or local memory with a mark for each
    /// granule of a local object, which must be 255 as well.
    pub has_gate: bool,
}

/// Private memory that the [`Runtime`] can reach: room for a value and its mirror, then variables, then their mirror.
/// A mirror has a bit set for each bit that is initialised.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// From a variable to its mirror.
    pub mirror_distance: u64,
}

/// A use for which a value must be initialised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Condition,
    Address,
    Argument,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Read {
        is_volatile: bool,
    },
    /// In global memory, this many of the first bytes must be initialised.
    Write {
        required: u32,
    },
    Atomic {
        op: AtomicOp,
        is_result_used: bool,
    },
    Use(Use),
    Barrier(Scope),
    /// A sub-group function, which orders accesses but may be left out by some work-items.
    Exchange,
    /// A read or write of an image at coordinates that must lie in it.
    Texel,
    Printf,
    /// Of an asynchronous copy. The site's bytes are an element's.
    StartCopy,
}

/// A call of one of the program's own functions.
#[derive(Clone, Debug)]
pub struct InlinedCall {
    pub callee: Symbol,
    pub location: Location,
    /// The call that it is made in.
    outer: Option<u32>,
}

/// A place in the kernel that calls the [`Runtime`].
#[derive(Clone, Debug)]
pub struct Site {
    pub location: Location,
    pub action: Action,
    pub bytes: u32,
    /// Where it is known.
    pub object: Option<u32>,
    /// What an access demands of its address.
    pub align: u32,
    /// Whether it has that for certain, unless an argument points into the middle of its object.
    pub is_plainly_aligned: bool,
    /// Whether the access is part of an asynchronous copy.
    pub is_async: bool,
    /// The innermost call that it is in.
    call: Option<u32>,
    /// What is used or written.
    value: Option<Value>,
}

pub struct Checked {
    /// The first are the kernel's parameters, whatever their kinds.
    pub objects: Vec<Object>,
    /// Of global memory that is none of the objects.
    pub other_usage: Usage,
    /// Whether the client may have handed the kernel a pointer in memory, or as a number.
    pub follows_foreign_pointers: bool,
    pub sites: Vec<Site>,
    pub frame: Frame,
    calls: Vec<InlinedCall>,
    source: Function,
    incoming: Incoming,
    reads: FxHashMap<Value, u32>,
}

/// Also gives a module with one kernel. Its parameters are the client's, `launch`, the gates, and then those that the
/// driver fills in.
pub fn instrument(
    program: &Program,
    kernel: &Kernel,
    layouts: Layouts,
    runtime: &Runtime,
) -> Result<(Checked, Module), Error> {
    Needs::of(program, kernel, oxcl_ir::SUB_GROUP_SIZES[0]).check_size(oxcl_passes::Calls::None)?;
    let flatten::Flattened { function: mut source, notes, calls, block_calls } =
        flatten::flatten(program, &kernel.function, layouts)?;
    variables::promote_all(&mut source, &notes);
    let cfg = Cfg::new(&source);
    let incoming = incoming(&source, &cfg);
    let mut roots = roots::Roots::new(program, kernel, &source, &cfg, &incoming, &notes);
    roots.lay_out_frame();
    roots.find_alignments();
    roots.find_objects_aligned_by_hand();
    let follows_foreign_pointers = roots.follows_foreign_pointers();
    let emit::Output { module, sites, reads } = emit::emit(program, kernel, runtime, &roots, &notes, &block_calls);
    let roots::Roots { objects, other_usage, frame, .. } = roots;
    Ok((
        Checked { objects, other_usage, follows_foreign_pointers, sites, frame, calls, source, incoming, reads },
        module,
    ))
}

/// Where an uninitialised value may have come from.
#[derive(Default)]
pub struct Sources {
    /// Sites.
    pub reads: Vec<u32>,
    /// The declarations of private variables.
    pub variables: Vec<Location>,
}

impl Checked {
    /// The calls that lead to a site, the innermost first.
    pub fn call_stack(&self, site: u32) -> impl Iterator<Item = &InlinedCall> {
        let call = |index: Option<u32>| index.map(|index| &self.calls[index as usize]);
        std::iter::successors(call(self.sites[site as usize].call), move |inner| call(inner.outer))
    }

    /// Of the value that a site uses or writes.
    pub fn sources(&self, site: u32) -> Sources {
        let (mut pending, mut seen) = (Vec::from_iter(self.sites[site as usize].value), EntitySet::new());
        let mut sources = Sources::default();
        while let Some(value) = pending.pop() {
            let inst = &self.source[value];
            match inst.op {
                _ if !seen.insert(value) => {}
                Op::Load(_) => {
                    let Some(&read) = self.reads.get(&value) else { continue };
                    match self.sites[read as usize].object.map(|object| &self.objects[object as usize].home) {
                        Some(&Home::Private { declared, .. }) => sources.variables.push(declared),
                        _ => sources.reads.push(read),
                    }
                }
                Op::Param(_) => pending.extend(&self.incoming[value]),
                ref op if variables::is_uninitialised(op) => sources.variables.push(inst.location),
                _ => pending.extend(&inst.args),
            }
        }
        sources
    }
}
