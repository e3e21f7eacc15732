//! Loads, stores and atomics. Private variables are checked in line, and so are the reads that a gate lets through.

use oxcl_ir::{
    Access, Args, AtomicOp, BinaryOp::*, Block, Builder, Condition, Op, Scalar, Slot, SlotData, Space, Type, Value,
};

use crate::definedness::shadow_type;
use crate::emit::{Emitter, Place};
use crate::roots::{Root, moved_type};
use crate::{Action, Home, Use};

const PRIVATE: Access = Access { space: Space::Private, volatile: false };

impl Emitter<'_> {
    /// Starts the life of a private variable, and gives its address.
    pub fn create_private(&mut self, object: u32, slot: Slot) -> Value {
        let SlotData { bytes, align } = self.roots.function.slots[slot];
        let [start, mirror] = match self.objects[object as usize].home {
            Home::Private { offset: Some(offset), .. } => {
                [offset, offset + self.mirror_distance].map(|at| self.out.offset(self.frame, at as i64))
            }
            _ => [(); 2].map(|()| self.out.add_slot(bytes, align)),
        };
        self.places[object as usize] = Place { start: Some(start), mirror: Some(mirror), gate: None };
        self.slots.insert(slot, object);
        self.renew_private(slot);
        start
    }

    /// Makes it uninitialised.
    pub fn renew_private(&mut self, slot: Slot) {
        if let Some(mirror) = self.slots.get(&slot).and_then(|&object| self.places[object as usize].mirror) {
            let bytes = self.roots.function.slots[slot].bytes;
            self.out.emit(Op::Zero { bytes, to: Space::Private.into() }, &[mirror], Type::VOID);
        }
    }

    pub fn start_of(&self, object: u32) -> Value {
        self.places[object as usize].start.expect("an object is placed before it is used")
    }

    fn object_of(&self, address: Value) -> Option<u32> {
        if let Root::Object(object) = self.roots.of(address) { Some(object) } else { None }
    }

    fn access_site(&mut self, access: Value, action: Action, stored: Option<Value>) -> u32 {
        let (inst, note) = (&self.roots.function[access], self.roots.notes[access]);
        let bytes = moved_type(self.roots.function, inst).bytes();
        let align = if let Action::Atomic { .. } = action { bytes } else { note.align.unwrap_or(1) };
        let index = self.site(action, bytes, self.object_of(inst.args[0]), stored);
        let site = &mut self.sites[index as usize];
        (site.align, site.is_async) = (align, note.is_async);
        site.is_plainly_aligned = self.roots.alignment(self.objects, inst.args[0]) >= align;
        index
    }

    /// Whether an access at this offset lacks its alignment, unless it plainly has it.
    fn misalignment(&mut self, site: u32, object: u32, offset: Value) -> Option<Value> {
        let align = Some(&self.sites[site as usize]).filter(|site| !site.is_plainly_aligned)?.align;
        let bits = self.out.binary_imm(Or, offset, self.objects[object as usize].align.into());
        let low_bits = self.out.binary_imm(And, bits, (align - 1).into());
        Some(self.out.compare_imm(Condition::Ne, low_bits, 0))
    }

    /// Goes on if the condition holds.
    fn guard(&mut self, condition: Value, otherwise: Block) {
        let next = self.out.add_block();
        self.out.branch(condition, next.into(), otherwise.into());
        self.out.switch_to(next);
    }

    fn guard_bounds(&mut self, offset: Value, ty: Type, limit: Value, otherwise: Block) {
        let last = i64::from(ty.bytes()) - 1;
        let limit = self.out.binary_imm(UMax, limit, last);
        let end = self.out.binary_imm(Sub, limit, last);
        let fits = self.out.compare(Condition::ULt, offset, end);
        self.guard(fits, otherwise);
    }

    /// Joins the values of a usual way, which may leave for the block that it is given, and of the way from there.
    fn either(&mut self, usual: impl FnOnce(&mut Self, Block) -> Args, rare: impl FnOnce(&mut Self) -> Args) -> Args {
        let [detour, after] = [(); 2].map(|()| self.out.add_block());
        self.out.function[detour].cold = true;
        let values = usual(self, detour);
        self.out.jump(after, &values);
        self.out.switch_to(detour);
        let values = rare(self);
        self.out.jump(after, &values);
        self.out.switch_to(after);
        values.iter().map(|&value| self.out.add_param(after, self.out.ty(value))).collect()
    }

    /// The addresses of a value in a private variable and of its mirror, if it lies within the variable.
    fn within_private(&mut self, site: u32, object: u32, offset: Value, ty: Type, otherwise: Block) -> [Value; 2] {
        let limit = self.number(self.objects[object as usize].bytes.unwrap_or(0) as i64);
        self.guard_bounds(offset, ty, limit, otherwise);
        let start = self.start_of(object);
        let bases = [start, self.places[object as usize].mirror.unwrap_or(start)];
        let addresses = bases.map(|base| self.out.binary(PtrAdd, base, offset));
        if let Some(is_misaligned) = self.misalignment(site, object, offset) {
            self.rarely(is_misaligned, |this| this.report(site, &[offset, addresses[0]]));
        }
        addresses
    }

    fn is_private(&self, object: u32) -> bool {
        self.objects[object as usize].space == Space::Private
    }

    /// The addresses in the frame through which the run-time passes a value and its mirror.
    fn stage(&mut self, ty: Type) -> [Value; 2] {
        [self.frame, self.out.offset(self.frame, ty.bytes().into())]
    }

    /// The value and its shadow.
    fn load_mirrored(&mut self, [address, mirror]: [Value; 2], ty: Type) -> Args {
        let known = self.out.load(PRIVATE, mirror, shadow_type(ty));
        Args::from_slice(&[self.out.load(PRIVATE, address, ty), self.out.not(known)])
    }

    fn store_mirrored(&mut self, [address, mirror]: [Value; 2], stored: Value) {
        let (value, shadow) = (self.value(stored), self.shadow_or_zero(stored));
        let known = self.out.not(shadow);
        self.out.store(PRIVATE, address, value);
        self.out.store(PRIVATE, mirror, known);
    }

    fn call_for(&mut self, site: u32, address: Value, ty: Type) -> Value {
        let args = [self.origin(address), self.value(address), self.frame];
        self.call_at((self.runtime.access)(&self.sites[site as usize]), site, &args, ty)
    }

    /// The bytes of an object that may be read without a call, and the marks that must allow it too.
    fn gate(&mut self, object: u32, ty: Type) -> Option<(Value, Option<(Value, Type)>)> {
        let known_bits = &self.objects[object as usize];
        match self.places[object as usize].gate {
            Some([limit, marks]) if known_bits.space == Space::Local => {
                Some((limit, Some((marks, Scalar::int_of_bytes(ty.bytes() >> known_bits.usage.granule)?.into()))))
            }
            Some([limit, _]) => Some((limit, None)),
            None if known_bits.is_always_initialised() && !known_bits.usage.is_written => {
                Some((self.number(known_bits.bytes? as i64), None))
            }
            None => None,
        }
    }

    /// Gives the value and its shadow.
    pub fn load(&mut self, load: Value) -> (Value, Option<Value>) {
        let inst = &self.roots.function[load];
        let (address, ty, is_volatile) = (inst.args[0], inst.ty, self.roots.notes[load].is_volatile);
        if let Root::Descriptor(_) | Root::Table = self.roots.of(address) {
            let address = self.value(address);
            return (self.out.load(Space::Constant.into(), address, ty), None);
        }
        self.require(address, Use::Address);
        let object = self.object_of(address);
        let site = self.access_site(load, Action::Read { is_volatile }, None);
        self.reads.insert(load, site);
        let by_call = |this: &mut Self| {
            this.call_for(site, address, Type::VOID);
            let stage = this.stage(ty);
            this.load_mirrored(stage, ty)
        };
        let (offset, initialised) = (self.offset(address), self.out.int(shadow_type(ty), 0));
        let loaded = match object {
            Some(object) if self.is_private(object) => {
                let inside = |this: &mut Self, outside| {
                    let addresses = this.within_private(site, object, offset, ty, outside);
                    this.load_mirrored(addresses, ty)
                };
                self.either(inside, |this| {
                    this.report(site, &[offset]);
                    Args::from_slice(&[this.out.int(ty, 0), initialised])
                })
            }
            Some(object) if let Some((limit, marks)) = self.gate(object, ty) => {
                let known_bits = &self.objects[object as usize];
                let direct = |this: &mut Self, detour| {
                    this.guard_bounds(offset, ty, limit, detour);
                    if let Some(is_misaligned) = this.misalignment(site, object, offset) {
                        let is_aligned = this.out.not(is_misaligned);
                        this.guard(is_aligned, detour);
                    }
                    if let Some((marks, marks_type)) = marks {
                        let granule = this.out.binary_imm(LShr, offset, known_bits.usage.granule.into());
                        let marks = this.out.binary(PtrAdd, marks, granule);
                        let marks = this.out.load(Space::Local.into(), marks, marks_type);
                        let is_open = this.out.compare_imm(Condition::Eq, marks, -1);
                        this.guard(is_open, detour);
                    }
                    let address = this.out.binary(PtrAdd, this.start_of(object), offset);
                    let access = Access { space: known_bits.space, volatile: is_volatile };
                    Args::from_slice(&[this.out.load(access, address, ty), initialised])
                };
                self.either(direct, by_call)
            }
            _ => by_call(self),
        };
        let is_suspect = object.is_none_or(|object| !self.objects[object as usize].is_always_initialised());
        (loaded[0], is_suspect.then_some(loaded[1]))
    }

    pub fn store(&mut self, store: Value) {
        let (address, stored) = (self.roots.function[store].args[0], self.roots.function[store].args[1]);
        let (ty, object) = (self.roots.function.ty(stored), self.object_of(address));
        self.require(address, Use::Address);
        if object.is_some_and(|object| self.printed.contains(&object)) {
            self.require(stored, Use::Argument);
        }
        // Four lanes are also the room of three.
        let lanes = if self.roots.notes[store].is_copy { 0 } else { ty.lanes - u16::from(ty.lanes == 4) };
        let site = self.access_site(store, Action::Write { required: ty.with_lanes(lanes).bytes() }, Some(stored));
        let Some(object) = object.filter(|&object| self.is_private(object)) else {
            let stage = self.stage(ty);
            self.store_mirrored(stage, stored);
            self.call_for(site, address, Type::VOID);
            return;
        };
        let offset = self.offset(address);
        let inside = |this: &mut Self, outside| {
            let addresses = this.within_private(site, object, offset, ty, outside);
            this.store_mirrored(addresses, stored);
            Args::new()
        };
        self.either(inside, |this| {
            this.report(site, &[offset]);
            Args::new()
        });
    }

    pub fn atomic(&mut self, atomic: Value, op: AtomicOp, mut args: Args) -> Value {
        let inst = &self.roots.function[atomic];
        self.require(inst.args[0], Use::Address);
        inst.args[1..].iter().for_each(|&operand| self.require(operand, Use::Argument));
        let action = Action::Atomic { op, is_result_used: self.used.contains(atomic) };
        let site = self.access_site(atomic, action, None);
        args[0] = self.call_for(site, inst.args[0], Type::PTR);
        self.out.emit(Op::Atomic(op, Space::Generic), &args, inst.ty)
    }
}
