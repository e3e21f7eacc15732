//! Where values are defined and used.

use std::ops::Index;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::{Block, Function, Value};

/// The block that defines each value; constants have none.
pub type Homes = SecondaryMap<Value, Option<Block>>;

pub fn homes(function: &Function, cfg: &Cfg) -> Homes {
    let mut homes = Homes::with_capacity(function.values.len());
    for &block in &cfg.order {
        for &value in function[block].params.iter().chain(&function[block].insts) {
            homes[value] = Some(block);
        }
    }
    homes
}

/// The arguments that each parameter receives. Few values are parameters.
#[derive(Default)]
pub struct Incoming(FxHashMap<Value, SmallVec<[Value; 2]>>);

impl Index<Value> for Incoming {
    type Output = [Value];

    #[inline]
    fn index(&self, param: Value) -> &[Value] {
        self.0.get(&param).map_or(&[], |args| args)
    }
}

pub fn incoming(function: &Function, cfg: &Cfg) -> Incoming {
    let mut incoming = Incoming::default();
    for edge in cfg.order.iter().flat_map(|&block| function[block].terminator.edges()) {
        for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
            incoming.0.entry(param).or_default().push(arg);
        }
    }
    incoming
}

pub fn used_values(function: &Function) -> EntitySet<Value> {
    let mut used = EntitySet::new();
    used.extend(function.insts().flat_map(|inst| inst.args.iter().copied()));
    used.extend(function.blocks.values().flat_map(|block| block.terminator.values()));
    used
}
