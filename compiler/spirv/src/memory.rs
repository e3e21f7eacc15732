//! Variables, pointers, loads, stores and copies.

use oxcl_ir::{self as ir, Access, Address, BinaryOp, Builder, Condition, Edge, Scalar, Space, Value};
use spirv::{Decoration, MemoryAccess, Op};

use crate::reader::Instruction;
use crate::translator::{Operation, Translator, Typed};
use crate::types::{self, Kind};
use crate::{Id, Result};

impl Translator<'_> {
    pub fn slot(&mut self, ty: Id) -> Result<Value> {
        let (bytes, align) = self.ty(ty).map(|ty| (ty.bytes, ty.align as u32))?;
        Ok(self.ir.add_slot(bytes, align))
    }

    /// A slot with the alignment that the decorations of `id` ask for.
    pub fn aligned_slot(&mut self, id: Id, ty: Id) -> Result<Value> {
        let (bytes, align) = (self.ty(ty)?.bytes, self.alignment(id, ty)?);
        Ok(self.ir.add_slot(bytes, align))
    }

    pub fn zero(&mut self, ty: Id) -> Result<Value> {
        let (is_aggregate, bytes, to) = self.ty(ty).map(|ty| (ty.is_aggregate(), ty.bytes, ty.ir()))?;
        if !is_aggregate {
            return Ok(self.ir.int(to, 0));
        }
        let (address, leaves) = (self.slot(ty)?, self.leaves(ty));
        self.ir.clear_object((address, Space::Private.into()), bytes, leaves.as_deref());
        Ok(address)
    }

    pub fn copy(&mut self, to: Address, from: Address, ty: Id) -> Result<()> {
        let (bytes, leaves) = (self.ty(ty)?.bytes, self.leaves(ty));
        self.ir.copy_object(to, from, bytes, leaves.as_deref());
        Ok(())
    }

    pub fn load(&mut self, from: Address, ty: Id) -> Result<Value> {
        if let Some(bits) = self.wide_bits(ty) {
            return self.read_wide(from, bits);
        } else if !self.ty(ty)?.is_aggregate() {
            let held = self.ty(ty)?.ir();
            return Ok(match self.partial_bytes(ty)? {
                Some(bytes) => self.read_partially(from, held, bytes),
                None => self.ir.read(from, held),
            });
        }
        let copy = self.slot(ty)?;
        self.copy((copy, Space::Private.into()), from, ty).map(|()| copy)
    }

    pub fn store(&mut self, to: Address, Typed { value, ty }: Typed) -> Result<()> {
        if self.ty(ty)?.is_aggregate() {
            return self.copy(to, (value, Space::Private.into()), ty);
        }
        match self.partial_bytes(ty)? {
            _ if let Some(bits) = self.wide_bits(ty) => self.write_wide(to, value, bits),
            Some(bytes) => self.write_partially(to, value, bytes),
            None => self.ir.write(to, value),
        }
        Ok(())
    }

    /// Where a pointer points, and to which type. `flags` are the instruction's memory operands.
    pub fn address(&mut self, pointer: Id, flags: Option<&u32>) -> Result<(Address, Id)> {
        let Typed { value, ty } = self.typed(pointer)?;
        let (space, pointee) = self.pointee(ty)?;
        let volatile =
            flags.is_some_and(|flags| flags & MemoryAccess::VOLATILE.bits() != 0) || self.is_volatile(pointer);
        Ok(((value, Access { space, volatile }), pointee))
    }

    fn is_volatile(&self, pointer: Id) -> bool {
        self.annotations.has(pointer, Decoration::Volatile) || self.locals.volatile_pointers.contains(&pointer)
    }

    /// The decoration `Volatile` is on an object, and so holds for the pointers that are made from its address.
    pub fn inherit_volatility(&mut self, it: &Operation<'_>) {
        use Op::*;
        let sources = match it.op {
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | CopyObject | Bitcast => 1,
            PtrCastToGeneric | GenericCastToPtr | GenericCastToPtrExplicit => 1,
            Select | Phi => usize::MAX,
            _ => 0,
        };
        if it.operands.words.iter().take(sources).any(|&id| self.is_volatile(id)) {
            self.locals.volatile_pointers.insert(it.id);
        }
    }

    pub fn write_memory(&mut self, inst: &Instruction<'_>) -> Result<()> {
        let operands = inst.skip(if inst.op == Op::CopyMemorySized { 3 } else { 2 }).words;
        let flags = operands.first();
        let (to, ty) = self.address(inst.word(0)?, flags)?;
        if inst.op == Op::Store {
            let value = self.typed(inst.word(1)?)?;
            return if value.ty == ty { self.store(to, value) } else { Err("the value has the wrong type".into()) };
        }
        // The source may have flags of its own, after the target's and their operands.
        let with_operand =
            MemoryAccess::ALIGNED | MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
        let own_operands = flags.map_or(0, |flags| (flags & with_operand.bits()).count_ones()) as usize;
        let from = self.address(inst.word(1)?, operands.get(1 + own_operands).or(flags))?.0;
        if inst.op == Op::CopyMemory {
            return self.copy(to, from, ty);
        }
        let Ok(bytes) = self.literal(inst.word(2)?) else {
            return self.value(inst.word(2)?).map(|count| self.copy_bytes(to, from, count));
        };
        // A copy by the objects' own scalars lets them live in registers. Padding may be part of a union.
        let is_whole = |leaves: &Vec<(u64, ir::Type)>| {
            leaves.iter().try_fold(0, |end, &(start, ty)| (start == end).then(|| end + u64::from(ty.bytes())))
                == Some(bytes)
        };
        let types = inst.words[..2].iter().filter_map(|id| self.locals.pointees_before_cast.get(id));
        let leaves = types.chain([&ty]).filter_map(|&ty| self.leaves(ty)).find(is_whole);
        self.ir.copy_object(to, from, bytes, leaves.as_deref());
        Ok(())
    }

    fn copy_bytes(&mut self, to: Address, from: Address, count: Value) {
        let out = &mut self.ir;
        let (count, zero) = (out.resize(count, Scalar::I64, false), out.int(ir::Type::I64, 0));
        let [head, body, exit] = [(); 3].map(|()| out.add_block());
        out.jump(head, &[zero]);
        out.switch_to(head);
        let done = out.add_param(head, ir::Type::I64);
        let goes_on = out.compare(Condition::ULt, done, count);
        out.branch(goes_on, Edge::from(body), Edge::from(exit));
        out.switch_to(body);
        let [to, from] = [to, from].map(|(base, access)| (out.binary(BinaryOp::PtrAdd, base, done), access));
        let byte = out.read(from, ir::Type::I8);
        out.write(to, byte);
        let next = out.binary_imm(BinaryOp::Add, done, 1);
        out.jump(head, &[next]);
        out.switch_to(exit);
    }

    pub fn access(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match it.op {
            Undef => self.zero(it.ty)?,
            Variable => self.private_variable(it)?,
            Load => match self.address(it.operands.word(0)?, it.operands.words.get(1))? {
                (from, ty) if ty == it.ty => self.load(from, ty)?,
                _ => return Err("the pointer has the wrong type".into()),
            },
            AccessChain | InBoundsAccessChain => self.access_chain(it, false)?,
            PtrAccessChain | InBoundsPtrAccessChain => self.access_chain(it, true)?,
            ConvertPtrToU | ConvertUToPtr => {
                let [value] = self.operands(it, false)?;
                self.ir.resize(value, it.to.scalar, false)
            }
            Bitcast | PtrCastToGeneric | GenericCastToPtr => {
                let (id, Typed { value, ty }) = (it.operands.word(0)?, self.typed(it.operands.word(0)?)?);
                if let Ok((_, pointee)) = self.pointee(ty) {
                    let earlier = &mut self.locals.pointees_before_cast;
                    earlier.insert(it.id, earlier.get(&id).copied().unwrap_or(pointee));
                }
                self.ir.bitcast(value, it.to)
            }
            GenericCastToPtrExplicit => {
                let name = format!("to_{}", types::space(it.operands.word(1)?)?);
                self.builtin_on(&name, &[it.operands.word(0)?], false)?
            }
            GenericPtrMemSemantics => {
                // `WorkgroupMemory` and `CrossWorkgroupMemory` are OpenCL C's fence flags, a byte higher.
                let flags = self.builtin_on("get_fence", &[it.operands.word(0)?], false)?;
                self.ir.binary_imm(BinaryOp::Shl, flags, 8)
            }
            PtrDiff => {
                let pointee = self.address(it.operands.word(0)?, None)?.1;
                let ([a, b], size) = (self.operands(it, false)?, self.ty(pointee)?.bytes as i64);
                let bytes = self.ir.binary(BinaryOp::Sub, a, b);
                let count = self.ir.binary_imm(BinaryOp::SDiv, bytes, size);
                self.ir.resize(count, it.to.scalar, true)
            }
            SizeOf => {
                let pointee = self.address(it.operands.word(0)?, None)?.1;
                let bytes = self.ty(pointee)?.bytes;
                self.ir.int(it.to, bytes as i64)
            }
            _ => return Ok(None),
        }))
    }

    fn private_variable(&mut self, it: &Operation<'_>) -> Result<Value> {
        let (Space::Private, ty) = self.pointee(it.ty)? else {
            return Err("a function's variable must have the storage class Function".into());
        };
        let address = self.aligned_slot(it.id, ty)?;
        match it.operands.words.get(1).map(|&id| self.typed(id)).transpose()? {
            Some(initial) if initial.ty != ty => Err("the initial value has the wrong type".into()),
            Some(initial) => self.store((address, Space::Private.into()), initial).map(|()| address),
            None => Ok(address),
        }
    }

    fn access_chain(&mut self, it: &Operation<'_>, steps_over_objects: bool) -> Result<Value> {
        let ((mut address, _), mut ty) = self.address(it.operands.word(0)?, None)?;
        for (position, &index) in it.operands.skip(1).words.iter().enumerate() {
            if position > 0 || !steps_over_objects {
                if let Kind::Struct(_) = self.ty(ty)?.kind {
                    let member = self.literal(index)?;
                    if self.annotations.of_member(ty, member as u32, Decoration::Volatile).is_some() {
                        self.locals.volatile_pointers.insert(it.id);
                    }
                    let offset;
                    (offset, ty) = self.part(ty, member)?;
                    address = self.ir.offset(address, offset as i64);
                    continue;
                }
                ty = self.element(ty)?;
            }
            let (index, stride) = (self.signed(index)?, self.ty(ty)?.bytes);
            address = self.ir.index(address, index, true, stride);
        }
        Ok(address)
    }
}
