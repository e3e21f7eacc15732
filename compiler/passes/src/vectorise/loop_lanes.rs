//! Puts the trips of a loop into lanes, for kernels in which a few work-items each walk much data.
//!
//! One trip becomes a function of its own, which is vectorised as if its trips were work-items. That is sound if they
//! could be: the loop is counted, has one exit, carries only counters and [reductions](super::reductions), and no trip
//! touches what another stores.
//!
//! `for (j = 0; j < n; j++) sum += a[j]` gets a loop before it, which adds 16 elements to a vector while 16 trips are
//! left. The vector's lanes are added to `sum`, and the loop itself does the rest.
//!
//! Needs: LCSSA. The result is canonical.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{Args, BinaryOp, Block, Builder, Function, Op, Query, Space, Terminator, Type, Value};
use rustc_hash::FxHashSet;

use super::each_lane::{element, identity};
use super::reductions::{Carried, Trip};
use super::shapes::Shape;
use super::{Lanes, estimate, shapes_along, vectorise};
use crate::analysis::aliases::{Aliases, PlainAccess};
use crate::analysis::anchors::Anchors;
use crate::analysis::cost;
use crate::analysis::trip_counts::Counted;
use crate::analysis::workload::Workload;
use crate::pipeline::hoisted;
use crate::rewrite::canonical::in_lcssa;
use crate::rewrite::rebuild::{Treatment, copy_body, copy_trip, finish, treat_loops};
use crate::rewrite::simplify::Simplifier;
use crate::{Memory, Model};
use oxcl_ir::uses::{Incoming, incoming};

/// Each store is checked against every access of its loop.
const LARGEST_TRIP: usize = 2000;
/// Analysing a loop takes time in proportion to its whole function.
const MOST_CANDIDATES: usize = 16;
/// In instructions. A longer trip has enough independent work without a second register.
const LONG_TRIP: usize = 40;
const FEWEST_LANES: u8 = 4;

pub(crate) struct WideLoop {
    /// Takes `outside` and then the header's arguments, with the address of a vector in place of each reduction.
    trip: Function,
    outside: Vec<Value>,
    carried: Vec<(Carried, Type)>,
    lanes: Lanes,
    /// How many times the plan's count of lanes is halved for this loop.
    halvings: u32,
    memory: Memory,
    /// The share of the loop's cost that lanes take off.
    pub saving: f32,
}

pub(crate) fn widen_loops(function: &Function, lanes: u8, memory: Memory) -> Function {
    let loops = wide_loops(function, lanes, memory).into_iter();
    treat_loops(function, &loops.map(|(header, wide)| (header, Treatment::Widen(Box::new(wide)))).collect())
}

/// The innermost loops that gain from lanes, by their headers.
pub(crate) fn wide_loops(function: &Function, lanes: u8, memory: Memory) -> Vec<(Block, WideLoop)> {
    let cfg = Cfg::new(function);
    let (loops, incoming) = (Loops::new(&cfg), incoming(function, &cfg));
    let aliases = Aliases::new(function, &cfg, memory.distinct_buffers);
    let anchors = Anchors::new(function, &cfg, None);
    let workload = Workload::new(function, &cfg, &loops, None);
    let search = Search { function, cfg: &cfg, loops: &loops, incoming, aliases, anchors, workload, lanes, memory };
    let mut candidates: Vec<_> = loops.all.keys().filter(|&each| !function[loops.all[each].header].cold).collect();
    candidates.sort_by_key(|&each| std::cmp::Reverse(loops.all[each].depth));
    let mut chosen = Vec::<(Block, WideLoop)>::new();
    for &candidate in candidates.iter().take(MOST_CANDIDATES) {
        if !chosen.iter().any(|&(inner, _)| loops.contains(candidate, inner)) {
            chosen.extend(search.consider(candidate).map(|wide| (loops.all[candidate].header, wide)));
        }
    }
    chosen
}

struct Search<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    incoming: Incoming,
    aliases: Aliases,
    anchors: Anchors<'a>,
    workload: Workload,
    lanes: u8,
    memory: Memory,
}

impl Search<'_> {
    fn consider(&self, candidate: Loop) -> Option<WideLoop> {
        let (function, blocks) = (self.function, self.loops.blocks(candidate));
        let insts = || blocks.iter().flat_map(|&block| &function[block].insts).copied();
        let exits = blocks.iter().flat_map(|&block| function.successors(block));
        let is_plain = |value: Value| {
            let inst = &function[value];
            let is_scalar = !inst.ty.is_vector() && inst.args.iter().all(|&arg| !function.ty(arg).is_vector());
            let is_simple =
                inst.op.is_lanewise() || matches!(inst.op, Op::Bitcast | Op::VariableAddress(_) | Op::Assert(_));
            is_scalar && (is_simple || PlainAccess::of(function, value).is_some())
        };
        if insts().count() > LARGEST_TRIP
            || exits.filter(|&to| !self.loops.contains(candidate, to)).count() != 1
            || !insts().all(is_plain)
        {
            return None;
        }
        let counted = Counted::of(function, self.cfg, self.loops, candidate)?;
        let inside: FxHashSet<_> =
            insts().chain(blocks.iter().flat_map(|&block| function[block].params.clone())).collect();
        let Terminator::Jump(back) = &function[*self.cfg.predecessors(blocks[0]).last()?].terminator else {
            return None;
        };
        let used = insts().flat_map(|value| function[value].args.clone());
        let used = used.chain(blocks.iter().flat_map(|&block| function[block].terminator.values()));
        let mut outside: Vec<_> =
            used.filter(|value| !inside.contains(value) && !function[*value].op.is_const()).collect();
        outside.sort_unstable();
        outside.dedup();
        let trip = Trip { function, blocks, incoming: &self.incoming, outside: &outside };
        let classify = |(&param, &next)| Some((trip.carried(param, next)?, function.ty(param)));
        let carried: Vec<_> = function[blocks[0]].params.iter().zip(&back.args).map(classify).collect::<Option<_>>()?;
        self.stores_stand_apart(candidate).then_some(())?;
        let trip = self.extract((candidate, counted), &outside, &carried)?;
        // Fewer lanes make less code, and leave fewer trips to the scalar loop.
        let accesses = insts().filter_map(|value| PlainAccess::of(function, value));
        let is_wide = accesses.map(|access| access.ty.bytes()).min() == Some(8);
        let halvings = u32::from(is_wide) + u32::from(insts().count() > LONG_TRIP);
        let count = halved(self.lanes, halvings).into();
        let anchored = outside.iter().zip(0..64).filter(|&(&value, _)| self.anchors.contains(value));
        let anchored_params = Some(anchored.fold(0, |bits, (_, at)| bits | 1 << at));
        let lanes = Lanes { anchored_params, ..Lanes::numbered(count) };
        // The trip's parameters are any addresses.
        let memory = Memory { distinct_buffers: false, ..self.memory };
        if outside.iter().any(|&value| function.ty(value).is_vector()) || !stores_advance(&trip, lanes, memory) {
            return None;
        }
        let alone = self.workload.sum(function, blocks, |value| cost::alone(function, value));
        let typical = Model::TYPICAL.costs.lanes;
        let of_trip =
            estimate(&trip, Lanes { count: typical, ..lanes }, memory, Model::TYPICAL).cost / f32::from(typical);
        let together = of_trip * self.workload.runs(blocks[0]);
        let saving = 1.0 - together / alone;
        (1.5 * together < alone).then_some(WideLoop { trip, outside, carried, lanes, halvings, memory, saving })
    }

    /// Whether a trip stores at most once to each place, and no other address in the loop can reach such a place.
    fn stores_stand_apart(&self, candidate: Loop) -> bool {
        let function = self.function;
        let in_block = |&block: &Block| function[block].insts.iter().map(move |&value| (block, value));
        let values = self.loops.blocks(candidate).iter().flat_map(in_block);
        let accesses: Vec<_> =
            values.filter_map(|(block, value)| Some((block, value, PlainAccess::of(function, value)?))).collect();
        accesses.iter().filter(|(.., access)| access.stored.is_some()).all(|&(block, _, store)| {
            self.loops.of(block) == Some(candidate)
                && accesses.iter().all(|(_, value, other)| {
                    // Fields of one element stay within it, which `stores_advance` checks.
                    other.base == store.base || !self.aliases.conflict(function, &store, *value)
                })
        })
    }

    /// The trip of the lane's number.
    fn extract(&self, candidate: (Loop, Counted), outside: &[Value], carried: &[(Carried, Type)]) -> Option<Function> {
        let function = self.function;
        let passed = |&(kind, ty): &(Carried, Type)| if matches!(kind, Carried::Reduction(_)) { Type::PTR } else { ty };
        let types: Vec<_> = outside.iter().map(|&value| function.ty(value)).chain(carried.iter().map(passed)).collect();
        let mut out = Simplifier::new(&types, Type::VOID);
        let (params, lane) = (out.params(), out.emit(Op::Query(Query::Lane, 0), &[], Type::I32));
        let (copies, firsts) = params.split_at(outside.len());
        let mut own = |(&(kind, ty), &first): (&(Carried, Type), &Value)| match kind {
            Carried::Counter(op, stride) => {
                let (stride, lane) = (stride.value(&mut out, ty, copies), out.resize(lane, ty.scalar, false));
                let distance = out.binary(BinaryOp::Mul, lane, stride);
                out.binary(op, first, distance)
            }
            Carried::Reduction(_) => {
                let address = element(&mut out, first, lane, ty.bytes());
                out.load(Space::Private.into(), address, ty)
            }
        };
        let args: Args = carried.iter().zip(firsts).map(&mut own).collect();
        let pairs = outside.iter().copied().zip(copies.iter().copied());
        let next = copy_trip(&mut out, (function, self.cfg, self.loops), candidate, pairs, &args)?;
        for (at, &(kind, ty)) in carried.iter().enumerate() {
            if let Carried::Reduction(_) = kind {
                let address = element(&mut out, firsts[at], lane, ty.bytes());
                out.store(Space::Private.into(), address, next[at]);
            }
        }
        Some(in_lcssa(finish(out, None)))
    }
}

fn halved(lanes: u8, times: u32) -> u8 {
    (lanes >> times).max(lanes.min(FEWEST_LANES))
}

/// Whether the accesses beside each store lie in an element that no other trip touches.
fn stores_advance(trip: &Function, lanes: Lanes, memory: Memory) -> bool {
    let shapes = shapes_along(trip, lanes, memory, &|_| false);
    let values = trip.blocks.values().flat_map(|block| &block.insts);
    let accesses: Vec<_> = values.filter_map(|&value| PlainAccess::of(trip, value)).collect();
    accesses.iter().filter(|access| access.stored.is_some()).all(|store| {
        let beside = accesses.iter().filter(|other| other.base == store.base);
        let span = beside.clone().map(PlainAccess::end).max().zip(beside.map(|other| other.offset).min());
        matches!((shapes.of(store.base), span), (Shape::Linear { stride: Some(stride), .. }, Some((end, start)))
            if end - start <= stride.abs() && stride.abs() < 1 << 16)
    })
}

impl WideLoop {
    /// The values from before the loop that a vector iteration needs.
    pub fn outside(&self) -> &[Value] {
        &self.outside
    }

    pub fn lanes(&self) -> u8 {
        self.lanes.count as u8
    }

    /// Those that it would have under a plan with this count.
    pub fn lanes_under(&self, planned: u8) -> u8 {
        halved(planned, self.halvings)
    }

    /// For each reduction, a variable with a part for each lane.
    pub fn begin(&self, out: &mut Simplifier) -> Vec<Option<Value>> {
        let parts = |&(kind, ty): &(Carried, Type)| {
            let (Carried::Reduction(op), wide) = (kind, ty.with_lanes(self.lanes.count)) else { return None };
            let (address, neutral) =
                (out.add_slot(wide.bytes().into(), 64), out.int(wide, identity(op, ty.scalar) as i64));
            out.store(Space::Private.into(), address, neutral);
            Some(address)
        };
        self.carried.iter().map(parts).collect()
    }

    /// Emits a trip in each lane, and gives the header's next arguments.
    pub fn iterate(
        &self,
        out: &mut Simplifier,
        outside: &[Value],
        params: &[Value],
        reductions: &[Option<Value>],
    ) -> Args {
        let firsts = params.iter().zip(reductions).map(|(&param, parts)| parts.unwrap_or(param));
        let args: Vec<_> = outside.iter().copied().chain(firsts).collect();
        let wide = hoisted(vectorise(&self.trip, self.lanes, self.memory), self.memory);
        copy_body(out, &wide, &args, &mut |_, _, _| None);
        let advance = |(&param, &(kind, ty)): (&Value, &(Carried, Type))| match kind {
            Carried::Counter(op, stride) => {
                let stride = stride.value(out, ty, outside);
                let distance = out.binary_imm(BinaryOp::Mul, stride, self.lanes.count.into());
                out.binary(op, param, distance)
            }
            Carried::Reduction(_) => param,
        };
        params.iter().zip(&self.carried).map(advance).collect()
    }

    /// Adds the lanes' parts to the reductions among `args`.
    pub fn end(&self, out: &mut Simplifier, reductions: &[Option<Value>], args: &mut [Value]) {
        for ((arg, parts), &(kind, ty)) in args.iter_mut().zip(reductions).zip(&self.carried) {
            let (Carried::Reduction(op), Some(parts)) = (kind, *parts) else { continue };
            let mut parts = out.load(Space::Private.into(), parts, ty.with_lanes(self.lanes.count));
            while let half @ 1.. = out.ty(parts).lanes / 2 {
                let [low, high] = [0, half].map(|from| {
                    if half > 1 { out.shuffle(&[parts], from..from + half) } else { out.extract(parts, from) }
                });
                parts = out.binary(op, low, high);
            }
            *arg = out.binary(op, *arg, parts);
        }
    }
}
