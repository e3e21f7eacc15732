//! Turns recursion into loops with a stack of their own, so that no later pass meets a cycle of calls.
//!
//! The functions of a cycle become parts of one function, whose private array holds a frame for each call under way. A
//! frame has the place to go back to, the function's variables, and the values that are used beyond their own stretch
//! of straight code. A call is then a jump, and a return a switch. Arguments and results pass through a small area,
//! which promotion turns into values again. A call whose result is returned at once takes no frame, if its caller has no
//! variable in memory.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::{
    Args, BinaryOp, Block, Builder, Condition, Cursor, Function, Linkage, Module, Op, Slot, Space, Symbol, Terminator,
    TrapCause, Type, Value,
};
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::needs::callees;
use crate::optimise;

/// The stack has this many frames, or as many as fit in that many bytes.
const DEEPEST_RECURSION: u64 = 4096;
const LARGEST_STACK: u64 = 64 << 20;
/// Of the empty blocks between a tail call and its return.
const MOST_HOPS: usize = 8;

pub fn remove_recursion(module: &mut Module) {
    let calls = module.functions.iter().flat_map(|(from, (_, it))| callees(it).map(move |to| (from, to)));
    let graph: DiGraphMap<&Symbol, ()> = calls.collect();
    let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
    let cycles = groups.filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
    let cycles: Vec<Vec<Symbol>> = cycles.map(|cycle| cycle.into_iter().cloned().collect()).collect();
    for names in cycles {
        let functions: Vec<_> = names.iter().map(|name| optimise(&module.functions[name].1)).collect();
        let (cycle, merged) = (Cycle::new(&names, &functions), Symbol::from(format!("{}.cycle", names[0])));
        for (index, name) in names.iter().enumerate() {
            module.functions.entry(name.clone()).and_modify(|entry| entry.1 = cycle.way_in(index, &merged));
        }
        module.functions.insert(merged, (Linkage::Internal, cycle.merged()));
    }
}

/// One function of a cycle, and the offsets of what it keeps in memory.
struct Member<'a> {
    function: &'a Function,
    order: Vec<Block>,
    /// In the area for arguments.
    params: Vec<i64>,
    result: i64,
    /// In a frame.
    variables: FxHashMap<Slot, i64>,
    kept: FxHashMap<Value, i64>,
}

struct Cycle<'a> {
    indices: FxHashMap<&'a Symbol, usize>,
    members: Vec<Member<'a>>,
    area_bytes: u64,
    frame_bytes: u64,
    frame_align: u64,
}

fn place(layout: &mut Layout, ty: Type) -> i64 {
    layout.place(ty.stored().bytes().next_power_of_two().into(), 8)
}

fn read(out: &mut Cursor, base: Value, offset: i64, ty: Type) -> Value {
    let address = out.offset(base, offset);
    out.read((address, Space::Private.into()), ty)
}

fn write(out: &mut Cursor, base: Value, offset: i64, value: Value) {
    let address = out.offset(base, offset);
    out.write((address, Space::Private.into()), value);
}

impl<'a> Cycle<'a> {
    fn new(names: &'a [Symbol], functions: &'a [Function]) -> Self {
        let indices = names.iter().zip(0..).collect();
        let mut cycle = Self { indices, members: Vec::new(), area_bytes: 0, frame_bytes: 0, frame_align: 8 };
        // Results of one type share a place, so a tail call leaves its own where its caller's caller looks.
        let (mut area, mut results) = (Layout::default(), FxHashMap::default());
        for function in functions {
            let (order, mut frame) = (Cfg::new(function).order, Layout::default());
            // The place to go back to comes first.
            place(&mut frame, Type::I32);
            let slots = function.slots.iter().map(|(slot, it)| (slot, frame.place(it.bytes, it.align.into())));
            let variables = slots.collect();
            let kept = cycle.far_reaching(function, &order).into_iter();
            let kept = kept.map(|value| (value, place(&mut frame, function.ty(value)))).collect();
            let params = function.param_types().into_iter().map(|ty| place(&mut area, ty)).collect();
            let result = *results.entry(function.result).or_insert_with(|| place(&mut area, function.result));
            cycle.members.push(Member { function, order, params, result, variables, kept });
            (cycle.frame_bytes, cycle.frame_align) =
                (cycle.frame_bytes.max(frame.size()), cycle.frame_align.max(frame.align));
        }
        Self { area_bytes: area.size(), frame_bytes: cycle.frame_bytes.next_multiple_of(cycle.frame_align), ..cycle }
    }

    fn callee(&self, op: &Op) -> Option<usize> {
        if let Op::Call(name) = op { self.indices.get(name).copied() } else { None }
    }

    /// The values that are used in another block, or after a call within the cycle.
    fn far_reaching(&self, function: &Function, order: &[Block]) -> Vec<Value> {
        let (mut stretches, mut stretch, mut far) = (FxHashMap::default(), 0, Vec::new());
        for data in order.iter().map(|&block| &function[block]) {
            stretch += 1;
            for &value in data.params.iter().chain(&data.insts) {
                far.extend(
                    function[value].args.iter().filter(|&arg| stretches.get(arg).is_some_and(|&it| it != stretch)),
                );
                stretch += u32::from(self.callee(&function[value].op).is_some());
                stretches.insert(value, stretch);
            }
            far.extend(data.terminator.values().filter(|arg| stretches.get(arg).is_some_and(|&it| it != stretch)));
        }
        far.sort_unstable();
        far.dedup();
        far
    }

    /// What takes a member's place for the callers outside.
    fn way_in(&self, index: usize, merged: &Symbol) -> Function {
        let Member { function, params, result, .. } = &self.members[index];
        let mut out = Cursor::new(Function::new(&function.param_types(), function.result));
        let (area, which) = (out.add_slot(self.area_bytes, 8), out.int(Type::I32, index as i64));
        for (value, &offset) in out.function.params().to_vec().into_iter().zip(params) {
            write(&mut out, area, offset, value);
        }
        out.emit(Op::Call(merged.clone()), &[which, area], Type::VOID);
        let result = (function.result != Type::VOID).then(|| read(&mut out, area, *result, function.result));
        out.terminate(Terminator::Return(result));
        out.function
    }

    /// Takes the index of the member to start with, and the area.
    fn merged(&self) -> Function {
        let mut out = Cursor::new(Function::new(&[Type::I32, Type::PTR], Type::VOID));
        let (which, area) = (out.function.params()[0], out.function.params()[1]);
        let stack_bytes = self.frame_bytes * (LARGEST_STACK / self.frame_bytes).clamp(1, DEEPEST_RECURSION);
        let (stack, top) = (out.add_slot(stack_bytes, self.frame_align as u32), out.add_slot(8, 8));
        let entries: Vec<_> = self.members.iter().map(|_| out.add_block()).collect();
        let [back, end, too_deep] = [(); 3].map(|()| out.add_block());
        let (zero, outermost) = (out.int(Type::I64, 0), out.int(Type::I32, -1));
        write(&mut out, top, 0, zero);
        write(&mut out, stack, 0, outermost);
        out.switch(which, &(0..).zip(entries.iter().copied()).skip(1).collect::<Vec<_>>(), entries[0]);
        let (resumptions, near) = Default::default();
        let mut merger =
            Merger { cycle: self, out, area, stack, stack_bytes, top, entries, back, too_deep, resumptions, near };
        (0..self.members.len()).for_each(|index| merger.copy(index));
        merger.finish(end)
    }
}

struct Merger<'a> {
    cycle: &'a Cycle<'a>,
    out: Cursor,
    area: Value,
    stack: Value,
    stack_bytes: u64,
    /// A variable with the offset of the current frame.
    top: Value,
    entries: Vec<Block>,
    /// Where every return leads.
    back: Block,
    too_deep: Block,
    /// The block after each call, by the number in its frame.
    resumptions: Vec<(u64, Block)>,
    /// The copies of the values of the stretch at hand.
    near: FxHashMap<Value, Value>,
}

impl Merger<'_> {
    fn frame(&mut self) -> Value {
        let offset = read(&mut self.out, self.top, 0, Type::I64);
        self.out.binary(BinaryOp::PtrAdd, self.stack, offset)
    }

    fn define(&mut self, member: &Member, value: Value, copy: Value) {
        if let Some(&offset) = member.kept.get(&value) {
            let frame = self.frame();
            write(&mut self.out, frame, offset, copy);
        }
        self.near.insert(value, copy);
    }

    fn value(&mut self, member: &Member, value: Value) -> Value {
        let inst = &member.function[value];
        match (self.near.get(&value), member.kept.get(&value)) {
            (Some(&copy), _) => copy,
            (None, Some(&offset)) => {
                let frame = self.frame();
                read(&mut self.out, frame, offset, inst.ty)
            }
            (None, None) => self.out.function.intern(inst.ty, inst.op.clone()),
        }
    }

    fn copy(&mut self, index: usize) {
        let member = &self.cycle.members[index];
        let function = member.function;
        let mut own = |block| if block == Function::ENTRY { self.entries[index] } else { self.out.add_block() };
        let copies: FxHashMap<_, _> = member.order.iter().map(|&block| (block, own(block))).collect();
        'blocks: for &block in &member.order {
            let (data, copy) = (&function[block], copies[&block]);
            self.out.switch_to(copy);
            self.near.clear();
            (self.out.function[copy].unroll, self.out.function[copy].cold) = (data.unroll, data.cold);
            for (at, &param) in data.params.iter().enumerate() {
                let given = match block {
                    Function::ENTRY => read(&mut self.out, self.area, member.params[at], function.ty(param)),
                    _ => self.out.add_param(copy, function.ty(param)),
                };
                self.define(member, param, given);
            }
            for &value in &data.insts {
                let inst = &function[value];
                self.out.location = inst.location;
                let args: Args = inst.args.iter().map(|&arg| self.value(member, arg)).collect();
                let result = match (&inst.op, self.cycle.callee(&inst.op)) {
                    (_, Some(callee)) if member.variables.is_empty() && is_tail_call(function, block, value) => {
                        self.enter(callee, &args);
                        continue 'blocks;
                    }
                    (_, Some(callee)) => self.call(callee, &args),
                    (Op::SlotAddress(slot), _) => {
                        let frame = self.frame();
                        Some(self.out.offset(frame, member.variables[slot]))
                    }
                    (op, _) => Some(self.out.emit(op.clone(), &args, inst.ty)),
                };
                result.into_iter().for_each(|result| self.define(member, value, result));
            }
            let mut terminator = data.terminator.clone();
            terminator.map_values(|value| self.value(member, value));
            terminator.edges_mut().iter_mut().for_each(|edge| edge.to = copies[&edge.to]);
            if terminator.edges().is_empty() {
                terminator
                    .operand()
                    .into_iter()
                    .for_each(|result| write(&mut self.out, self.area, member.result, result));
                terminator = Terminator::Jump(self.back.into());
            }
            self.out.terminate(terminator);
        }
    }

    fn enter(&mut self, callee: usize, args: &[Value]) {
        let offsets = &self.cycle.members[callee].params;
        args.iter().zip(offsets).for_each(|(&arg, &offset)| write(&mut self.out, self.area, offset, arg));
        self.out.jump(self.entries[callee], &[]);
    }

    fn call(&mut self, callee: usize, args: &[Value]) -> Option<Value> {
        let (out, number) = (&mut self.out, self.resumptions.len() as u64);
        let [fits, resumption] = [(); 2].map(|()| out.add_block());
        let top = read(out, self.top, 0, Type::I64);
        let top = out.binary_imm(BinaryOp::Add, top, self.cycle.frame_bytes as i64);
        let has_room = out.compare_imm(Condition::ULt, top, self.stack_bytes as i64);
        out.branch(has_room, fits.into(), self.too_deep.into());
        out.switch_to(fits);
        write(out, self.top, 0, top);
        let (frame, way_back) = (out.binary(BinaryOp::PtrAdd, self.stack, top), out.int(Type::I32, number as i64));
        write(out, frame, 0, way_back);
        self.enter(callee, args);
        self.resumptions.push((number, resumption));
        self.out.switch_to(resumption);
        self.near.clear();
        let Member { function, result, .. } = self.cycle.members[callee];
        (function.result != Type::VOID).then(|| read(&mut self.out, self.area, result, function.result))
    }

    fn finish(mut self, end: Block) -> Function {
        self.out.switch_to(self.back);
        let (frame, out) = (self.frame(), &mut self.out);
        let (way_back, top) = (read(out, frame, 0, Type::I32), read(out, self.top, 0, Type::I64));
        let below = out.binary_imm(BinaryOp::Sub, top, self.cycle.frame_bytes as i64);
        write(out, self.top, 0, below);
        out.switch(way_back, &self.resumptions, end);
        out.switch_to(self.too_deep);
        let cause = out.int(Type::I32, TrapCause::DeepRecursion as i64);
        out.emit(Op::Trap, &[cause], Type::VOID);
        out.jump(end, &[]);
        out.switch_to(end);
        out.terminate(Terminator::Return(None));
        self.out.function.may_have_merged_loops = true;
        self.out.function
    }
}

/// Whether all that follows the call is a return of its result.
fn is_tail_call(function: &Function, mut block: Block, call: Value) -> bool {
    let (mut results, mut is_last) = (vec![call], function[block].insts.last() == Some(&call));
    for _ in 0..MOST_HOPS {
        match &function[block].terminator {
            Terminator::Return(returned) if is_last => return returned.is_none_or(|value| results.contains(&value)),
            Terminator::Jump(edge) if is_last => {
                let passed = function[edge.to].params.iter().zip(&edge.args);
                let aliases: Args = passed.filter(|(_, arg)| results.contains(arg)).map(|(&param, _)| param).collect();
                results.extend(aliases);
                (block, is_last) = (edge.to, function[edge.to].insts.is_empty());
            }
            _ => break,
        }
    }
    false
}
