//! Collective functions, locks and waits. Their results do not depend on the order in which work-items run.

use super::Generator;
use super::control::Flow;
use crate::kernels::program::{Contents, Storage};
use crate::kernels::source::{LEGACY_RETRIES, LOCKS, POLLS, RETRIES};
use crate::kernels::tree::Binary::*;
use crate::kernels::tree::*;
use crate::number::Scalar::{self, *};

const ZEROED: Storage = Storage::Buffer { read_only: false, contents: Contents::ZERO };

impl Generator {
    pub(super) fn collective(&mut self, flow: &Flow) -> Vec<Stmt> {
        use {Among::*, Collective::*};
        if !flow.converged || !self.has_groups() {
            return Vec::new();
        }
        let groups = [WorkGroup, SubGroup, SubGroup, SubGroup, SubGroupNonUniform, SubGroupNonUniform];
        let mut among = if self.abilities.sub_groups { self.pick(&groups) } else { WorkGroup };
        let folds = [Fold::Add, Fold::Min, Fold::Max, Fold::Mul, Fold::And, Fold::Or, Fold::Xor];
        let fold = self.pick(&folds[..if among == SubGroupNonUniform { folds.len() } else { 3 }]);
        // Signed sums and products could overflow.
        let mut ty = match fold {
            Fold::Add | Fold::Mul => self.pick(&[UInt, UInt, ULong, Float, Double]),
            Fold::Min | Fold::Max => self.pick(&[Int, UInt, Long, ULong, Float]),
            _ => self.pick(&Scalar::INTEGERS),
        };
        let mut lane = None;
        let (op, operand) = match self.rng.u8(..8) {
            0 => {
                let op = self.pick(&[Any, All, Ballot][..if among == WorkGroup { 2 } else { 3 }]);
                ty = UInt;
                (op, self.condition(false, 1))
            }
            1 | 2 if self.abilities.sub_groups => {
                (among, ty, lane) = (SubGroup, self.number_type().scalar, Some(self.source_lane()));
                let length = self.program.range.local.iter().product();
                let array = self.declare("lanes", ty.into(), Storage::Local { length, is_argument: false });
                (self.pick(&[Shuffle, Shuffle, Exchange(array)]), self.number(ty.times(1), false, 1))
            }
            _ => {
                let clustered = Clustered(fold, self.pick(&[1, 2, 4, 8]));
                let forms = [Reduce(fold), ScanInclusive(fold), ScanExclusive(fold), clustered];
                let operand = match ty.is_float() {
                    true => self.below(2, false).with(Add, 1).to(ty.times(1)),
                    false => self.number(ty.times(1), false, 1),
                };
                (self.pick(&forms[..if among == SubGroupNonUniform { 4 } else { 3 }]), operand)
            }
        };
        let needs_all = among != SubGroupNonUniform && lane.is_none() && op != Ballot;
        let result = self.single("r", ty.into());
        let call =
            Stmt::new(Kind::Collective(among, op), [vec![result.clone(), operand], Vec::from_iter(lane)].concat());
        let stmts = vec![call, self.absorb(result)];
        let condition = match among {
            _ if needs_all && !flow.is_hot() && self.one_in(5) => return self.merged_loops(flow, stmts),
            SubGroupNonUniform => self.condition(false, 1),
            SubGroup if self.one_in(3) => self.query(Query::SubGroupId, 0).with(Rem, 3).is(Compare::Ne, 1),
            _ => return stmts,
        };
        vec![Stmt::branch(condition, stmts, Vec::new())]
    }

    fn source_lane(&mut self) -> Expr {
        let lane = match self.one_in(2) {
            true => self
                .query(Query::SubGroupLocalId, 0)
                .with(self.pick(&[Xor, Add]), self.below(self.program.sub_group_size as _, true)),
            false => {
                let uniform = self.one_in(2);
                self.below(8, uniform)
            }
        };
        lane.with(Rem, self.query(Query::SubGroupSize, 0)).to(UInt.times(1))
    }

    /// Draws a ticket, which is used after some other statements.
    pub(super) fn ticket(&mut self, flow: &Flow, lock: Option<usize>) -> Stmt {
        let (buffer, flow) = (self.declare("tickets", UInt.into(), ZEROED), flow.without_escapes());
        let mut between = if self.one_in(3) { self.block(&flow) } else { Vec::new() };
        between.extend((flow.converged && self.has_groups() && self.one_in(2)).then(|| Kind::Barrier.into()));
        Stmt { kind: Kind::Ticket { buffer, lock }, exprs: Vec::new(), blocks: vec![between] }
    }

    pub(super) fn waiting(&mut self, flow: &Flow) -> Vec<Stmt> {
        let is_in_order = self.program.range.global.len() == 1 && self.has_groups();
        if is_in_order && flow.runs_once_for_all() && self.scope.result.is_none() && self.one_in(2) {
            return self.chain();
        }
        let lock = Some(self.rng.usize(..LOCKS.len()));
        if flow.is_hot() {
            Vec::new()
        } else if self.one_in(3) {
            vec![self.ticket(&flow.diverged(), lock).guarded(self.condition(false, 0))]
        } else {
            vec![self.ticket(flow, lock)]
        }
    }

    /// Each work-group, or each work-item, waits for some of those before it, and then announces a value of its own.
    fn chain(&mut self) -> Vec<Stmt> {
        let (buffer, sum, by_groups) =
            (self.declare("flags", UInt.into(), ZEROED), self.single("sum", UInt.into()), !self.one_in(3));
        let own =
            if by_groups { self.query(Query::GroupId, 0) } else { self.read(self.scope.global_id) }.to(Int.times(1));
        let first = Builtin::Max.of([own.clone().with(Sub, self.rng.usize(1..4)), 0.of_type(own.number())]);
        let form = self.pick(&[Waiting::Nested, Waiting::Flat, Waiting::Together][..2 + usize::from(by_groups)]);
        let wait = Kind::Await { buffer, poll: self.rng.usize(..POLLS.len()), form };
        let value = sum.clone().with(Add, self.number(UInt.times(1), false, 1));
        let mut stmts = vec![
            Stmt::new(wait, [sum.clone(), first, own.clone()]),
            Stmt::new(Kind::Announce(buffer), [own, value]),
            self.absorb(sum),
        ];
        if by_groups {
            let of_one = stmts.split_off(usize::from(form == Waiting::Together));
            stmts.push(Stmt::branch(self.read(self.scope.local_id).is(Compare::Eq, 0), of_one, Vec::new()));
        }
        stmts
    }

    /// A loop that looks like a wait, and is none: some work-item gets through on every trip.
    pub(super) fn retry(&mut self) -> Stmt {
        let (sums, uniform) = (self.output(UInt.into()), self.one_in(2));
        let (index, amount) = (self.below(7, uniform), self.number(UInt.times(1), false, 1));
        let forms = if self.abilities.ordered_atomics { RETRIES.len() } else { LEGACY_RETRIES };
        let form = self.rng.usize(..forms);
        Stmt::new(Kind::Retry(form), [self.element(sums, index), amount])
    }
}
