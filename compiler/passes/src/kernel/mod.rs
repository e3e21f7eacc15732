//! From a kernel to a function that runs a range of its work-items.

pub mod abi;
mod crossing;
mod cuts;
mod estimates;
mod layout;
mod lower_rest;
mod needs;
pub(crate) mod plan;
mod recursion;
mod regions;
mod specialise;
mod stepwise;
mod subroutine;
mod work_item_loops;

use std::ops::Range;
use std::sync::OnceLock;

use oxcl_ir::{Builder, Condition, Function, Kernel, Op, Query, Symbol, Type};

pub(crate) use lower_rest::lower_rest;
pub use needs::Needs;
pub use recursion::remove_recursion;
pub use specialise::{Calls, Constant, Constants, Specialisation};
pub use stepwise::{Place, Stepwise, StepwiseFunction};
pub use subroutine::Subroutine;
#[cfg(test)]
pub(crate) use {specialise::specialise, work_item_loops::add_loops};

use crate::analysis::anchors;
use crate::analysis::bounds::{Bound, find_bounds};
use crate::diagnostics::Pass;
use crate::rewrite::rebuild::{self, copy_body};
use crate::rewrite::simplify::Simplifier;
use crate::vectorise::{self, Lanes};
use crate::{Error, Gang, Inputs, Memory, Plan, Program, Registers, Rows, Waiting, pipeline};

/// The addresses and the machine that code is made for.
pub struct Host<'a> {
    /// Of a variable that is not local.
    pub variable: &'a dyn Fn(&str) -> u64,
    /// Of a subroutine's machine code, for this many lanes.
    pub subroutine: &'a dyn Fn(&Symbol, u16) -> u64,
    /// Takes the sink and then the operands of [`Op::Printf`].
    pub printf: u64,
    /// The same for [`Op::Trap`].
    pub trap: u64,
    /// The same for [`Op::Serve`].
    pub serve: u64,
    /// Gives the result of [`Op::Clock`].
    pub clock: u64,
    pub registers: Registers,
}

pub struct Lowered {
    /// An entry, as [`abi`] describes it.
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
    bounds: Vec<Bound>,
    has_merged_loops: bool,
    sub_group_size: u16,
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
        needs.check_size(known.calls)?;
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
        let has_bounds = !known.by_groups && !known.wide_ids && Pass::Bounds.is_on();
        Ok(Self {
            bounds: if has_bounds { find_bounds(&function) } else { Vec::new() },
            function,
            known,
            waiting,
            has_merged_loops: needs.has_merged_loops,
            sub_group_size: needs.sub_group_size,
            without_vectors: OnceLock::new(),
        })
    }

    /// Without loops over the last dimensions, as far as it never asks about them. It then serves only launches that
    /// lack those.
    pub fn in_fewest_dimensions(mut self) -> Self {
        let asked = self.function.insts().filter_map(|inst| match inst.op {
            Op::Query(query, dimension) if query != Query::Scratch => Some(dimension + 1),
            _ => None,
        });
        // A required local size has been folded into the answers.
        let sized = self.known.local_size.and_then(|size| size.iter().rposition(|&length| length > 1));
        self.known.dimensions = asked.chain(sized.map(|last| last as u8 + 1)).max().unwrap_or(1);
        self
    }

    /// Ranges of global ids, by dimension, outside which the work-items of this launch do nothing.
    pub fn active_ids(&self, inputs: Inputs) -> impl Iterator<Item = (usize, Range<u64>)> {
        self.bounds.iter().filter_map(move |bound| bound.passing(&self.function, inputs))
    }

    /// Whether it starts with a test of its id.
    pub fn has_bounds(&self) -> bool {
        !self.bounds.is_empty()
    }

    pub fn waiting(&self) -> Waiting {
        self.waiting
    }

    /// What it takes for granted.
    pub fn known(&self) -> &Specialisation {
        &self.known
    }

    /// The lanes that its subroutines are made for, under this plan.
    pub fn lanes_of_calls(&self, plan: Plan) -> u16 {
        if self.known.calls == Calls::Leaves { plan.lanes() } else { 1 }
    }

    /// The subroutines that it calls, some of them several times.
    pub fn callees(&self) -> impl Iterator<Item = &Symbol> {
        needs::callees(&self.function)
    }

    pub(crate) fn without_vectors(&self) -> &Function {
        self.without_vectors.get_or_init(|| vectorise::split_vectors(&self.function, self.known.memory))
    }

    pub(crate) fn lanes(&self, gang: Gang) -> Lanes {
        let id = if self.known.by_groups { Query::LocalId } else { Query::GlobalId };
        let is_aligned = self.known.by_groups || !(self.known.has_offset || gang.rows == Rows::Masked);
        let group_length = self.known.local_size.map(|size| size[usize::from(gang.dimension)]);
        let origin_factor = group_length.filter(|_| !self.known.has_offset).unwrap_or(1);
        Lanes {
            id: (id, gang.dimension),
            count: gang.lanes,
            sub_group_size: self.sub_group_size,
            is_packed: gang.packed,
            is_aligned,
            origin_factor,
            speculate: gang.rows == Rows::Speculative && Pass::Speculate.is_on(),
            peel: gang.peel && Pass::Peel.is_on(),
            calls_together: self.known.calls == Calls::Leaves,
            anchored_params: None,
            has_merged_loops: self.has_merged_loops,
        }
    }

    pub fn lower(&self, kernel: &Kernel, needs: &Needs, plan: Plan, host: &Host) -> Lowered {
        let lowered = work_item_loops::add_loops(pipeline::gang(self, plan), kernel, &self.known, plan, self.waiting);
        Lowered { function: pipeline::finish(&lowered.function, needs, plan, host), ..lowered }
    }

    /// The body under a test that the work-item exists.
    pub(crate) fn within_row(&self, body: &Function, gang: Gang) -> Function {
        let mut out = Simplifier::new(&self.function.param_types(), Type::VOID);
        let (params, (id, dimension)) = (out.params(), self.lanes(gang).id);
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
