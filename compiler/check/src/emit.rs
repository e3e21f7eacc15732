//! Copies a flattened function, with the values that shadow its own and the calls that check them.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::{
    Args, BinaryOp, Block, Builder, Condition, Cursor, Edge, Function, Inst, Kernel, KernelParam, Linkage, Module, Op,
    ParamKind, Query, Scope, Slot, Space, Terminator, Type, Value, Variable,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::calls::HEADER;
use crate::definedness::{self, shadow_type};
use crate::inventory::Inventory;
use crate::roots::{Root, Roots};
use crate::variables::{is_pin, is_uninitialised, renewed};
use crate::{Action, Frame, Home, Object, Runtime, Site, Use, Within, async_copies, library};
use oxcl_passes::Program;
use oxcl_passes::abi::SCRATCH_ALIGNMENT;

pub(crate) struct Output {
    pub function: Function,
    /// For the kernel.
    pub params: Option<Vec<KernelParam>>,
    /// The site of each load.
    pub reads: FxHashMap<Value, u32>,
}

/// What a value of the source becomes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Copied {
    pub value: Option<Value>,
    pub shadow: Option<Value>,
    /// For an address, its offset if its object is known, and else its origin.
    pub track: Option<Value>,
    pub within: Within,
}

/// Where an object is, as the running kernel knows it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub start: Option<Value>,
    /// Of a private variable.
    pub mirror: Option<Value>,
    pub gate: Option<[Value; 2]>,
}

pub(crate) struct Emitter<'a> {
    pub out: Cursor,
    pub runtime: &'a Runtime<'a>,
    pub roots: &'a Roots<'a>,
    pub objects: &'a [Object],
    pub unit: u32,
    pub places: Vec<Place>,
    pub header: Value,
    pub frame: Value,
    pub mirror_distance: u64,
    pub reads: FxHashMap<Value, u32>,
    pub used: EntitySet<Value>,
    /// The objects that hold the arguments of `printf`.
    pub printed: FxHashSet<u32>,
    pub sites: &'a mut Vec<Site>,
    /// The object of each private variable that is still in memory.
    pub slots: FxHashMap<Slot, u32>,
    /// What new sites are part of.
    pub within: Within,
    has_async_copies: bool,
    pub copies: SecondaryMap<Value, Copied>,
    suspects: EntitySet<Value>,
}

/// A module with the local variables of the checked kernel.
pub(crate) fn variables(program: &Program, inventory: &Inventory) -> Module {
    let mut module = Module::default();
    let locals = inventory.objects.iter().filter_map(|object| match &object.home {
        Home::Variable(symbol) if object.space == Space::Local => program.module.variables.get_key_value(symbol),
        _ => None,
    });
    module.variables.extend(locals.map(|(symbol, variable)| (symbol.clone(), variable.clone())));
    let (initial, relocations, align) = (Vec::new(), Vec::new(), SCRATCH_ALIGNMENT as u32);
    let header = Variable { space: Space::Local, bytes: 8, align, initial, relocations };
    module.variables.insert(HEADER.into(), (Linkage::Internal, header));
    module
}

pub(crate) fn emit(
    kernel: &Kernel,
    runtime: &Runtime,
    inventory: &Inventory,
    unit: u32,
    roots: &Roots,
    sites: &mut Vec<Site>,
) -> Output {
    let (objects, Frame { mirror_distance, align, has_variables }) = (&inventory.objects[..], inventory.frame);
    let mut out = Cursor::new(Function::new(&[], roots.function.result));
    out.function.may_have_merged_loops = roots.function.may_have_merged_loops;
    let [header, frame] = if roots.is_kernel {
        let header = out.emit(Op::VariableAddress(HEADER.into()), &[], Type::PTR);
        [header, out.add_slot(mirror_distance << u32::from(has_variables), align)]
    } else {
        [(); 2].map(|()| out.add_param(Function::ENTRY, Type::PTR))
    };
    let mut emitter = Emitter {
        out,
        runtime,
        roots,
        objects,
        sites,
        unit,
        header,
        frame,
        mirror_distance,
        places: vec![Place::default(); objects.len()],
        within: roots.blocks_within[Function::ENTRY],
        has_async_copies: roots.insts().any(|(_, inst)| async_copies::is_start(&inst.op)),
        suspects: definedness::suspects(roots, objects),
        reads: FxHashMap::default(),
        used: EntitySet::new(),
        printed: FxHashSet::default(),
        slots: FxHashMap::default(),
        copies: SecondaryMap::new(),
    };
    emitter.place_variables();
    let params = if roots.is_kernel {
        let (params, launch) = emitter.parameters(kernel);
        emitter.begin_group(launch);
        Some(params)
    } else {
        emitter.receive_arguments();
        None
    };
    emitter.body();
    Output { function: emitter.out.function, params, reads: emitter.reads }
}

impl Emitter<'_> {
    fn parameters(&mut self, kernel: &Kernel) -> (Vec<KernelParam>, Value) {
        let (roots, mut params) = (self.roots, Vec::new());
        let own = kernel.params.iter().take_while(|param| param.measures.is_none()).count();
        let copy = |this: &mut Self, params: &mut Vec<_>, index: usize| {
            let param = roots.function.params()[index];
            let value = Some(this.out.add_param(Function::ENTRY, roots.function.ty(param)));
            (this.copies[param].value, this.places[index].start) = (value, value);
            params.push(kernel.params[index].clone());
        };
        (0..own).for_each(|index| copy(self, &mut params, index));
        // Code is never specialised on a pointer, as it may be on an integer.
        let mut add = |space| {
            params.push(KernelParam::new(String::new(), String::new(), ParamKind::Pointer(space)));
            self.out.add_param(Function::ENTRY, Type::PTR)
        };
        let launch = add(Space::Global);
        for (index, object) in self.objects.iter().enumerate().filter(|(_, object)| object.has_gate) {
            let gate = [add(Space::Global), add(object.space)];
            self.places[index].gate = Some(gate);
            if let Some(ParamKind::Image(..)) = kernel.params.get(index).map(|param| param.kind) {
                self.places[index].start = Some(gate[1]);
            }
        }
        (own..kernel.params.len()).for_each(|index| copy(self, &mut params, index));
        (params, launch)
    }

    /// A subroutine reaches local variables only through pointers.
    fn place_variables(&mut self) {
        for (place, object) in self.places.iter_mut().zip(self.objects) {
            place.start = match (&object.home, object.space) {
                (Home::Variable(symbol), Space::Local) if self.roots.is_kernel => {
                    Some(self.out.emit(Op::VariableAddress(symbol.clone()), &[], Type::PTR))
                }
                (Home::Variable(symbol), space) if space != Space::Local => {
                    Some(self.out.int(Type::PTR, (self.runtime.variable)(symbol) as i64))
                }
                _ => None,
            };
        }
    }

    /// A work-group's first work-item runs first.
    fn begin_group(&mut self, launch: Value) {
        let objects = self.objects;
        let item = self.item();
        let is_first = self.out.compare_imm(Condition::Eq, item, 0);
        self.rarely(is_first, |this| {
            let [x, y, z] = [0, 1, 2].map(|axis| this.out.emit(Op::Query(Query::GroupId, axis), &[], Type::I64));
            this.call(this.runtime.begin, &[launch, x, y, z], Type::VOID);
            for index in (0..objects.len()).filter(|&index| objects[index].space == Space::Local) {
                let (Place { start, gate, .. }, none) = (this.places[index], this.number(0));
                let args = [this.number(index as i64), start.unwrap_or(none), gate.map_or(none, |[_, marks]| marks)];
                this.call(this.runtime.place, &args, Type::VOID);
            }
        });
    }

    fn body(&mut self) {
        let (roots, source) = (self.roots, self.roots.function);
        for (_, inst) in roots.insts() {
            self.used.extend(inst.args.iter().copied());
            if let (Op::Printf, Some(Root::Object(object))) = (&inst.op, inst.args.get(1).map(|&arg| roots.of(arg))) {
                self.printed.insert(object);
            }
        }
        self.used.extend(roots.cfg.order.iter().flat_map(|&block| source[block].terminator.values()));
        let has_barriers = roots.insts().any(|(_, inst)| inst.op == Op::Barrier(Scope::WorkGroup));
        let mut blocks = SecondaryMap::<Block, Block>::with_default(self.out.block);
        for &block in &roots.cfg.order[1..] {
            let copy = self.out.add_block();
            (blocks[block], self.out.function[copy].unroll) = (copy, source[block].unroll);
            for &param in &source[block].params {
                let mut add = |ty, is_needed: bool| is_needed.then(|| self.out.add_param(copy, ty));
                self.copies[param] = Copied {
                    value: add(source.ty(param), true),
                    shadow: add(shadow_type(source.ty(param)), self.suspects.contains(param)),
                    track: add(Type::I64, roots.addresses.contains(param)),
                    within: roots.blocks_within[block],
                };
            }
        }
        for &block in &roots.cfg.order {
            self.out.switch_to(blocks[block]);
            self.within = roots.blocks_within[block];
            source[block].insts.iter().for_each(|&value| self.inst(value, &source[value]));
            let terminator = match &source[block].terminator {
                Terminator::Jump(edge) => Terminator::Jump(self.edge(edge, blocks[edge.to])),
                &Terminator::Branch(condition, ref edges) => {
                    if source[condition].location.line > 0 {
                        (self.out.location, self.within) = (source[condition].location, self.copies[condition].within);
                    }
                    self.require(condition, Use::Condition);
                    Terminator::Branch(self.value(condition), edges.each_ref().map(|it| self.edge(it, blocks[it.to])))
                }
                &Terminator::Return(Some(result)) => Terminator::Return(Some(self.leave_result(result))),
                _ => {
                    if has_barriers || self.has_async_copies {
                        let item = self.item();
                        self.call(self.runtime.finish, &[item], Type::VOID);
                    }
                    Terminator::Return(None)
                }
            };
            self.out.terminate(terminator);
        }
    }

    fn edge(&mut self, edge: &Edge, to: Block) -> Edge {
        let mut args = Args::new();
        for (&param, &arg) in self.roots.function[edge.to].params.iter().zip(&edge.args) {
            let Copied { shadow, track, .. } = self.copies[param];
            args.push(self.value(arg));
            args.extend(shadow.map(|_| self.shadow_or_zero(arg)));
            args.extend(track.map(|_| self.track_for(param, arg)));
        }
        Edge { to, args }
    }

    fn inst(&mut self, value: Value, inst: &Inst) {
        if inst.location.line > 0 && !is_uninitialised(&inst.op) {
            self.out.location = inst.location;
        }
        if let (Op::Call(callee), Some(call)) = (&inst.op, self.roots.notes[value].shared_call) {
            self.copies[value] = self.call_subroutine(value, callee, call);
            return;
        }
        let args: Args = inst.args.iter().map(|&arg| self.value(arg)).collect();
        let (copy, shadow) = match (&inst.op, self.roots.of(value)) {
            (Op::Load(_), _) => self.load(value),
            (Op::Store(_), _) => return self.store(value),
            (Op::Atomic(op, _), _) => (self.atomic(value, *op, args.clone()), None),
            (&Op::SlotAddress(slot), Root::Object(object)) => (self.create_private(object, slot), None),
            (Op::VariableAddress(_), Root::Object(object)) => (self.start_of(object), None),
            (Op::Barrier(scope), _) => {
                self.require(inst.args[0], Use::Argument);
                self.meet(Action::Barrier(*scope), args[0]);
                (self.out.emit(inst.op.clone(), &[], Type::VOID), None)
            }
            (Op::Printf, _) => {
                self.require(inst.args[0], Use::Argument);
                let site = self.site(Action::Printf, 0, None, None);
                let format = self.call_at(self.runtime.printf, site, &args, Type::PTR);
                (self.out.emit(Op::Printf, &[format, args[1], args[2]], inst.ty), None)
            }
            (op, _) if async_copies::is_start(op) => (self.start_copy(&args, inst.ty), None),
            (op, _) if async_copies::is_await(op) => {
                if self.has_async_copies {
                    self.call(self.runtime.await_copy, &args, Type::VOID);
                }
                return;
            }
            (op, _) if is_pin(op) => return,
            _ if let Some(slot) = renewed(self.roots.function, inst) => return self.renew_private(slot),
            (op, _) if is_uninitialised(op) => (self.out.int(inst.ty, 0), Some(self.out.int(shadow_type(inst.ty), -1))),
            (Op::Call(symbol), _) if library::name(symbol) == Some(library::TEXEL_MARKER) => {
                let image = if let Root::Descriptor(image) = self.roots.of(inst.args[0]) { Some(image) } else { None };
                let (site, is_outside) = (self.site(Action::Texel, 0, image, None), self.out.not(args[1]));
                return self.rarely(is_outside, |this| this.report(site, &args[2..]));
            }
            (Op::Call(symbol), _) if library::name(symbol) == Some(library::SUBSCRIPT_MARKER) => {
                let bytes = self.out.binary(BinaryOp::Mul, args[1], args[2]);
                let is_outside = self.out.compare(Condition::ULe, bytes, args[0]);
                let site = self.site(Action::Subscript, 0, None, None);
                return self.rarely(is_outside, |this| this.report(site, &args));
            }
            (op, _) => {
                if let Op::SubGroup(_) = op {
                    let all_fences = self.number(-1);
                    self.meet(Action::Exchange, all_fences);
                }
                let shadows: Vec<_> = inst.args.iter().map(|&arg| self.copies[arg].shadow).collect();
                (
                    self.out.emit(op.clone(), &args, inst.ty),
                    definedness::propagate(&mut self.out, inst, &args, &shadows),
                )
            }
        };
        let track = match (&inst.op, self.roots.of(value)) {
            _ if !self.roots.addresses.contains(value) => None,
            (Op::Binary(BinaryOp::PtrAdd), root) => {
                let base = self.track_for(value, inst.args[0]);
                Some(if let Root::Object(_) = root { self.out.binary(BinaryOp::Add, base, args[1]) } else { base })
            }
            (Op::Select, _) => {
                let [then, otherwise] = [1, 2].map(|side| self.track_for(value, inst.args[side]));
                Some(self.out.select(args[0], then, otherwise))
            }
            _ => None,
        };
        self.copies[value] = Copied { value: Some(copy), shadow, track, within: self.within };
    }

    pub fn value(&mut self, value: Value) -> Value {
        let constant = &self.roots.function[value];
        self.copies[value].value.unwrap_or_else(|| self.out.function.intern(constant.ty, constant.op.clone()))
    }

    pub fn shadow(&self, value: Value) -> Option<Value> {
        self.copies[value].shadow
    }

    pub fn shadow_or_zero(&mut self, value: Value) -> Value {
        self.copies[value].shadow.unwrap_or_else(|| self.out.int(shadow_type(self.roots.function.ty(value)), 0))
    }

    /// Of an address whose object is known.
    pub fn offset(&mut self, address: Value) -> Value {
        self.copies[address].track.unwrap_or_else(|| self.number(0))
    }

    pub fn origin(&mut self, address: Value) -> Value {
        match self.roots.of(address) {
            Root::Object(object) => self.number(!i64::from(object)),
            _ => self.copies[address].track.unwrap_or_else(|| self.value(address)),
        }
    }

    fn track_for(&mut self, child: Value, parent: Value) -> Value {
        if let Root::Object(_) = self.roots.of(child) { self.offset(parent) } else { self.origin(parent) }
    }
}
