//! Finds the object that each address is derived from, and what the kernel does to each object.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BinaryOp, Function, Inst, Kernel, Op, ParamKind, Space, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use crate::demands::LARGEST_ALIGNMENT;
use crate::flatten::Notes;
use crate::variables::is_uninitialised;
use crate::{Frame, Home, Object, Usage};
use oxcl_ir::uses::Incoming;
use oxcl_passes::Program;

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

impl Usage {
    const NONE: Self = Self { is_read: false, is_written: false, has_atomics: false, granule: 7 };

    pub fn and(self, other: Self) -> Self {
        Self {
            is_read: self.is_read | other.is_read,
            is_written: self.is_written | other.is_written,
            has_atomics: self.has_atomics | other.has_atomics,
            granule: self.granule.min(other.granule),
        }
    }
}

pub(crate) struct Roots<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub incoming: &'a Incoming,
    roots: SecondaryMap<Value, Root>,
    /// The values that addresses are made from.
    pub addresses: EntitySet<Value>,
    pub alignments: SecondaryMap<Value, Option<u32>>,
    pub objects: Vec<Object>,
    pub other_usage: Usage,
    pub frame: Frame,
    variables: FxHashMap<Symbol, Root>,
}

/// What a load, store or atomic moves.
pub(crate) fn moved_type(function: &Function, inst: &Inst) -> Type {
    inst.args.get(1).map_or(inst.ty, |&stored| function.ty(stored))
}

impl<'a> Roots<'a> {
    pub fn new(
        program: &Program,
        kernel: &Kernel,
        function: &'a Function,
        cfg: &'a Cfg,
        incoming: &'a Incoming,
        notes: &Notes,
    ) -> Self {
        let (roots, addresses, alignments, objects, frame, variables) = Default::default();
        let other_usage = Usage::NONE;
        let mut this =
            Self { function, cfg, incoming, roots, addresses, alignments, objects, other_usage, frame, variables };
        this.find_objects(program, kernel);
        this.propagate();
        this.find_usage(program, notes);
        for object in &mut this.objects {
            let Usage { is_read, is_written, has_atomics, .. } = object.usage;
            let is_steady = if object.space == Space::Local { !has_atomics } else { !is_written };
            object.has_gate = is_read && is_steady && (object.space == Space::Local || object.bytes.is_none());
        }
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

    fn add(&mut self, home: Home, space: Space, bytes: Option<u64>, align: u32) -> Root {
        let align = align.clamp(1, LARGEST_ALIGNMENT);
        self.objects.push(Object {
            home,
            space,
            bytes,
            align,
            is_aligned_by_hand: false,
            usage: Usage::NONE,
            has_gate: false,
        });
        Root::Object(self.objects.len() as u32 - 1)
    }

    fn variable(&mut self, program: &Program, symbol: &Symbol) -> Root {
        if !self.variables.contains_key(symbol) {
            let is_own = program.module.variables.contains_key(symbol);
            let root = match program.variable(symbol).filter(|variable| is_own || variable.space == Space::Local) {
                Some(variable) => {
                    self.add(Home::Variable(symbol.clone()), variable.space, Some(variable.bytes), variable.align)
                }
                None => Root::Table,
            };
            self.variables.insert(symbol.clone(), root);
        }
        self.variables[symbol]
    }

    fn find_objects(&mut self, program: &Program, kernel: &Kernel) {
        for (index, (&value, param)) in (0..).zip(self.function.params().iter().zip(&kernel.params)) {
            let (space, bytes, root) = match param.kind {
                ParamKind::Pointer(space) => (space, None, Root::Object(index)),
                ParamKind::Aggregate { bytes, .. } => (Space::Constant, Some(bytes.into()), Root::Object(index)),
                ParamKind::Image(..) => (Space::Global, None, Root::Descriptor(index)),
                ParamKind::Pipe(_) => (Space::Global, None, Root::Object(index)),
                ParamKind::Value(_) | ParamKind::Sampler | ParamKind::Queue => {
                    (Space::Constant, Some(0), Root::Unknown)
                }
            };
            let align = if let ParamKind::Aggregate { align, .. } = param.kind { align } else { LARGEST_ALIGNMENT };
            self.add(Home::Argument, space, bytes, align);
            self.roots[value] = root;
        }
        for (value, inst) in self.insts() {
            self.roots[value] = match &inst.op {
                Op::VariableAddress(symbol) => self.variable(program, symbol),
                &Op::SlotAddress(slot) => self.add(
                    Home::Private { declared: inst.location, offset: None },
                    Space::Private,
                    Some(self.function.slots[slot].bytes),
                    self.function.slots[slot].align,
                ),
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

    fn find_usage(&mut self, program: &Program, notes: &Notes) {
        let mut unknown = FxHashMap::<Space, Usage>::default();
        let mut pending = Vec::new();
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
                Root::Object(object) if inst.op != Op::Printf => &mut self.objects[object as usize].usage,
                Root::Descriptor(_) | Root::Table => continue,
                _ => unknown.entry(space).or_insert(usage),
            };
            *total = total.and(usage);
        }
        while let Some(value) = pending.pop() {
            if self.addresses.insert(value) {
                pending.extend(self.parents(value));
            }
        }
        // A pointer in memory may lead to a variable that the kernel does not name.
        let variables = program.module.variables.iter().take_while(|_| !unknown.is_empty());
        for (symbol, _) in variables.filter(|(_, (_, variable))| variable.space != Space::Local) {
            self.variable(program, symbol);
        }
        let reaching = |space| {
            let generic = unknown.get(&Space::Generic).filter(|_| space != Space::Constant);
            unknown.get(&space).into_iter().chain(generic).fold(Usage::NONE, |all, &usage| all.and(usage))
        };
        self.objects.iter_mut().for_each(|object| object.usage = object.usage.and(reaching(object.space)));
        self.other_usage = reaching(Space::Global);
    }
}
