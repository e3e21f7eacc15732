//! Runs a loop several times where it keeps more reductions than there are registers, each time for some of them. The
//! inner loops of blocked matrix products are like that.
//!
//! The loop has no effect, its exit depends on no reduction, and no reduction reads another. So every copy makes the same
//! trips, and each result can come from any copy. Dead-code elimination then takes the others out of that copy.
//!
//! Needs and keeps: a canonical function.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{Block, Function, Op, Space, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::cost;
use crate::loops::lcssa::form_lcssa;
use crate::rewrite::canonical::tidy;
use crate::rewrite::rebuild::{Treatment, Treatments, treat_loops};

/// Those that a trip needs for its operands.
const SPARE_REGISTERS: u32 = 4;
const MOST_RUNS: u32 = 16;

/// The vector registers of the machine.
#[derive(Clone, Copy)]
pub struct Registers {
    pub count: u32,
    pub bytes: u32,
}

impl Registers {
    fn holding(self, ty: Type) -> u32 {
        let is_held = ty.is_vector() || ty.scalar.is_float();
        if is_held { (u32::from(ty.lanes) * ty.scalar.bytes().max(4)).div_ceil(self.bytes) } else { 0 }
    }
}

pub(crate) fn split_crowded_loops(function: Function, registers: Registers) -> Function {
    let room = registers.count - SPARE_REGISTERS;
    let held =
        |block: Block| function[block].params.iter().map(|&param| registers.holding(function.ty(param))).sum::<u32>();
    if function.blocks.keys().all(|block| held(block) <= room) {
        return function;
    }
    let mut closed = function.clone();
    form_lcssa(&mut closed);
    let cfg = Cfg::new(&closed);
    let loops = Loops::new(&cfg);
    let crowded = loops.all.iter().filter(|(_, data)| data.is_innermost && !closed[data.header].cold);
    let treatments: Treatments =
        crowded.filter_map(|(each, data)| Some((data.header, split(&closed, &loops, each, registers)?))).collect();
    if treatments.is_empty() { function } else { tidy(treat_loops(&closed, &treatments)) }
}

fn split(function: &Function, loops: &Loops, candidate: Loop, registers: Registers) -> Option<Treatment> {
    let blocks = loops.blocks(candidate);
    let params = &function[blocks[0]].params;
    let sizes: Vec<_> = params.iter().map(|&param| registers.holding(function.ty(param))).collect();
    let runs = sizes.iter().sum::<u32>().div_ceil(registers.count - SPARE_REGISTERS);
    if !(2..=MOST_RUNS).contains(&runs) {
        return None;
    }
    // For each value that depends on a reduction, which one: its index among the parameters.
    let mut owners: FxHashMap<Value, usize> =
        params.iter().copied().zip(0..).filter(|&(_, at)| sizes[at] > 0).collect();
    let (mut exit, mut own_cost, mut shared_cost) = (None, 0, 0);
    for &block in blocks {
        for &value in &function[block].insts {
            let inst = &function[value];
            let mut read = inst.args.iter().filter_map(|arg| owners.get(arg).copied());
            let owner = read.next();
            (!inst.op.is_observable() && read.all(|other| Some(other) == owner)).then_some(())?;
            // Each run would fetch global memory from far away again.
            let is_far = matches!(inst.op, Op::Load(access) | Op::Gather(access, _) if access.space == Space::Global);
            (runs == 2 || !is_far).then_some(())?;
            let cost = cost::of(inst) * registers.holding(inst.ty);
            match owner {
                Some(owner) => (own_cost, _) = (own_cost + cost, owners.insert(value, owner)),
                None => shared_cost += if matches!(inst.op, Op::Gather(..)) { 8 * cost } else { cost },
            }
        }
        match &function[block].terminator {
            Terminator::Jump(back) if back.to == blocks[0] => {
                let is_own = |(at, arg)| owners.get(arg).is_none_or(|&owner| owner == at);
                back.args.iter().enumerate().all(is_own).then_some(())?;
            }
            Terminator::Jump(edge) if edge.args.is_empty() => {}
            Terminator::Branch(condition, edges) if exit.is_none() && !owners.contains_key(condition) => {
                exit = Some(edges.iter().find(|edge| !loops.contains(candidate, edge.to))?);
            }
            _ => return None,
        }
    }
    // What the reductions share may be computed in every run.
    (shared_cost <= own_cost).then_some(())?;
    let share = sizes.iter().sum::<u32>().div_ceil(runs);
    let run_of = |owner: usize| (sizes[..owner].iter().sum::<u32>() / share) as u8;
    let sources = exit?.args.iter().map(|arg| owners.get(arg).map_or(0, |&owner| run_of(owner))).collect();
    Some(Treatment::Split { runs: runs as u8, exit: exit?.to, sources })
}
