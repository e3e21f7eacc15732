//! Decides where each use of a constant finds it.
//!
//! The register allocator cannot remake a value, so it would spill a constant that lives long. A constant is therefore
//! a memory operand, or is made just before its use, unless an inner loop has a register to spare for it.
//!
//! Needs the selector's program, and leaves none of its [`Meaning`]s in use. Nothing that it inserts changes the flags,
//! so it may come between a test and its branch.

use std::ops::Range;

use iced_x86::{Code, OpKind};
use regalloc2::VReg;
use rustc_hash::FxHashMap;

use super::machine::{Arg, Base, GENERAL, InnerLoop, Instruction, Kind, MASK, MachineBlock, Meaning, Program, Size};
use super::opcodes;

/// For how many instructions a constant's register serves further uses: enough for the pieces of one operation.
const REUSE_DISTANCE: usize = 4;

pub fn place(program: &mut Program) {
    let mut blocks = std::mem::take(&mut program.blocks);
    for inner in program.inner_loops.clone() {
        hoist(program, &mut blocks, inner);
    }
    for block in &mut blocks {
        make_nearby(program, block);
    }
    program.blocks = blocks;
}

/// Whether every lane of this size is the same.
pub fn repeats(bytes: &[u8], lane_bytes: usize) -> bool {
    bytes.chunks(lane_bytes).all(|lane| lane == &bytes[..lane_bytes])
}

/// A new register, and the instruction that puts the constant there without changing the flags.
fn make(program: &mut Program, constant: VReg) -> Option<(VReg, Instruction)> {
    let Meaning::Constant(entry, size) = program.registers[constant.vreg()] else { return None };
    let (register, bytes) = (program.add_register(size.class()), program.pool[entry as usize]);
    let plain = |code, size, source| Instruction::new(Kind::Plain(code), &[Arg::Def(register, size), source]);
    let number = bytes.first_chunk().map_or(0, |&bytes| i64::from_le_bytes(bytes));
    let instruction = match size.class() {
        GENERAL if u32::try_from(number).is_ok() => {
            plain(Code::Mov_r32_imm32, Size::Dword, Arg::Immediate(OpKind::Immediate32, number))
        }
        GENERAL => plain(Code::Mov_r64_imm64, size, Arg::Immediate(OpKind::Immediate64, number)),
        MASK => plain(Code::VEX_Kmovw_kr_km16, size, Arg::Memory(Base::Pool(entry).into())),
        _ if bytes == [0; 64] => Instruction::new(Kind::Idiom(opcodes::PXOR[0]), &[Arg::Def(register, Size::Xmm)]),
        _ if bytes == [0xff; 64] && !program.evex => {
            Instruction::new(Kind::Idiom(size.choose(opcodes::PCMPEQ[0])), &[Arg::Def(register, size)])
        }
        _ if size == Size::Zmm
            && let Some(log) = [2, 3].into_iter().find(|log| repeats(&bytes, 1 << log)) =>
        {
            plain(size.choose(opcodes::BROADCAST[log]), size, Arg::Memory(Base::Pool(entry).into()))
        }
        _ => plain(size.choose(opcodes::LOAD), size, Arg::Memory(Base::Pool(entry).into())),
    };
    Some((register, instruction))
}

fn make_nearby(program: &mut Program, block: &mut MachineBlock) {
    let mut recent = FxHashMap::<VReg, (VReg, usize)>::default();
    let mut placed = Vec::with_capacity(block.instructions.len() + 8);
    for (index, mut instruction) in std::mem::take(&mut block.instructions).into_iter().enumerate() {
        let mut fresh = |program: &mut Program, register: &mut VReg| {
            if let Some((new, made)) = make(program, *register) {
                *register = new;
                placed.push(made);
            }
        };
        if instruction.kind == Kind::Jump {
            block.passed.iter_mut().for_each(|register| fresh(program, register));
        }
        for arg in &mut instruction.args {
            match arg {
                Arg::Tied(_, register, _) | Arg::FixedUse(register, _) => fresh(program, register),
                Arg::Any(register, _) if let Meaning::Constant(entry, _) = program.registers[register.vreg()] => {
                    *arg = Arg::Memory(Base::Pool(entry).into());
                }
                _ => arg.for_each_use(|register| {
                    let constant = *register;
                    if matches!(program.registers[constant.vreg()], Meaning::Constant(..)) {
                        match recent.get(&constant) {
                            Some(&(made, used)) if index - used <= REUSE_DISTANCE => *register = made,
                            _ => fresh(program, register),
                        }
                        recent.insert(constant, (*register, index));
                    }
                }),
            }
        }
        placed.push(instruction);
    }
    block.instructions = placed;
}

/// Makes the loop's most used constants before it, as far as registers are free.
fn hoist(program: &mut Program, blocks: &mut [MachineBlock], inner: InnerLoop) {
    let mut hot: Vec<_> = blocks[inner.blocks].iter_mut().filter(|block| !block.cold).collect();
    let mut gains = FxHashMap::<VReg, u32>::default();
    for instruction in hot.iter_mut().flat_map(|block| &mut block.instructions) {
        if instruction.kind == Kind::Call {
            return;
        }
        for arg in instruction.args.iter_mut().filter(|arg| !matches!(arg, Arg::Tied(..) | Arg::FixedUse(..))) {
            // A memory operand costs a load, any other an instruction too.
            let gain = if matches!(arg, Arg::Any(..)) { 1 } else { 2 };
            arg.for_each_use(|register| {
                if matches!(program.registers[register.vreg()], Meaning::Constant(..)) {
                    *gains.entry(*register).or_default() += gain;
                }
            });
        }
    }
    let mut candidates: Vec<_> = gains.into_iter().collect();
    candidates.sort_by_key(|&(constant, gain)| (std::cmp::Reverse(gain), constant));
    let (mut busy, mut homes, mut made) = (pressure(program, &mut hot), FxHashMap::default(), Vec::new());
    // One register of each class is left for the allocator's copies.
    let budget = [13, if program.evex { 31 } else { 15 }, 6];
    for (constant, _) in candidates {
        let class = constant.class() as usize;
        if busy[class] < budget[class]
            && let Some((home, instruction)) = make(program, constant)
        {
            busy[class] += 1;
            homes.insert(constant, home);
            made.push(instruction);
        }
    }
    for block in hot {
        block.for_each_use(|_, register| *register = homes.get(register).copied().unwrap_or(*register));
    }
    let before = &mut blocks[inner.before].instructions;
    before.splice(before.len() - 1..before.len() - 1, made);
}

/// The most registers of each class that the loop's blocks keep busy at once, taken as one straight run.
fn pressure(program: &Program, blocks: &mut [&mut MachineBlock]) -> [i32; 3] {
    let mut lives = FxHashMap::<VReg, Range<usize>>::default();
    let mut start = 0;
    for block in blocks {
        lives.extend(block.params.iter().map(|&param| (param, start..start)));
        for (index, instruction) in block.instructions.iter().enumerate() {
            let at = start + index;
            lives.extend(instruction.args.iter().filter_map(Arg::definition).map(|defined| (defined, at..at + 1)));
        }
        block.for_each_use(|index, register| {
            if !matches!(program.registers[register.vreg()], Meaning::Constant(..)) {
                let life = lives.entry(*register).or_insert(0..usize::MAX);
                life.end = life.end.max(start + index);
            }
        });
        start += block.instructions.len();
    }
    let mut changes = vec![[0; 3]; start + 1];
    for (register, life) in lives {
        changes[life.start][register.class() as usize] += 1;
        changes[life.end.min(start)][register.class() as usize] -= 1;
    }
    [0, 1, 2].map(|class| {
        let counts = changes.iter().scan(0, |live, change| {
            *live += change[class];
            Some(*live)
        });
        counts.max().unwrap_or(0)
    })
}
