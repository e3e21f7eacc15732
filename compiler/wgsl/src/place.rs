//! Memory, and the checks that keep each access inside its variable.

use naga::{ArraySize, TypeInner};
use oxcl_ir::{self as ir, BinaryOp, Builder, Condition, Cursor, Edge, Scalar, Space, Value};

use crate::function::Lowering;
use crate::padding;
use crate::types::Type;

/// That of WGSL's largest types.
pub const ALIGNMENT: u32 = 16;

/// What an expression gives. A matrix, array or struct is the place of a copy that never changes.
#[derive(Clone, Copy)]
pub enum Item {
    Number(Value),
    Memory(Place),
}

#[derive(Clone, Copy)]
pub struct Place {
    /// With every index clamped. Most loads use it, and so need no branch.
    pub address: Value,
    /// Whether no index was clamped, and the address without clamping. Stores use them.
    checked: Option<(Value, Value)>,
    pub space: Space,
    /// The `i64` bytes from here to the buffer's end, if the object ends in an array of unknown length.
    pub bytes: Option<Value>,
}

impl Place {
    pub fn new(address: Value, space: Space) -> Self {
        Self { address, checked: None, space, bytes: None }
    }

    pub fn sized(self, bytes: Option<Value>) -> Self {
        Self { bytes, ..self }
    }
}

impl Item {
    /// The number, or the address.
    pub fn value(self) -> Value {
        match self {
            Self::Number(value) => value,
            Self::Memory(place) => place.address,
        }
    }
}

impl<'a> Lowering<'a, '_> {
    pub fn temporary(&mut self, ty: &Type<'_>) -> Place {
        Place::new(self.ir.add_slot(ty.bytes(), ALIGNMENT), Space::Private)
    }

    pub fn zero(&mut self, ty: &Type<'_>) -> Item {
        ty.number().map(|ty| Item::Number(self.ir.int(ty, 0))).unwrap_or_else(|| {
            let place = self.temporary(ty);
            self.clear(place, ty);
            Item::Memory(place)
        })
    }

    pub fn clear(&mut self, place: Place, ty: &Type<'_>) {
        self.ir.clear_object((place.address, place.space.into()), ty.bytes(), ty.leaves().as_deref());
    }

    /// The value in a place that never changes.
    pub fn view(&mut self, place: Place, ty: &Type<'_>) -> Item {
        let Some(ty) = ty.number() else { return Item::Memory(place) };
        let read = |out: &mut Cursor, address| out.read((address, place.space.into()), ty);
        // Work-group memory is read between barriers, where the vectoriser cannot assume that nothing is clamped.
        let guarded = (place.space == Space::Local).then(|| self.if_inside(place, |out, at| Some(read(out, at))));
        Item::Number(guarded.flatten().unwrap_or_else(|| read(&mut self.ir, place.address)))
    }

    pub fn load(&mut self, place: Place, ty: &Type<'_>) -> Item {
        if ty.number().is_some() {
            return self.view(place, ty);
        }
        let copy = self.temporary(ty);
        self.store(copy, Item::Memory(place), ty);
        Item::Memory(copy)
    }

    pub fn store(&mut self, to: Place, item: Item, ty: &Type<'_>) {
        // Only a buffer's padding can be seen.
        let copier = if to.space == Space::Global { self.copiers.get(ty, self.module) } else { None };
        self.if_inside(to, |out, address| {
            let to = (address, to.space.into());
            match item {
                Item::Number(value) => out.write(to, value),
                Item::Memory(from) => padding::copy(out, to, (from.address, from.space.into()), ty, copier),
            }
            None
        });
    }

    /// Runs `access` unless an index is out of range, in which case its result is zero.
    pub fn if_inside(
        &mut self,
        place: Place,
        access: impl FnOnce(&mut Cursor, Value) -> Option<Value>,
    ) -> Option<Value> {
        let out = &mut self.ir;
        let Some((is_inside, address)) = place.checked else { return access(out, place.address) };
        let (before, inside, after) = (out.block, out.add_block(), out.add_block());
        out.switch_to(inside);
        let result = access(out, address);
        out.jump(after, result.as_slice());
        out.switch_to(before);
        let zero = result.map(|result| out.int(out.ty(result), 0));
        out.branch(is_inside, inside.into(), Edge::new(after, zero.as_slice()));
        out.switch_to(after);
        result.map(|result| out.add_param(after, out.ty(result)))
    }

    /// A part whose index the validator has checked.
    pub fn member(&mut self, whole: Place, ty: &Type<'a>, index: u32) -> (Place, Type<'a>) {
        let (offset, part) = ty.part(index);
        let place = Place {
            address: self.ir.offset(whole.address, offset as i64),
            checked: whole.checked.map(|(is_inside, address)| (is_inside, self.ir.offset(address, offset as i64))),
            space: whole.space,
            bytes: whole.bytes.map(|bytes| self.ir.binary_imm(BinaryOp::Sub, bytes, offset as i64)),
        };
        (place, part)
    }

    /// At least 1, since a launch with too small a buffer is refused.
    pub fn length(&mut self, array: Place, ty: &Type<'_>) -> Value {
        let (Some(bytes), &TypeInner::Array { size: ArraySize::Dynamic, stride, .. }) = (array.bytes, ty.inner())
        else {
            return self.ir.int(ir::Type::I32, ty.count().into());
        };
        let length = self.ir.binary_imm(BinaryOp::UDiv, bytes, stride.into());
        let length = self.ir.binary_imm(BinaryOp::UMin, length, i32::MAX.into());
        self.ir.resize(length, Scalar::I32, false)
    }

    /// A negative index counts as a large one.
    pub fn element(&mut self, whole: Place, ty: &Type<'a>, index: Value) -> (Place, Type<'a>) {
        let ((stride, element), length) = (ty.part(1), self.length(whole, ty));
        let last = self.ir.binary_imm(BinaryOp::Sub, length, 1);
        let clamped = self.ir.binary(BinaryOp::UMin, index, last);
        let fits = self.ir.compare(Condition::ULt, index, length);
        let (is_inside, base) = match whole.checked {
            Some((so_far, base)) => (self.ir.binary(BinaryOp::And, so_far, fits), base),
            None => (fits, whole.address),
        };
        // An index that is used is below 2^31, so it may be read as signed, which suits a gather.
        let checked = Some((is_inside, self.ir.index(base, index, true, stride)));
        (Place { checked, ..Place::new(self.ir.index(whole.address, clamped, true, stride), whole.space) }, element)
    }

    /// Puts the parts of a matrix, array or struct together.
    pub fn compose(&mut self, ty: &Type<'a>, parts: impl IntoIterator<Item = Item>) -> Item {
        let whole = self.temporary(ty);
        for (index, part) in (0..).zip(parts) {
            let (place, ty) = self.member(whole, ty, index);
            self.store(place, part, &ty);
        }
        Item::Memory(whole)
    }

    /// The columns of a matrix; a scalar or vector stands alone.
    pub fn columns(&mut self, item: Item, ty: &Type<'a>) -> Vec<Value> {
        let Item::Memory(matrix) = item else { return vec![item.value()] };
        let column = |index| {
            let (place, ty) = self.member(matrix, ty, index);
            self.view(place, &ty).value()
        };
        (0..ty.count()).map(column).collect()
    }

    /// The reverse of `columns`.
    pub fn join_columns(&mut self, ty: &Type<'a>, columns: Vec<Value>) -> Item {
        if ty.number().is_some() {
            Item::Number(columns[0])
        } else {
            self.compose(ty, columns.into_iter().map(Item::Number))
        }
    }
}
