//! Selection of shuffles. Most instructions move bytes only within each half of a register, and the others are slower.

use iced_x86::Code;
use oxcl_ir::{Inst, Value};
use regalloc2::VReg;
use smallvec::SmallVec;

use super::machine::{Arg, Size};
use super::opcodes;
use super::select::{Selector, size_of};

/// An operand, and a unit of it.
type Pick = Option<(u8, u8)>;

/// Where each byte comes from.
#[derive(Clone, Copy)]
struct Pattern([Pick; 32]);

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
        (0..32).filter_map(|at| self.at(at).map(|(operand, byte)| (at, operand, byte)))
    }

    fn uses(&self, wanted: u8) -> bool {
        self.bytes().any(|(_, operand, _)| operand == wanted)
    }

    fn is_in_place(&self) -> bool {
        self.bytes().all(|(at, _, byte)| at == byte)
    }

    fn stays_in_halves(&self) -> bool {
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

    /// For each of `N` equal parts, the one value that `key` gives for all of its bytes.
    fn common<const N: usize>(&self, key: impl Fn(u8, u8) -> u8) -> Option<[Option<u8>; N]> {
        let mut keys = [None; N];
        let mut agrees = |(at, operand, byte)| {
            *keys[usize::from(at) * N / 32].get_or_insert(key(operand, byte)) == key(operand, byte)
        };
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
    pub fn shuffle(&mut self, picks: [Pick; 32], inst: &Inst) -> VReg {
        let (pattern, sources) = (Pattern(picks), [inst.args[0], inst.args[inst.args.len() - 1]].map(Source::Value));
        let mut halves = SmallVec::<[(u8, u8); 4]>::new();
        for (_, operand, byte) in pattern.bytes() {
            if !halves.contains(&(operand, byte / 16)) {
                halves.push((operand, byte / 16));
            }
        }
        let result = if size_of(inst.ty) == Size::Ymm || halves.len() > 2 {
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
        let operands = pattern.common::<8>(|operand, _| operand);
        if let Some(operands) = operands.filter(|_| pattern.is_in_place()) {
            let bits = operands.iter().rev().fold(0, |bits, operand| bits << 1 | operand.unwrap_or(0));
            return self.mix(size.choose(opcodes::BLENDPS), size, sources, Some(Arg::byte(bits)));
        }
        let direct = if pattern.stays_in_halves() {
            self.within_halves(pattern, sources, size)
        } else {
            self.across_halves(pattern, sources)
        };
        if let Some(result) = direct {
            return result;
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
        if pattern.stays_in_halves() {
            let Some(words) = pattern.units(4) else { return self.pick_bytes(pattern, source, size) };
            let source = self.source_anywhere(source, size);
            return self.step(size.choose(opcodes::PSHUFD), size, &[source, control(words)]);
        }
        if let Some(halves) = pattern.units(16) {
            return self.pick_halves(halves, [source; 2]);
        }
        let is_broadcast = |unit: &u8| pattern.bytes().all(|(at, _, byte)| byte == at % unit);
        if let Some(unit) = [4u8, 8].into_iter().find(is_broadcast) {
            let source = self.source_anywhere(source, Size::Xmm);
            return self.step(opcodes::BROADCAST[unit.ilog2() as usize][1], size, &[source]);
        }
        if let Some(quads) = pattern.units(8) {
            let source = self.source_anywhere(source, size);
            return self.step(Code::VEX_Vpermpd_ymm_ymmm256_imm8, size, &[source, control(quads)]);
        }
        let indices = std::array::from_fn(|at| pattern.0[at].filter(|_| at % 4 == 0).map_or(0, |(_, byte)| byte / 4));
        let indices = Source::Register(self.constant(indices, size));
        self.mix(Code::VEX_Vpermps_ymm_ymm_ymmm256, size, [indices, source], None)
    }

    /// Any bytes from within each half; the others become zero.
    fn pick_bytes(&mut self, pattern: Pattern, source: Source, size: Size) -> Source {
        let indices =
            Source::Register(self.constant(pattern.0.map(|pick| pick.map_or(0x80, |(_, byte)| byte % 16)), size));
        self.mix(size.choose(opcodes::PSHUFB), size, [source, indices], None)
    }

    fn pick_halves(&mut self, halves: [Pick; 2], sources: [Source; 2]) -> Source {
        let [(low, low_half), (high, high_half)] = halves.map(|half| half.unwrap_or((0, 0)));
        if low_half + high_half > 0 {
            let bits = (2 * high + high_half) << 4 | (2 * low + low_half);
            return self.mix(Code::VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, Size::Ymm, sources, Some(Arg::byte(bits)));
        }
        let low = Arg::Use(self.source_register(sources[usize::from(low)]), Size::Ymm);
        let high = self.source_anywhere(sources[usize::from(high)], Size::Xmm);
        self.step(Code::VEX_Vinsertf128_ymm_ymm_xmmm128_imm8, Size::Ymm, &[low, high, Arg::byte(1)])
    }

    /// One instruction that takes two words of each source.
    fn within_halves(&mut self, pattern: Pattern, sources: [Source; 2], size: Size) -> Option<Source> {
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
            return Some(self.pick_halves(halves, sources));
        }
        if let Some(homes) = pattern.common::<4>(|operand, byte| byte / 16 * 2 + operand)
            && homes.iter().enumerate().all(|(index, home)| home.is_none() || !homes[..index].contains(home))
        {
            let quarter_at = |home| homes.iter().position(|&other| other == Some(home));
            let gathered = Pattern::new(|at| pattern.at(quarter_at(at / 8)? as u8 * 8 + at % 8));
            let gathered = self.permute(gathered, sources, Size::Ymm);
            let moved = Pattern::new(|at| homes[usize::from(at / 8)].map(|home| (0, home * 8 + at % 8)));
            return Some(self.permute_one(moved, gathered, Size::Ymm));
        }
        let homes = pattern.common::<2>(|_, byte| byte / 16)?.map(|home| home.unwrap_or(0));
        let parts = [0, 1].map(|half| {
            let home = homes[usize::from(half)];
            self.permute(
                Pattern::new(|at| pattern.at(half * 16 + at % 16).filter(|_| at / 16 == home)),
                sources,
                Size::Ymm,
            )
        });
        Some(self.permute(
            Pattern::new(|at| Some((at / 16, homes[usize::from(at / 16)] * 16 + at % 16))),
            parts,
            Size::Ymm,
        ))
    }
}
