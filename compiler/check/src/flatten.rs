//! Inlines a kernel or a subroutine, and changes nothing that it does.
//!
//! In the result every load is volatile, so that none is dropped; a slot's address is taken once, with the location
//! of its declaration; and a barrier has its fence flags as an operand.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{
    Access, Args, BinaryOp, Block, Builder, Condition, Cursor, Edge, Function, Inst, Location, Op, Scalar, Scope, Slot,
    Space, Symbol, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::demands::Demand;
use crate::library::{self, ASYNC_COPIES, BARRIERS, Library, WAIT};
use crate::variables::declare;
use crate::{Layouts, OwnCall, Within};
use oxcl_passes::LARGEST_KERNEL;
use oxcl_passes::{Error, Program};

/// A copy or clearing of more units than this becomes a loop.
const LONGEST_STRAIGHT_COPY: u64 = 16;

/// A call that is not inlined.
#[derive(Clone, Copy)]
pub(crate) struct SharedCall {
    pub call: u32,
    /// The callee's.
    pub unit: u32,
}

/// What the source said of an access or a call.
#[derive(Clone, Copy, Default)]
pub(crate) struct Note {
    pub is_volatile: bool,
    /// It is part of a copy of a struct or an array, and the value is not looked at.
    pub is_copy: bool,
    /// Such an access to a vector needs only the alignment of an element.
    pub in_library: bool,
    /// It is part of an asynchronous copy.
    pub is_async: bool,
    /// What it demands of its address, if anything.
    pub align: Option<u32>,
    pub shared_call: Option<SharedCall>,
}

pub(crate) type Notes = SecondaryMap<Value, Note>;

pub(crate) struct Flattened {
    pub function: Function,
    pub notes: Notes,
    pub blocks_within: SecondaryMap<Block, Within>,
}

/// What holds for all instructions of a callee.
#[derive(Clone, Copy)]
struct Context {
    in_library: bool,
    is_async: bool,
    demand: Demand,
    fence_flags: Value,
    within: Within,
}

/// A call whose callee is still to be copied.
struct Call<'a> {
    callee: &'a Function,
    args: Args,
    entry: Block,
    /// Takes the result. The outermost function has none.
    exit: Option<Block>,
    location: Location,
    context: Context,
}

pub(crate) struct Flattener<'a> {
    pub program: &'a Program<'a>,
    pub calls: Vec<OwnCall>,
    library: Library,
    /// Of the program's own accesses.
    demand: Demand,
    /// The unit of each function that stays a call.
    subroutines: FxHashMap<&'a Symbol, u32>,
    /// This and the rest are for the function at hand.
    pub out: Cursor,
    notes: Notes,
    pending: Vec<Call<'a>>,
}

/// The variables in which the arguments of `printf` lie, without padding.
fn printf_buffers(function: &Function) -> Vec<Value> {
    function.insts().filter(|inst| inst.op == Op::Printf).map(|inst| inst.args[1]).collect()
}

/// What a load or store demands of its address.
fn demanded(function: &Function, inst: &Inst, demand: Demand, printf_buffers: &[Value]) -> Option<u32> {
    let address = *inst.args.first().filter(|_| matches!(inst.op, Op::Load(_) | Op::Store(_)))?;
    let base = if function[address].op == Op::Binary(BinaryOp::PtrAdd) { function[address].args[0] } else { address };
    (!printf_buffers.contains(&base)).then(|| demand.bytes(crate::roots::moved_type(function, inst)))
}

impl<'a> Flattener<'a> {
    pub fn new(program: &'a Program<'a>, layouts: Layouts, shared: &'a [Symbol]) -> Self {
        // The frames that stand in for recursion do not align vectors.
        let is_natural = layouts == Layouts::Natural && !program.module.has_recursion;
        let demand = if is_natural { Demand::Whole } else { Demand::Nothing };
        let (subroutines, out) = (shared.iter().zip(1..).collect(), Cursor::new(Function::new(&[], Type::VOID)));
        let (calls, library, notes, pending) = Default::default();
        Self { program, calls, library, demand, subroutines, out, notes, pending }
    }

    pub fn flatten(&mut self, symbol: &Symbol) -> Result<Flattened, Error> {
        let callee = self.program.function(symbol).ok_or_else(|| Error::Undefined(symbol.to_string()))?;
        self.out = Cursor::new(Function::new(&callee.param_types(), callee.result));
        let (args, fence_flags) = (self.out.function.params().into(), self.out.int(Type::I32, -1));
        let within = self.subroutines.get(symbol).map_or(Within::Kernel, |&unit| Within::Subroutine(unit));
        let context = Context { in_library: false, is_async: false, demand: self.demand, fence_flags, within };
        self.pending.push(Call {
            callee,
            args,
            entry: Function::ENTRY,
            exit: None,
            location: Location::default(),
            context,
        });
        let mut blocks_within = SecondaryMap::new();
        while let Some(call) = self.pending.pop() {
            if self.out.function.values.len() > LARGEST_KERNEL {
                return Err(Error::TooLarge);
            }
            let first_block = self.out.function.blocks.len();
            self.copy(&call);
            let added = (first_block..self.out.function.blocks.len()).map(|index| Block::from_u32(index as u32));
            added.chain([call.entry]).for_each(|block| blocks_within[block] = call.context.within);
        }
        let function = std::mem::replace(&mut self.out.function, Function::new(&[], Type::VOID));
        Ok(Flattened { function, notes: std::mem::take(&mut self.notes), blocks_within })
    }

    fn copy(&mut self, call: &Call<'a>) {
        let (source, order) = (call.callee, Cfg::new(call.callee).order);
        self.out.function.may_have_merged_loops |= source.may_have_merged_loops;
        let mut values = SecondaryMap::<Value, Option<Value>>::new();
        let mut blocks = SecondaryMap::<Block, Block>::with_default(call.entry);
        source.params().iter().zip(&call.args).for_each(|(&param, &arg)| values[param] = Some(arg));
        for &block in &order[1..] {
            blocks[block] = self.out.add_block();
            self.out.function[blocks[block]].unroll = source[block].unroll;
            for &param in &source[block].params {
                values[param] = Some(self.out.add_param(blocks[block], source.ty(param)));
            }
        }
        self.out.switch_to(call.entry);
        let mut slots = SecondaryMap::<Slot, Option<Value>>::new();
        self.out.location = Location::default();
        for (slot, data) in &source.slots {
            slots[slot] = Some(self.out.add_slot(data.bytes, data.align));
        }
        let (mut mentioned, printf_buffers) = (EntitySet::new(), printf_buffers(source));
        let Context { in_library, is_async, demand, .. } = call.context;
        let copy_of = |out: &mut Cursor, values: &SecondaryMap<Value, Option<Value>>, value: Value| {
            values[value].unwrap_or_else(|| out.function.intern(source.ty(value), source[value].op.clone()))
        };
        for &block in &order {
            self.out.switch_to(blocks[block]);
            let mut previous = None;
            for &value in &source[block].insts {
                let inst = &source[value];
                self.out.location = if inst.location.line == 0 { call.location } else { inst.location };
                let args: Args = inst.args.iter().map(|&arg| copy_of(&mut self.out, &values, arg)).collect();
                // An aggregate is copied as pairs of a load and a store with one location.
                let is_paired = |&stored: &Value| {
                    matches!(source[stored].op, Op::Load(_))
                        && (in_library || previous == Some(stored) && source[stored].location == inst.location)
                };
                let (is_copy, align) =
                    (inst.args.get(1).is_some_and(is_paired), demanded(source, inst, demand, &printf_buffers));
                let note = Note { is_volatile: false, is_copy, in_library, is_async, align, shared_call: None };
                values[value] = match inst.op {
                    // OpenCL C takes a variable's address a second time at its declaration.
                    Op::SlotAddress(slot) if !in_library && !mentioned.insert(slot) => {
                        slots[slot].inspect(|&address| declare(&mut self.out, address, block != Function::ENTRY))
                    }
                    Op::SlotAddress(slot) => slots[slot],
                    _ => Some(self.inst(call, inst, &args, note)),
                };
                previous = Some(value);
            }
            let mut terminator = source[block].terminator.clone();
            terminator.map_values(|value| copy_of(&mut self.out, &values, value));
            terminator.edges_mut().iter_mut().for_each(|edge| edge.to = blocks[edge.to]);
            if !terminator.edges().is_empty() {
                self.out.terminate(terminator);
                continue;
            }
            let result = terminator.operand().or((source.result != Type::VOID).then(|| self.out.int(source.result, 0)));
            match call.exit {
                None => self.out.terminate(Terminator::Return(result)),
                Some(exit) => self.out.jump(exit, result.as_slice()),
            }
        }
    }

    fn inst(&mut self, call: &Call, inst: &Inst, args: &[Value], note: Note) -> Value {
        let result = match inst.op {
            Op::Load(access) | Op::Store(access) => {
                Some(self.access(access.space, args, inst.ty, Note { is_volatile: access.volatile, ..note }))
            }
            Op::Copy { bytes, to, from } => self.fill(bytes, (args[0], to.space), Some((args[1], from.space))),
            Op::Zero { bytes, to } => self.fill(bytes, (args[0], to.space), None),
            Op::Barrier(scope) => {
                if scope == Scope::WorkGroup && !call.context.in_library {
                    self.await_every_event();
                }
                Some(self.out.append(inst.op.clone(), &[call.context.fence_flags], Type::VOID))
            }
            Op::Call(ref symbol) if let Some(callee) = self.inlined(symbol) => self.call(call, symbol, callee, args),
            Op::CallLanes(ref symbol) if let Some(callee) = self.inlined(symbol) => {
                let lanes = args.iter().map(|&arg| self.out.ty(arg).lanes).fold(inst.ty.lanes, u16::max);
                let call_lane = |lane| {
                    let args: Args = args.iter().map(|&arg| self.lane(arg, lane)).collect();
                    self.call(call, symbol, callee, &args)
                };
                let results: Vec<_> = (0..lanes).filter_map(call_lane).collect();
                (!results.is_empty()).then(|| self.out.build(&results))
            }
            Op::Mark | Op::Rare => None,
            _ => Some(self.out.append(inst.op.clone(), args, inst.ty)),
        };
        result.unwrap_or_else(|| self.out.int(inst.ty, 0))
    }

    fn inlined(&mut self, symbol: &Symbol) -> Option<&'a Function> {
        let is_own = self.program.module.functions.contains_key(symbol);
        self.program.function(symbol).filter(|_| is_own || self.library.is_transparent(self.program, symbol))
    }

    /// Looks through a vector of addresses, whose origins would be lost.
    fn lane(&mut self, vector: Value, lane: u16) -> Value {
        match &self.out.function[vector] {
            Inst { op: Op::Build, args, .. } => args[usize::from(lane)],
            _ => self.out.extract(vector, lane),
        }
    }

    fn call(&mut self, caller: &Call, symbol: &Symbol, callee: &'a Function, args: &[Value]) -> Option<Value> {
        let (mut context, mut event, location) = (caller.context, None, self.out.location);
        context.in_library = !self.program.module.functions.contains_key(symbol);
        let name = library::name(symbol).unwrap_or_default();
        if !context.in_library {
            let call = self.calls.len() as u32;
            self.calls.push(OwnCall { callee: symbol.clone(), location, within: context.within });
            context.within = Within::InlinedCall(call);
            if let Some(&unit) = self.subroutines.get(symbol) {
                let result = self.out.append(Op::Call(symbol.clone()), args, callee.result);
                self.notes[result].shared_call = Some(SharedCall { call, unit });
                return (callee.result != Type::VOID).then_some(result);
            }
        } else if BARRIERS.contains(&name) {
            context.fence_flags = args[0];
        }
        if context.in_library && !caller.context.in_library {
            (context.demand, context.is_async) = (Demand::of_built_in(name), ASYNC_COPIES.contains(&name));
            if context.is_async {
                event = self.start_copy(symbol, args);
            } else if name == WAIT {
                self.await_events(args[0], args[1]);
            }
        }
        let (entry, exit) = (self.out.add_block(), self.out.add_block());
        self.pending.push(Call { callee, args: args.into(), entry, exit: Some(exit), location, context });
        self.out.jump(entry, &[]);
        self.out.switch_to(exit);
        let result = (callee.result != Type::VOID).then(|| self.out.add_param(exit, callee.result));
        event.or(result)
    }

    /// A load, or a store if the type is void.
    pub fn access(&mut self, space: Space, args: &[Value], ty: Type, note: Note) -> Value {
        let op = if ty == Type::VOID { Op::Store } else { Op::Load };
        let value = self.out.append(op(Access { space, volatile: true }), args, ty);
        self.notes[value] = note;
        value
    }

    /// Copies `bytes` bytes, or clears them if there is no source.
    fn fill(&mut self, bytes: u64, to: (Value, Space), from: Option<(Value, Space)>) -> Option<Value> {
        let unit = Type::from(Scalar::int_of_bytes(1 << bytes.trailing_zeros().min(2))?);
        let note = Note { is_copy: true, ..Note::default() };
        let move_unit = |this: &mut Self, offset| {
            let zero = this.out.int(unit, 0);
            let value = from.map_or(zero, |(base, space)| {
                let address = this.out.binary(BinaryOp::PtrAdd, base, offset);
                this.access(space, &[address], unit, note)
            });
            let address = this.out.binary(BinaryOp::PtrAdd, to.0, offset);
            this.access(to.1, &[address, value], Type::VOID, note);
        };
        if bytes / u64::from(unit.bytes()) <= LONGEST_STRAIGHT_COPY {
            for offset in (0..bytes as i64).step_by(unit.bytes() as usize) {
                let offset = self.out.int(Type::I64, offset);
                move_unit(self, offset);
            }
            return None;
        }
        let (header, after, zero) = (self.out.add_block(), self.out.add_block(), self.out.int(Type::I64, 0));
        let offset = self.out.add_param(header, Type::I64);
        self.out.jump(header, &[zero]);
        self.out.switch_to(header);
        move_unit(self, offset);
        let next = self.out.binary_imm(BinaryOp::Add, offset, unit.bytes().into());
        let goes_on = self.out.compare_imm(Condition::ULt, next, bytes as i64);
        self.out.branch(goes_on, Edge::new(header, &[next]), after.into());
        self.out.switch_to(after);
        None
    }
}
