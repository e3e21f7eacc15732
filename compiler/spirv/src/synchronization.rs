//! Barriers, fences and atomics. An atomic is sequentially consistent, whatever is asked for.

use oxcl_ir::{self as ir, AtomicOp, Builder, Condition, Scope, Value};
use spirv::Op;

use crate::reader::Instruction;
use crate::translator::{Operation, Translator};
use crate::{Id, Result};

/// The bits of memory semantics that ask for an order.
const ORDERS: u64 = 0x1e;

impl Translator<'_> {
    pub fn scope(&self, id: Id) -> Result<Scope> {
        match self.literal(id)?.try_into().ok().and_then(spirv::Scope::from_u32) {
            Some(spirv::Scope::Workgroup) => Ok(Scope::WorkGroup),
            Some(spirv::Scope::Subgroup) => Ok(Scope::SubGroup),
            _ => Err("the execution scope must be Workgroup or Subgroup".into()),
        }
    }

    pub fn synchronise(&mut self, inst: &Instruction<'_>) -> Result<()> {
        match inst.op {
            Op::MemoryBarrier => self.fence(inst),
            Op::ControlBarrier => {
                self.fence(&inst.skip(1))?;
                self.barrier(inst.word(0)?)?;
                self.fence(&inst.skip(1))
            }
            Op::GroupWaitEvents => self.barrier(inst.word(0)?),
            _ => {
                let value =
                    if inst.op == Op::AtomicStore { self.value(inst.word(3)?)? } else { self.ir.int(ir::Type::I32, 0) };
                self.atomic_on(inst.word(0)?, AtomicOp::Store, &[value], ir::Type::VOID).map(drop)
            }
        }
    }

    fn barrier(&mut self, scope: Id) -> Result<()> {
        let scope = self.scope(scope)?;
        self.ir.emit(ir::Op::Barrier(scope), &[], ir::Type::VOID);
        Ok(())
    }

    /// One thread runs a work-group, so only an order that other groups can see needs an instruction.
    fn fence(&mut self, operands: &Instruction<'_>) -> Result<()> {
        let is_within_group = self.literal(operands.word(0)?).is_ok_and(|scope| scope > spirv::Scope::Device as u64);
        let is_relaxed = self.literal(operands.word(1)?).is_ok_and(|semantics| semantics & ORDERS == 0);
        if !is_within_group && !is_relaxed {
            self.ir.emit(ir::Op::Fence, &[], ir::Type::VOID);
        }
        Ok(())
    }

    /// Floats are moved as their bits.
    fn atomic_on(&mut self, pointer: Id, op: AtomicOp, values: &[Value], to: ir::Type) -> Result<Value> {
        let (address, access) = self.address(pointer, None)?.0;
        let as_int = |ty: ir::Type| ty.with_scalar(ty.scalar.as_int());
        let bits = values.iter().map(|&value| self.ir.bitcast(value, as_int(self.ir.ty(value))));
        let operands: Vec<_> = [address].into_iter().chain(bits).collect();
        let old = self.ir.emit(ir::Op::Atomic(op, access.space), &operands, as_int(to));
        Ok(self.ir.bitcast(old, to))
    }

    pub fn atomic(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use Op::*;
        let word = |index| it.operands.word(index);
        let op = match it.op {
            AtomicLoad => AtomicOp::Load,
            AtomicExchange => AtomicOp::Exchange,
            AtomicCompareExchange | AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
            AtomicIAdd | AtomicIIncrement => AtomicOp::Add,
            AtomicISub | AtomicIDecrement => AtomicOp::Sub,
            AtomicSMin => AtomicOp::SMin,
            AtomicUMin => AtomicOp::UMin,
            AtomicSMax => AtomicOp::SMax,
            AtomicUMax => AtomicOp::UMax,
            AtomicAnd => AtomicOp::And,
            AtomicOr => AtomicOp::Or,
            AtomicXor => AtomicOp::Xor,
            AtomicFlagTestAndSet => {
                let one = self.ir.int(ir::Type::I32, 1);
                let old = self.atomic_on(word(0)?, AtomicOp::Exchange, &[one], ir::Type::I32)?;
                return Ok(Some(self.ir.compare_imm(Condition::Ne, old, 0)));
            }
            ReadClockKHR => {
                let now = self.ir.emit(ir::Op::Clock, &[], ir::Type::I64);
                return Ok(Some(self.ir.bitcast(now, it.to)));
            }
            AtomicFAddEXT => return self.builtin_on("atomic_fetch_add", &[word(0)?, word(3)?], true).map(Some),
            AtomicFMinEXT => return self.builtin_on("atomic_fetch_min", &[word(0)?, word(3)?], true).map(Some),
            AtomicFMaxEXT => return self.builtin_on("atomic_fetch_max", &[word(0)?, word(3)?], true).map(Some),
            _ => return Ok(None),
        };
        let values = match it.op {
            AtomicLoad => vec![],
            AtomicIIncrement | AtomicIDecrement => vec![self.ir.int(it.to, 1)],
            AtomicCompareExchange | AtomicCompareExchangeWeak => vec![self.value(word(5)?)?, self.value(word(4)?)?],
            _ => vec![self.value(word(3)?)?],
        };
        self.atomic_on(word(0)?, op, &values, it.to).map(Some)
    }
}
