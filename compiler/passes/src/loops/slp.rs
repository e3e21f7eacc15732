//! Superword-level parallelism: puts a loop's reductions in one vector where they are updated alike from neighbouring
//! addresses, as `sums[k] += row[k]` is once its loop is unrolled. That helps one work-item at a time, whose rows may lie
//! anywhere.
//!
//! Each lane repeats its scalar's operations in their order, so floats round as before. The loop has no effect, so its
//! loads may move within their block.
//!
//! Needs: a canonical function. The result is in LCSSA.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Args, Block, Builder, Cursor, Function, Location, Op, Value};
use rustc_hash::FxHashMap;

use crate::analysis::aliases::PlainAccess;
use crate::analysis::induction::Trips;
use crate::rewrite::canonical::in_lcssa;
use oxcl_ir::uses::{Homes, homes};

/// Reductions of fewer bytes gain too little, and more are left to another pack.
const SIZES: [u32; 3] = [64, 32, 16];
const LONGEST_FORMULA: u32 = 32;
const MOST_REDUCTIONS: usize = 64;

/// How to compute a vector of some scalars.
enum Formula {
    Reductions,
    /// Of values that the loop does not change, or that are all one.
    Given(Args),
    /// From the first one's address.
    Load(Value),
    /// As the first one is, from vectors.
    Lanewise(Value, Vec<Formula>),
}

struct Pack {
    preheader: Block,
    latch: Block,
    /// Among the header's parameters.
    positions: Vec<usize>,
    next: Formula,
    inside: Vec<Block>,
}

fn arguments(function: &Function, from: Block) -> &[Value] {
    &function[from].terminator.edges()[0].args
}

struct Search<'a> {
    trips: Trips<'a>,
    reductions: Args,
    budget: u32,
}

impl Search<'_> {
    fn formula(&mut self, values: &[Value]) -> Option<Formula> {
        let Trips { function, homes, .. } = self.trips;
        let (first, inst) = (values[0], &function[values[0]]);
        self.budget = self.budget.checked_sub(1).filter(|_| !inst.ty.is_vector())?;
        if values == &self.reductions[..] {
            return Some(Formula::Reductions);
        }
        if values.iter().all(|&value| value == first) || values.iter().all(|&value| self.trips.is_invariant(value)) {
            return Some(Formula::Given(values.into()));
        }
        let is_alike = |&value: &Value| {
            let other = &function[value];
            let types = |args: &[Value]| args.iter().map(|&arg| function.ty(arg)).collect::<Vec<_>>();
            (&other.op, other.ty, homes[value]) == (&inst.op, inst.ty, homes[first])
                && types(&other.args) == types(&inst.args)
        };
        values.iter().all(is_alike).then_some(())?;
        if let Some(start) = PlainAccess::of(function, first) {
            let is_next = |(&value, lane): (&Value, i64)| {
                let wanted = (start.base, start.offset + lane * i64::from(inst.ty.bytes()));
                PlainAccess::of(function, value).is_some_and(|access| (access.base, access.offset) == wanted)
            };
            return values.iter().zip(0..).all(is_next).then_some(Formula::Load(first));
        }
        inst.op.is_lanewise().then_some(())?;
        let operands: Vec<_> = values.iter().map(|&value| in_order_of(function, first, value)).collect();
        let column = |index: usize| self.formula(&operands.iter().map(|args| args[index]).collect::<Args>());
        Some(Formula::Lanewise(first, (0..inst.args.len()).map(column).collect::<Option<_>>()?))
    }
}

/// The operands of `value`, commuted where that puts one that it shares with `model` in the same place.
fn in_order_of(function: &Function, model: Value, value: Value) -> Args {
    let (model, mut args) = (&function[model], function[value].args.clone());
    let commutes = matches!(model.op, Op::Fma) || matches!(model.op, Op::Binary(op) if op.is_commutative());
    if commutes && (args[0] == model.args[1] || args[1] == model.args[0]) {
        args.swap(0, 1);
    }
    args
}

/// Rises with the addresses that a value is made from.
fn sum_of_offsets(trips: Trips, value: Value, budget: &mut u32) -> i64 {
    let inst = &trips.function[value];
    *budget = budget.saturating_sub(1);
    match PlainAccess::of(trips.function, value) {
        _ if *budget == 0 || trips.is_invariant(value) => 0,
        Some(access) => access.offset,
        None => inst.args.iter().fold(0, |sum, &arg| sum.wrapping_add(sum_of_offsets(trips, arg, budget))),
    }
}

fn packs_in(trips: Trips) -> Vec<Pack> {
    let Trips { function, cfg, loops, around, .. } = trips;
    let (header, inside) = (loops.all[around].header, loops.blocks(around));
    let params = &function[header].params;
    let &[preheader, latch] = cfg.predecessors(header) else { return Vec::new() };
    let has_effect = |&block: &Block| function[block].insts.iter().any(|&value| function[value].op.is_observable());
    if !loops.all[around].is_innermost || params.len() > MOST_REDUCTIONS || inside.iter().any(has_effect) {
        return Vec::new();
    }
    let next = arguments(function, latch);
    let mut candidates: Vec<_> = (0..params.len()).filter(|&at| function.ty(params[at]).bytes() >= 4).collect();
    candidates.sort_by_cached_key(|&at| {
        let kind = (
            function.ty(params[at]).scalar as u8,
            function[next[at]].args.iter().any(|&arg| function[arg].op.is_const()),
        );
        (kind, sum_of_offsets(trips, next[at], &mut { LONGEST_FORMULA }))
    });
    let (mut found, mut rest) = (Vec::new(), &candidates[..]);
    while let Some(&first) = rest.first() {
        let ty = function.ty(params[first]);
        let of_size = |bytes: u32| {
            let positions = rest.get(..(bytes / ty.bytes()) as usize).filter(|it| it.len() > 1)?.to_vec();
            let [reductions, updated] =
                [&params[..], next].map(|all| positions.iter().map(|&at| all[at]).collect::<Args>());
            reductions.iter().all(|&reduction| function.ty(reduction) == ty).then_some(())?;
            let next =
                Search { trips, reductions, budget: LONGEST_FORMULA }.formula(&updated).filter(Formula::loads)?;
            Some(Pack { preheader, latch, positions, next, inside: inside.to_vec() })
        };
        let pack = SIZES.into_iter().find_map(of_size);
        rest = &rest[pack.as_ref().map_or(1, |pack| pack.positions.len())..];
        found.extend(pack);
    }
    found
}

fn find(function: &Function) -> Vec<Pack> {
    let cfg = Cfg::new(function);
    let (loops, homes) = (Loops::new(&cfg), homes(function, &cfg));
    loops
        .all
        .keys()
        .flat_map(|around| packs_in(Trips { function, cfg: &cfg, loops: &loops, homes: &homes, around }))
        .collect()
}

pub(crate) fn has_packs(function: &Function) -> bool {
    !find(function).is_empty()
}

/// The scalars are not removed, but lose their users.
pub(crate) fn pack_reductions(function: &Function) -> Function {
    let homes = homes(function, &Cfg::new(function));
    let mut out = Cursor::new(function.clone());
    let mut lanes = FxHashMap::default();
    let packs = find(function);
    for Pack { preheader, latch, positions, next, inside } in &packs {
        let pick = |all: &[Value]| positions.iter().map(|&at| all[at]).collect::<Args>();
        out.switch_to(*preheader);
        let initial = out.build(&pick(arguments(function, *preheader)));
        let reductions = out.add_param(inside[0], out.ty(initial));
        let updated = next.emit(&mut out, &homes, reductions, *latch);
        for (from, vector) in [(*preheader, initial), (*latch, updated)] {
            out.function[from].terminator.edges_mut()[0].args.push(vector);
        }
        for (scalars, vector) in [(&function[inside[0]].params[..], reductions), (arguments(function, *latch), updated)]
        {
            lanes.extend(pick(scalars).into_iter().zip(0..).map(|(scalar, lane)| (scalar, (vector, lane, inside))));
        }
    }
    let mut function = out.function;
    for block in function.blocks.keys() {
        let (mut insts, mut terminator) = (function[block].insts.clone(), function[block].terminator.clone());
        let mut extracts = Vec::new();
        let mut redirect = |function: &mut Function, used: Value| {
            let Some(&(vector, lane, _)) = lanes.get(&used).filter(|(.., inside)| !inside.contains(&block)) else {
                return used;
            };
            *extracts.push_mut(function.create(Op::Extract(lane), &[vector], function.ty(used), Location::default()))
        };
        for &value in &insts {
            function[value].args =
                function[value].args.clone().into_iter().map(|arg| redirect(&mut function, arg)).collect();
        }
        terminator.map_values(|used| redirect(&mut function, used));
        insts.splice(0..0, extracts);
        (function[block].insts, function[block].terminator) = (insts, terminator);
    }
    in_lcssa(function)
}

impl Formula {
    fn loads(&self) -> bool {
        match self {
            Self::Lanewise(_, operands) => operands.iter().any(Self::loads),
            other => matches!(other, Self::Load(_)),
        }
    }

    /// Each part goes to the end of its scalars' block, or else of `user`.
    fn emit(&self, out: &mut Cursor, homes: &Homes, reductions: Value, user: Block) -> Value {
        let (first, operands) = match self {
            Self::Reductions => return reductions,
            Self::Given(scalars) => {
                out.switch_to(user);
                return out.build(scalars);
            }
            Self::Load(first) => (*first, None),
            Self::Lanewise(first, operands) => (*first, Some(operands)),
        };
        let (inst, block) = (out.function[first].clone(), homes[first].unwrap_or(user));
        let emit_all =
            |operands: &Vec<Self>| operands.iter().map(|it| it.emit(out, homes, reductions, block)).collect();
        let args: Args = operands.map_or(inst.args, emit_all);
        out.switch_to(block);
        out.append(inst.op, &args, inst.ty.with_lanes(out.ty(reductions).lanes))
    }
}
