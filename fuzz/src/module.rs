//! Changes to SPIR-V modules, by the word and by the instruction.

use fastrand::Rng;

use crate::corpus::{change_count, pick};

const HEADER_BYTES: usize = 20;
const EDGES: [u32; 14] = [0, 1, 2, 3, 4, 8, 16, 63, 64, 65, 0xffff, 1 << 28, 1 << 31, u32::MAX];

#[derive(Clone)]
struct Instruction {
    opcode: u32,
    operands: Vec<u32>,
}

fn instructions(module: &[u8]) -> Vec<Instruction> {
    let mut words = module[HEADER_BYTES..].as_chunks().0.iter().map(|&chunk| u32::from_le_bytes(chunk));
    let next = || {
        let first = words.next()?;
        Some(Instruction {
            opcode: first & 0xffff,
            operands: words.by_ref().take((first >> 16) as usize - 1).collect(),
        })
    };
    std::iter::from_fn(next).collect()
}

pub fn mutate(random: &mut Rng, samples: &[Vec<u8>]) -> Vec<u8> {
    let sample = pick(random, samples);
    let (mut list, donor) = (instructions(sample), instructions(pick(random, samples).as_slice()));
    for _ in 0..change_count(random) {
        change(random, &mut list, &donor);
    }
    let words = list.iter().flat_map(|Instruction { opcode, operands }| {
        [opcode | (operands.len() as u32 + 1) << 16].into_iter().chain(operands.iter().copied())
    });
    let mut module: Vec<_> = sample[..HEADER_BYTES].iter().copied().chain(words.flat_map(u32::to_le_bytes)).collect();
    let at = random.usize(..module.len());
    match random.u8(..40) {
        0 => module.truncate(at),
        1 | 2 => module[at] = random.u8(..),
        _ => {}
    }
    module
}

fn change(random: &mut Rng, list: &mut Vec<Instruction>, donor: &[Instruction]) {
    let (at, elsewhere) = (random.usize(..list.len()), random.usize(..list.len()));
    match random.u8(..20) {
        0 if list.len() > 1 => drop(list.remove(at)),
        1 => list.insert(elsewhere, list[at].clone()),
        2 => list.swap(at, elsewhere),
        3 => list.swap(at, at.saturating_sub(random.usize(1..4))),
        4 => list.insert(at, pick(random, donor).clone()),
        5 => list[at].opcode = pick(random, donor).opcode,
        // Related operations have neighbouring numbers.
        6 | 7 => list[at].opcode = list[at].opcode.saturating_add_signed(random.i32(-6..=6)) & 0xffff,
        8 | 9 => {
            let candidates =
                std::iter::repeat_with(|| if random.u8(..8) == 0 { random.u32(..7000) } else { random.u32(..404) });
            list[at].opcode = candidates.filter_map(spirv::Op::from_u32).next().expect("the search has no end") as u32;
        }
        10 => drop(list[at].operands.pop()),
        11 => {
            let word = operand(random, list, at, list[at].operands.len());
            list[at].operands.push(word);
        }
        _ if !list[at].operands.is_empty() => {
            let place = random.usize(..list[at].operands.len());
            list[at].operands[place] = operand(random, list, at, place);
        }
        _ => {}
    }
}

/// A new word for one place of an instruction.
fn operand(random: &mut Rng, list: &[Instruction], at: usize, place: usize) -> u32 {
    let word_of = |instruction: &Instruction, place: usize| instruction.operands.get(place).copied();
    let alike: Vec<_> = list.iter().filter(|other| other.opcode == list[at].opcode).collect();
    let borrowed = match random.u8(..8) {
        0 | 1 => word_of(pick::<&Instruction>(random, &alike), place),
        // A result's id is the second operand, or else the first.
        2 | 3 => word_of(&list[at.saturating_sub(random.usize(..12))], 1),
        4 => word_of(pick(random, list), random.usize(..2)),
        5 => word_of(&list[at], place).map(|word| word.wrapping_add_signed(random.i32(-3..=3))),
        6 => Some(random.u32(..205)),
        _ => None,
    };
    borrowed.unwrap_or_else(|| *pick(random, &EDGES))
}
