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
mod inventory;
mod library;
mod roots;
mod sharing;
mod subroutines;
mod variables;

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{AtomicOp, Function, Kernel, Linkage, Location, Module, Op, Scope, Space, Symbol, Value};
use rustc_hash::FxHashMap;

use oxcl_ir::uses::{Incoming, incoming};
use oxcl_passes::{Error, Program};

pub use demands::Layouts;
use inventory::Inventory;
use roots::Roots;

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
    /// `(header, subroutine, call)`, before a call that is not inlined; see [`Checked::call_stack`].
    pub enter: u64,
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
    align: u32,
    has_variables: bool,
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
    /// An index into a row or a member, for an access. Its numbers are an offset, an element's size and the length.
    Subscript,
    Printf,
    /// Of an asynchronous copy. The site's bytes are an element's.
    StartCopy,
}

/// What some code is part of.
#[derive(Clone, Copy, Debug, Default)]
enum Within {
    #[default]
    Kernel,
    InlinedCall(u32),
    Subroutine(u32),
}

/// A call of one of the program's own functions.
#[derive(Clone, Debug)]
pub struct OwnCall {
    pub callee: Symbol,
    pub location: Location,
    within: Within,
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
    within: Within,
    unit: u32,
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
    calls: Vec<OwnCall>,
    units: Vec<Unit>,
}

/// The kernel, which comes first, or a subroutine.
struct Unit {
    source: Function,
    notes: flatten::Notes,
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
    let shared = sharing::shared_functions(program, &kernel.function)?;
    let symbols: Vec<_> = [&kernel.function].into_iter().chain(&shared).collect();
    let (mut flattener, mut flattened) = (flatten::Flattener::new(program, layouts, &shared), Vec::new());
    for symbol in &symbols {
        let mut unit = flattener.flatten(symbol)?;
        variables::promote_all(&mut unit.function, &unit.notes);
        flattened.push(unit);
    }
    let cfgs: Vec<_> = flattened.iter().map(|unit| Cfg::new(&unit.function)).collect();
    let incomings: Vec<_> = flattened.iter().zip(&cfgs).map(|(unit, cfg)| incoming(&unit.function, cfg)).collect();
    let (mut inventory, mut all_roots) = (Inventory::new(kernel), Vec::new());
    for (index, unit) in flattened.iter().enumerate() {
        all_roots.push(Roots::new(program, unit, &cfgs[index], &incomings[index], index == 0, &mut inventory));
    }
    inventory.complete(program);
    escapes::lay_out_frame(&all_roots, &mut inventory);
    // Neither analysis follows a value through a call.
    let follows_foreign_pointers = !shared.is_empty() || all_roots[0].follows_foreign_pointers(&inventory.objects);
    all_roots[0].find_objects_aligned_by_hand(&mut inventory.objects);
    inventory.objects.iter_mut().for_each(|object| object.is_aligned_by_hand |= !shared.is_empty());

    let (mut module, mut sites, mut all_reads) = (emit::variables(program, &inventory), Vec::new(), Vec::new());
    for (unit, roots) in (0..).zip(&mut all_roots) {
        roots.find_alignments(&inventory.objects);
        let emit::Output { function, params, reads } = emit::emit(kernel, runtime, &inventory, unit, roots, &mut sites);
        module.functions.insert(symbols[unit as usize].clone(), (Linkage::Internal, function));
        module.kernels.extend(params.map(|params| Kernel { params, ..kernel.clone() }));
        all_reads.push(reads);
    }
    let unit = |((it, incoming), reads): ((flatten::Flattened, _), _)| Unit {
        source: it.function,
        notes: it.notes,
        incoming,
        reads,
    };
    let (calls, units) = (flattener.calls, flattened.into_iter().zip(incomings).zip(all_reads).map(unit).collect());
    let Inventory { objects, other_usage, frame, .. } = inventory;
    Ok((Checked { objects, other_usage, follows_foreign_pointers, sites, frame, calls, units }, module))
}

/// Where an uninitialised value may have come from.
#[derive(Default)]
pub struct Sources {
    /// Sites.
    pub reads: Vec<u32>,
    /// The declarations of private variables.
    pub variables: Vec<Location>,
    /// Whether it may also have come from a subroutine, or from the caller of one.
    pub crosses_calls: bool,
}

impl Checked {
    /// The calls that lead to a site, the innermost first. `entered` has each subroutine's last call.
    pub fn call_stack(&self, site: u32, entered: &FxHashMap<u32, u32>) -> impl Iterator<Item = &OwnCall> {
        let call = move |within| match within {
            Within::Kernel => None,
            Within::InlinedCall(index) => Some(&self.calls[index as usize]),
            Within::Subroutine(unit) => entered.get(&unit).map(|&index| &self.calls[index as usize]),
        };
        std::iter::successors(call(self.sites[site as usize].within), move |inner| call(inner.within))
    }

    /// Of the value that a site uses or writes.
    pub fn sources(&self, site: u32) -> Sources {
        let (mut pending, mut seen) = (Vec::from_iter(self.sites[site as usize].value), EntitySet::new());
        let index = self.sites[site as usize].unit;
        let unit = &self.units[index as usize];
        let mut sources = Sources::default();
        while let Some(value) = pending.pop() {
            let inst = &unit.source[value];
            match inst.op {
                _ if !seen.insert(value) => {}
                Op::Load(_) => {
                    let Some(&read) = unit.reads.get(&value) else { continue };
                    match self.sites[read as usize].object.map(|object| &self.objects[object as usize].home) {
                        Some(&Home::Private { declared, .. }) => sources.variables.push(declared),
                        _ => sources.reads.push(read),
                    }
                }
                Op::Param(Function::ENTRY) => sources.crosses_calls |= index > 0,
                Op::Param(_) => pending.extend(&unit.incoming[value]),
                Op::Call(_) if unit.notes[value].shared_call.is_some() => sources.crosses_calls = true,
                ref op if variables::is_uninitialised(op) => sources.variables.push(inst.location),
                _ => pending.extend(&inst.args),
            }
        }
        sources
    }
}
