//! Where values are defined and used.

use cranelift_entity::{EntitySet, SecondaryMap};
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

pub type Incoming = SecondaryMap<Value, SmallVec<[Value; 2]>>;

/// The arguments that each parameter receives.
pub fn incoming(function: &Function, cfg: &Cfg) -> Incoming {
    let mut incoming = Incoming::new();
    for edge in cfg.order.iter().flat_map(|&block| function[block].terminator.edges()) {
        for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
            incoming[param].push(arg);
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
