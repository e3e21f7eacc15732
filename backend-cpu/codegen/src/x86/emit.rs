//! Encoding: the frame, the layout of blocks, jumps, and the constant pool.
//!
//! Needs the final allocation. Its moves leave the flags alone. The code has no relocations, and follows the System V
//! convention, but leaves the stack below its pointer alone. On Windows, `rbp` holds the frame's base for the unwinder.

use gimli::X86_64;
use gimli::write::{CallFrameInstruction as Rule, Expression};
use iced_x86::{Code, Encoder, IcedError, MemoryOperand, OpKind, Register};
use regalloc2::{Allocation, Block, Edit, Function, InstOrEdit, Output, PReg};
use smallvec::SmallVec;

use super::constants::repeats;
use super::embed::Lanewise;
use super::evex;
use super::machine::{Allocatable, Arg, Base, CALLEE_SAVED, GENERAL, Instruction, Kind, MASK, Size};
use super::opcodes::{self, Flag};
use super::windows::{FRAME_POINTER, UnwindInfo};
use crate::outline::Unwinding;
use crate::{Image, Outline};

const PAGE_BYTES: i64 = 4096;
const LOOP_ALIGNMENT: usize = 32;
const FRAME_ALIGNMENT: u32 = 64;
/// A test at the top of a loop is repeated at its bottom, in place of a jump, if it has no more instructions.
const LONGEST_REPEATED_TEST: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Register(Register),
    Memory(MemoryOperand),
    Pool(u32),
    Immediate(OpKind, i64),
    /// A mask register, and whether lanes that are off become zero.
    Mask(Register, bool),
}

impl Place {
    fn register(&self) -> Option<Register> {
        if let Self::Register(register) = *self { Some(register) } else { None }
    }
}

const RSP: Place = Place::Register(Register::RSP);

fn stack(offset: i64) -> Place {
    Place::Memory(MemoryOperand::with_base_displ_size(Register::RSP, offset, (offset != 0).into()))
}

fn named(register: PReg, size: Size) -> Register {
    let number = register.hw_enc() as u32;
    match size {
        // The high bytes of the first four registers come between.
        Size::Byte => Register::AL + if number < 4 { number } else { number + 4 },
        Size::Word => Register::AX + number,
        Size::Dword => Register::EAX + number,
        Size::Qword => Register::RAX + number,
        Size::Xmm => Register::XMM0 + number,
        Size::Ymm => Register::YMM0 + number,
        Size::Zmm => Register::ZMM0 + number,
        Size::Mask => Register::K0 + number,
    }
}

/// From the stack pointer up, which is aligned: the scratch slot, the spill slots, and the old stack pointer.
struct Frame {
    saved: Vec<PReg>,
    spills: i64,
    /// Zero for a function that needs no frame.
    bytes: i64,
}

/// Four bytes that must come to hold the distance from `from` to something whose place is not known yet.
struct Reference {
    at: usize,
    from: usize,
    to: usize,
}

struct Emitter<'a> {
    view: &'a Allocatable<'a>,
    allocation: &'a Output,
    frame: Frame,
    encoder: Encoder,
    length: usize,
    /// Where each block leads once blocks that only jump are skipped.
    forwards: Vec<Block>,
    starts: Vec<Option<usize>>,
    to_blocks: Vec<Reference>,
    /// Each with the bytes that are read of its entry.
    to_pool: Vec<(usize, Reference)>,
    outline: Outline,
    unwind_info: UnwindInfo,
}

pub fn emit(view: &Allocatable, allocation: &Output) -> Result<Image, IcedError> {
    let program = view.program;
    let mut emitter = Emitter {
        view,
        allocation,
        frame: Frame::new(view, allocation),
        encoder: Encoder::try_with_capacity(64, 6 * view.instructions.len())?,
        length: 0,
        forwards: forwards(view, allocation),
        starts: vec![None; program.blocks.len()],
        to_blocks: Vec::new(),
        to_pool: Vec::new(),
        outline: Outline::default(),
        unwind_info: UnwindInfo::default(),
    };
    let mut order: Vec<_> =
        (0..program.blocks.len()).filter(|&block| emitter.forwards[block].index() == block).collect();
    order.sort_by_key(|&block| program.blocks[block].cold);
    let mut heads_loop = vec![false; program.blocks.len()];
    program.inner_loops.iter().for_each(|inner| heads_loop[inner.blocks.start] = true);
    for (position, &block) in order.iter().enumerate() {
        if heads_loop[block] {
            emitter.align();
        }
        emitter.block(Block::new(block), order.get(position + 1).map(|&next| Block::new(next)))?;
    }
    Ok(emitter.finish())
}

fn forwards(view: &Allocatable, allocation: &Output) -> Vec<Block> {
    let blocks = &view.program.blocks;
    let mut forwards: Vec<_> = (0..blocks.len()).map(Block::new).collect();
    let resolve = |forwards: &[Block], mut block: Block| {
        while forwards[block.index()] != block {
            block = forwards[block.index()];
        }
        block
    };
    for (index, block) in blocks.iter().enumerate().rev() {
        if let [to] = block.successors[..]
            && allocation.block_insts_and_edits(view, Block::new(index)).nth(1).is_none()
        {
            forwards[index] = resolve(&forwards, to);
        }
    }
    (0..blocks.len()).map(|block| resolve(&forwards, Block::new(block))).collect()
}

impl Frame {
    fn new(view: &Allocatable, allocation: &Output) -> Self {
        let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
        let written: regalloc2::PRegSet =
            allocation.allocs.iter().chain(moved).filter_map(|place| place.as_reg()).collect();
        let spills = i64::from(view.program.scratch_bytes.next_multiple_of(FRAME_ALIGNMENT));
        let bytes = spills + 8 * allocation.num_spillslots as i64;
        let calls = view.instructions.iter().any(|(instruction, _)| instruction.kind == Kind::Call);
        let bytes = if bytes > 0 || calls { bytes + 8 } else { 0 };
        let is_saved = |&register: &PReg| written.contains(register) || bytes > 0 && Some(register) == FRAME_POINTER;
        Self { saved: CALLEE_SAVED.into_iter().filter(is_saved).collect(), spills, bytes }
    }
}

impl Emitter<'_> {
    fn finish(mut self) -> Image {
        let mut bytes = self.encoder.take_buffer();
        let point = |bytes: &mut [u8], reference: &Reference, to: usize| {
            bytes[reference.at..][..4].copy_from_slice(&(to.wrapping_sub(reference.from) as u32).to_le_bytes());
        };
        self.to_blocks.iter().for_each(|jump| point(&mut bytes, jump, self.starts[jump.to].unwrap_or_default()));
        // The pool holds only what is read. The widest come first, so that all are aligned without gaps.
        self.to_pool.sort_unstable_by_key(|(read, reference)| (std::cmp::Reverse(*read), reference.to));
        for readers in self.to_pool.chunk_by(|a, b| (a.0, a.1.to) == (b.0, b.1.to)) {
            let (read, entry) = (readers[0].0, readers[0].1.to);
            let start = bytes.len().next_multiple_of(read);
            bytes.resize(start, 0xcc);
            bytes.extend(&self.view.program.pool[entry][..read]);
            readers.iter().for_each(|(_, reference)| point(&mut bytes, reference, start));
        }
        // The return address and the saved registers lie above the frame.
        let frame_bytes = self.frame.bytes as u32 + 8 * self.frame.saved.len() as u32 + 8 + FRAME_ALIGNMENT;
        let windows_unwind_info = if cfg!(windows) { self.unwind_info.encode() } else { Vec::new() };
        let outline = Outline { code_bytes: self.length as u32, ..self.outline };
        Image { bytes, frame_bytes, outline, windows_unwind_info }
    }

    fn align(&mut self) {
        while let padding @ 1.. = (self.length.next_multiple_of(LOOP_ALIGNMENT) - self.length).min(8) {
            let nop: &[u8] = match padding {
                1 => &[0x90],
                2 => &[0x66, 0x90],
                3 => &[0x0f, 0x1f, 0x00],
                4..8 => &[0x0f, 0x1f, 0x40, 0x00],
                _ => &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
            };
            nop.iter().for_each(|&byte| self.encoder.write_u8(byte));
            self.length += nop.len();
        }
    }

    fn block(&mut self, block: Block, next: Option<Block>) -> Result<(), IcedError> {
        self.starts[block.index()] = Some(self.length);
        if block.index() == 0 {
            self.prologue()?;
        }
        self.body(block, next)
    }

    fn is_short_test(&self, block: Block) -> bool {
        let mut steps = self.allocation.block_insts_and_edits(self.view, block);
        self.view.block_succs(block).len() == 2 && steps.nth(LONGEST_REPEATED_TEST).is_none()
    }

    fn body(&mut self, block: Block, next: Option<Block>) -> Result<(), IcedError> {
        let successors: SmallVec<[_; 2]> =
            self.view.block_succs(block).iter().map(|to| self.forwards[to.index()]).collect();
        for step in self.allocation.block_insts_and_edits(self.view, block) {
            let inst = match step {
                InstOrEdit::Inst(inst) => inst,
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    self.copy(from, to)?;
                    continue;
                }
            };
            let instruction = self.view.instructions[inst.index()].0;
            self.outline.locate(self.length as u32, instruction.location);
            match (instruction.kind, &successors[..]) {
                (Kind::Jump, &[to]) if self.starts[to.index()].is_some() && self.is_short_test(to) => {
                    self.body(to, next)?
                }
                (Kind::Jump, &[to]) => self.jump_unless_next(to, next)?,
                (Kind::Branch(flag), &[then, otherwise]) => {
                    let closes_loop = |to: Block| self.starts[to.index()].is_some();
                    let invert = Some(then) == next || closes_loop(otherwise) && !closes_loop(then);
                    let (flag, taken, other) =
                        if invert { (flag.opposite(), otherwise, then) } else { (flag, then, otherwise) };
                    self.jump(Some(flag), taken)?;
                    self.jump_unless_next(other, next)?;
                }
                (Kind::Copy, _) if let &[to, from] = self.allocation.inst_allocs(inst) => {
                    if from != to {
                        self.copy(from, to)?;
                    }
                }
                _ => self.instruction(instruction, self.allocation.inst_allocs(inst))?,
            }
        }
        Ok(())
    }

    fn jump_unless_next(&mut self, to: Block, next: Option<Block>) -> Result<(), IcedError> {
        if Some(to) == next { Ok(()) } else { self.jump(None, to) }
    }

    fn jump(&mut self, flag: Option<Flag>, to: Block) -> Result<(), IcedError> {
        let codes = flag.map(Flag::codes);
        let (short, near) =
            codes.map_or((Code::Jmp_rel8_64, Code::Jmp_rel32_64), |codes| (codes.short_jump, codes.jump));
        let close = self.starts[to.index()].filter(|start| self.length + 2 - start <= 128);
        let jump =
            iced_x86::Instruction::with_branch(if close.is_some() { short } else { near }, close.unwrap_or(0) as u64)?;
        self.length += self.encoder.encode(&jump, self.length as u64)?;
        if close.is_none() {
            self.to_blocks.push(Reference { at: self.length - 4, from: self.length, to: to.index() });
        }
        Ok(())
    }

    fn prologue(&mut self) -> Result<(), IcedError> {
        let (mut rules, mut pushed) = (Vec::new(), 8);
        for register in self.frame.saved.clone() {
            self.encode(Code::Push_r64, &[Place::Register(named(register, Size::Qword))])?;
            self.unwind_info.pushed(register, self.length);
            pushed += 8;
            // Of the registers that are saved, DWARF numbers this one alone in its own way.
            let number = if register.hw_enc() == 5 { X86_64::RBP } else { gimli::Register(register.hw_enc() as u16) };
            rules.extend([Rule::CfaOffset(pushed), Rule::Offset(number, -pushed)].map(|it| (self.length as u32, it)));
        }
        if self.frame.bytes > 0 {
            if let Some(register) = FRAME_POINTER {
                self.encode(Code::Mov_r64_rm64, &[Place::Register(named(register, Size::Qword)), RSP])?;
                self.unwind_info.set_frame_pointer(register, self.length);
            }
            self.encode(Code::Mov_r64_rm64, &[Place::Register(Register::RAX), RSP])?;
            rules.push((self.length as u32, Rule::CfaRegister(X86_64::RAX)));
            self.open_frame()?;
            let mut caller = Expression::new();
            caller.op_breg(X86_64::RSP, self.frame.bytes - 8);
            caller.op_deref();
            caller.op_plus_uconst(pushed as u64);
            rules.push((self.length as u32, Rule::CfaExpression(caller)));
        }
        self.outline.unwinding = Some(Unwinding::X86(rules));
        Ok(())
    }

    /// Needs the old stack pointer in `rax`.
    fn open_frame(&mut self) -> Result<(), IcedError> {
        let (old, mut left) = (Place::Register(Register::RAX), self.frame.bytes);
        // Every page is touched in turn, so that the frame cannot reach past a guard page.
        while let step @ 1.. = left.min(PAGE_BYTES / 2) {
            self.encode(Code::Sub_rm64_imm32, &[RSP, Place::Immediate(OpKind::Immediate32to64, step)])?;
            left -= step;
            if left > 0 {
                self.encode(Code::Mov_rm64_r64, &[stack(0), old])?;
            }
        }
        self.encode(
            Code::And_rm64_imm8,
            &[RSP, Place::Immediate(OpKind::Immediate8to64, -i64::from(FRAME_ALIGNMENT))],
        )?;
        self.encode(Code::Mov_rm64_r64, &[stack(self.frame.bytes - 8), old])
    }

    fn epilogue(&mut self) -> Result<(), IcedError> {
        self.clear_upper_halves()?;
        if self.frame.bytes > 0 {
            self.encode(Code::Mov_r64_rm64, &[RSP, stack(self.frame.bytes - 8)])?;
        }
        for register in self.frame.saved.clone().into_iter().rev() {
            self.encode(Code::Pop_r64, &[Place::Register(named(register, Size::Qword))])?;
        }
        self.encode(Code::Retnq, &[])
    }

    /// Other code may use SSE, which is slow until this has run.
    fn clear_upper_halves(&mut self) -> Result<(), IcedError> {
        if self.view.program.widest > Size::Xmm { self.encode(Code::VEX_Vzeroupper, &[]) } else { Ok(()) }
    }

    fn place(&self, allocation: Allocation, size: Size) -> Place {
        match allocation.as_reg() {
            Some(register) => Place::Register(named(register, size)),
            None => stack(self.frame.spills + 8 * allocation.index() as i64),
        }
    }

    fn copy(&mut self, from: Allocation, to: Allocation) -> Result<(), IcedError> {
        let vector = self.view.program.widest;
        let (size, [load, store]) = match from.as_reg().or(to.as_reg()).map(PReg::class) {
            Some(GENERAL) => (Size::Qword, [Code::Mov_r64_rm64, Code::Mov_rm64_r64]),
            Some(MASK) => (Size::Mask, [Code::VEX_Kmovw_kr_km16, Code::VEX_Kmovw_m16_kr]),
            _ => (vector, [opcodes::LOAD, opcodes::STORE].map(|codes| vector.choose(codes))),
        };
        self.encode(if to.is_reg() { load } else { store }, &[self.place(to, size), self.place(from, size)])
    }

    fn instruction(&mut self, instruction: &Instruction, allocations: &[Allocation]) -> Result<(), IcedError> {
        let mut allocations = allocations.iter().copied();
        let mut places: SmallVec<[Place; 4]> =
            instruction.args.iter().filter_map(|arg| self.resolve(arg, &mut allocations)).collect();
        match instruction.kind {
            Kind::Plain(code) => {
                if opcodes::ROL.contains(&code) {
                    places.push(Place::Register(Register::CL));
                }
                self.encode(code, &places)
            }
            Kind::Locked(code) => {
                self.encoder.write_u8(0xf0);
                self.length += 1;
                self.encode(code, &places)
            }
            Kind::Idiom(code) => self.encode(code, &[places[0]; 3]),
            Kind::Gather(code) => {
                let size = self.clear_result(places[0])?;
                self.encode(size.choose(opcodes::LOAD), &places[2..])?;
                self.encode(code, &places[..3])
            }
            Kind::Spread(code) => {
                self.clear_result(places[2])?;
                self.encode(Code::VEX_Kmovw_kr_km16, &places[..2])?;
                places.extend(places[0].register().map(|mask| Place::Mask(mask, false)));
                self.encode(code, &places[2..])
            }
            Kind::Call => {
                self.clear_upper_halves()?;
                self.encode(Code::Call_rm64, &places)
            }
            Kind::Return => self.epilogue(),
            Kind::Entry | Kind::Copy | Kind::Jump | Kind::Branch(_) => Ok(()),
        }
    }

    /// Lanes that are off keep a gather's old result, which it would otherwise wait for. Gives the result's size.
    fn clear_result(&mut self, result: Place) -> Result<Size, IcedError> {
        let size = if result.register() >= Some(Register::YMM0) { Size::Ymm } else { Size::Xmm };
        if result.register().is_some() {
            self.encode(size.choose(opcodes::PXOR), &[result; 3])?;
        }
        Ok(size)
    }

    /// Takes the allocations of `arg`, and gives its place if the encoding names it.
    fn resolve(&self, arg: &Arg, allocations: &mut impl Iterator<Item = Allocation>) -> Option<Place> {
        let mut register = |size| allocations.next()?.as_reg().map(|register| named(register, size));
        match *arg {
            Arg::Def(_, size) | Arg::EarlyDef(_, size) | Arg::Use(_, size) | Arg::Any(_, size) => {
                Some(self.place(allocations.next()?, size))
            }
            Arg::Tied(.., size) => Some(self.place(allocations.nth(1)?, size)),
            Arg::Immediate(kind, number) => Some(Place::Immediate(kind, number)),
            Arg::Governing(_) | Arg::Zeroing(_) => {
                Some(Place::Mask(register(Size::Mask)?, matches!(arg, Arg::Zeroing(_))))
            }
            Arg::FixedDef(..) | Arg::FixedUse(..) => allocations.next().and(None),
            Arg::Memory(address) | Arg::Broadcast(address) => {
                let base = match address.base {
                    Base::Register(_) => register(Size::Qword)?,
                    Base::Scratch => Register::RSP,
                    Base::Pool(entry) => return Some(Place::Pool(entry)),
                };
                let index = address.index.and_then(|(_, size)| register(size)).unwrap_or_default();
                let (scale, displacement) = (address.scale.into(), address.displacement.into());
                let size = u32::from(displacement != 0);
                let memory = MemoryOperand::with_base_index_scale_displ_size(base, index, scale, displacement, size);
                Some(Place::Memory(MemoryOperand { is_broadcast: matches!(arg, Arg::Broadcast(_)), ..memory }))
            }
        }
    }

    fn encode(&mut self, code: Code, places: &[Place]) -> Result<(), IcedError> {
        let registers = || places.iter().filter_map(Place::register);
        let doubled = registers().any(|register| (Register::ZMM0..=Register::ZMM31).contains(&register));
        let is_upper = |register| {
            (Register::XMM16..=Register::XMM31).contains(&register)
                || (Register::YMM16..=Register::YMM31).contains(&register)
        };
        let code = if doubled || registers().any(is_upper) { evex::counterpart(code, doubled) } else { code };
        let (mut instruction, mut pool_entry) = (iced_x86::Instruction::with(code), None);
        for (operand, &place) in (0..).zip(places) {
            let memory = match place {
                Place::Register(register) => {
                    instruction.try_set_op_register(operand, register)?;
                    continue;
                }
                Place::Immediate(kind, number) => {
                    instruction.try_set_op_kind(operand, kind)?;
                    instruction.try_set_immediate_i64(operand, number)?;
                    continue;
                }
                Place::Mask(mask, zeroes) => {
                    instruction.set_op_mask(mask);
                    instruction.set_zeroing_masking(zeroes);
                    continue;
                }
                Place::Memory(memory) => memory,
                Place::Pool(entry) => {
                    pool_entry = Some(entry as usize);
                    let constant = &self.view.program.pool[entry as usize];
                    let is_broadcast =
                        Lanewise::of(code).is_some_and(|form| repeats(&constant[..form.bytes], form.lane_bytes));
                    MemoryOperand { is_broadcast, ..MemoryOperand::with_base_displ_size(Register::RIP, 0, 8) }
                }
            };
            instruction.try_set_op_kind(operand, OpKind::Memory)?;
            instruction.set_memory_base(memory.base);
            instruction.set_memory_index(memory.index);
            instruction.set_memory_index_scale(memory.scale);
            instruction.set_memory_displacement64(memory.displacement as u64);
            instruction.set_memory_displ_size(memory.displ_size);
            instruction.set_is_broadcast(memory.is_broadcast);
        }
        let start = self.length;
        self.length += self.encoder.encode(&instruction, start as u64)?;
        if let Some(to) = pool_entry {
            let at = start + self.encoder.get_constant_offsets().displacement_offset();
            self.to_pool.push((instruction.memory_size().size(), Reference { at, from: self.length, to }));
        }
        Ok(())
    }
}
