//! Value numbering: finds an instruction by its operation, operands and type.
//!
//! An entry names its instruction and copies nothing of it, which keeps the table small enough for the cache.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::{Function, Op, Type, Value};

/// What two instructions must share to be equal. `version` tells apart those that read memory at different times.
#[derive(Clone, Copy)]
pub struct Key {
    hash: u32,
    version: u32,
}

impl Key {
    #[inline]
    pub fn new(op: &Op, args: &[Value], ty: Type, version: u32) -> Self {
        let mut hasher = FxHasher::default();
        (op, ty, version).hash(&mut hasher);
        args.iter().for_each(|arg| hasher.write_u32(arg.as_u32()));
        Self { hash: hasher.finish() as u32, version }
    }

    /// The table reads both the lowest and the highest bits.
    #[inline]
    fn spread(self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.hash)
    }
}

/// Each entry has a note of type `T`. The instructions must not change while they are in it.
pub struct Numbering<T>(HashTable<(Key, Value, T)>);

impl<T: Copy> Numbering<T> {
    pub fn with_capacity(entries: usize) -> Self {
        Self(HashTable::with_capacity(entries))
    }

    /// An equal instruction whose note `fits`.
    #[inline]
    pub fn find(
        &self,
        function: &Function,
        key: Key,
        (op, args, ty): (&Op, &[Value], Type),
        fits: impl Fn(T) -> bool,
    ) -> Option<Value> {
        let is_it = |&(other, value, note): &(Key, Value, T)| {
            (other.hash, other.version) == (key.hash, key.version) && {
                let inst = &function[value];
                inst.ty == ty && inst.args[..] == *args && inst.op == *op && fits(note)
            }
        };
        self.0.find(key.spread(), is_it).map(|&(_, value, _)| value)
    }

    /// It takes the place of an entry with the same key, so that no key has many.
    #[inline]
    pub fn insert(&mut self, function: &Function, key: Key, value: Value, note: T) {
        let is_equal = |&(other, old, _): &(Key, Value, T)| {
            let [old, new] = [&function[old], &function[value]];
            (other.hash, other.version) == (key.hash, key.version)
                && (old.ty, &old.args, &old.op) == (new.ty, &new.args, &new.op)
        };
        self.0.entry(key.spread(), is_equal, |(key, ..)| key.spread()).insert((key, value, note));
    }
}
