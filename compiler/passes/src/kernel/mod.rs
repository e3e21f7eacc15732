//! From a kernel to a function that runs a range of its work-items.

pub mod abi;
mod crossing;
mod cuts;
mod layout;
mod lower_rest;
mod needs;
mod plan;
mod regions;
mod specialise;
mod subroutine;
mod work_item_loops;

use std::sync::OnceLock;

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Builder, Condition, Function, Kernel, Op, Query, Symbol, Type};

pub(crate) use lower_rest::lower_rest;
pub use needs::Needs;
pub use plan::Plan;
pub use specialise::{Constant, Constants, Specialisation};
pub use subroutine::Subroutine;
#[cfg(test)]
pub(crate) use {specialise::specialise, work_item_loops::add_loops};

use crate::analysis::{anchors, cost};
use crate::diagnostics::Pass;
use crate::loops::{slp, unroll};
use crate::rewrite::canonical::in_lcssa;
use crate::rewrite::rebuild::{self, copy_body};
use crate::rewrite::simplify::Simplifier;
use crate::vectorise::{self, Lanes};
use crate::{Error, Estimate, Memory, Obstacle, Program, Registers, Waiting, pipeline};

/// The addresses and the machine that code is made for.
pub struct Host<'a> {
    /// Of a variable that is not local.
    pub variable: &'a dyn Fn(&str) -> u64,
    /// Of a subroutine's machine code.
    pub subroutine: &'a dyn Fn(&Symbol) -> u64,
    /// Takes the sink and then the operands of [`Op::Printf`].
    pub printf: u64,
    pub registers: Registers,
}

pub struct Lowered {
    /// An [`abi::Entry`].
    pub function: Function,
    /// The private memory of one gang.
    pub gang_bytes: u64,
    /// Whether each gang of a work-group needs its own, as they take turns.
    pub gangs_interleave: bool,
    pub may_bail_out: bool,
}

/// One work-item of a kernel, inlined and optimised.
pub struct Body {
    pub(crate) known: Specialisation,
    pub(crate) function: Function,
    waiting: Waiting,
    has_merged_loops: bool,
    without_vectors: OnceLock<Function>,
}

impl Body {
    pub fn new(
        program: &Program,
        kernel: &Kernel,
        needs: &Needs,
        mut known: Specialisation,
        has_fma: bool,
    ) -> Result<Self, Error> {
        needs.check_size(known.keeps_calls)?;
        let function = specialise::specialise(program, kernel, needs, &known, has_fma)?;
        if anchors::follows_foreign_pointers(&function, kernel) {
            known.memory = Memory::default();
        }
        let function = pipeline::after_inlining(function, known.memory);
        let waiting = match needs.may_wait() {
            false => Waiting::Never,
            true if needs::callees(&function).next().is_some() => Waiting::Anywhere,
            true => vectorise::waiting(&function, known.memory),
        };
        Ok(Self {
            function,
            known,
            waiting,
            has_merged_loops: needs.has_merged_loops,
            without_vectors: OnceLock::new(),
        })
    }

    pub fn waiting(&self) -> Waiting {
        self.waiting
    }

    /// The subroutines that it calls, some of them several times.
    pub fn callees(&self) -> impl Iterator<Item = &Symbol> {
        needs::callees(&self.function)
    }

    pub(crate) fn without_vectors(&self) -> &Function {
        self.without_vectors.get_or_init(|| vectorise::split_vectors(&self.function, self.known.memory))
    }

    pub(crate) fn lanes(&self, plan: Plan) -> Lanes {
        let id = if self.known.by_groups { Query::LocalId } else { Query::GlobalId };
        let is_aligned = self.known.by_groups || !(self.known.has_offset || plan.masked);
        let group_length = self.known.local_size.map(|size| size[usize::from(plan.dimension)]);
        let origin_factor = group_length.filter(|_| !self.known.has_offset).unwrap_or(1);
        Lanes {
            id: (id, plan.dimension),
            count: plan.lanes,
            is_packed: plan.packed,
            is_aligned,
            origin_factor,
            speculate: plan.speculate && Pass::Speculate.is_on(),
            peel: plan.peel && Pass::Peel.is_on(),
            anchored_params: None,
            has_merged_loops: self.has_merged_loops,
        }
    }

    pub fn obstacle(&self) -> Option<Obstacle> {
        Obstacle::find(&self.function, self.waiting)
    }

    pub fn instructions(&self) -> usize {
        self.function.inst_count()
    }

    pub fn estimate(&self, plan: Plan) -> Estimate {
        vectorise::estimate(self.without_vectors(), self.lanes(plan), self.known.memory)
    }

    /// The source's vector with the most bytes, and the most elements in any. A packed plan's lanes times those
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

    /// Whether [`Plan::unroll`] would change anything.
    pub fn can_unroll(&self) -> bool {
        !unroll::worth_repeating(&self.function).is_empty()
    }

    /// Whether [`Plan::slp`] would change anything.
    pub fn can_pack_reductions(&self) -> bool {
        slp::has_packs(&self.function)
    }

    /// Whether [`Plan::prefetch`] may change anything.
    pub fn can_prefetch(&self) -> bool {
        crate::loops::prefetch::has_indirect_access(&self.function)
    }

    /// Of one work-item alone, on the scale of [`Estimate::cost`].
    pub fn scalar_cost(&self) -> f32 {
        let (function, loops) = (&self.function, Loops::new(&Cfg::new(&self.function)));
        vectorise::weighted_cost(
            function,
            |block| vectorise::trips(&loops, block),
            |value| cost::alone(function, value),
        )
    }

    /// What [`Plan::loop_lanes`] would take off the [scalar cost](Self::scalar_cost).
    pub fn saving_from_loop_lanes(&self) -> f32 {
        let closed = in_lcssa(self.function.clone());
        vectorise::wide_loops(&closed, 8, self.known.memory).iter().map(|(_, wide)| wide.saving).sum()
    }

    /// The share of its time that goes to arithmetic on whole vectors of the source.
    pub fn share_in_vectors(&self) -> f32 {
        let (function, loops) = (&self.function, Loops::new(&Cfg::new(&self.function)));
        let sum = |only_vectors: bool| {
            let cost = |value: oxcl_ir::Value| match &function[value] {
                inst if only_vectors && !(inst.ty.is_vector() && inst.op.is_lanewise()) => 0.0,
                inst => cost::of(inst) as f32,
            };
            vectorise::weighted_cost(function, |block| vectorise::trips(&loops, block), cost)
        };
        sum(true) / sum(false).max(1.0)
    }

    pub fn lower(&self, kernel: &Kernel, needs: &Needs, plan: Plan, host: &Host) -> Lowered {
        let lowered = work_item_loops::add_loops(pipeline::gang(self, plan), kernel, &self.known, plan, self.waiting);
        Lowered { function: pipeline::finish(&lowered.function, needs, plan, host), ..lowered }
    }

    /// The body under a test that the work-item exists.
    pub(crate) fn within_row(&self, body: &Function, plan: Plan) -> Function {
        let mut out = Simplifier::new(&self.function.param_types(), Type::VOID);
        let (params, (id, dimension)) = (out.params(), self.lanes(plan).id);
        let id = out.emit(Op::Query(id, dimension), &[], self.known.id_type());
        let bound = if self.known.by_groups { Query::LocalSize } else { Query::TaskEnd };
        let end = self.known.row_factors(dimension).fold(out.int(self.known.id_type(), 1), |product, factor| {
            let factor = self.known.answer(&mut out, bound, factor);
            out.binary(oxcl_ir::BinaryOp::Mul, product, factor)
        });
        let exists = out.compare(Condition::ULt, id, end);
        let [inside, outside] = out.fork(exists);
        out.switch_to(outside);
        out.terminate(oxcl_ir::Terminator::Return(None));
        out.switch_to(inside);
        copy_body(&mut out, body, &params, &mut |_, _, _| None);
        rebuild::finish(out, None)
    }
}
