//! Finds the object that each address of a function is derived from, and what the function does to each object.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::uses::Incoming;
use oxcl_ir::{BinaryOp, Block, Function, Inst, Op, Space, Terminator, Type, Value};
use oxcl_passes::Program;

use crate::flatten::{Flattened, Notes};
use crate::inventory::Inventory;
use crate::variables::is_uninitialised;
use crate::{Home, Usage, Within};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Root {
    /// Not reached yet by the analysis, or uninitialised.
    #[default]
    Pending,
    Object(u32),
    /// Of the image with this index. Like a table of the library's, it is read without a check.
    Descriptor(u32),
    Table,
    Unknown,
}

pub(crate) struct Roots<'a> {
    pub function: &'a Function,
    pub notes: &'a Notes,
    pub blocks_within: &'a SecondaryMap<Block, Within>,
    pub is_kernel: bool,
    pub cfg: &'a Cfg,
    pub incoming: &'a Incoming,
    roots: SecondaryMap<Value, Root>,
    /// The values that addresses are made from.
    pub addresses: EntitySet<Value>,
    pub alignments: SecondaryMap<Value, Option<u32>>,
}

/// What a load, store or atomic moves.
pub(crate) fn moved_type(function: &Function, inst: &Inst) -> Type {
    inst.args.get(1).map_or(inst.ty, |&stored| function.ty(stored))
}

impl<'a> Roots<'a> {
    pub fn new(
        program: &Program,
        unit: &'a Flattened,
        cfg: &'a Cfg,
        incoming: &'a Incoming,
        is_kernel: bool,
        inventory: &mut Inventory,
    ) -> Self {
        let (Flattened { function, notes, blocks_within }, (roots, addresses, alignments)) = (unit, Default::default());
        let mut this = Self { function, notes, blocks_within, is_kernel, cfg, incoming, roots, addresses, alignments };
        this.find_objects(program, inventory);
        this.propagate();
        this.find_usage(inventory);
        this
    }

    pub fn of(&self, value: Value) -> Root {
        if self.function[value].op.is_const() { Root::Unknown } else { self.roots[value] }
    }

    pub fn insts(&self) -> impl Iterator<Item = (Value, &'a Inst)> + use<'a> {
        let function = self.function;
        self.cfg
            .order
            .iter()
            .flat_map(move |&block| &function[block].insts)
            .map(move |&value| (value, &function[value]))
    }

    /// The values that this one passes on, moved or not.
    pub fn parents(&self, value: Value) -> &'a [Value] {
        let inst = &self.function[value];
        match inst.op {
            Op::Binary(BinaryOp::PtrAdd) => &inst.args[..1],
            Op::Select => &inst.args[1..],
            Op::Param(_) => &self.incoming[value],
            _ => &[],
        }
    }

    fn find_objects(&mut self, program: &Program, inventory: &mut Inventory) {
        for (index, &param) in self.function.params().iter().enumerate() {
            self.roots[param] = if self.is_kernel { inventory.param_roots[index] } else { Root::Unknown };
        }
        for (value, inst) in self.insts() {
            self.roots[value] = match &inst.op {
                Op::VariableAddress(symbol) => inventory.variable(program, symbol),
                &Op::SlotAddress(slot) => {
                    let (home, slot) =
                        (Home::Private { declared: inst.location, offset: None }, self.function.slots[slot]);
                    inventory.add(home, Space::Private, Some(slot.bytes), slot.align)
                }
                _ => continue,
            };
        }
    }

    fn propagate(&mut self) {
        let meet = |a, b| match (a, b) {
            (Root::Pending, root) | (root, Root::Pending) => root,
            _ if a == b => a,
            _ => Root::Unknown,
        };
        let (function, mut changed) = (self.function, true);
        while std::mem::take(&mut changed) {
            let values =
                self.cfg.order.iter().flat_map(|&block| function[block].params.iter().chain(&function[block].insts));
            for &value in values.skip(function.params().len()).filter(|&&value| function.ty(value) == Type::PTR) {
                let root = match (&function[value].op, self.parents(value)) {
                    (op, _) if is_uninitialised(op) => continue,
                    (Op::SlotAddress(_) | Op::VariableAddress(_), _) => continue,
                    (Op::Load(_), _) if let Root::Descriptor(image) = self.of(function[value].args[0]) => {
                        Root::Object(image)
                    }
                    (_, []) => Root::Unknown,
                    (_, parents) => parents.iter().map(|&parent| self.of(parent)).fold(self.roots[value], meet),
                };
                changed |= std::mem::replace(&mut self.roots[value], root) != root;
            }
        }
    }

    fn find_usage(&mut self, inventory: &mut Inventory) {
        let (function, notes, mut pending) = (self.function, self.notes, Vec::new());
        // What a call passes or returns may become an address there.
        let passed = self.insts().filter(|&(value, _)| notes[value].shared_call.is_some()).flat_map(|(_, it)| &it.args);
        let returned = self.cfg.order.iter().filter_map(|&block| match &function[block].terminator {
            Terminator::Return(result) => result.as_ref(),
            _ => None,
        });
        pending.extend(passed.chain(returned).filter(|&&value| function.ty(value) == Type::PTR));
        for (value, inst) in self.insts() {
            let (space, is_read, is_written) = match inst.op {
                Op::Load(access) => (access.space, true, false),
                Op::Store(access) => (access.space, false, true),
                Op::Atomic(_, space) => (space, true, true),
                Op::Printf => (Space::Constant, false, false),
                _ => continue,
            };
            let ty = moved_type(self.function, inst);
            let granule = if notes[value].in_library { ty.element() } else { ty }.bytes().trailing_zeros() as u8;
            let usage = Usage { is_read, is_written, has_atomics: is_read && is_written, granule };
            pending.push(inst.args[0]);
            let total = match self.of(inst.args[0]) {
                Root::Object(object) if inst.op != Op::Printf => &mut inventory.objects[object as usize].usage,
                Root::Descriptor(_) | Root::Table => continue,
                _ => inventory.unknown_usage.entry(space).or_insert(usage),
            };
            *total = total.and(usage);
        }
        while let Some(value) = pending.pop() {
            if self.addresses.insert(value) {
                pending.extend(self.parents(value));
            }
        }
    }
}
