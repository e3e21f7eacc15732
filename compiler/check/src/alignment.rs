//! What is known of the alignment of addresses before a launch, which spares most accesses a check.

use cranelift_entity::EntitySet;
use oxcl_ir::known_bits::KnownBits;
use oxcl_ir::{BinaryOp::*, Cast, Op, Type, Value};

use crate::Object;
use crate::demands::LARGEST_ALIGNMENT;
use crate::roots::{Root, Roots};

/// An offset is a product with a stride, or a sum of a few.
const OFFSET_DEPTH: u32 = 3;

impl Roots<'_> {
    /// The alignment that an address has if the objects have only their declared ones.
    pub fn alignment(&self, objects: &[Object], address: Value) -> u32 {
        match (self.parents(address), self.of(address)) {
            ([], Root::Object(object)) => objects[object as usize].align,
            ([], _) => 1,
            _ => self.alignments[address].unwrap_or(LARGEST_ALIGNMENT),
        }
    }

    /// Starts from the best, so that a pointer that a loop advances keeps its alignment.
    pub fn find_alignments(&mut self, objects: &[Object]) {
        let (function, cfg, mut changed) = (self.function, self.cfg, true);
        while std::mem::take(&mut changed) {
            for &value in
                cfg.order.iter().flat_map(|&block| function[block].params.iter().chain(&function[block].insts))
            {
                if !self.addresses.contains(value) {
                    continue;
                }
                let mut bits =
                    self.parents(value).iter().fold(LARGEST_ALIGNMENT, |all, &it| all | self.alignment(objects, it));
                if function[value].op == Op::Binary(PtrAdd) {
                    bits |= 1 << KnownBits::within(function, function[value].args[1], OFFSET_DEPTH).zeros.min(31);
                }
                let alignment = Some(1 << bits.trailing_zeros());
                changed |= std::mem::replace(&mut self.alignments[value], alignment) != alignment;
            }
        }
    }

    /// Finds the objects whose addresses' low bits the kernel may look at.
    pub fn find_objects_aligned_by_hand(&self, objects: &mut [Object]) {
        let (mut pending, mut stored, mut seen) = (Vec::new(), Vec::new(), EntitySet::new());
        for (_, inst) in self.insts() {
            match inst.op {
                Op::Binary(And | Or | URem | SRem | UDiv | SDiv | LShr | AShr) => pending.push(inst.args[0]),
                Op::Store(_) if matches!(self.of(inst.args[1]), Root::Object(_)) => stored.push(inst.args[1]),
                _ => {}
            }
            pending.extend((inst.op == Op::Binary(And)).then(|| inst.args[1]));
        }
        while let Some(value) = pending.pop() {
            let inst = &self.function[value];
            match (&inst.op, self.of(value)) {
                _ if !seen.insert(value) => {}
                (_, Root::Object(object)) => objects[object as usize].is_aligned_by_hand = true,
                (Op::Load(_), _) if inst.ty == Type::PTR => pending.append(&mut stored),
                (Op::Binary(Add | Sub | Xor) | Op::Cast(Cast::Narrow | Cast::Zext | Cast::Sext) | Op::Bitcast, _) => {
                    pending.extend(&inst.args);
                }
                _ => pending.extend(self.parents(value)),
            }
        }
    }
}
