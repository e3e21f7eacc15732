//! Pointers whose objects only their values can tell: where they may come from, and what they may point to.

use cranelift_entity::EntitySet;
use oxcl_ir::{BinaryOp, Op, Space, Value};
use rustc_hash::FxHashMap;

use crate::inventory::Inventory;
use crate::roots::{Root, Roots, moved_type};
use crate::variables::is_pin;
use crate::{Frame, Home, Object};

/// Between variables in the frame, so that a pointer to the end of one is not in the next.
const GAP: u64 = 16;

/// Gives a place in the frame to each private variable that a pointer of unknown origin may point to.
pub(crate) fn lay_out_frame(functions: &[Roots], inventory: &mut Inventory) {
    let (mut widest, mut aligns) = (8, FxHashMap::default());
    for roots in functions {
        // A subroutine leaves its result's origin and shadow in the same room.
        widest = widest.max(roots.function.result.bytes());
        for (value, inst) in roots.insts() {
            match (&inst.op, roots.of(value)) {
                (Op::Load(_) | Op::Store(_), _) => widest = widest.max(moved_type(roots.function, inst).bytes()),
                (&Op::SlotAddress(slot), Root::Object(object)) => {
                    aligns.insert(object, roots.function.slots[slot].align.max(1));
                }
                _ => {}
            }
        }
    }
    let mut frame = Frame { mirror_distance: 2 * u64::from(widest), align: 8, has_variables: false };
    for root in functions.iter().flat_map(|roots| roots.escaping().into_iter().map(|value| roots.of(value))) {
        if let Root::Object(index) = root
            && let Some(align) = aligns.remove(&index)
        {
            let object = &mut inventory.objects[index as usize];
            let offset = (frame.mirror_distance + GAP).next_multiple_of(align.into());
            if let Home::Private { offset: place, .. } = &mut object.home {
                *place = Some(offset);
            }
            let mirror_distance = offset + object.bytes.unwrap_or(0);
            frame = Frame { mirror_distance, align: frame.align.max(align), has_variables: true };
        }
    }
    inventory.frame = frame;
}

impl Roots<'_> {
    /// The values that go where their roots cannot be followed.
    fn escaping(&self) -> Vec<Value> {
        let mut escaping = Vec::new();
        for (value, inst) in self.insts() {
            escaping.extend(match inst.op {
                Op::Load(_) | Op::Store(_) | Op::Binary(BinaryOp::PtrAdd) => &inst.args[1..],
                Op::Select if self.of(value) != Root::Unknown => &[],
                ref op if matches!(op, Op::Compare(_)) || is_pin(op) => &[],
                _ => &inst.args[..],
            });
        }
        let params = self.cfg.order.iter().flat_map(|&block| &self.function[block].params);
        escaping
            .extend(params.filter(|&&param| self.of(param) == Root::Unknown).flat_map(|&param| self.parents(param)));
        escaping
    }

    /// Whether an address may be made of something that the client wrote, and not of the kernel's own objects.
    pub fn follows_foreign_pointers(&self, objects: &[Object]) -> bool {
        let object = |address| if let Root::Object(object) = self.of(address) { Some(object) } else { None };
        let (mut pending, mut stored) = (Vec::new(), FxHashMap::<Option<u32>, Vec<Value>>::default());
        for (_, inst) in self.insts().filter(|(_, inst)| matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)))
        {
            pending.extend((self.of(inst.args[0]) == Root::Unknown).then_some(inst.args[0]));
            stored.entry(object(inst.args[0])).or_default().extend(&inst.args[1..]);
        }
        let mut seen = EntitySet::new();
        while let Some(value) = pending.pop() {
            let inst = &self.function[value];
            match (&inst.op, self.parents(value)) {
                _ if !seen.insert(value) || object(value).is_some() => {}
                (Op::Load(_) | Op::Atomic(..), _) => {
                    let is_own = |&it: &u32| matches!(objects[it as usize].space, Space::Private | Space::Local);
                    let Some(own) = object(inst.args[0]).filter(is_own) else { return true };
                    pending.extend([Some(own), None].iter().filter_map(|place| stored.remove(place)).flatten());
                }
                // A parameter of the kernel, or one of the library's tables.
                (Op::Param(_) | Op::VariableAddress(_), []) => return true,
                (_, []) => pending.extend(&inst.args),
                (_, parents) => pending.extend(parents),
            }
        }
        false
    }
}
