//! Buffers whose elements each belong to one work-item, and second arguments that point into them.

use super::Generator;
use super::control::Flow;
use super::expressions::accumulate;
use super::memory::{DENSE_LAYOUTS, Layout};
use crate::kernels::case::ALIGNMENT;
use crate::kernels::program::Storage;
use crate::kernels::tree::Binary::{Add, Sub};
use crate::kernels::tree::*;

/// The most elements that a work-item owns in an output.
pub const MOST_SLOTS: usize = 4;

#[derive(Clone, Copy)]
pub struct Output {
    variable: usize,
    /// With more lanes than the buffer's elements, it is accessed by `vloadN` and `vstoreN`.
    ty: Type,
    slots: usize,
    layout: Layout,
    alias: Option<usize>,
    /// The elements before the first one that is owned.
    gap: usize,
}

impl Generator {
    fn new_output(&mut self, ty: Type, slots: usize, may_pack: bool) -> Output {
        let stored = match ty {
            Type::Number(number) if may_pack && self.one_in(2) => number.scalar.into(),
            _ => ty,
        };
        let sparse = [Layout::Shifted, Layout::Rows, Layout::Swapped(self.rng.usize(1..8))];
        let layout = if self.one_in(4) { self.pick(&sparse) } else { self.pick(&DENSE_LAYOUTS) };
        let layout = if slots > MOST_SLOTS { Layout::Planar } else { layout };
        let output = Output { variable: self.output(stored), ty, slots, layout, alias: None, gap: 0 };
        if self.one_in(if self.is_focused() { 30 } else { 6 }) { self.with_alias(output) } else { output }
    }

    /// The same buffer again, a sub-buffer of it, or an SVM pointer into it or past all that is owned.
    fn with_alias(&mut self, output: Output) -> Output {
        let ty = self.program.variables[output.variable].ty;
        let (offset, is_svm) = match self.rng.u8(..6) {
            _ if !(self.program.is_modern && self.abilities.overlapping_parts) || ty != output.ty => (0, false),
            0 => (0, false),
            1 | 2 => (ALIGNMENT, false),
            _ => (self.pick(&[0, 1, 7, self.items() / 2, self.items() * output.slots + 5, self.items() * 20]), true),
        };
        let alias = self.declare("alias", ty, Storage::Alias { original: output.variable, offset, is_svm });
        Output { alias: Some(alias), gap: if is_svm { 0 } else { offset }, ..output }
    }

    fn output_slot(&mut self, output: Output, slot: Expr) -> Expr {
        let (id, items) = (self.read(self.scope.global_id), self.total(Query::GlobalSize));
        let index = self.dealt(output.layout, id, items, slot, output.slots);
        let variable = output.alias.filter(|_| self.one_in(2)).unwrap_or(output.variable);
        let index = match self.program.variables[variable].storage {
            Storage::Alias { offset: offset @ 1.., is_svm: true, .. } => {
                index.to(self.index_type.scalar.signed().times(1)).with(Sub, offset)
            }
            Storage::Buffer { .. } if output.gap > 0 => index.with(Add, output.gap),
            _ => index,
        };
        let part = if self.program.variables[variable].ty == output.ty { Part::Whole } else { Part::Packed };
        Expr::new(output.ty, Node::Place(variable, part), [index])
    }

    /// An element that the work-item owns in an output of this type. Only a `whole` one has an address.
    pub(super) fn output_of(&mut self, ty: Type, whole: bool) -> Expr {
        let suits = |output: &&Output| output.ty == ty && (!whole || self.program.variables[output.variable].ty == ty);
        let matching: Vec<Output> = self.outputs.iter().filter(suits).copied().collect();
        let output = self.rng.choice(matching).unwrap_or_else(|| {
            let slots = self.pick(&[1, 1, 2, 3, MOST_SLOTS]);
            let output = self.new_output(ty, slots, !whole);
            self.outputs.push(output);
            output
        });
        let uniform = !self.one_in(3);
        let slot = self.below(output.slots, uniform);
        self.output_slot(output, slot)
    }

    /// Copies a private variable to an output of its own, where the test sees it.
    pub(super) fn publish(&mut self, variable: usize) -> Vec<Stmt> {
        let elements = self.elements(variable);
        let output = self.new_output(elements[0].ty, elements.len(), true);
        let store = |(slot, element)| Stmt::assign(self.output_slot(output, self.index(slot)), element);
        elements.into_iter().enumerate().map(store).collect()
    }

    /// Reads through one argument what was written through another, mostly in a loop.
    pub(super) fn overlap(&mut self, flow: &Flow) -> Vec<Stmt> {
        let (ty, slots) = (self.number_type(), self.pick(&[1, 1, 2, 3]));
        let output = self.new_output(ty.into(), slots, false);
        let output = if output.alias.is_some() { output } else { self.with_alias(output) };
        let mut body = Vec::new();
        for _ in 0..self.rng.usize(1..4) {
            let [to, from] = [(); 2].map(|()| {
                let slot = self.rng.usize(..slots);
                self.output_slot(output, self.index(slot))
            });
            body.push(Stmt::assign(to, accumulate(from, self.number(ty, false, 0))));
        }
        if self.one_in(4) {
            return body;
        }
        let counter = self.declare("i", self.index_type.into(), Storage::Single);
        let count = self.given_size(self.affordable_trips(flow, 2).min(5));
        self.counting_loop(counter, self.index(0), count, self.index(1), body)
    }
}
