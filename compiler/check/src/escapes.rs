//! Pointers whose objects only their values can tell: where they may come from, and what they may point to.

use cranelift_entity::EntitySet;
use oxcl_ir::{BinaryOp, Op, Space, Value};
use rustc_hash::FxHashMap;

use crate::roots::{Root, Roots, moved_type};
use crate::variables::is_pin;
use crate::{Frame, Home};

/// Between variables in the frame, so that a pointer to the end of one is not in the next.
const GAP: u64 = 16;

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

    pub fn lay_out_frame(&mut self) {
        let accesses = self.insts().filter(|(_, inst)| matches!(inst.op, Op::Load(_) | Op::Store(_)));
        let widest = accesses.map(|(_, inst)| moved_type(self.function, inst).bytes()).fold(8, u32::max);
        let mut aligns = FxHashMap::default();
        for (value, inst) in self.insts() {
            if let (Op::SlotAddress(slot), Root::Object(object)) = (&inst.op, self.of(value)) {
                aligns.insert(object, u64::from(self.function.slots[*slot].align.max(1)));
            }
        }
        let mut end = 2 * u64::from(widest);
        for value in self.escaping() {
            if let Root::Object(index) = self.of(value)
                && let Some(align) = aligns.remove(&index)
            {
                let (object, offset) = (&mut self.objects[index as usize], (end + GAP).next_multiple_of(align));
                if let Home::Private { offset: place, .. } = &mut object.home {
                    *place = Some(offset);
                }
                end = offset + object.bytes.unwrap_or(0);
            }
        }
        self.frame = Frame { mirror_distance: end };
    }

    /// Whether an address may be made of something that the client wrote, and not of the kernel's own objects.
    pub fn follows_foreign_pointers(&self) -> bool {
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
                    let is_own = |&it: &u32| matches!(self.objects[it as usize].space, Space::Private | Space::Local);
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
