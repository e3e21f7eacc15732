//! From a kernel to a function that runs a range of its work-items.

pub mod abi;
mod crossing;
mod finish;
mod needs;
mod regions;
mod specialise;
mod subroutine;
mod work_item_loops;

use std::borrow::Cow;
use std::sync::OnceLock;

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Builder, Condition, Function, Kernel, Op, Query, Symbol, Type};

pub use needs::Needs;
pub use specialise::{Constant, Constants, Specialisation};
pub use subroutine::Subroutine;

use crate::analysis::cost;
use crate::loops::hoist::hoist;
use crate::loops::{slp, unroll};
use crate::pipeline::{settle, tidy};
use crate::rewrite::rebuild;
use crate::rewrite::rebuild::{Treatment, copy_body};
use crate::rewrite::simplify::Simplifier;
use crate::scalar::addresses::separate_constants;
use crate::scalar::inline::LARGEST_KERNEL;
use crate::vectorise::{self, Lanes};
use crate::{Error, Estimate, Memory, Obstacle, Program, Registers};

/// How work-items are put into lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    /// A power of two up to 64. With 1, the source's own vectors stay whole.
    pub lanes: u16,
    /// Along which the lanes lie, and the innermost loop runs.
    pub dimension: u8,
    /// Whether a row may end within a gang.
    pub masked: bool,
    /// Whether a gang may bail out. Not for work-groups that run one by one.
    pub speculate: bool,
    /// Whether the source's own vectors stay whole beside one another; see [`Body::longest_vector`].
    pub packed: bool,
    /// Whether small counted loops make several trips at once.
    pub unroll: bool,
    /// Whether a loop with masks has a copy without them, for as long as every lane is on.
    pub peel: bool,
    /// On the scalar path, how many independent trips of a loop run side by side.
    pub loop_lanes: u8,
    /// On the scalar path, whether loops read their indices ahead and ask for what those point to.
    pub prefetch: bool,
    /// On the scalar path, whether a loop's like reductions share a vector.
    pub slp: bool,
}

impl Plan {
    pub const SCALAR: Self = Self {
        lanes: 1,
        dimension: 0,
        masked: false,
        speculate: false,
        packed: false,
        unroll: false,
        peel: false,
        loop_lanes: 1,
        prefetch: false,
        slp: false,
    };
}

impl std::fmt::Display for Plan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.lanes {
            1 if self.loop_lanes > 1 => write!(f, "scalar, with loops in {} lanes", self.loop_lanes)?,
            1 => write!(f, "scalar")?,
            lanes => write!(f, "vectorised, {lanes} lanes along dimension {}", self.dimension)?,
        }
        let remarks = [
            (self.masked, ", masked"),
            (self.speculate, ", speculative"),
            (self.packed, ", packed"),
            (self.unroll, ", unrolled"),
            (self.peel, ", peeled"),
            (self.prefetch, ", prefetching"),
            (self.slp, ", with packed reductions"),
        ];
        remarks.iter().filter(|(holds, _)| *holds).try_for_each(|(_, remark)| f.write_str(remark))
    }
}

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
    known: Specialisation,
    function: Function,
    /// The same without vectors.
    split: OnceLock<Function>,
}

impl Body {
    pub fn new(
        program: &Program,
        kernel: &Kernel,
        needs: &Needs,
        mut known: Specialisation,
        has_fma: bool,
    ) -> Result<Self, Error> {
        if needs.own_instructions(known.keeps_calls) > LARGEST_KERNEL as u64 {
            return Err(Error::TooLarge);
        }
        let function = specialise::specialise(program, kernel, needs, &known, has_fma)?;
        if specialise::follows_foreign_pointers(&function, kernel) {
            known.memory = Memory::default();
        }
        let function = tidy(separate_constants(&function, known.memory.small_objects));
        Ok(Self { function: hoist(function, known.memory.distinct_buffers), known, split: OnceLock::new() })
    }

    /// The subroutines that it calls, some of them several times.
    pub fn callees(&self) -> impl Iterator<Item = &Symbol> {
        subroutine::callees(&self.function)
    }

    fn split(&self) -> &Function {
        self.split.get_or_init(|| vectorise::split_vectors(&self.function, self.known.memory))
    }

    fn lanes(&self, plan: Plan) -> Lanes {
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
            speculate: plan.speculate,
            peel: plan.peel,
        }
    }

    /// A estimate may find another.
    pub fn obstacle(&self) -> Option<Obstacle> {
        Obstacle::in_plain_sight(&self.function)
    }

    pub fn instructions(&self) -> usize {
        self.function.inst_count()
    }

    pub fn estimate(&self, plan: Plan) -> Estimate {
        vectorise::estimate(self.split(), self.lanes(plan), self.known.memory)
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
        let closed = vectorise::in_lcssa(self.function.clone());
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
        let mut source = match plan {
            Plan { lanes: 1, loop_lanes: 2.., .. } => {
                let closed = vectorise::in_lcssa(self.function.clone());
                let loops = vectorise::wide_loops(&closed, plan.loop_lanes, self.known.memory).into_iter();
                let treatments = loops.map(|(header, wide)| (header, Treatment::Widen(Box::new(wide)))).collect();
                Cow::Owned(settle(rebuild::treat_loops(&closed, &treatments)))
            }
            Plan { lanes: 1, slp: true, .. } => Cow::Owned(vectorise::in_lcssa(slp::pack_reductions(&self.function))),
            Plan { lanes: 1, .. } => Cow::Borrowed(&self.function),
            Plan { packed: true, .. } => Cow::Owned(vectorise::in_lcssa(self.function.clone())),
            _ => Cow::Borrowed(self.split()),
        };
        if plan.unroll {
            let unrolled = rebuild::treat_loops(&source, &unroll::worth_repeating(&source));
            source = Cow::Owned(vectorise::in_lcssa(separate_constants(&unrolled, self.known.memory.small_objects)));
        }
        if plan.masked {
            source = Cow::Owned(self.within_row(&source, plan));
        }
        let gang = match plan.lanes {
            1 => source.into_owned(),
            _ => vectorise::vectorise(&source, self.lanes(plan), self.known.memory),
        };
        let lowered = work_item_loops::add_loops(gang, kernel, &self.known, plan);
        Lowered { function: finish::finish(&lowered.function, needs, plan, host), ..lowered }
    }

    /// The body under a test that the work-item exists.
    fn within_row(&self, body: &Function, plan: Plan) -> Function {
        let mut out = Simplifier::new(&self.function.param_types(), Type::VOID);
        let (params, (id, dimension)) = (out.params(), self.lanes(plan).id);
        let id = out.emit(Op::Query(id, dimension), &[], self.known.id_type());
        let bound = if self.known.by_groups { Query::LocalSize } else { Query::BatchEnd };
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
        vectorise::in_lcssa(rebuild::finish(out, None))
    }
}
