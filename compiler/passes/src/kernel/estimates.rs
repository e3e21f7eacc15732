//! What a [`Body`] can say of its plans before any is lowered. No result depends on it.

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Op, Query, Type, Value};

use super::Body;
use crate::analysis::cost;
use crate::analysis::workload::Workload;
use crate::loops::{prefetch, slp, unroll};
use crate::rewrite::canonical::closed;
use crate::{Estimate, Gang, Inputs, Model, Obstacle, vectorise};

/// What a second register of trips gains, by hiding the latency of the first.
const SECOND_REGISTER: f32 = 1.1;

impl Body {
    pub fn obstacle(&self) -> Option<Obstacle> {
        Obstacle::find(&self.function, self.waiting, self.known.calls)
    }

    pub fn instructions(&self) -> usize {
        self.function.inst_count()
    }

    pub fn estimate(&self, gang: Gang, model: Model) -> Estimate {
        vectorise::estimate(self.without_vectors(), self.lanes(gang), self.known.memory, model)
    }

    /// The source's vector with the most bytes, and the most elements in any. A packed gang's lanes times those
    /// elements may be 64 at most.
    pub fn longest_vector(&self) -> Option<(Type, u16)> {
        let operands = self.function.insts().flat_map(|inst| &inst.args).map(|&arg| self.function.ty(arg));
        let vectors: Vec<_> = operands.filter(|ty| ty.is_vector()).collect();
        vectors.iter().copied().max_by_key(|ty| ty.bytes()).zip(vectors.iter().map(|ty| ty.lanes).max())
    }

    /// Whether work-items differ along this dimension.
    pub fn uses_ids(&self, dimension: u8) -> bool {
        self.function
            .insts()
            .any(|inst| matches!(inst.op, Op::Query(Query::LocalId | Query::GlobalId, asked) if asked == dimension))
    }

    /// Whether [`Plan::unroll`](crate::Plan::unroll) would change anything.
    pub fn can_unroll(&self) -> bool {
        !unroll::worth_repeating(&self.function).is_empty()
    }

    /// Whether [`LoopForm::Slp`](crate::LoopForm::Slp) would change anything.
    pub fn can_pack_reductions(&self) -> bool {
        slp::has_packs(&self.function)
    }

    /// Whether prefetching may change anything.
    pub fn can_prefetch(&self) -> bool {
        prefetch::has_indirect_access(&self.function)
    }

    fn sum_over_runs(&self, inputs: Option<Inputs>, cost: impl Fn(Value) -> f32) -> f32 {
        let cfg = Cfg::new(&self.function);
        Workload::new(&self.function, &cfg, &Loops::new(&cfg), inputs).sum(&self.function, &cfg.order, cost)
    }

    /// Of one work-item alone, on the scale of [`Estimate::cost`].
    pub fn scalar_cost(&self, inputs: Option<Inputs>) -> f32 {
        self.sum_over_runs(inputs, |value| cost::alone(&self.function, value))
    }

    /// The best count for [`LoopForm::Lanes`](crate::LoopForm::Lanes), and what it would take off the
    /// [scalar cost](Self::scalar_cost).
    pub fn best_loop_lanes(&self, model: Model) -> (u8, f32) {
        let (function, register) = (&closed(self.function.clone()), model.costs.lanes as u8);
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let workload = Workload::new(function, &cfg, &loops, model.inputs);
        let wide = vectorise::wide_loops(function, 8, self.known.memory);
        let saving = |lanes: u8| {
            let of_loop = |(header, wide): &(_, vectorise::WideLoop)| {
                let blocks = loops.headed_by(*header).map_or(&[][..], |headed| loops.blocks(headed));
                let own = f32::from(wide.lanes_under(lanes));
                let covered = workload.trips[*header].map_or(1.0, |trips| 1.0 - trips % own / trips);
                covered * wide.saving * workload.sum(function, blocks, |value| cost::alone(function, value))
            };
            (lanes, wide.iter().map(of_loop).sum::<f32>())
        };
        let merit = |&(lanes, saving): &(u8, f32)| saving * SECOND_REGISTER.powi(lanes.ilog2() as i32);
        let counts = [register, 2 * register].into_iter().chain((register > 4).then_some(register / 2));
        counts.map(saving).max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or_default()
    }

    /// The share of its time that goes to arithmetic on whole vectors of the source.
    pub fn share_in_vectors(&self, inputs: Option<Inputs>) -> f32 {
        let sum = |only_vectors: bool| {
            self.sum_over_runs(inputs, |value| match &self.function[value] {
                inst if only_vectors && !(inst.ty.is_vector() && inst.op.is_lanewise()) => 0.0,
                inst => cost::of(inst) as f32,
            })
        };
        sum(true) / sum(false).max(1.0)
    }
}
