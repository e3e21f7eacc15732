//! Functions, their blocks and their calls.

use oxcl_ir::{self as ir, Block, Builder, Cursor, Function, Linkage, Location, Space, Terminator, Unroll, Value};
use rustc_hash::FxHashMap;
use spirv::{FunctionParameterAttribute, LoopControl, Op};

use crate::constants::little_endian;
use crate::reader::{self, Instruction};
use crate::translator::{Locals, Operation, Translator, Typed, define};
use crate::{Id, Result};

/// The blocks of one function. Each is lowered after one that leads to it, and so after all that dominate it.
#[derive(Default)]
struct Graph<'i> {
    bodies: FxHashMap<Id, &'i [Instruction<'i>]>,
    blocks: FxHashMap<Id, Block>,
    pending: Vec<Id>,
    /// Each phi is a variable, which the blocks before it set as they end. The optimiser makes it a parameter.
    phi_slots: FxHashMap<Id, Typed>,
    /// For each block, the phis that it sets and their values.
    phi_inputs: FxHashMap<Id, Vec<(Id, Id)>>,
    /// Where an aggregate result goes.
    result_address: Option<Value>,
}

impl Translator<'_> {
    /// The instructions reach from an `OpFunction` to its end.
    pub fn function(&mut self, instructions: &[Instruction<'_>]) -> Result<()> {
        let is_note = |inst: &Instruction<'_>| matches!(inst.op, Op::Line | Op::NoLine | Op::Nop | Op::ExtInst);
        let Some(start) = instructions.iter().position(|inst| !is_note(inst)) else { return Ok(()) };
        let (header, rest) = (&instructions[start], &instructions[start + 1..]);
        let (parameters, body) = rest.split_at(rest.iter().position(|inst| inst.op == Op::Label).unwrap_or(rest.len()));
        let mut graph = Graph::default();
        let id = self.enter(header, parameters, &mut graph).map_err(|reason| header.locate(reason))?;
        let (symbol, linkage) = self.annotations.symbol(id);
        let (Some(linkage), Some(first)) = (linkage, body.first()) else {
            // Weak, so that a function of the program's own with this name is still the one called.
            if !self.settings.is_lenient()
                && let Some(function) = self.forward_to_builtin(&symbol, id)
            {
                self.module.functions.entry(symbol).or_insert((Linkage::Weak, function));
            }
            return Ok(());
        };
        for block in body.chunk_by(|_, next| next.op != Op::Label) {
            graph.bodies.insert(block[0].word(0).map_err(|reason| block[0].locate(reason))?, block);
        }
        for phi in body.iter().filter(|inst| inst.op == Op::Phi) {
            self.declare_phi(phi, &mut graph).map_err(|reason| phi.locate(reason))?;
        }
        self.begin_description(id);
        let first = self.target(first.word(0)?, &mut graph)?;
        self.ir.jump(first, &[]);
        while let Some(label) = graph.pending.pop() {
            self.block(label, &mut graph)?;
        }
        ir::verify(&self.ir.function).map_err(|reason| format!("the function '{symbol}' is invalid: {reason}"))?;
        self.ir.function.may_have_merged_loops = true;
        self.ir.function.debug = self.end_description();
        let function = self.take_function();
        define(&mut self.module.functions, symbol, linkage, function)
    }

    pub fn take_function(&mut self) -> Function {
        std::mem::replace(&mut self.ir.function, Function::new(&[], ir::Type::VOID))
    }

    /// Starts a function. Aggregates are passed and returned by address, as OpenCL C's are.
    fn enter(&mut self, header: &Instruction<'_>, rest: &[Instruction<'_>], graph: &mut Graph<'_>) -> Result<Id> {
        if header.op != Op::Function {
            return Err("the instruction cannot stand between functions".into());
        }
        let function = self.operation(header)?;
        let by_address = self.ty(function.ty)?.is_aggregate();
        self.ir = Cursor::new(Function::new(&[], if by_address { ir::Type::VOID } else { function.to }));
        self.locals = Locals::default();
        graph.result_address = by_address.then(|| self.ir.add_param(Function::ENTRY, ir::Type::PTR));
        let mut parameters = Vec::new();
        for inst in rest.iter().filter(|inst| inst.op == Op::FunctionParameter) {
            let Operation { id, ty, to, .. } = self.operation(inst)?;
            let mut value = self.ir.add_param(Function::ENTRY, to);
            if let Some(copied) = self.passed_by_copy(ty, id)? {
                let copy = if self.settings.is_lenient() { self.slot(copied) } else { self.aligned_slot(id, copied) }?;
                self.copy((copy, Space::Private.into()), (value, Space::Generic.into()), copied)?;
                value = copy;
            }
            self.locals.values.insert(id, Typed { value, ty });
            parameters.push((ty, id));
        }
        self.parameters
            .insert(function.id, parameters)
            .map_or(Ok(function.id), |_| Err("the id is defined twice".into()))
    }

    /// The type of the object that a parameter is the address of, if the function must work on a copy of it.
    pub fn passed_by_copy(&self, ty: Id, parameter: Id) -> Result<Option<Id>> {
        if self.annotations.has_attribute(parameter, FunctionParameterAttribute::ByVal) {
            return Ok(Some(self.pointee(ty)?.1));
        }
        Ok(self.ty(ty)?.is_aggregate().then_some(ty))
    }

    fn declare_phi(&mut self, phi: &Instruction<'_>, graph: &mut Graph<'_>) -> Result<()> {
        let Operation { id, ty, operands, .. } = self.operation(phi)?;
        graph.phi_slots.insert(id, Typed { value: self.slot(ty)?, ty });
        for &[value, from] in operands.words.as_chunks().0 {
            graph.phi_inputs.entry(from).or_default().push((id, value));
        }
        Ok(())
    }

    fn target(&mut self, label: Id, graph: &mut Graph<'_>) -> Result<Block> {
        if !graph.bodies.contains_key(&label) {
            return Err(format!("%{label} is not a block of this function"));
        }
        Ok(*graph.blocks.entry(label).or_insert_with(|| {
            graph.pending.push(label);
            self.ir.add_block()
        }))
    }

    fn block(&mut self, label: Id, graph: &mut Graph<'_>) -> Result<()> {
        use Op::*;
        let body = graph.bodies[&label];
        self.ir.switch_to(graph.blocks[&label]);
        for inst in &body[1..] {
            let is_note = inst.op == ExtInst && inst.word(2).is_ok_and(|set| self.ignored_sets.contains(&set));
            if !is_note && !matches!(inst.op, Line | NoLine | Variable | Phi | LifetimeStart | LifetimeStop) {
                self.mark_statement();
            }
            if let Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable = inst.op {
                return self.end_block(label, inst, graph).map_err(|reason| inst.locate(reason));
            }
            self.statement(label, inst, graph).map_err(|reason| inst.locate(reason))?;
        }
        Err(body[0].locate("the block does not end in a branch or return"))
    }

    fn statement(&mut self, label: Id, inst: &Instruction<'_>, graph: &Graph<'_>) -> Result<()> {
        use Op::*;
        match inst.op {
            Nop | SelectionMerge | LoopControlINTEL | LifetimeStart | LifetimeStop | AssumeTrueKHR | FunctionEnd => {}
            ExtInst if self.ignored_sets.contains(&inst.word(2)?) => _ = self.follow_note(inst),
            Line => self.ir.location = self.location(inst)?,
            NoLine => self.ir.location = Location::default(),
            LoopMerge => {
                self.ir.function[graph.blocks[&label]].unroll = match LoopControl::from_bits_truncate(inst.word(2)?) {
                    control if control.contains(LoopControl::UNROLL) => Unroll::Wanted,
                    control if control.contains(LoopControl::DONT_UNROLL) => Unroll::Never,
                    _ => Unroll::Auto,
                }
            }
            Store | CopyMemory | CopyMemorySized => self.write_memory(inst)?,
            ControlBarrier | MemoryBarrier | GroupWaitEvents | AtomicStore | AtomicFlagClear => {
                self.synchronise(inst)?
            }
            SubgroupBlockWriteINTEL | SubgroupImageBlockWriteINTEL => self.write_block(inst)?,
            CommitReadPipe | CommitWritePipe | GroupCommitReadPipe | GroupCommitWritePipe => {
                self.call_on_pipe(inst.op, *inst).map(drop)?
            }
            RetainEvent | ReleaseEvent | SetUserEventStatus | CaptureEventProfilingInfo => self.change_event(inst)?,
            ImageWrite => self.write_image(inst)?,
            SampledImage => drop(self.locals.sampled_images.insert(inst.word(1)?, [inst.word(2)?, inst.word(3)?])),
            _ => {
                let it = self.operation(inst)?;
                let value = match it.op {
                    Phi => self.load((graph.phi_slots[&it.id].value, Space::Private.into()), it.ty)?,
                    FunctionCall => self.call(&it)?,
                    _ => self.compute(&it)?,
                };
                self.locals.values.insert(it.id, Typed { value, ty: it.ty });
                self.inherit_volatility(&it);
            }
        }
        Ok(())
    }

    fn location(&mut self, line: &Instruction<'_>) -> Result<Location> {
        let file = self.file(line.word(0)?);
        Ok(Location { file, line: line.word(1)?, column: line.word(2)?.try_into().unwrap_or(u16::MAX) })
    }

    pub fn file(&mut self, name: Id) -> u16 {
        *self.files.entry(name).or_insert_with(|| {
            self.module.files.push(self.annotations.name(name));
            (self.module.files.len() - 1).try_into().unwrap_or(u16::MAX)
        })
    }

    fn call(&mut self, it: &Operation<'_>) -> Result<Value> {
        let symbol = self.annotations.symbol(it.operands.word(0)?).0;
        if !self.settings.is_lenient()
            && let Some(value) = self.intrinsic(&symbol, it)?
        {
            return Ok(value);
        }
        let result = if self.ty(it.ty)?.is_aggregate() { Some(self.slot(it.ty)?) } else { None };
        let given = it.operands.skip(1).words.iter().map(|&id| self.value(id));
        let arguments = result.map(Ok).into_iter().chain(given).collect::<Result<Vec<_>>>()?;
        let call =
            self.ir.emit(ir::Op::Call(symbol), &arguments, if result.is_some() { ir::Type::VOID } else { it.to });
        Ok(result.unwrap_or(call))
    }

    fn end_block(&mut self, label: Id, inst: &Instruction<'_>, graph: &mut Graph<'_>) -> Result<()> {
        for (phi, value) in graph.phi_inputs.remove(&label).unwrap_or_default() {
            let (slot, value) = (graph.phi_slots[&phi], self.typed(value)?);
            if slot.ty != value.ty {
                return Err(format!("the OpPhi %{phi} gets a value of another type"));
            }
            self.store((slot.value, Space::Private.into()), value)?;
        }
        match (inst.op, graph.result_address) {
            (Op::Branch, _) => self.target(inst.word(0)?, graph).map(|to| self.ir.jump(to, &[]))?,
            (Op::BranchConditional, _) => {
                let (then, otherwise) = (self.target(inst.word(1)?, graph)?, self.target(inst.word(2)?, graph)?);
                let condition = self.value(inst.word(0)?)?;
                self.ir.branch(condition, then.into(), otherwise.into());
            }
            (Op::Switch, _) => self.switch(inst, graph)?,
            (Op::ReturnValue, Some(address)) => {
                let value = self.typed(inst.word(0)?)?;
                self.store((address, Space::Private.into()), value)?;
                self.ir.terminate(Terminator::Return(None));
            }
            (Op::ReturnValue, None) => {
                let value = self.value(inst.word(0)?)?;
                self.ir.terminate(Terminator::Return(Some(value)));
            }
            (Op::Return, _) => self.ir.terminate(Terminator::Return(None)),
            // A work-item that gets here all the same must not crash its host.
            _ => self.ir.return_zero(),
        }
        Ok(())
    }

    fn wide_switch(
        &mut self,
        value: Value,
        bits: u32,
        inst: &Instruction<'_>,
        default: Block,
        graph: &mut Graph<'_>,
    ) -> Result<()> {
        let (words, mut cases) = (bits.div_ceil(32) as usize, Vec::new());
        // llvm-spirv 19 cuts such literals short.
        if !inst.skip(2).words.len().is_multiple_of(words + 1) {
            return Err(format!("each case must have a literal of {words} words"));
        }
        for case in inst.skip(2).words.chunks_exact(words + 1) {
            let number = little_endian(&case[..words], 32) & u128::MAX >> (128 - bits);
            cases.push((number, self.target(case[words], graph)?));
        }
        cases.sort_unstable();
        self.int128().switch(value, &cases, default);
        Ok(())
    }

    fn switch(&mut self, inst: &Instruction<'_>, graph: &mut Graph<'_>) -> Result<()> {
        let (selector, default) = (self.typed(inst.word(0)?)?, self.target(inst.word(1)?, graph)?);
        if let Some(bits) = self.wide_bits(selector.ty) {
            return self.wide_switch(selector.value, bits, inst, default, graph);
        }
        let ones = self.ty(selector.ty).map(|ty| ty.ir().scalar.ones() >> ty.spare_bits())?;
        let literal_words = if ones > u32::MAX.into() { 2 } else { 1 };
        let mut cases = Vec::new();
        for case in inst.skip(2).words.chunks_exact(literal_words + 1) {
            cases.push((reader::number(&case[..literal_words]) & ones, self.target(case[literal_words], graph)?));
        }
        cases.sort_unstable();
        self.ir.switch(selector.value, &cases, default);
        Ok(())
    }
}
