//! Selection of memory accesses and calls.
//!
//! A plain access touches just the bytes of its type. A lane that is stored goes to memory straight from its vector.

use iced_x86::Code;
use oxcl_ir::{AtomicOp, Inst, Op, Type};
use regalloc2::{PReg, VReg};
use smallvec::SmallVec;

use super::machine::{ARGUMENTS, Arg, Kind, RAX, Size, VECTOR};
use super::masks::is_progression;
use super::select::{Selector, by_lane, size_of};
use super::{evex, opcodes};

impl Selector<'_> {
    pub fn load(&mut self, inst: &Inst) -> VReg {
        let (size, memory) = (size_of(inst.ty), Arg::Memory(self.address(inst.args[0], 0)));
        if let Some(&mask) = inst.args.get(1) {
            if self.evex {
                let args = [memory, Arg::Zeroing(self.mask_register(mask))];
                return self.compute(size.among(evex::LOAD[inst.ty.scalar.bytes().ilog2() as usize]), size, &args);
            }
            let mask = self.in_register(mask, size);
            return self.sized(by_lane(opcodes::MASKED_LOAD, inst.ty), size, &[mask, memory]);
        }
        let code = match (size.class() == VECTOR, inst.ty.bytes()) {
            (false, 1) => Code::Movzx_r32_rm8,
            (false, 2) => Code::Movzx_r32_rm16,
            (false, _) => size.choose(opcodes::MOV),
            (true, 2) => Code::VEX_Vpbroadcastw_xmm_xmmm16,
            (true, 4) => Code::VEX_Vmovss_xmm_m32,
            (true, 8) => Code::VEX_Vmovsd_xmm_m64,
            (true, _) => size.choose(opcodes::LOAD),
        };
        self.compute(code, size, &[memory])
    }

    pub fn store(&mut self, inst: &Inst) {
        let (stored, memory) = (inst.args[1], Arg::Memory(self.address(inst.args[0], 0)));
        let ty = self.function.ty(stored);
        let size = size_of(ty);
        if let Some(&mask) = inst.args.get(2) {
            if self.evex {
                let args = [memory, self.in_register(stored, size), Arg::Governing(self.mask_register(mask))];
                return self.push(size.among(evex::STORE[ty.scalar.bytes().ilog2() as usize]), &args);
            }
            let args = [memory, self.in_register(mask, size), self.in_register(stored, size)];
            return self.push(size.choose(by_lane(opcodes::MASKED_STORE, ty)), &args);
        }
        let (mut source, mut offset) = (stored, 0);
        let whole = &self.function[self.original(stored)];
        if let Op::Extract(lane) = whole.op {
            (source, offset) = (whole.args[0], u32::from(lane) * whole.ty.bytes());
        } else if let (Op::Shuffle(picks), &[wider], 16) = (&whole.op, &whole.args[..], ty.bytes())
            && let start = u32::from(picks[0]) * whole.ty.scalar.bytes()
            && start.is_multiple_of(16)
            && is_progression(picks, picks[0], 1)
        {
            (source, offset) = (wider, start);
        }
        let in_vector = size_of(self.function.ty(source)).class() == VECTOR;
        let (code, size, lane) = match (in_vector, ty.bytes(), offset) {
            (false, 1, _) => (Code::Mov_rm8_r8, Size::Byte, None),
            (false, 2, _) => (Code::Mov_rm16_r16, Size::Word, None),
            (false, ..) => (size.choose([Code::Mov_rm32_r32, Code::Mov_rm64_r64]), size, None),
            (true, 1, _) => (Code::VEX_Vpextrb_r32m8_xmm_imm8, Size::Xmm, Some(offset)),
            (true, 2, _) => (Code::VEX_Vpextrw_r32m16_xmm_imm8, Size::Xmm, Some(offset / 2)),
            (true, 4, 0) => (Code::VEX_Vmovss_m32_xmm, Size::Xmm, None),
            (true, 4, _) => (Code::VEX_Vextractps_rm32_xmm_imm8, Size::Xmm, Some(offset / 4)),
            (true, 8, 0) => (Code::VEX_Vmovsd_m64_xmm, Size::Xmm, None),
            (true, 8, _) => (Code::VEX_Vmovhps_m64_xmm, Size::Xmm, None),
            (true, _, 0) => (size.choose(opcodes::STORE), size, None),
            (true, ..) => {
                (Code::VEX_Vextractf128_xmmm128_ymm_imm8, size_of(self.function.ty(source)), Some(offset / 16))
            }
        };
        let args: SmallVec<[Arg; 3]> =
            [memory, self.in_register(source, size)].into_iter().chain(lane.map(Arg::byte)).collect();
        self.push(code, &args);
    }

    /// A gather or a scatter.
    pub fn spread(&mut self, inst: &Inst, scale: u8) -> Option<VReg> {
        let (stored, mask) = ((inst.ty == Type::VOID).then(|| inst.args[2]), inst.args[inst.args.len() - 1]);
        let (ty, index_type) =
            (stored.map_or(inst.ty, |stored| self.function.ty(stored)), self.function.ty(inst.args[1]));
        let (size, form) = (size_of(ty), (ty.scalar.bits() / 64 + index_type.scalar.bits() / 64) as usize);
        let mut address = self.base_address(inst.args[0]);
        (address.index, address.scale) = (Some((self.register(inst.args[1]), size_of(index_type))), scale);
        let (memory, result) = (Arg::Memory(address), self.temporary(size));
        if !self.evex {
            let (spent, mask) = (Arg::EarlyDef(self.temporary(size), size), Arg::Any(self.register(mask), size));
            self.push_kind(
                Kind::Gather(size.choose(opcodes::GATHER[form])),
                &[Arg::EarlyDef(result, size), memory, spent, mask],
            );
            return Some(result);
        }
        let (codes, [first, second]) = match stored {
            Some(stored) => (evex::SCATTER, [memory, self.in_register(stored, size)]),
            None => (evex::GATHER, [Arg::EarlyDef(result, size), memory]),
        };
        let (spent, mask) =
            (Arg::EarlyDef(self.temporary(Size::Mask), Size::Mask), Arg::Use(self.mask_register(mask), Size::Mask));
        self.push_kind(Kind::Spread(size.among(codes[form])), &[spent, mask, first, second]);
        stored.is_none().then_some(result)
    }

    pub fn atomic(&mut self, op: AtomicOp, inst: &Inst) -> VReg {
        let (memory, last) = (Arg::Memory(self.address(inst.args[0], 0)), inst.args[inst.args.len() - 1]);
        if op == AtomicOp::Load {
            return self.sized(opcodes::MOV, size_of(inst.ty), &[memory]);
        }
        let size = size_of(self.function.ty(last));
        let (old, mut operand) = (self.temporary(size), self.register(last));
        if op == AtomicOp::CompareExchange {
            let expected = Arg::FixedUse(self.register(inst.args[1]), RAX);
            let args = [memory, Arg::Use(operand, size), expected, Arg::FixedDef(old, RAX)];
            self.push_kind(Kind::Locked(size.choose(opcodes::CMPXCHG)), &args);
            return old;
        }
        if op == AtomicOp::Sub {
            operand = self.update(size.choose(opcodes::NEG), size, operand, &[]);
        }
        let codes = if matches!(op, AtomicOp::Add | AtomicOp::Sub) { opcodes::XADD } else { opcodes::XCHG };
        self.push_kind(Kind::Locked(size.choose(codes)), &[memory, Arg::Tied(old, operand, size)]);
        old
    }

    pub fn call(&mut self, inst: &Inst) -> Option<VReg> {
        let mut args = vec![self.in_register(inst.args[0], Size::Qword)];
        let (mut generals, mut floats) = (ARGUMENTS.into_iter(), (0..8).map(|number| PReg::new(number, VECTOR)));
        for &arg in &inst.args[1..] {
            let register = self.register(arg);
            let fixed = if register.class() == VECTOR { floats.next() } else { generals.next() };
            args.extend(fixed.map(|fixed| Arg::FixedUse(register, fixed)));
        }
        let result = (inst.ty != Type::VOID).then(|| self.temporary(size_of(inst.ty)));
        args.extend(result.map(|result| Arg::FixedDef(result, PReg::new(0, result.class()))));
        self.push_kind(Kind::Call, &args);
        match result {
            Some(truth) if inst.ty == Type::BOOL => {
                Some(self.compute(Code::Movzx_r32_rm8, Size::Dword, &[Arg::Any(truth, Size::Byte)]))
            }
            _ => result,
        }
    }
}
