//! Instructions on virtual registers, and the register allocator's view of them.
//!
//! The program is in SSA form. The allocator knows only what an instruction's [`Arg`]s say, so they must list every
//! register that it reads or writes.

use std::ops::Range;

use iced_x86::{Code, OpKind};
use oxcl_ir::Location;
use regalloc2::{Block, Inst, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::opcodes::Flag;

pub const GENERAL: RegClass = RegClass::Int;
/// Floats and vectors.
pub const VECTOR: RegClass = RegClass::Float;

pub const MASK: RegClass = RegClass::Vector;

pub const fn general(number: usize) -> PReg {
    PReg::new(number, GENERAL)
}

pub const RAX: PReg = general(0);
pub const RCX: PReg = general(1);
pub const RDX: PReg = general(2);
pub const ARGUMENTS: [PReg; 6] = [general(7), general(6), RDX, RCX, general(8), general(9)];
pub const CALLEE_SAVED: [PReg; 6] = [general(3), general(5), general(12), general(13), general(14), general(15)];

fn caller_saved_general() -> PRegSet {
    [0, 1, 2, 6, 7, 8, 9, 10, 11].into_iter().map(general).collect()
}

fn numbered(numbers: Range<usize>, class: RegClass) -> PRegSet {
    numbers.map(|number| PReg::new(number, class)).collect()
}

/// The vector registers that only AVX-512 has come last, as they need a longer encoding. Mask 0 cannot govern lanes.
pub fn registers(evex: bool) -> MachineEnv {
    let more_vectors = numbered(16..if evex { 32 } else { 16 }, VECTOR);
    let saved = CALLEE_SAVED.into_iter().filter(|&register| Some(register) != super::windows::FRAME_POINTER);
    MachineEnv {
        preferred_regs_by_class: [caller_saved_general(), numbered(0..16, VECTOR), numbered(1..8, MASK)],
        non_preferred_regs_by_class: [saved.collect(), more_vectors, PRegSet::empty()],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// Which part of a register an instruction names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    #[default]
    Xmm,
    Ymm,
    Zmm,
    Mask,
}

impl Size {
    pub fn class(self) -> RegClass {
        match self {
            Self::Xmm | Self::Ymm | Self::Zmm => VECTOR,
            Self::Mask => MASK,
            _ => GENERAL,
        }
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    /// The choice for this size among those for a narrower and a wider one. The emitter doubles an
    /// instruction for 32 bytes that names a register of 64.
    pub fn choose<T: Copy>(self, choices: [T; 2]) -> T {
        choices[usize::from(matches!(self, Self::Qword | Self::Ymm | Self::Zmm))]
    }

    /// The choice for this size among those for 16, 32 and 64 bytes.
    pub fn among<T: Copy>(self, choices: [T; 3]) -> T {
        choices[self as usize - Self::Xmm as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Base {
    Register(VReg),
    /// The function's slot.
    Scratch,
    /// An entry of the constant pool.
    Pool(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Base,
    pub index: Option<(VReg, Size)>,
    pub scale: u8,
    pub displacement: i32,
}

impl From<Base> for Address {
    fn from(base: Base) -> Self {
        Self { base, index: None, scale: 1, displacement: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    Def(VReg, Size),
    /// Written before the others are read.
    EarlyDef(VReg, Size),
    Use(VReg, Size),
    /// Read from a register, from its spill slot or from the constant pool.
    Any(VReg, Size),
    /// The first register takes the place of the second.
    Tied(VReg, VReg, Size),
    Memory(Address),
    /// One element, for every lane.
    Broadcast(Address),
    Immediate(OpKind, i64),
    /// The mask register that governs the lanes.
    Governing(VReg),
    /// The same, where lanes that are off become zero.
    Zeroing(VReg),
    /// Registers that the instruction does not name.
    FixedDef(VReg, PReg),
    FixedUse(VReg, PReg),
}

impl Arg {
    pub fn byte(bits: impl Into<i64>) -> Self {
        Self::Immediate(OpKind::Immediate8, bits.into())
    }

    pub fn definition(&self) -> Option<VReg> {
        match *self {
            Self::Def(register, _)
            | Self::EarlyDef(register, _)
            | Self::Tied(register, ..)
            | Self::FixedDef(register, _) => Some(register),
            _ => None,
        }
    }

    /// Of the register that it names.
    pub fn size(&self) -> Option<Size> {
        match *self {
            Self::Def(_, size)
            | Self::EarlyDef(_, size)
            | Self::Use(_, size)
            | Self::Any(_, size)
            | Self::Tied(.., size) => Some(size),
            _ => None,
        }
    }

    pub fn for_each_use(&mut self, mut visit: impl FnMut(&mut VReg)) {
        match self {
            Self::Use(register, _)
            | Self::Any(register, _)
            | Self::Tied(_, register, _)
            | Self::Governing(register)
            | Self::Zeroing(register)
            | Self::FixedUse(register, _) => visit(register),
            Self::Memory(address) | Self::Broadcast(address) => {
                if let Base::Register(base) = &mut address.base {
                    visit(base);
                }
                if let Some((index, _)) = &mut address.index {
                    visit(index);
                }
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain(Code),
    Locked(Code),
    /// `[result]`: the instruction with its result for all three operands, which reads nothing.
    Idiom(Code),
    /// `[result, address, temporary, mask]`
    Gather(Code),
    /// `[temporary, mask, operands...]`: a gather or scatter that uses up a copy of its mask register.
    Spread(Code),
    /// `[result, source]`: the whole register, unless both are the same.
    Copy,
    /// Defines the parameters.
    Entry,
    Call,
    Jump,
    Branch(Flag),
    Return,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub kind: Kind,
    pub args: SmallVec<[Arg; 4]>,
    pub location: Location,
}

impl Instruction {
    pub fn new(kind: Kind, args: &[Arg]) -> Self {
        Self { kind, args: args.into(), location: Location::default() }
    }
}

#[derive(Default)]
pub struct MachineBlock {
    pub params: Vec<VReg>,
    /// The last is a jump, branch or return.
    pub instructions: Vec<Instruction>,
    pub successors: SmallVec<[Block; 2]>,
    /// The arguments of a jump.
    pub passed: Vec<VReg>,
    pub cold: bool,
}

impl MachineBlock {
    /// Visits each register that the block reads, with the index of the instruction.
    pub fn for_each_use(&mut self, mut visit: impl FnMut(usize, &mut VReg)) {
        for (index, instruction) in self.instructions.iter_mut().enumerate() {
            instruction.args.iter_mut().for_each(|arg| arg.for_each_use(|register| visit(index, register)));
        }
        self.passed.iter_mut().for_each(|register| visit(self.instructions.len() - 1, register));
    }
}

/// What a virtual register stands for before [`super::constants::place`].
#[derive(Clone, Copy)]
pub enum Meaning {
    Itself,
    /// Only until the selector has ended.
    Same(VReg),
    /// An entry of the pool, of which this much is read.
    Constant(u32, Size),
}

/// A hot loop that holds no other.
#[derive(Clone)]
pub struct InnerLoop {
    /// The block that dominates its header.
    pub before: usize,
    pub blocks: Range<usize>,
}

#[derive(Default)]
pub struct Program {
    pub blocks: Vec<MachineBlock>,
    pub inner_loops: Vec<InnerLoop>,
    pub registers: Vec<Meaning>,
    pub pool: Vec<[u8; 64]>,
    pub scratch_bytes: u32,
    /// The largest vector register in use.
    pub widest: Size,
    pub evex: bool,
}

impl Program {
    pub fn add_register(&mut self, class: RegClass) -> VReg {
        self.registers.push(Meaning::Itself);
        VReg::new(self.registers.len() - 1, class)
    }
}

pub struct Allocatable<'a> {
    pub program: &'a Program,
    /// Each with its part of `operands`.
    pub instructions: Vec<(&'a Instruction, Range<usize>)>,
    operands: Vec<Operand>,
    ranges: Vec<InstRange>,
    predecessors: Vec<SmallVec<[Block; 2]>>,
}

impl<'a> Allocatable<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (mut instructions, mut operands, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        let mut predecessors = vec![SmallVec::new(); program.blocks.len()];
        for (index, block) in program.blocks.iter().enumerate() {
            let first = Inst::new(instructions.len());
            for instruction in &block.instructions {
                let start = operands.len();
                instruction.args.iter().for_each(|&arg| add_operands(arg, start, &mut operands));
                instructions.push((instruction, start..operands.len()));
            }
            ranges.push(InstRange::new(first, Inst::new(instructions.len())));
            block.successors.iter().for_each(|to| predecessors[to.index()].push(Block::new(index)));
        }
        Self { program, instructions, operands, ranges, predecessors }
    }
}

/// Lists the registers of `arg` in the order in which the emitter takes their allocations.
fn add_operands(mut arg: Arg, start: usize, operands: &mut Vec<Operand>) {
    match arg {
        Arg::Def(register, _) => operands.push(Operand::reg_def(register)),
        Arg::EarlyDef(register, _) => operands.push(Operand::reg_def_at_start(register)),
        Arg::Any(register, _) => operands.push(Operand::any_use(register)),
        Arg::Tied(new, old, _) => {
            operands.extend([Operand::reg_use(old), Operand::reg_reuse_def(new, operands.len() - start)]);
        }
        Arg::FixedDef(register, fixed) => operands.push(Operand::reg_fixed_def(register, fixed)),
        Arg::FixedUse(register, fixed) => operands.push(Operand::reg_fixed_use(register, fixed)),
        _ => arg.for_each_use(|register| operands.push(Operand::reg_use(*register))),
    }
}

impl regalloc2::Function for Allocatable<'_> {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.ranges.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.ranges[block.index()]
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.program.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.program.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.instructions[inst.index()].0.kind == Kind::Return
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.instructions[inst.index()].0.kind, Kind::Jump | Kind::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.program.blocks[block.index()].passed
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.instructions[inst.index()].1.clone()]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        let instruction = self.instructions[inst.index()].0;
        if instruction.kind != Kind::Call {
            return PRegSet::empty();
        }
        let mut clobbers = caller_saved_general() | numbered(0..32, VECTOR) | numbered(1..8, MASK);
        if let Some(Arg::FixedDef(_, result)) = instruction.args.last() {
            clobbers.remove(*result);
        }
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.program.registers.len()
    }

    /// In units of eight bytes.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.program.widest.bytes() as usize / 8 } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.program.blocks[block.index()].cold
    }
}
