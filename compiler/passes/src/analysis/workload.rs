//! Guesses how often each block runs for one work-item of a launch. No result depends on it.
//!
//! It follows a work-item from the middle of the launch, through the middle trip of each loop. A loop's test is worked
//! out for its first two trips, which shows how soon the two sides will meet. What comes from memory is unknown.
//!
//! Needs: a canonical function.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::{Loop, Loops};
use oxcl_ir::{Block, Function, Op, Query, Terminator, Value};
use smallvec::SmallVec;

use super::evaluate::{Inputs, evaluate};
use crate::abi::Geometry;

/// How many times a loop is taken to run, if nothing tells.
const UNKNOWN_TRIPS: f32 = 16.0;
const MOST_RUNS: f32 = 1e12;

pub(crate) struct Workload {
    runs: SecondaryMap<Block, f32>,
    /// By the loop's header, where they could be worked out.
    pub trips: SecondaryMap<Block, Option<f32>>,
}

impl Workload {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops, inputs: Option<Inputs>) -> Self {
        let mut walk = Walk { function, inputs, params: SecondaryMap::new() };
        let (mut runs, mut trips) = (SecondaryMap::<Block, f32>::new(), SecondaryMap::<Block, Option<f32>>::new());
        for &block in &loops.order {
            let of_loop = |around: Option<Loop>| around.map_or(1.0, |around| runs[loops.all[around].header]);
            runs[block] = match loops.headed_by(block) {
                Some(headed) => {
                    trips[block] = walk.enter(cfg, loops, headed);
                    (of_loop(loops.all[headed].parent) * trips[block].unwrap_or(UNKNOWN_TRIPS)).min(MOST_RUNS)
                }
                None => of_loop(loops.of(block)),
            };
        }
        function.blocks.iter().filter(|(_, data)| data.cold).for_each(|(block, _)| runs[block] = 0.0);
        Self { runs, trips }
    }

    pub fn runs(&self, block: Block) -> f32 {
        self.runs[block]
    }

    /// The sum of `cost` over each run of these blocks' instructions.
    pub fn sum(&self, function: &Function, blocks: &[Block], cost: impl Fn(Value) -> f32) -> f32 {
        let of_block = |&block: &Block| function[block].insts.iter().map(|&value| cost(value)).sum::<f32>();
        blocks.iter().map(|block| of_block(block) * self.runs[*block]).sum()
    }
}

struct Walk<'a> {
    function: &'a Function,
    inputs: Option<Inputs<'a>>,
    params: SecondaryMap<Value, Option<u64>>,
}

impl Walk<'_> {
    /// Gives the loop's trips, and leaves its parameters as they are in the middle one.
    fn enter(&mut self, cfg: &Cfg, loops: &Loops, entered: Loop) -> Option<f32> {
        let (function, header) = (self.function, loops.all[entered].header);
        let &[before, latch] = cfg.predecessors(header) else { return None };
        let exit_test = |block: Block| match &function[block].terminator {
            Terminator::Branch(test, edges) if edges.iter().any(|edge| !loops.contains(entered, edge.to)) => {
                matches!(function[*test].op, Op::Compare(condition) if !condition.is_float()).then_some(*test)
            }
            _ => None,
        };
        let on_every_trip =
            std::iter::successors(Some(latch), |&block| cfg.immediate_dominator(block).filter(|_| block != header));
        let tests: SmallVec<[_; 2]> =
            on_every_trip.filter(|&block| loops.of(block) == Some(entered)).filter_map(exit_test).collect();
        let mut trip_from = |from: Block| {
            let edge = function[from].terminator.edges().iter().find(|edge| edge.to == header)?;
            let args: Vec<_> = edge.args.iter().map(|&arg| self.value(arg)).collect();
            function[header].params.iter().zip(&args).for_each(|(&param, &arg)| self.params[param] = arg);
            Some((args, tests.iter().map(|&test| self.gap(test)).collect::<Vec<_>>()))
        };
        let [(first, first_gaps), (second, second_gaps)] = [trip_from(before)?, trip_from(latch)?];
        let until_closed = |(first, second): (Option<f32>, Option<f32>)| {
            first.zip(second).filter(|(first, second)| first != second).map(|(first, second)| first / (first - second))
        };
        let trips = first_gaps.into_iter().zip(second_gaps).filter_map(until_closed).reduce(f32::min)?.max(1.0);
        for ((&param, first), second) in function[header].params.iter().zip(first).zip(second) {
            let halfway = |(first, second): (u64, u64)| {
                first.wrapping_add(second.wrapping_sub(first).wrapping_mul(trips as u64 / 2))
            };
            self.params[param] = first.zip(second).map(|pair| halfway(pair) & function.ty(param).scalar.ones());
        }
        Some(trips)
    }

    /// How far apart the two sides of a comparison are.
    fn gap(&self, test: Value) -> Option<f32> {
        let [a, b] = [0, 1].map(|side| self.function[test].args[side]);
        Some(self.function.ty(a).scalar.signed(self.value(a)?.wrapping_sub(self.value(b)?)) as f32)
    }

    fn value(&self, value: Value) -> Option<u64> {
        evaluate(self.function, value, &|leaf| {
            let of_launch =
                |inputs: Inputs| inputs.shared(self.function, leaf).or(middle_id(inputs, &self.function[leaf].op));
            self.params[leaf].or_else(|| self.inputs.and_then(of_launch))
        })
    }
}

fn middle_id(inputs: Inputs, op: &Op) -> Option<u64> {
    let &Op::Query(query, dimension) = op else { return None };
    let Geometry { global_size, global_offset, local_size, groups, .. } = inputs.geometry;
    let [size, offset, local, groups] =
        [global_size, global_offset, local_size, groups].map(|it| it[usize::from(dimension)]);
    match query {
        Query::LocalId => Some(local / 2),
        Query::GlobalId => Some(offset + size / 2),
        Query::GroupId => Some(groups / 2),
        Query::GroupOrigin => Some(offset + groups / 2 * local),
        _ => None,
    }
}
