//! What work-items share: arrays that they exchange at barriers, and atomic counters.

use strum::VariantArray;

use super::control::Flow;
use super::expressions::accumulate;
use super::memory::{DENSE_LAYOUTS, Layout};
use super::{Generator, Style};
use crate::kernels::program::Storage;
use crate::kernels::tree::Binary::{Add, Div, Mul, Shl, Sub};
use crate::kernels::tree::*;
use crate::number::{Number, Scalar};

const COMMUTING: [Atomic; 8] =
    [Atomic::Add, Atomic::Add, Atomic::Sub, Atomic::And, Atomic::Or, Atomic::Xor, Atomic::Min, Atomic::Max];
const ATOMIC_TYPES: [Scalar; 6] = [Scalar::Int, Scalar::UInt, Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong];

/// An array of one group: in local memory, or the group's part of a buffer.
#[derive(Clone, Copy)]
pub struct Shared {
    variable: usize,
    ty: Number,
    slots: usize,
    rule: Rule,
}

/// What may be done with a shared array until the next barrier.
#[derive(Clone, Copy)]
enum Rule {
    ReadAny,
    UseOwn(Layout),
    Combine(Atomic),
}

fn barrier() -> Stmt {
    Kind::Barrier.into()
}

impl Generator {
    pub(super) fn new_shared(&mut self) -> Shared {
        let ty = if self.one_in(3) { self.pick(&ATOMIC_TYPES).times(1) } else { self.number_type() };
        let slots = self.rng.usize(1..3);
        let length = slots * self.program.range.local.iter().product::<usize>();
        // Two arrays must fit in the 32 KiB that every device has.
        let ty = if length * ty.bytes() > 16 << 10 { ty.scalar.times(1) } else { ty };
        let storage = match self.rng.u8(..5) {
            0 if self.program.range.is_uniform() => Storage::OUTPUT,
            choice => Storage::Local { length, is_argument: choice == 1 },
        };
        let variable = self.declare("shared", ty.into(), storage);
        self.program.variables[variable].is_volatile = self.one_in(10);
        Shared { variable, ty, slots, rule: Rule::ReadAny }
    }

    fn shared_length(&self, shared: Shared) -> Expr {
        let items = self.total(Query::LocalSize);
        if shared.slots == 1 { items } else { items.with(Mul, shared.slots) }
    }

    fn shared_element(&self, shared: Shared, mut index: Expr) -> Expr {
        if self.program.variables[shared.variable].storage.space() == Space::Global {
            index =
                self.linear(Query::GroupId, Query::NumGroups).with(Mul, self.shared_length(shared)).with(Add, index);
        }
        self.element(shared.variable, index)
    }

    fn any_shared_element(&mut self, shared: Shared, uniform: bool) -> Expr {
        let index = if self.one_in(5) { self.index(0) } else { self.wrapped(self.shared_length(shared), uniform) };
        self.shared_element(shared, index)
    }

    pub(super) fn wrapped_shared_element(&mut self, index: Expr) -> Expr {
        let shared = self.pick(&self.shared.clone());
        self.shared_element(shared, index.with(Binary::Rem, self.shared_length(shared)))
    }

    fn dealt_shared_element(&self, shared: Shared, layout: Layout, slot: Expr) -> Expr {
        let index =
            self.dealt(layout, self.read(self.scope.local_id), self.total(Query::LocalSize), slot, shared.slots);
        self.shared_element(shared, index)
    }

    /// Gives every element its first value.
    pub(super) fn fill_shared(&mut self, shared: Shared) -> Vec<Stmt> {
        let mut stmts = if self.one_in(2) {
            let counter = self.declare("i", self.index_type.into(), Storage::Single);
            let value = self.fit(self.element(self.inputs[0], self.read(counter)), shared.ty);
            let body = vec![Stmt::assign(self.shared_element(shared, self.read(counter)), value)];
            let (first, items) = (self.read(self.scope.local_id), self.total(Query::LocalSize));
            self.counting_loop(counter, first, self.shared_length(shared), items, body)
        } else {
            let layout = self.pick(&DENSE_LAYOUTS);
            let fill = |slot| {
                Stmt::assign(
                    self.dealt_shared_element(shared, layout, self.index(slot)),
                    self.number(shared.ty, false, 1),
                )
            };
            (0..shared.slots).map(fill).collect()
        };
        stmts.push(barrier());
        stmts
    }

    pub(super) fn load_shared(&mut self, uniform: bool) -> Option<Expr> {
        let shared = self.pick(&self.shared.clone());
        match shared.rule {
            Rule::ReadAny if uniform || self.one_in(3) => Some(self.any_shared_element(shared, uniform)),
            Rule::ReadAny if self.one_in(2) => {
                let (id, count) = (self.read(self.scope.local_id), self.shared_length(shared));
                Some(self.neighbour(|this, index| this.shared_element(shared, index), id, count))
            }
            Rule::ReadAny => {
                let (layout, slot) = (self.pick(&DENSE_LAYOUTS), self.below(shared.slots, true));
                Some(self.dealt_shared_element(shared, layout, slot))
            }
            _ if uniform => None,
            _ => self.own_shared(),
        }
    }

    /// An element that the work-item owns until the next barrier.
    pub(super) fn own_shared(&mut self) -> Option<Expr> {
        let (shared, layout) = self.shared.iter().find_map(|&shared| match shared.rule {
            Rule::UseOwn(layout) => Some((shared, layout)),
            _ => None,
        })?;
        let slot = self.below(shared.slots, false);
        Some(self.dealt_shared_element(shared, layout, slot))
    }

    /// Helpers read shared arrays freely, so they cannot be called under another rule.
    pub(super) fn is_exchanging(&self) -> bool {
        self.shared.iter().any(|shared| !matches!(shared.rule, Rule::ReadAny))
    }

    /// Changes a shared array between two barriers, in one of the ways that real kernels do.
    pub(super) fn exchange(&mut self, flow: &Flow) -> Vec<Stmt> {
        if !flow.converged || self.shared.is_empty() {
            return Vec::new();
        }
        let which = self.rng.usize(..self.shared.len());
        let shared = self.shared[which];
        let is_atomic = shared.ty.lanes == 1 && ATOMIC_TYPES.contains(&shared.ty.scalar);
        let middle = match self.rng.u8(..8) {
            0 => return vec![barrier()],
            1 => self.reduction(shared),
            2 => self.scan(shared),
            choice => {
                let (layout, op) = (self.pick(&DENSE_LAYOUTS), self.pick(&COMMUTING));
                self.shared[which].rule =
                    if is_atomic && choice < 5 { Rule::Combine(op) } else { Rule::UseOwn(layout) };
                let flow = flow.enclosed();
                let change =
                    self.own_shared().map(|place| vec![self.update(place)]).unwrap_or_else(|| self.atomic(&flow));
                let change =
                    if self.one_in(2) { vec![Stmt::branch(self.condition(false, 1), change, vec![])] } else { change };
                let rest = if self.one_in(2) { self.block(&flow) } else { Vec::new() };
                self.shared[which].rule = Rule::ReadAny;
                [change, rest, vec![barrier()]].concat()
            }
        };
        let result = self.load_shared(false).map(|value| self.absorb(value));
        [vec![barrier()], middle, Vec::from_iter(result)].concat()
    }

    /// `for (s = ...; s > 0; s /= 2) { if (lid < s) a[lid] += a[lid + s]; barrier; }`
    fn reduction(&mut self, shared: Shared) -> Vec<Stmt> {
        let step = self.declare("s", self.index_type.into(), Storage::Single);
        let (step, id) = (self.read(step), self.read(self.scope.local_id));
        let [own, other] = [id.clone(), id.clone().with(Add, step.clone())].map(|at| self.shared_element(shared, at));
        let add = Stmt::branch(
            id.is(Compare::Lt, step.clone()),
            vec![Stmt::assign(own.clone(), accumulate(own, other))],
            vec![],
        );
        let control = [step.clone().is(Compare::Gt, 0), step.clone(), step.clone().with(Div, 2)];
        vec![
            Stmt::assign(step, self.total(Query::LocalSize).with(Div, 2)),
            self.repeat(control, true, vec![add, barrier()]),
        ]
    }

    /// `for (k = 1; k < n; k <<= 1) { if (lid >= k) t = a[lid - k]; barrier; a[lid] += t; barrier; }`
    fn scan(&mut self, shared: Shared) -> Vec<Stmt> {
        let (step, carried) =
            (self.declare("k", self.index_type.into(), Storage::Single), self.single_of(shared.ty.into()));
        let (step, carried, id) = (self.read(step), self.read(carried), self.read(self.scope.local_id));
        let [own, other] = [id.clone(), id.clone().with(Sub, step.clone())].map(|at| self.shared_element(shared, at));
        let fetch = Stmt::branch(id.is(Compare::Ge, step.clone()), vec![Stmt::assign(carried.clone(), other)], vec![]);
        let body = vec![fetch, barrier(), Stmt::assign(own.clone(), accumulate(own, carried)), barrier()];
        let control =
            [step.clone().is(Compare::Lt, self.total(Query::LocalSize)), step.clone(), step.clone().with(Shl, 1)];
        vec![Stmt::assign(step, self.index(1)), self.repeat(control, true, body)]
    }

    /// Several in a row. One in local memory gives its old value, which is the work-item's own.
    pub(super) fn atomics(&mut self, flow: &Flow) -> Vec<Stmt> {
        let mut stmts: Vec<Stmt> = (0..3).flat_map(|_| self.atomic(&flow.diverged())).collect();
        if self.has_groups() {
            let (ty, length) = (self.pick(&ATOMIC_TYPES).times(1), self.program.range.local.iter().product());
            let array = self.declare("own", ty.into(), Storage::Local { length, is_argument: false });
            let (place, old) = (self.element(array, self.read(self.scope.local_id)), self.single_of(ty.into()));
            let (op, first) = (self.pick(Atomic::VARIANTS), self.below(3, false).to(ty));
            stmts.extend([
                Stmt::assign(place.clone(), first),
                self.atomic_on(place.clone(), op, Some(old)),
                self.absorb(place),
            ]);
        }
        if self.one_in(2) { vec![Stmt::branch(self.condition(false, 1), stmts, Vec::new())] } else { stmts }
    }

    pub(super) fn atomic(&mut self, flow: &Flow) -> Vec<Stmt> {
        let (uniform, ty) = (self.one_in(2), self.pick(&ATOMIC_TYPES).times(1));
        let combining = self.shared.iter().find_map(|&shared| match shared.rule {
            Rule::Combine(op) => Some((shared, op)),
            _ => None,
        });
        let (place, op, result) = match combining {
            Some((shared, op)) => (self.any_shared_element(shared, uniform), op, None),
            None if self.one_in(5) => return vec![self.ticket(flow, None)],
            None if self.style == Style::Atomics && self.one_in(5) => return vec![self.retry()],
            None if self.one_in(3) => {
                let op = self.pick(Atomic::VARIANTS);
                (self.output_of(ty.into(), true), op, Some(self.single_of(ty.into())))
            }
            None => {
                if self.counters.is_empty() || self.one_in(2) {
                    let counter = (self.declare("count", ty.into(), Storage::OUTPUT), self.pick(&COMMUTING));
                    self.counters.push(counter);
                }
                let ((counter, op), index) = (self.pick(&self.counters.clone()), self.below(7, uniform));
                (self.element(counter, index), op, None)
            }
        };
        vec![self.atomic_on(place, op, result)]
    }

    fn atomic_on(&mut self, place: Expr, op: Atomic, result: Option<usize>) -> Stmt {
        // A small number is often the one that is there.
        let expected = (op == Atomic::Cmpxchg).then(|| self.below(3, false).to(place.number()));
        let operands = expected.into_iter().chain([self.value_of(place.ty, false)]).collect();
        Stmt::new(Kind::Atomic(op, result), [vec![place], operands].concat())
    }
}
