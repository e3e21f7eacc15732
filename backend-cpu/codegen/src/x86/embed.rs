//! Folds broadcasts and blends into the instructions that AVX-512 lets do them on the way.
//!
//! A broadcast from memory with one user becomes that user's operand. An operation whose only user is a blend takes the
//! blend's place, under its mask. Either way an instruction moves down its block, which SSA form allows as long as it
//! passes nothing that may write memory. Float exceptions are masked, so the lanes that are skipped cannot be missed.

use iced_x86::Code;
use regalloc2::VReg;
use rustc_hash::FxHashMap;

use super::machine::{Arg, GENERAL, Instruction, Kind, Program, Size};
use super::{evex, opcodes};

/// In instructions. Moving one further would keep its operands in registers for too long.
const FARTHEST_MOVE: usize = 24;

/// An instruction's EVEX encoding, where that can broadcast its memory operand.
#[derive(Clone, Copy)]
pub struct Lanewise {
    code: Code,
    /// Of the whole operand, and of the element that may be broadcast in its place.
    pub bytes: usize,
    pub lane_bytes: usize,
}

impl Lanewise {
    pub fn of(code: Code) -> Option<Self> {
        let mut instruction = iced_x86::Instruction::with(code);
        let bytes = instruction.memory_size().size();
        instruction.set_is_broadcast(true);
        let lane_bytes = instruction.memory_size().size();
        (lane_bytes > 0).then_some(Self { code, bytes, lane_bytes })
    }

    fn for_instruction(instruction: &Instruction) -> Option<Self> {
        let Kind::Plain(code) = instruction.kind else { return None };
        Self::of(evex::counterpart(code, instruction.args.iter().any(|arg| arg.size() == Some(Size::Zmm))))
    }
}

/// The instructions of a block so far.
struct Folder<'a> {
    uses: &'a [u32],
    placed: Vec<Option<Instruction>>,
    /// Those that have a single user and may still move down to it, by their result.
    movable: FxHashMap<VReg, usize>,
}

pub fn fold(program: &mut Program) {
    let (blocks, mut uses) = (&mut program.blocks, vec![0; program.registers.len()]);
    blocks.iter_mut().for_each(|block| block.for_each_use(|_, register| uses[register.vreg()] += 1));
    for block in blocks {
        let mut folder = Folder { uses: &uses, placed: Vec::new(), movable: FxHashMap::default() };
        block.instructions.drain(..).for_each(|instruction| folder.add(instruction));
        block.instructions.extend(folder.placed.into_iter().flatten());
    }
}

impl Folder<'_> {
    fn add(&mut self, instruction: Instruction) {
        let mut instruction = self.merged(&instruction).unwrap_or(instruction);
        self.embed_broadcast(&mut instruction);
        let has_memory = instruction.args.iter().any(|arg| matches!(arg, Arg::Memory(_)));
        match (instruction.kind, instruction.args.first().and_then(Arg::definition)) {
            (Kind::Plain(_), Some(result)) if result.class() != GENERAL && self.uses[result.vreg()] == 1 => {
                self.movable.insert(result, self.placed.len());
            }
            (Kind::Plain(_) | Kind::Idiom(_) | Kind::Copy, result) if result.is_some() || !has_memory => {}
            _ => self.movable.clear(),
        }
        self.placed.push(Some(instruction));
    }

    fn source_of(&self, register: VReg) -> Option<(usize, &Instruction)> {
        let index = *self.movable.get(&register).filter(|&&index| self.placed.len() - index <= FARTHEST_MOVE)?;
        Some((index, self.placed[index].as_ref()?))
    }

    fn embed_broadcast(&mut self, user: &mut Instruction) -> Option<()> {
        let (at, register) = (user.args.iter().enumerate())
            .find_map(|(at, arg)| if let Arg::Any(register, _) = *arg { Some((at, register)) } else { None })?;
        let (index, source) = self.source_of(register)?;
        let [Arg::Def(_, size), Arg::Memory(address)] = source.args[..] else { return None };
        let form = Lanewise::for_instruction(user).filter(|form| form.bytes <= size.bytes() as usize)?;
        let broadcast = size.choose(opcodes::BROADCAST[form.lane_bytes.ilog2() as usize]);
        let location = source.location;
        (source.kind == Kind::Plain(broadcast)).then(|| {
            user.location = location;
            (user.kind, user.args[at], self.placed[index]) = (Kind::Plain(form.code), Arg::Broadcast(address), None);
        })
    }

    /// The operation that feeds a blend or a zeroing move, doing that too.
    fn merged(&mut self, blend: &Instruction) -> Option<Instruction> {
        let (result, size, kept, taken, mask, codes) = match blend.args[..] {
            [Arg::Def(result, size), Arg::Use(kept, _), Arg::Any(taken, _), mask @ Arg::Governing(_)] => {
                (result, size, Some(kept), taken, mask, &evex::BLENDM[..])
            }
            [Arg::Def(result, size), Arg::Any(taken, _), mask @ Arg::Zeroing(_)] => {
                (result, size, None, taken, mask, &evex::LOAD[2..])
            }
            _ => return None,
        };
        let lane_bytes = 4 << codes.iter().position(|codes| blend.kind == Kind::Plain(size.among(*codes)))?;
        let (index, source) = self.source_of(taken)?;
        // A mask's bit governs a lane of the result. That is as wide as the operand's if the whole is, but for the
        // conversions that fill half of 16 bytes.
        let fits = |form: &Lanewise| (form.bytes, form.lane_bytes) == (size.bytes() as usize, lane_bytes);
        let form = Lanewise::for_instruction(source).filter(fits).filter(|_| size != Size::Xmm)?;
        let is_masked = source.args.iter().any(|arg| matches!(arg, Arg::Governing(_) | Arg::Zeroing(_)));
        let overwritten = match source.args[0] {
            first if is_masked || first.size() != Some(size) => return None,
            Arg::Def(..) => kept,
            Arg::Tied(_, old, _) if kept.is_none_or(|kept| kept == old) => Some(old),
            _ => return None,
        };
        let mut merged = self.placed[index].take()?;
        merged.kind = Kind::Plain(form.code);
        merged.args[0] = overwritten.map_or(Arg::Def(result, size), |old| Arg::Tied(result, old, size));
        merged.args.push(mask);
        Some(merged)
    }
}
