//! Building vectors and aggregates, and taking them apart.

use oxcl_ir::{self as ir, Builder, Condition, Space, Value};
use spirv::Op;

use crate::translator::{Operation, Translator, Typed};
use crate::{Id, Result};

impl Translator<'_> {
    pub fn composite(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match it.op {
            CopyObject | ExpectKHR => self.value(it.operands.word(0)?)?,
            CopyLogical => {
                let (from, copy) = (self.typed(it.operands.word(0)?)?, self.slot(it.ty)?);
                self.copy_logically(Typed { value: copy, ty: it.ty }, from).map(|()| copy)?
            }
            CompositeConstruct => self.construct(it)?,
            CompositeExtract => self.extract(it)?,
            CompositeInsert => self.insert(it)?,
            VectorExtractDynamic => {
                let [vector, index] = self.operands(it, false)?;
                self.ir.pick_lane(vector, index)
            }
            VectorInsertDynamic => {
                let [vector, new, index] = self.operands(it, false)?;
                let mut lanes = self.ir.lanes(vector);
                for (number, lane) in (0..).zip(&mut lanes) {
                    let is_chosen = self.ir.compare_imm(Condition::Eq, index, number);
                    *lane = self.ir.select(is_chosen, new, *lane);
                }
                self.ir.build(&lanes)
            }
            VectorShuffle => {
                let vectors: [Value; 2] = self.operands(it, false)?;
                // An index of all ones asks for any value.
                let lane = |&index: &u32| if index == u32::MAX { 0 } else { index.try_into().unwrap_or(u16::MAX) };
                self.ir.shuffle(&vectors, it.operands.skip(2).words.iter().map(lane))
            }
            _ => return Ok(None),
        }))
    }

    /// Copies between aggregates with the same parts. Only packing can set their layouts apart.
    fn copy_logically(&mut self, to: Typed, from: Typed) -> Result<()> {
        let private = |value| (value, Space::Private.into());
        let (Some(to_leaves), Some(from_leaves)) = (self.leaves(to.ty), self.leaves(from.ty)) else {
            if self.ty(to.ty)?.bytes != self.ty(from.ty)?.bytes {
                return Err("large aggregates must be packed alike".into());
            }
            return self.copy(private(to.value), private(from.value), to.ty);
        };
        for ((to_offset, _), (from_offset, ty)) in to_leaves.into_iter().zip(from_leaves) {
            let (to, from) =
                (self.ir.offset(to.value, to_offset as i64), self.ir.offset(from.value, from_offset as i64));
            let value = self.ir.read(private(from), ty);
            self.ir.write(private(to), value);
        }
        Ok(())
    }

    fn construct(&mut self, it: &Operation<'_>) -> Result<Value> {
        let parts = it.operands.words.iter().map(|&id| self.typed(id)).collect::<Result<Vec<_>>>()?;
        if !self.ty(it.ty)?.is_aggregate() {
            let lanes: Vec<_> = parts.iter().flat_map(|part| self.ir.lanes(part.value)).collect();
            let fits = lanes.len() == it.to.lanes.into();
            return if fits { Ok(self.ir.build(&lanes)) } else { Err("the parts do not fill the vector".into()) };
        }
        let whole = Typed { value: self.slot(it.ty)?, ty: it.ty };
        (0..).zip(parts).try_for_each(|(index, part)| self.store_part(whole, &[index], part))?;
        Ok(whole.value)
    }

    /// The address and type of a part of an aggregate.
    fn locate_part(&mut self, whole: Typed, indices: &[u32]) -> Result<(Value, Id)> {
        let step = |(start, ty), &index: &u32| self.part(ty, index.into()).map(|(offset, ty)| (start + offset, ty));
        let (offset, ty) = indices.iter().try_fold((0, whole.ty), step)?;
        Ok((self.ir.offset(whole.value, offset as i64), ty))
    }

    fn store_part(&mut self, whole: Typed, indices: &[u32], part: Typed) -> Result<()> {
        match self.locate_part(whole, indices)? {
            (address, ty) if ty == part.ty => self.store((address, Space::Private.into()), part),
            _ => Err("a part has the wrong type".into()),
        }
    }

    fn lane_index(&self, vector: Id, index: u32) -> Result<u16> {
        self.part(vector, index.into()).map(|_| index as u16)
    }

    fn extract(&mut self, it: &Operation<'_>) -> Result<Value> {
        let whole = self.typed(it.operands.word(0)?)?;
        if !self.ty(whole.ty)?.is_aggregate() {
            let lane = self.lane_index(whole.ty, it.operands.word(1)?)?;
            return Ok(self.ir.extract(whole.value, lane));
        }
        match self.locate_part(whole, it.operands.skip(1).words)? {
            (_, ty) if ty != it.ty => Err("the part has another type".into()),
            (address, ty) if self.ty(ty)?.is_aggregate() => Ok(address),
            (address, ty) => self.load((address, Space::Private.into()), ty),
        }
    }

    fn insert(&mut self, it: &Operation<'_>) -> Result<Value> {
        let (part, whole) = (self.typed(it.operands.word(0)?)?, self.typed(it.operands.word(1)?)?);
        if !self.ty(whole.ty)?.is_aggregate() {
            let lane = self.lane_index(whole.ty, it.operands.word(2)?)?;
            return Ok(self.ir.emit(ir::Op::Insert(lane), &[whole.value, part.value], it.to));
        }
        let copy = Typed { value: self.load((whole.value, Space::Private.into()), whole.ty)?, ..whole };
        self.store_part(copy, it.operands.skip(2).words, part).map(|()| copy.value)
    }
}
