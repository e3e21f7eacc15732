//! Objects in memory: their addresses, reads, writes, copies and initial values.

use super::Lowering;
use crate::Revision;
use crate::int128::Halves;
use crate::library::{Argument, call_builtin};
use crate::session::{Result, bail};
use crate::tree::{Expr, ExprKind, Initializer, Storage, Variable};
use crate::types::{Scalar, Type, TypeKind};
use oxcl_ir::debug::Role;
use oxcl_ir::{self as ir, Access, BinaryOp, Builder, MOST_LEAVES, Op, SlotData, Space, Value};

#[derive(Clone, Copy)]
pub struct Address {
    pub value: Value,
    pub access: Access,
}

impl Address {
    pub fn private(value: Value) -> Self {
        Self { value, access: Space::Private.into() }
    }

    fn of(value: Value, ty: Type<'_>) -> Self {
        Self { value, access: Access { space: ty.space(), volatile: ty.qualifiers.is_volatile } }
    }

    /// As on Clang, one volatile member makes a copy of the whole object volatile.
    fn whole(self, ty: Type<'_>) -> (Value, Access) {
        (self.value, Access { volatile: self.access.volatile || ty.has_volatile_part(), ..self.access })
    }
}

/// A scalar or vector in memory, or some lanes of a vector.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    address: Address,
    ty: ir::Type,
    is_int128: bool,
    lanes: Option<&'a [u8]>,
}

impl Place<'_> {
    fn whole(address: Address, ty: Type<'_>) -> Self {
        Self { address, ty: ty.ir(), is_int128: ty.is_int128(), lanes: None }
    }
}

/// Appends the offsets and types of the scalars and vectors that hold all of an object's value, if they are few.
fn leaves(ty: Type<'_>, offset: u64, found: &mut Vec<(u64, ir::Type)>) -> Option<()> {
    let size = ty.size()?;
    match ty.kind {
        _ if size == 0 => Some(()),
        TypeKind::Array(array) => {
            let stride = array.element.size()?;
            (0..array.length?).try_for_each(|index| leaves(array.element, offset + index * stride, found))
        }
        // A union is copied as its first member of full size, provided that has no padding.
        TypeKind::Record(record) if record.is_union => {
            let start = found.len();
            leaves(record.fields().iter().find(|field| field.ty.size() == Some(size))?.ty, offset, found)?;
            (found[start..].iter().map(|(_, ty)| u64::from(ty.bytes())).sum::<u64>() == size).then_some(())
        }
        TypeKind::Record(record) => {
            record.fields().iter().try_for_each(|field| leaves(field.ty, offset + field.offset, found))
        }
        _ if ty.is_int128() => [0, 8].iter().try_for_each(|half| leaves(Scalar::ULong.into(), offset + half, found)),
        _ => (found.len() < MOST_LEAVES).then(|| found.push((offset, ty.ir().stored()))),
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    /// The slot's address is taken in the entry block, since a jump may pass over a declaration.
    pub(super) fn slot(&mut self, bytes: u64, align: u64) -> Value {
        let function = &mut self.ir.function;
        let slot = function.slots.push(SlotData { bytes, align: align as u32 });
        let address = function.create(Op::SlotAddress(slot), &[], ir::Type::PTR, self.ir.location);
        function[ir::Function::ENTRY].insts.push(address);
        address
    }

    pub(super) fn temporary(&mut self, ty: Type<'a>) -> Address {
        Address::private(self.slot(ty.size().unwrap_or(0), ty.align()))
    }

    pub(super) fn variable(&mut self, variable: &'a Variable<'a>) -> Address {
        let ty = variable.ty.get();
        let address = match &variable.storage {
            Storage::Static(stored) => {
                // Only those that a function declares, and literals, have a number in their symbols.
                if self.describer.is_some() && !stored.symbol.contains('.') {
                    self.describe_variable(variable, Role::ProgramScope);
                }
                let symbol = self.module.variable_symbol(variable, stored);
                self.ir.emit(Op::VariableAddress(symbol), &[], ir::Type::PTR)
            }
            &Storage::Automatic(index) => self.variables[index as usize].unwrap_or_else(|| {
                let address = self.slot(ty.size().unwrap_or(0), variable.align.get().max(ty.align()));
                *self.variables[index as usize].insert(address)
            }),
        };
        Address::of(address, ty)
    }

    fn displaced(&mut self, address: Address, bytes: u64) -> Address {
        Address { value: self.ir.offset(address.value, bytes as i64), ..address }
    }

    /// Where an expression's value is: in the object for an lvalue, else in a temporary.
    pub(super) fn address(&mut self, expr: Expr<'a>) -> Result<Address> {
        self.address_checking(expr, self.module.session.options.for_checker)
    }

    /// For an object that is not accessed, which may lie past the end of its array.
    pub(super) fn address_only(&mut self, expr: Expr<'a>) -> Result<Value> {
        Ok(self.address_checking(expr, false)?.value)
    }

    /// Tells the checker of the bounds of a row or a member. It knows those of a whole variable.
    fn checked_element(&mut self, array: Expr<'a>, offset: Expr<'a>, element: Expr<'a>) -> Result<Value> {
        let (start, offset) = (self.address(array)?.value, self.value(offset)?);
        if let (TypeKind::Array(ty), ExprKind::Deref(_) | ExprKind::Member(..)) = (array.ty.kind, &array.kind)
            // A member of one element often stands for a flexible one.
            && let Some(length @ 2..) = ty.length
            && let Some(size @ 1..) = ty.element.size().filter(|&size| Some(size) == element.ty.size())
        {
            self.locate(element.loc);
            let [size, length] = [size, length].map(|number| self.ir.int(ir::Type::I64, number as i64));
            let arguments = [offset, size, length].map(|value| Argument::number(value, true));
            let marker = call_builtin(&mut self.ir, self.module.library, "__oxcl_expect_in_array", &arguments);
            marker.or_else(|problem| bail!(element.loc, "{problem}"))?;
        }
        Ok(self.ir.binary(BinaryOp::PtrAdd, start, offset))
    }

    fn address_checking(&mut self, expr: Expr<'a>, checks_subscripts: bool) -> Result<Address> {
        self.module.session.enter(expr.loc)?;
        let address = match expr.kind {
            ExprKind::Variable(variable) => self.variable(variable),
            ExprKind::Deref(pointer)
                if checks_subscripts
                    && let ExprKind::Operation(Op::Binary(BinaryOp::PtrAdd), &[start, offset]) = pointer.kind
                    && let ExprKind::AddressOf(array) = start.kind =>
            {
                Address::of(self.checked_element(array, offset, expr)?, expr.ty)
            }
            ExprKind::Deref(pointer) => Address::of(self.value(pointer)?, expr.ty),
            ExprKind::Member(base, field) => {
                let mut base = self.address_checking(base, checks_subscripts)?;
                base.access.volatile |= expr.ty.qualifiers.is_volatile;
                self.displaced(base, field.offset)
            }
            ExprKind::Assign(target, value) if expr.ty.is_aggregate() => {
                // Clang finds an aggregate's target first.
                let [to, from] = match self.module.session.since(Revision::Second) {
                    true => [self.address(target)?, self.address(value)?],
                    false => self.address(value).and_then(|from| Ok([self.address(target)?, from]))?,
                };
                self.locate(expr.loc);
                self.copy(to, from, expr.ty);
                to
            }
            _ => {
                let temporary = self.temporary(expr.ty);
                self.compute_into(temporary, expr)?;
                temporary
            }
        };
        self.module.session.leave();
        Ok(address)
    }

    /// Stores a value that is not in memory yet to an object that nothing else can reach.
    fn compute_into(&mut self, to: Address, expr: Expr<'a>) -> Result<()> {
        match expr.kind {
            ExprKind::CompoundLiteral(initializer) => self.initialize(to, expr.ty, initializer),
            _ if !expr.ty.is_aggregate() => self.assign(to, expr),
            ExprKind::Call(function, arguments) => self.call(function, arguments, Some(to.value), expr).map(drop),
            ExprKind::Conditional(test, then, otherwise) => self
                .choose(test, |this, holds| this.assign(to, if holds { then } else { otherwise }).map(|()| []))
                .map(drop),
            ExprKind::Comma(first, value) => self.effects(first).and_then(|()| self.assign(to, value)),
            ExprKind::Statements(statements, Some(value)) => {
                self.inner_statements(statements).and_then(|()| self.assign(to, value))
            }
            ExprKind::Retype(value) => self.assign(to, value),
            _ => unreachable!("no other expression has an aggregate type"),
        }
    }

    /// Stores a value of any type.
    pub(super) fn assign(&mut self, to: Address, expr: Expr<'a>) -> Result<()> {
        if expr.ty.is_aggregate() {
            let from = self.address(expr)?;
            self.copy(to, from, expr.ty);
        } else {
            let value = self.value(expr)?;
            self.write(Place::whole(to, expr.ty), value);
        }
        Ok(())
    }

    /// Moves a parameter to its own slot.
    pub(super) fn receive(&mut self, home: Address, value: Value, ty: Type<'a>) {
        match ty.is_aggregate() {
            true => self.copy(home, Address { value, access: Space::Generic.into() }, ty),
            false => self.write(Place::whole(home, ty), value),
        }
    }

    fn copy(&mut self, to: Address, from: Address, ty: Type<'a>) {
        let mut found = Vec::new();
        let leaves = leaves(ty, 0, &mut found).map(|()| &found[..]);
        let [to, from] = [to, from].map(|side| side.whole(ty));
        self.ir.copy_object(to, from, ty.size().unwrap_or(0), leaves);
    }

    /// The callee copies an aggregate as plain memory, so a volatile one is read here first.
    pub(super) fn argument(&mut self, expr: Expr<'a>) -> Result<Value> {
        if !expr.ty.is_aggregate() {
            return self.value(expr);
        }
        let object = self.address(expr)?;
        if !object.whole(expr.ty).1.volatile {
            return Ok(object.value);
        }
        let copy = self.temporary(expr.ty);
        self.copy(copy, object, expr.ty);
        Ok(copy.value)
    }

    pub(super) fn initialize(&mut self, object: Address, ty: Type<'a>, initializer: Initializer<'a>) -> Result<()> {
        if !initializer.complete {
            let mut found = Vec::new();
            let leaves = leaves(ty, 0, &mut found).map(|()| &found[..]);
            self.ir.clear_object(object.whole(ty), ty.size().unwrap_or(0), leaves);
        }
        initializer.parts.iter().try_for_each(|&(offset, value)| {
            let address = self.displaced(object, offset);
            self.assign(address, value)
        })
    }

    fn load(&mut self, address: Address, ty: ir::Type) -> Value {
        self.ir.read((address.value, address.access), ty)
    }

    fn store(&mut self, address: Address, value: Value) {
        self.ir.write((address.value, address.access), value);
    }

    pub(super) fn place(&mut self, expr: Expr<'a>) -> Result<Place<'a>> {
        let (object, lanes) =
            if let ExprKind::Swizzle(base, lanes) = expr.kind { (base, Some(lanes)) } else { (expr, None) };
        Ok(Place { lanes, ..Place::whole(self.address(object)?, object.ty) })
    }

    fn lane_address(&mut self, place: Place<'a>, lane: u16) -> Address {
        self.displaced(place.address, u64::from(lane) * u64::from(place.ty.scalar.bytes()))
    }

    pub(super) fn read(&mut self, place: Place<'a>) -> Value {
        match place.lanes {
            None if place.is_int128 => {
                let halves = [0, 1].map(|half| {
                    let address = self.lane_address(place, half);
                    self.load(address, ir::Type::I64)
                });
                self.int128().join(Halves::new(halves))
            }
            None => self.load(place.address, place.ty),
            Some(&[lane]) => {
                let address = self.lane_address(place, u16::from(lane).min(place.ty.lanes - 1));
                self.load(address, place.ty.element())
            }
            Some(lanes) => {
                let vector = self.load(place.address, place.ty);
                self.swizzle(vector, lanes)
            }
        }
    }

    pub(super) fn write(&mut self, place: Place<'a>, value: Value) {
        if place.is_int128 {
            let (halves, high_address) = (self.int128().split(value), self.lane_address(place, 1));
            self.store(place.address, halves.low);
            return self.store(high_address, halves.high);
        }
        let Some(lanes) = place.lanes else { return self.store(place.address, value) };
        // Other work-items may be writing the other lanes.
        for (from, to) in (0..).zip(lanes.iter().map(|&lane| u16::from(lane))).filter(|&(_, to)| to < place.ty.lanes) {
            let (address, lane) = (self.lane_address(place, to), self.ir.extract(value, from));
            self.store(address, lane);
        }
    }
}
