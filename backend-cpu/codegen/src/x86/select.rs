//! Instruction selection: the walk over the function, and operands.
//!
//! The walk goes backwards, so an instruction is selected only if a later one asked for its register. One that all of
//! its users fold into themselves is never asked for.
//!
//! Needs a legal function in the order of [`super::order`]. A load is folded only into a user in its own block, with no
//! effect between them, and only if the instruction reads no more bytes than the load does.

use cranelift_entity::{EntitySet, SecondaryMap};
use iced_x86::{Code, OpKind};
use oxcl_ir::loops::Loops;
use oxcl_ir::{BinaryOp, Block, Cast, Function, Location, Op, Scalar, Terminator, Type, Value};
use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;

use super::machine::{
    ARGUMENTS, Arg, Base, InnerLoop, Instruction, Kind, MachineBlock, Meaning, Program, Size, VECTOR,
};
use super::masks::is_progression;
use super::opcodes::Packed;
use crate::constant_bytes;
use crate::legalize::{Legal, UNDEFINED, shuffled_bytes};

#[derive(Clone, Copy)]
pub struct Facts {
    pub block: Block,
    pub uses: u32,
    /// Whether the value lives in a mask register.
    pub in_mask: bool,
    /// Equal for the instructions of a block with no effect between them.
    epoch: u32,
    register: Option<VReg>,
    /// The block that asked for the register most recently.
    asked_in: Option<Block>,
}

pub struct Selector<'a> {
    pub function: &'a Function,
    loops: &'a Loops,
    /// Whether AVX-512 may be used.
    pub evex: bool,
    pub facts: SecondaryMap<Value, Facts>,
    program: Program,
    constants: FxHashMap<([u8; 64], RegClass), VReg>,
    pub block: Block,
    epoch: u32,
    /// The instructions for the current IR instruction.
    pending: Vec<Instruction>,
    /// The location of a load that they have taken over.
    folded_load: Option<Location>,
}

pub fn size_of(ty: Type) -> Size {
    match ty.scalar {
        _ if ty.bytes() > 32 => Size::Zmm,
        _ if ty.bytes() > 16 => Size::Ymm,
        _ if ty.is_vector() || ty.scalar.is_float() => Size::Xmm,
        Scalar::I64 => Size::Qword,
        _ => Size::Dword,
    }
}

pub fn select(Legal { function, masks }: &Legal, loops: &Loops, inner_loops: Vec<InnerLoop>, evex: bool) -> Program {
    let unknown = Facts { block: Function::ENTRY, uses: 0, in_mask: false, epoch: 0, register: None, asked_in: None };
    let mut selector = Selector {
        function,
        loops,
        evex,
        facts: SecondaryMap::with_default(unknown),
        program: Program::default(),
        constants: FxHashMap::default(),
        block: Function::ENTRY,
        epoch: 0,
        pending: Vec::new(),
        folded_load: None,
    };
    let last_epochs = selector.survey(masks);
    let blocks = loops.order.iter().zip(last_epochs).rev();
    let mut blocks: Vec<_> = blocks.map(|(&block, epoch)| selector.select_block(block, epoch)).collect();
    blocks.reverse();
    for block in &mut blocks {
        block.for_each_use(|_, register| {
            while let Meaning::Same(other) = selector.program.registers[register.vreg()] {
                *register = other;
            }
        });
    }
    let scratch_bytes = function.slots.values().map(|slot| slot.bytes as u32).sum();
    Program { blocks, inner_loops, scratch_bytes, evex, ..selector.program }
}

impl<'a> Selector<'a> {
    /// Fills in the facts, and gives the epoch of each block's end.
    fn survey(&mut self, masks: &EntitySet<Value>) -> Vec<u32> {
        let (function, loops, mut epoch) = (self.function, self.loops, 0);
        self.facts.resize(function.values.len());
        let survey_block = |&block: &Block| {
            let data = &function[block];
            epoch += 1;
            for &value in data.params.iter().chain(&data.insts) {
                (self.facts[value].block, self.facts[value].epoch) = (block, epoch);
                epoch += u32::from(function[value].op.has_effect());
                self.facts[value].in_mask = self.belongs_in_mask(&function[value], masks.contains(value));
                self.program.widest = self.program.widest.max(size_of(function.ty(value)));
                function[value].args.iter().for_each(|&arg| self.facts[arg].uses += 1);
            }
            data.terminator.values().for_each(|value| self.facts[value].uses += 1);
            epoch
        };
        loops.order.iter().map(survey_block).collect()
    }

    fn select_block(&mut self, block: Block, last_epoch: u32) -> MachineBlock {
        let data = &self.function[block];
        (self.block, self.epoch) = (block, last_epoch);
        let mut passed = Vec::new();
        let kind = match &data.terminator {
            Terminator::Jump(edge) => {
                for (&arg, &param) in edge.args.iter().zip(&self.function[edge.to].params) {
                    passed.push(if self.facts[param].in_mask { self.mask_register(arg) } else { self.register(arg) });
                }
                Kind::Jump
            }
            Terminator::Branch(condition, _) => Kind::Branch(self.test(*condition)),
            Terminator::Return(_) | Terminator::Unreachable => Kind::Return,
        };
        let mut instructions = vec![Instruction::new(kind, &[])];
        let tested = data.terminator.operand().map(|condition| self.function[condition].location);
        self.take_pending(&mut instructions, tested.unwrap_or_default());
        for &value in data.insts.iter().rev() {
            let Facts { register, epoch, .. } = self.facts[value];
            if register.is_some() || self.function[value].op.has_effect() {
                self.epoch = epoch;
                if let (Some(result), Some(register)) = (self.instruction(value), register) {
                    self.program.registers[register.vreg()] = Meaning::Same(result);
                }
                self.take_pending(&mut instructions, self.function[value].location);
            }
        }
        let mut params: Vec<_> = data.params.iter().map(|&param| self.home(param)).collect();
        if block == Function::ENTRY {
            let args = params.drain(..).zip(ARGUMENTS).map(|(param, fixed)| Arg::FixedDef(param, fixed)).collect();
            instructions.push(Instruction { args, ..Instruction::new(Kind::Entry, &[]) });
        }
        instructions.reverse();
        let successors = self.function.successors(block).map(|to| regalloc2::Block::new(self.loops.position(to)));
        MachineBlock { params, instructions, successors: successors.collect(), passed, cold: data.cold }
    }

    /// One that a load is folded into keeps that load's location, since it is the one that can fault.
    fn take_pending(&mut self, reversed: &mut Vec<Instruction>, location: Location) {
        let folded = self.folded_load.take().unwrap_or(location);
        reversed.extend(self.pending.drain(..).rev().map(|instruction| {
            let accesses = instruction.args.iter().any(|arg| matches!(arg, Arg::Memory(_) | Arg::Broadcast(_)));
            Instruction { location: if accesses { folded } else { location }, ..instruction }
        }));
    }

    fn instruction(&mut self, value: Value) -> Option<VReg> {
        let inst = &self.function[value];
        let is_general = |value| size_of(self.function.ty(value)).class() != VECTOR;
        Some(match &inst.op {
            _ if self.facts[value].in_mask => self.mask_instruction(inst),
            Op::Load(_) => self.load(inst),
            Op::Store(_) => {
                self.store(inst);
                return None;
            }
            Op::Gather(_, spread) | Op::Scatter(_, spread) => return self.spread(inst, spread.scale),
            Op::Atomic(op, _) => self.atomic(*op, inst),
            Op::Fence => {
                // Any locked instruction orders memory, and sooner than `mfence`.
                let nothing = Arg::Immediate(OpKind::Immediate8to32, 0);
                self.push_kind(Kind::Locked(Code::Or_rm32_imm8), &[Arg::Memory(Base::Scratch.into()), nothing]);
                return None;
            }
            Op::Prefetch => {
                let memory = Arg::Memory(self.address(inst.args[0], 0));
                self.push(Code::Prefetcht0_m8, &[memory]);
                return None;
            }
            Op::CallHost => return self.call(inst),
            Op::Shuffle(picks) => self.shuffle(shuffled_bytes(self.function, value, picks), inst),
            _ if is_general(value) => self.general(value),
            _ => self.vector(value),
        })
    }

    pub fn push_kind(&mut self, kind: Kind, args: &[Arg]) {
        self.pending.push(Instruction::new(kind, args));
    }

    pub fn push(&mut self, code: Code, args: &[Arg]) {
        self.push_kind(Kind::Plain(code), args);
    }

    pub fn temporary(&mut self, size: Size) -> VReg {
        self.program.add_register(size.class())
    }

    /// An instruction whose first operand is its result.
    pub fn compute(&mut self, code: Code, size: Size, args: &[Arg]) -> VReg {
        let result = self.temporary(size);
        let args = std::iter::once(Arg::Def(result, size)).chain(args.iter().copied()).collect();
        self.pending.push(Instruction { args, ..Instruction::new(Kind::Plain(code), &[]) });
        result
    }

    /// Like `compute`, with the encoding for the result's size.
    pub fn sized(&mut self, codes: Packed, size: Size, args: &[Arg]) -> VReg {
        self.compute(size.choose(codes), size, args)
    }

    /// An instruction that overwrites its first operand.
    pub fn update(&mut self, code: Code, size: Size, old: VReg, args: &[Arg]) -> VReg {
        let result = self.temporary(size);
        let args = std::iter::once(Arg::Tied(result, old, size)).chain(args.iter().copied()).collect();
        self.pending.push(Instruction { args, ..Instruction::new(Kind::Plain(code), &[]) });
        result
    }

    /// The value that has this one's bits in its register already.
    fn alias(&self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        let &first = inst.args.first()?;
        let is_alias = match &inst.op {
            Op::Bitcast | Op::Extract(0) => size_of(inst.ty).class() == size_of(self.function.ty(first)).class(),
            Op::Cast(Cast::Narrow) => true,
            Op::Shuffle(picks) => {
                let available = self.function.ty(first).lanes;
                is_progression(picks, 0, 1) && picks.iter().all(|&pick| pick == UNDEFINED || pick < available)
            }
            _ => false,
        };
        is_alias.then_some(first)
    }

    pub fn original(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |&value| self.alias(value)).last().unwrap_or(value)
    }

    pub fn register(&mut self, value: Value) -> VReg {
        let value = self.original(value);
        if self.facts[value].in_mask { self.mask_as_lanes(value) } else { self.home(value) }
    }

    /// Asks for the register in which the value is defined.
    pub fn home(&mut self, value: Value) -> VReg {
        let size = if self.facts[value].in_mask { Size::Mask } else { size_of(self.function.ty(value)) };
        let register = match self.facts[value].register {
            Some(register) => register,
            None if self.function[value].op.is_const() => self.constant_value(value, size),
            None => self.temporary(size),
        };
        (self.facts[value].register, self.facts[value].asked_in) = (Some(register), Some(self.block));
        register
    }

    fn constant_value(&mut self, value: Value, size: Size) -> VReg {
        match self.function.as_const(value) {
            Some(bits) if size.class() != VECTOR => self.repeated(bits, Scalar::I64, Size::Qword),
            _ => self.constant(constant_bytes(self.function, value), size),
        }
    }

    pub fn constant(&mut self, bytes: [u8; 64], size: Size) -> VReg {
        let program = &mut self.program;
        let register = *self.constants.entry((bytes, size.class())).or_insert_with(|| {
            let register = program.add_register(size.class());
            program.registers[register.vreg()] = Meaning::Constant(program.pool.len() as u32, size);
            program.pool.push(bytes);
            register
        });
        if let (Meaning::Constant(_, read), VECTOR) = (&mut program.registers[register.vreg()], size.class()) {
            (*read, program.widest) = (size.max(*read), size.max(program.widest));
        }
        register
    }

    /// The constant with `bits` in each lane.
    pub fn repeated(&mut self, bits: u64, lane: Scalar, size: Size) -> VReg {
        self.constant(std::array::from_fn(|at| bits.to_le_bytes()[at % lane.bytes() as usize]), size)
    }

    pub fn in_register(&mut self, value: Value, size: Size) -> Arg {
        Arg::Use(self.register(value), size)
    }

    /// The load, and the offset in it, from which the current instruction may read the value's first `bytes` itself.
    pub fn foldable_load(&self, mut value: Value, bytes: u32) -> Option<(Value, i32)> {
        while let Some(alias) = self.alias(value).filter(|_| self.function[value].op != Op::Extract(0)) {
            (self.facts[value].uses == 1).then_some(())?;
            value = alias;
        }
        (self.facts[value].uses == 1 && self.function.ty(value).bytes() >= bytes).then_some(())?;
        let mut offset = 0;
        if let Op::Extract(lane) = self.function[value].op {
            offset = i32::from(lane) * self.function.ty(value).bytes() as i32;
            value = self.function[value].args[0];
        }
        let load = &self.function[value];
        let is_plain = matches!(load.op, Op::Load(access) if !access.volatile) && load.args.len() == 1;
        (is_plain && self.facts[value].epoch == self.epoch).then_some((value, offset))
    }

    pub fn in_memory(&mut self, value: Value, bytes: u32) -> Option<Arg> {
        let (load, offset) = self.foldable_load(value, bytes)?;
        self.folded_load = Some(self.function[load].location);
        Some(Arg::Memory(self.address(self.function[load].args[0], offset)))
    }

    /// The value for an operand that may be memory, of which the instruction reads `bytes`.
    pub fn anywhere(&mut self, value: Value, size: Size, bytes: u32) -> Arg {
        self.in_memory(value, bytes).unwrap_or_else(|| Arg::Any(self.register(value), size))
    }

    /// How well the value suits an operand that may be memory.
    pub fn suits_memory(&self, value: Value, bytes: u32) -> u8 {
        match self.original(value) {
            _ if self.foldable_load(value, bytes).is_some() => 3,
            value if self.evex && self.is_broadcast_load(value) => 3,
            value if self.function[value].op.is_const() => 2,
            value => (self.facts[value].block != self.block).into(),
        }
    }

    fn is_broadcast_load(&self, value: Value) -> bool {
        let inst = &self.function[value];
        inst.op == Op::Splat && self.facts[value].uses == 1 && self.foldable_load(inst.args[0], 4).is_some()
    }

    /// How well the value suits an operand that is overwritten: best is one that dies here and that a loop carries.
    pub fn suits_overwriting(&self, value: Value) -> u8 {
        let value = self.original(value);
        let (facts, op) = (self.facts[value], &self.function[value].op);
        if op.is_const() {
            return 1;
        }
        let here = self.loops.of(self.block);
        let is_carried = matches!(op, Op::Param(_));
        match facts.asked_in {
            _ if self.loops.of(facts.block) != here => 0,
            None => 3 + u8::from(is_carried),
            Some(block) if block == self.block => 0,
            Some(block) => 2 + 2 * u8::from(is_carried && self.loops.of(block) != here),
        }
    }

    /// The operands of `value`, if it is this operation and in this block.
    pub fn nearby(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        let inst = &self.function[value];
        (inst.op == Op::Binary(op) && self.facts[value].block == self.block).then(|| (inst.args[0], inst.args[1]))
    }

    /// The value whose complement this is.
    pub fn complemented(&self, value: Value) -> Option<Value> {
        let (plain, ones) = self.nearby(value, BinaryOp::Xor)?;
        (self.function.as_signed(ones) == Some(-1)).then_some(plain)
    }
}

/// The choice for the type's lanes among those for 32 and for 64 bits.
pub fn by_lane<T: Copy>(choices: [T; 2], ty: Type) -> T {
    choices[usize::from(ty.scalar.bits() == 64)]
}
