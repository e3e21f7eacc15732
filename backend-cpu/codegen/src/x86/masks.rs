//! AVX-512's mask registers.
//!
//! A legal function has its masks in integer vectors. Those that come from comparisons, or that only meet other masks,
//! live in mask registers instead, and are converted where an instruction needs the other form.

use iced_x86::Code;
use oxcl_ir::{BinaryOp, Cast, Condition, Inst, Op, Scalar, Value};
use regalloc2::VReg;

use super::evex;
use super::machine::{Arg, Size};
use super::select::{Selector, by_lane, size_of};
use crate::legalize::UNDEFINED;

/// Whether lane `i` is lane `first + i * step` of the operands, where it matters.
pub fn is_progression(picks: &[u16], first: u16, step: u16) -> bool {
    picks.iter().zip(0..).all(|(&pick, lane)| pick == UNDEFINED || pick == first + lane * step)
}

impl Selector<'_> {
    /// `is_mask` says that the value stands for `bool` lanes of the source.
    pub fn belongs_in_mask(&self, inst: &Inst, is_mask: bool) -> bool {
        let is_held = |&arg: &Value| self.facts[arg].in_mask || self.function.as_signed(arg) == Some(-1);
        match inst.op {
            _ if !self.evex || !inst.ty.is_vector() => false,
            Op::Compare(_) => true,
            Op::Param(_) => is_mask,
            Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => is_mask || inst.args.iter().all(is_held),
            _ => false,
        }
    }

    /// A mask register with a bit for each lane of the mask, and anything above those.
    pub fn mask_register(&mut self, mask: Value) -> VReg {
        let inst = &self.function[mask];
        let before_narrowing = |words: Value| {
            let cast = &self.function[words];
            (cast.op == Op::Bitcast && self.function.ty(cast.args[0]).scalar == Scalar::I64).then(|| cast.args[0])
        };
        match (&inst.op, &inst.args[..]) {
            _ if self.facts[mask].in_mask => self.home(mask),
            (Op::Const(_) | Op::ConstLanes(_), _) => {
                let is_on = |&lane: &usize| self.function.const_lane(mask, lane) != Some(0);
                let bits = (0..inst.ty.lanes.into()).filter(is_on).map(|lane| 1 << lane).sum();
                self.repeated(bits, Scalar::I16, Size::Mask)
            }
            (Op::Cast(Cast::Sext), &[narrow]) => self.mask_register(narrow),
            (Op::Splat, &[lane]) => self.mask_from_bits(lane),
            (Op::Shuffle(picks), &[whole]) if picks[0] != UNDEFINED && is_progression(picks, picks[0], 1) => {
                let whole = self.mask_register(whole);
                let args = [Arg::Use(whole, Size::Mask), Arg::byte(picks[0])];
                if picks[0] == 0 { whole } else { self.compute(Code::VEX_Kshiftrw_kr_kr_imm8, Size::Mask, &args) }
            }
            (Op::Shuffle(picks), &[words])
                if is_progression(picks, 0, 2)
                    && let Some(wide) = before_narrowing(words) =>
            {
                self.mask_register(wide)
            }
            (Op::Shuffle(picks), &[low, high])
                if is_progression(picks, 0, 2)
                    && let (Some(low), Some(high)) = (before_narrowing(low), before_narrowing(high))
                    && self.function.ty(low).lanes == 8 =>
            {
                self.combine_masks(Code::VEX_Kunpckbw_kr_kr_kr, &[high, low])
            }
            _ => {
                let lanes = self.in_register(mask, size_of(inst.ty));
                self.compute(size_of(inst.ty).among(by_lane(evex::TO_MASK, inst.ty)), Size::Mask, &[lanes])
            }
        }
    }

    pub fn mask_from_bits(&mut self, bits: Value) -> VReg {
        let bits = self.in_register(bits, Size::Dword);
        self.compute(Code::VEX_Kmovw_kr_r32, Size::Mask, &[bits])
    }

    /// The vector form of a value that lives in a mask register.
    pub fn mask_as_lanes(&mut self, mask: Value) -> VReg {
        let (ty, bits) = (self.function.ty(mask), Arg::Use(self.home(mask), Size::Mask));
        self.compute(size_of(ty).among(by_lane(evex::FROM_MASK, ty)), size_of(ty), &[bits])
    }

    fn combine_masks(&mut self, code: Code, masks: &[Value]) -> VReg {
        let args: Vec<_> = masks.iter().map(|&mask| Arg::Use(self.mask_register(mask), Size::Mask)).collect();
        self.compute(code, Size::Mask, &args)
    }

    /// An instruction whose result lives in a mask register.
    pub fn mask_instruction(&mut self, inst: &Inst) -> VReg {
        let (a, b) = (inst.args[0], inst.args[1]);
        match inst.op {
            Op::Compare(condition) if condition.is_float() => self.float_compare(inst),
            Op::Compare(condition) => {
                let (unsigned, predicates) = match condition {
                    Condition::Eq => (false, [0, 0]),
                    Condition::Ne => (false, [4, 4]),
                    Condition::SLt | Condition::ULt => (condition == Condition::ULt, [1, 6]),
                    _ => (condition == Condition::ULe, [2, 5]),
                };
                let code = size_of(inst.ty).among(by_lane(evex::PCMP[usize::from(unsigned)], inst.ty));
                self.compare_lanes(code, Size::Mask, inst, predicates)
            }
            Op::Binary(BinaryOp::And) => match self.and_not(a, b) {
                Some((inverted, plain)) => self.combine_masks(Code::VEX_Kandnw_kr_kr_kr, &[inverted, plain]),
                None => self.combine_masks(Code::VEX_Kandw_kr_kr_kr, &[a, b]),
            },
            Op::Binary(BinaryOp::Or) => self.combine_masks(Code::VEX_Korw_kr_kr_kr, &[a, b]),
            _ if self.function.as_signed(b) == Some(-1) => self.combine_masks(Code::VEX_Knotw_kr_kr, &[a]),
            _ => self.combine_masks(Code::VEX_Kxorw_kr_kr_kr, &[a, b]),
        }
    }
}
