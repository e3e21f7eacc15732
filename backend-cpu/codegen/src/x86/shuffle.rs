//! Selection of shuffles. Most instructions move bytes only within each group of 16, and the others are slower.
//!
//! A shuffle is a pattern of bytes. It takes one instruction where one fits, and is else split by operand or by half.
//! Needs a pattern that moves whole words, or keeps each byte in its group.

use iced_x86::Code;
use oxcl_ir::{Inst, Scalar, Value};
use regalloc2::VReg;
use smallvec::SmallVec;

use super::machine::{Arg, Size};
use super::select::{Selector, size_of};
use super::{evex, opcodes};

/// An operand, and a unit of it.
type Pick = Option<(u8, u8)>;

/// Where each byte comes from.
#[derive(Clone, Copy)]
struct Pattern([Pick; 64]);

#[derive(Clone, Copy)]
enum Source {
    Value(Value),
    Register(VReg),
}

impl Pattern {
    fn new(pick: impl Fn(u8) -> Pick) -> Self {
        Self(std::array::from_fn(|at| pick(at as u8)))
    }

    fn at(&self, at: u8) -> Pick {
        self.0[usize::from(at)]
    }

    /// Each byte that matters, with its operand and its byte there.
    fn bytes(&self) -> impl Iterator<Item = (u8, u8, u8)> + '_ {
        (0..64).filter_map(|at| self.at(at).map(|(operand, byte)| (at, operand, byte)))
    }

    fn uses(&self, wanted: u8) -> bool {
        self.bytes().any(|(_, operand, _)| operand == wanted)
    }

    fn is_in_place(&self) -> bool {
        self.bytes().all(|(at, _, byte)| at == byte)
    }

    fn stays_in_groups(&self) -> bool {
        self.bytes().all(|(at, _, byte)| at / 16 == byte / 16)
    }

    /// The pattern in `N` units of `size` bytes, if it moves those whole and repeats after them.
    fn units<const N: usize>(&self, size: u8) -> Option<[Pick; N]> {
        let mut units = [None; N];
        for (at, operand, byte) in self.bytes() {
            let unit = (operand, byte / size % N as u8);
            (at % size == byte % size && *units[usize::from(at / size) % N].get_or_insert(unit) == unit)
                .then_some(())?;
        }
        Some(units)
    }

    /// For each of `N` units of `size` bytes, the one value that `key` gives for all of its bytes.
    fn common<const N: usize>(&self, size: u8, key: impl Fn(u8, u8) -> u8) -> Option<[Option<u8>; N]> {
        let mut keys = [None; N];
        let mut agrees =
            |(at, operand, byte)| *keys[usize::from(at / size)].get_or_insert(key(operand, byte)) == key(operand, byte);
        self.bytes().all(&mut agrees).then_some(keys)
    }

    /// The bytes of one operand, as a pattern for it alone.
    fn only(&self, wanted: u8) -> Self {
        Self::new(|at| self.at(at).filter(|&(operand, _)| operand == wanted).map(|(_, byte)| (0, byte)))
    }
}

/// Four unit numbers as the immediate of a shuffle.
fn control(units: [Pick; 4]) -> Arg {
    Arg::byte(units.iter().rev().fold(0, |bits, unit| bits << 2 | unit.map_or(0, |(_, unit)| unit)))
}

impl Selector<'_> {
    pub fn shuffle(&mut self, picks: [Pick; 64], inst: &Inst) -> VReg {
        let (pattern, sources) = (Pattern(picks), [inst.args[0], inst.args[inst.args.len() - 1]].map(Source::Value));
        let mut halves = SmallVec::<[(u8, u8); 4]>::new();
        for (_, operand, byte) in pattern.bytes() {
            if !halves.contains(&(operand, byte / 16)) {
                halves.push((operand, byte / 16));
            }
        }
        let reach = pattern.bytes().map(|(_, _, byte)| byte + 1).fold(inst.ty.bytes() as u8, u8::max);
        let result = if self.evex {
            self.permute(pattern, sources, [Size::Xmm, Size::Ymm, Size::Zmm][usize::from((reach - 1) / 16).min(2)])
        } else if size_of(inst.ty) == Size::Ymm || halves.len() > 2 {
            self.permute(pattern, sources, Size::Ymm)
        } else {
            let parts: SmallVec<[_; 2]> =
                halves.iter().map(|&(operand, half)| self.half(sources[usize::from(operand)], half)).collect();
            let within = |(operand, byte): (u8, u8)| (u8::from(halves[0] != (operand, byte / 16)), byte % 16);
            self.permute(Pattern::new(|at| pattern.at(at).map(within)), [parts[0], parts[parts.len() - 1]], Size::Xmm)
        };
        self.source_register(result)
    }

    fn half(&mut self, source: Source, half: u8) -> Source {
        if half == 0 {
            return source;
        }
        let whole = Arg::Use(self.source_register(source), Size::Ymm);
        self.step(Code::VEX_Vextractf128_xmmm128_ymm_imm8, Size::Xmm, &[whole, Arg::byte(1)])
    }

    fn step(&mut self, code: Code, size: Size, args: &[Arg]) -> Source {
        Source::Register(self.compute(code, size, args))
    }

    fn source_register(&mut self, source: Source) -> VReg {
        match source {
            Source::Value(value) => self.register(value),
            Source::Register(register) => register,
        }
    }

    fn source_anywhere(&mut self, source: Source, size: Size) -> Arg {
        match source {
            Source::Value(value) => self.anywhere(value, size, size.bytes()),
            Source::Register(register) => Arg::Any(register, size),
        }
    }

    /// An instruction on two sources and perhaps an immediate.
    fn mix(&mut self, code: Code, size: Size, [a, b]: [Source; 2], control: Option<Arg>) -> Source {
        let args = [Arg::Use(self.source_register(a), size), self.source_anywhere(b, size)];
        self.step(code, size, &args.into_iter().chain(control).collect::<SmallVec<[Arg; 3]>>())
    }

    fn permute(&mut self, pattern: Pattern, sources: [Source; 2], size: Size) -> Source {
        if let Some(only) = [0, 1].into_iter().find(|&operand| !pattern.uses(1 - operand)) {
            return self.permute_one(pattern.only(only), sources[usize::from(only)], size);
        }
        let operands = pattern.common::<16>(4, |operand, _| operand);
        if let Some(operands) = operands.filter(|_| pattern.is_in_place()) {
            let bits = operands.iter().rev().fold(0, |bits, operand| bits << 1 | u16::from(operand.unwrap_or(0)));
            let args = [Arg::Use(self.source_register(sources[0]), size), self.source_anywhere(sources[1], size)];
            return Source::Register(self.blend_words(size, args, bits));
        }
        let direct = if pattern.stays_in_groups() {
            self.within_groups(pattern, sources, size)
        } else if self.evex {
            self.joined(pattern, sources, size)
        } else {
            self.across_halves(pattern, sources)
        };
        if let Some(result) = direct {
            return result;
        }
        if self.evex
            && operands.is_some()
            && pattern.bytes().all(|(at, _, byte)| at % 4 == byte % 4)
            && pattern.common::<16>(4, |_, byte| byte / 4).is_some()
        {
            let indices = Arg::Use(self.word_indices(pattern, size), size);
            let (first, second) = (self.source_register(sources[0]), self.source_anywhere(sources[1], size));
            return Source::Register(self.update(size.among(evex::PERMT2PS), size, first, &[indices, second]));
        }
        if operands.is_none() {
            let parts =
                [0, 1].map(|operand| self.pick_bytes(pattern.only(operand), sources[usize::from(operand)], size));
            return self.mix(size.choose(opcodes::POR), size, parts, None);
        }
        let parts = [0, 1].map(|operand| self.permute_one(pattern.only(operand), sources[usize::from(operand)], size));
        self.permute(Pattern::new(|at| pattern.at(at).map(|(operand, _)| (operand, at))), parts, size)
    }

    fn permute_one(&mut self, pattern: Pattern, source: Source, size: Size) -> Source {
        if pattern.is_in_place() {
            return source;
        }
        if pattern.stays_in_groups() {
            let Some(words) = pattern.units(4) else { return self.pick_bytes(pattern, source, size) };
            let source = self.source_anywhere(source, size);
            return self.step(size.choose(opcodes::PSHUFD), size, &[source, control(words)]);
        }
        if self.evex {
            if let Some(part) =
                self.extracted(pattern, source, size).or_else(|| self.joined(pattern, [source; 2], size))
            {
                return part;
            }
        } else if let Some(halves) = pattern.units(16) {
            return self.pick_halves(pattern, halves, [source; 2]);
        }
        let is_broadcast = |unit: &u8| pattern.bytes().all(|(at, _, byte)| byte == at % unit);
        if let Some(unit) = [4u8, 8].into_iter().find(is_broadcast) {
            let source = self.source_anywhere(source, Size::Xmm);
            return self.step(opcodes::BROADCAST[unit.ilog2() as usize][1], size, &[source]);
        }
        if size == Size::Ymm
            && let Some(quads) = pattern.units(8)
        {
            let source = self.source_anywhere(source, size);
            return self.step(Code::VEX_Vpermpd_ymm_ymmm256_imm8, size, &[source, control(quads)]);
        }
        let indices = Source::Register(self.word_indices(pattern, size));
        self.mix(Code::VEX_Vpermps_ymm_ymm_ymmm256, size, [indices, source], None)
    }

    /// For each word, its number in the sources side by side.
    fn word_indices(&mut self, pattern: Pattern, size: Size) -> VReg {
        let mut indices = [0; 64];
        for (at, operand, byte) in pattern.bytes() {
            indices[usize::from(at / 4 * 4)] = (operand * size.bytes() as u8 + byte) / 4;
        }
        self.constant(indices, size)
    }

    /// The second operand's words where `bits` are set, and the first one's elsewhere.
    pub fn blend_words(&mut self, size: Size, [a, b]: [Arg; 2], bits: u16) -> VReg {
        if !self.evex {
            return self.sized(opcodes::BLENDPS, size, &[a, b, Arg::byte(bits as u8)]);
        }
        let mask = Arg::Governing(self.repeated(bits.into(), Scalar::I16, Size::Mask));
        self.compute(size.among(evex::BLENDM[0]), size, &[a, b, mask])
    }

    /// An aligned part of the source, moved to the start.
    fn extracted(&mut self, pattern: Pattern, source: Source, size: Size) -> Option<Source> {
        let parts = [
            (Size::Xmm, Code::VEX_Vextractf128_xmmm128_ymm_imm8),
            (Size::Ymm, Code::EVEX_Vextractf64x4_ymmm256_k1z_zmm_imm8),
        ];
        parts.into_iter().find_map(|(part, code)| {
            let bytes = part.bytes() as u8;
            let index = pattern.bytes().next()?.2 / bytes;
            pattern.bytes().all(|(at, _, byte)| at < bytes && byte == index * bytes + at).then_some(())?;
            let whole = Arg::Use(self.source_register(source), size);
            Some(self.step(code, part, &[whole, Arg::byte(index)]))
        })
    }

    /// The first halves of two sources side by side.
    fn joined(&mut self, pattern: Pattern, sources: [Source; 2], size: Size) -> Option<Source> {
        let (half, code) = match size {
            Size::Zmm => (Size::Ymm, Code::EVEX_Vinsertf64x4_zmm_k1z_zmm_ymmm256_imm8),
            _ => (Size::Xmm, Code::VEX_Vinsertf128_ymm_ymm_xmmm128_imm8),
        };
        let bytes = half.bytes() as u8;
        pattern.bytes().all(|(at, _, byte)| byte == at % bytes).then_some(())?;
        let [low, high] =
            pattern.common(bytes, |operand, _| operand)?.map(|operand| sources[usize::from(operand.unwrap_or(0))]);
        let args = [Arg::Use(self.source_register(low), size), self.source_anywhere(high, half), Arg::byte(1)];
        Some(self.step(code, size, &args))
    }

    /// Any bytes from within each group; the others become zero.
    fn pick_bytes(&mut self, pattern: Pattern, source: Source, size: Size) -> Source {
        let indices =
            Source::Register(self.constant(pattern.0.map(|pick| pick.map_or(0x80, |(_, byte)| byte % 16)), size));
        self.mix(size.choose(opcodes::PSHUFB), size, [source, indices], None)
    }

    fn pick_halves(&mut self, pattern: Pattern, halves: [Pick; 2], sources: [Source; 2]) -> Source {
        self.joined(pattern, sources, Size::Ymm).unwrap_or_else(|| {
            let [low, high] = halves.map(|half| half.map_or(0, |(operand, half)| 2 * operand + half));
            self.mix(Code::VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, Size::Ymm, sources, Some(Arg::byte(high << 4 | low)))
        })
    }

    /// One instruction that takes two words of each source.
    fn within_groups(&mut self, pattern: Pattern, sources: [Source; 2], size: Size) -> Option<Source> {
        let words: [Pick; 4] = pattern.units(4)?;
        let all = |fits: &dyn Fn(u8, u8, u8) -> bool| {
            (0..4).all(|at| words[usize::from(at)].is_none_or(|(operand, word)| fits(at, operand, word)))
        };
        for (first, sources) in [(0, sources), (1, [sources[1], sources[0]])] {
            if all(&|at, operand, _| operand == first ^ (at / 2)) {
                return Some(self.mix(size.choose(opcodes::SHUFPS), size, sources, Some(control(words))));
            }
            for (start, codes) in [(0, opcodes::UNPCKLPS), (2, opcodes::UNPCKHPS)] {
                if all(&|at, operand, word| operand == first ^ (at % 2) && word == start + at / 2) {
                    return Some(self.mix(size.choose(codes), size, sources, None));
                }
            }
        }
        None
    }

    /// Shuffles within halves, followed by one move of halves or quarters.
    fn across_halves(&mut self, pattern: Pattern, sources: [Source; 2]) -> Option<Source> {
        if let Some(halves) = pattern.units(16) {
            return Some(self.pick_halves(pattern, halves, sources));
        }
        if let Some(homes) = pattern.common::<4>(8, |operand, byte| byte / 16 * 2 + operand)
            && homes.iter().enumerate().all(|(index, home)| home.is_none() || !homes[..index].contains(home))
        {
            let quarter_at = |home| homes.iter().position(|&other| other == Some(home));
            let gathered = Pattern::new(|at| pattern.at(quarter_at(at / 8)? as u8 * 8 + at % 8));
            let gathered = self.permute(gathered, sources, Size::Ymm);
            let moved = Pattern::new(|at| homes.get(usize::from(at / 8))?.map(|home| (0, home * 8 + at % 8)));
            return Some(self.permute_one(moved, gathered, Size::Ymm));
        }
        let homes = pattern.common::<2>(16, |_, byte| byte / 16)?.map(|home| home.unwrap_or(0));
        let parts = [0, 1].map(|half| {
            let home = homes[usize::from(half)];
            self.permute(
                Pattern::new(|at| pattern.at(half * 16 + at % 16).filter(|_| at / 16 == home)),
                sources,
                Size::Ymm,
            )
        });
        Some(self.permute(
            Pattern::new(|at| Some((at / 16, homes.get(usize::from(at / 16))? * 16 + at % 16))),
            parts,
            Size::Ymm,
        ))
    }
}
