//! Which pointers are known to lie in their object.
//!
//! A pointer may stray far from its object on the way to an access: `(chunk - start)[position]` is valid for any
//! `start`. An *anchor* has not strayed. It is an argument, a variable, an image's texels, or a choice among anchors.
//!
//! If all objects are [small](crate::Memory::small_objects), an address that is accessed lies within 2 GiB of its
//! anchor. So the *whole* offset from an anchor may be computed in 32 bits. No part of it may, by itself.

use cranelift_entity::EntitySet;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::uses::{Incoming, incoming};
use oxcl_ir::{BinaryOp::PtrAdd, Function, Kernel, Op, ParamKind, Value};
use smallvec::{SmallVec, smallvec};

use super::aliases::PlainAccess;

/// Offsets up to this need not be in the 32 bits, since small objects leave room for [`MOST_TERMS`] and more of them.
pub(crate) const SMALL_OFFSET: u64 = 1 << 24;
const MOST_TERMS: usize = 8;
const MOST_CHOICES: usize = 32;

/// An address as a pointer and the offsets that are added to it.
pub(crate) struct Sum {
    pub start: Value,
    pub terms: SmallVec<[Value; 4]>,
}

impl Sum {
    pub fn of(function: &Function, address: Value) -> Self {
        let mut sum = Self { start: address, terms: SmallVec::new() };
        while function[sum.start].op == Op::Binary(PtrAdd) && sum.terms.len() < MOST_TERMS {
            sum.terms.insert(0, function[sum.start].args[1]);
            sum.start = function[sum.start].args[0];
        }
        sum
    }
}

pub(crate) fn is_small_constant(function: &Function, offset: Value) -> bool {
    function.as_signed(offset).is_some_and(|offset| offset.unsigned_abs() <= SMALL_OFFSET)
}

pub(crate) struct Anchors<'a> {
    function: &'a Function,
    incoming: Incoming,
    /// A bit for each parameter that is an anchor; `None` for a kernel's, which all are.
    params: Option<u64>,
}

impl<'a> Anchors<'a> {
    /// The function must follow no [foreign pointer](follows_foreign_pointers).
    pub fn new(function: &'a Function, cfg: &Cfg, params: Option<u64>) -> Self {
        Self { function, incoming: incoming(function, cfg), params }
    }

    pub fn contains(&self, pointer: Value) -> bool {
        let mut choices: SmallVec<[Value; 8]> = smallvec![pointer];
        for index in 0..MOST_CHOICES {
            let Some(&choice) = choices.get(index) else { return true };
            let inst = &self.function[choice];
            let more = match inst.op {
                Op::Param(Function::ENTRY) if self.is_anchored_param(choice) => continue,
                Op::SlotAddress(_) | Op::VariableAddress(_) | Op::Load(_) => continue,
                Op::Select => &inst.args[1..],
                Op::Param(block) if block != Function::ENTRY => &self.incoming[choice],
                _ => break,
            };
            for &other in more.iter().take(MOST_CHOICES) {
                choices.extend((!choices.contains(&other)).then_some(other));
            }
            if more.len() > MOST_CHOICES {
                break;
            }
        }
        false
    }

    fn is_anchored_param(&self, param: Value) -> bool {
        let has_bit =
            |bits: u64| self.function.params().iter().zip(0..64).any(|(&it, at)| it == param && bits >> at & 1 == 1);
        self.params.is_none_or(has_bit)
    }
}

/// Whether the kernel follows an address that it found in shared memory or made from an integer. What a launch knows
/// of its arguments does not cover such an object.
pub(crate) fn follows_foreign_pointers(function: &Function, kernel: &Kernel) -> bool {
    let incoming = incoming(function, &Cfg::new(function));
    let kind =
        |value| function.params().iter().position(|&param| param == value).map(|index| kernel.params[index].kind);
    let accesses = function.insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..)));
    let (mut pending, mut seen): (Vec<_>, _) = (accesses.map(|inst| inst.args[0]).collect(), EntitySet::new());
    while let Some(address) = pending.pop() {
        let inst = &function[address];
        match inst.op {
            _ if !seen.insert(address) => {}
            Op::SlotAddress(_) | Op::VariableAddress(_) => {}
            Op::Binary(PtrAdd) => pending.push(inst.args[0]),
            Op::Select => pending.extend(&inst.args[1..]),
            Op::Param(_) if !matches!(kind(address), Some(ParamKind::Value(_))) => pending.extend(&incoming[address]),
            Op::Load(_)
                if PlainAccess::of(function, address)
                    .is_some_and(|load| matches!(kind(load.base), Some(ParamKind::Image(..)))) => {}
            _ => return true,
        }
    }
    false
}
