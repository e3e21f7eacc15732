//! Emits the scopes of [`Structure`](super::structure::Structure) for several work-items at once.
//!
//! No code runs with every lane off, so a uniform address is always one that some work-item uses.
//!
//! Parameters and masks pass through registers. An edge to a label where lanes wait blends its arguments into what
//! earlier lanes left, adds its lanes to the label's mask, and goes on to the innermost lanes that wait.
//!
//! Needs: LCSSA, and a copy of each private variable that lanes fill differently. The result is reducible.

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::{BinaryOp, Block, Builder, Edge, Function, Op, Scalar, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::Lanes;
use super::shapes::{Shape, Shapes};
use super::values::Wide;
use crate::analysis::aliases::{Aliases, PlainAccess};
use crate::analysis::anchors::Anchors;
use crate::rewrite::simplify::Simplifier;
use crate::rewrite::ssa;
use oxcl_ir::uses::used_values;

/// The lanes that are on; `None` for all.
pub(super) type Mask = Option<Value>;

pub(super) struct Widener<'a> {
    pub source: &'a Function,
    pub shapes: &'a Shapes<'a>,
    pub out: Simplifier,
    pub lanes: u16,
    pub is_packed: bool,
    pub calls_together: bool,
    pub sub_group_size: u16,
    pub values: SecondaryMap<Value, Option<Wide>>,
    pub is_used: EntitySet<Value>,
    /// How many loads read near each address, by its [base](PlainAccess::base).
    pub loads_near: FxHashMap<Value, u32>,
    pub anchors: Anchors<'a>,
    pub aliases: Aliases,
    /// Where the edges to each open label and loop lead.
    targets: SecondaryMap<Block, Option<Block>>,
    has_arrivals: SecondaryMap<Block, bool>,
    /// The blocks at which lanes wait, the innermost last.
    waiting: Vec<Block>,
    bails_out: Option<Block>,
    /// Whether a loop may start in a [copy](super::peel) without masks.
    pub may_peel: bool,
    /// Whether guarded code may get a [copy](Self::gains_from_copy) without a mask.
    may_copy: bool,
    /// Where each loop's copy goes round, while that is being emitted.
    pub peeled: SecondaryMap<Block, Option<Block>>,
}

pub(super) fn widen(source: &Function, shapes: &Shapes, lanes: Lanes) -> Function {
    let Lanes { sub_group_size, count: lanes, is_packed, peel, calls_together, anchored_params, .. } = lanes;
    let mut out = Simplifier::like(source);
    out.function_mut().slots = source.slots.clone();
    let (mut values, targets, has_arrivals, waiting) = <(SecondaryMap<_, _>, _, _, _)>::default();
    source.params().iter().zip(out.params()).for_each(|(&param, new)| values[param] = Some(Wide::Uniform(new)));
    let is_used = used_values(source);
    let mut loads_near = FxHashMap::default();
    let accesses = source.blocks.values().flat_map(|block| &block.insts).filter_map(|&it| PlainAccess::of(source, it));
    accesses.filter(|access| access.stored.is_none()).for_each(|load| *loads_near.entry(load.base).or_default() += 1);
    let mut widener = Widener {
        source,
        shapes,
        out,
        lanes,
        is_packed,
        calls_together,
        sub_group_size,
        values,
        is_used,
        loads_near,
        anchors: Anchors::new(source, &shapes.structure.cfg, anchored_params),
        aliases: Aliases::new(source, &shapes.structure.cfg, false),
        targets,
        has_arrivals,
        waiting,
        bails_out: None,
        may_peel: peel,
        may_copy: true,
        peeled: SecondaryMap::new(),
    };
    widener.block(Function::ENTRY, None);
    if let Some(block) = widener.bails_out {
        widener.out.switch_to(block);
        widener.out.emit(Op::BailOut, &[], Type::VOID);
        widener.out.terminate(Terminator::Return(None));
    }
    let mut function = widener.out.finish();
    ssa::construct(&mut function);
    function
}

impl Widener<'_> {
    pub fn bail_out_if(&mut self, failure: Value) {
        if self.out.decided(failure) != Some(false) {
            let target = *self.bails_out.get_or_insert_with(|| self.out.add_block());
            self.out.function_mut()[target].cold = true;
            self.leave_if(failure, target, true);
        }
    }

    pub fn leave_if(&mut self, condition: Value, target: Block, is_rare: bool) {
        let [leaves, stays] = self.out.fork(condition);
        self.out.function_mut()[leaves].cold |= is_rare;
        self.out.switch_to(leaves);
        self.out.jump(target, &[]);
        self.out.switch_to(stays);
    }

    /// Where control goes when the lanes at hand are done.
    fn next_waiting(&mut self) -> Block {
        // None wait if the others are in a loop that never ends.
        self.waiting.last().copied().unwrap_or_else(|| {
            let end = self.out.add_block();
            self.out.function_mut()[end].terminator = Terminator::Return(None);
            end
        })
    }

    fn skip_if_empty(&mut self, mask: Value) {
        let any = self.out.emit(Op::Any, &[mask], Type::BOOL);
        self.skip_unless(any);
    }

    fn skip_unless(&mut self, any: Value) {
        let none = self.out.not(any);
        let next = self.next_waiting();
        self.leave_if(none, next, false);
    }

    fn mask_type(&self) -> Type {
        Type::new(Scalar::Bool, self.lanes)
    }

    /// Registers are numbered by the source's values, three each, and then by its blocks, two each.
    fn mask_register(&self, block: Block, of_loop: bool) -> u32 {
        3 * self.source.values.len() as u32 + 2 * block.as_u32() + u32::from(of_loop)
    }

    fn get_mask(&mut self, block: Block, of_loop: bool) -> Value {
        self.out.emit(Op::Get(self.mask_register(block, of_loop)), &[], self.mask_type())
    }

    fn set_mask(&mut self, block: Block, of_loop: bool, mask: Mask) {
        let mask = mask.unwrap_or_else(|| self.out.int(self.mask_type(), 1));
        self.out.emit(Op::Set(self.mask_register(block, of_loop)), &[mask], Type::VOID);
    }

    fn block(&mut self, block: Block, outer_mask: Mask) {
        let (source, shapes) = (self.source, self.shapes);
        let place = &shapes.structure.places[block];
        let current = self.out.current_block();
        self.out.function_mut()[current].cold = source[block].cold;
        self.open(&place.outer_labels);
        let (mut mask, may_peel) = (outer_mask, self.may_peel);
        if shapes.structure.loops.headed_by(block).is_some() {
            let header = self.out.add_block();
            self.targets[block] = Some(header);
            self.set_mask(block, true, mask);
            if may_peel
                && (mask.is_some() || place.loop_loses_lanes)
                && super::peel::is_worth_peeling(source, shapes, block)
            {
                self.peel(block, mask, header);
                // Otherwise nested loops would multiply.
                self.may_peel = false;
            } else {
                self.out.jump(header, &[]);
            }
            self.out.enter_loop(header);
            if place.loop_loses_lanes {
                mask = Some(self.get_mask(block, true));
            }
        }
        self.contents(block, mask);
        self.may_peel = may_peel;
        self.close(&place.outer_labels, outer_mask);
    }

    /// The block's own code, and all that runs in its scope.
    pub fn contents(&mut self, block: Block, mask: Mask) {
        let (source, shapes) = (self.source, self.shapes);
        let place = &shapes.structure.places[block];
        if block != Function::ENTRY {
            source[block].params.iter().for_each(|&param| self.read_param(param));
        }
        self.check_mask(block, mask);
        self.open(&place.inner_labels);
        for &value in &source[block].insts {
            self.out.location = source[value].location;
            self.values[value] = self.inst(value, mask);
            self.check_value(value, mask);
        }
        match &source[block].terminator {
            Terminator::Jump(edge) => self.edge(block, edge, mask, mask),
            branch @ Terminator::Branch(condition, edges) if shapes.diverges(branch) => {
                self.diverge(block, *condition, edges, mask)
            }
            Terminator::Branch(condition, edges) => {
                let condition = self.first_lane(*condition);
                for (side, edge) in self.out.fork(condition).into_iter().zip(edges) {
                    self.out.switch_to(side);
                    self.edge(block, edge, mask, mask);
                }
            }
            _ => match self.waiting.last() {
                Some(&next) => self.out.jump(next, &[]),
                None => self.out.terminate(Terminator::Return(None)),
            },
        }
        self.close(&place.inner_labels, mask);
    }

    fn open(&mut self, labels: &[Block]) {
        for &label in labels.iter().rev() {
            let target = self.out.add_block();
            self.targets[label] = Some(target);
            if self.shapes.structure.places[label].waits {
                self.waiting.push(target);
                let none = self.out.int(self.mask_type(), 0);
                self.set_mask(label, false, Some(none));
                // Otherwise a loop around the label would carry the last trip's values.
                for &param in &self.source[label].params {
                    let zero = self.out.int(self.wide_type(self.source.ty(param)), 0);
                    self.out.emit(Op::Set(3 * param.as_u32()), &[zero], Type::VOID);
                }
            }
        }
    }

    fn close(&mut self, labels: &[Block], scope_mask: Mask) {
        for &label in labels {
            let place = &self.shapes.structure.places[label];
            self.out.switch_to(self.targets[label].expect("the label is open"));
            self.waiting.truncate(self.waiting.len() - usize::from(place.waits));
            let arrived = place.loses_lanes.then(|| self.get_mask(label, false));
            if let Some(arrived) = arrived.filter(|_| place.waits) {
                self.skip_if_empty(arrived);
            }
            self.block(label, arrived.or(scope_mask));
        }
    }

    fn diverge(&mut self, block: Block, condition: Value, edges: &[Edge; 2], mask: Mask) {
        let structure = &self.shapes.structure;
        let guard = self.guard(condition);
        let stays = self.side_within_copy(block, edges).filter(|_| mask.is_none());
        let may_copy = self.may_copy;
        let copied =
            stays.or_else(|| (0..2).find(|&side| may_copy && guard.is_some() && self.gains_from_copy(edges[side].to)));
        if let Some(side) = copied
            && let Some(all) = (guard.and_then(|guard| self.for_all(guard, side == 0)))
                .or_else(|| stays.map(|side| self.in_every_lane(condition, side == 0)))
        {
            let [together, apart] = self.out.fork(all);
            self.out.switch_to(together);
            self.edge(block, &edges[side], mask, mask);
            self.out.switch_to(apart);
            // Otherwise nested guards would multiply.
            self.may_copy = false;
        }
        let lanes = self.vector(condition);
        let tests = [lanes, self.out.not(lanes)];
        let first = structure.first_side(self.source, edges);
        let second_side = self.out.add_block();
        self.waiting.push(second_side);
        for side in [first, 1 - first] {
            let side_mask = mask.map_or(tests[side], |mask| self.out.binary(BinaryOp::And, mask, tests[side]));
            match structure.bare_break(self.source, &edges[side]).filter(|edge| structure.places[edge.to].waits) {
                // The second side's lanes have not arrived yet, so what they are given now does no harm.
                Some(edge) => {
                    self.edge(block, edge, Some(side_mask), if side == first { mask } else { Some(side_mask) })
                }
                None => {
                    match guard.filter(|_| mask.is_none()).and_then(|guard| self.for_any(guard, side == 0)) {
                        Some(any) => self.skip_unless(any),
                        None => self.skip_if_empty(side_mask),
                    }
                    self.edge(block, &edges[side], Some(side_mask), Some(side_mask));
                }
            }
            if side == first {
                self.waiting.pop();
                self.out.switch_to(second_side);
            }
        }
        self.may_copy = may_copy;
    }

    /// Takes the lanes of `mask` along an edge. Its arguments may also go to the other lanes of `written`.
    fn edge(&mut self, from: Block, edge: &Edge, mask: Mask, written: Mask) {
        let structure = &self.shapes.structure;
        let (place, goes_round) = (&structure.places[edge.to], structure.cfg.is_back_edge(from, edge.to));
        let waits = place.waits && !goes_round;
        let may_repeat = structure.loops.of(from).is_some_and(|around| !structure.loops.contains(around, edge.to));
        let is_first = !std::mem::replace(&mut self.has_arrivals[edge.to], true) && !may_repeat;
        for (&param, &arg) in self.source[edge.to].params.iter().zip(&edge.args) {
            self.write_param(param, arg, written.filter(|_| waits && !is_first));
        }
        if waits {
            let before = self.get_mask(edge.to, false);
            let arrived = mask.map(|mask| self.out.binary(BinaryOp::Or, before, mask));
            self.set_mask(edge.to, false, arrived);
            let next = self.next_waiting();
            self.out.jump(next, &[]);
        } else if let Some(copy) = self.peeled[edge.to].filter(|_| mask.is_none()) {
            self.out.jump(copy, &[]);
        } else if goes_round || place.is_label {
            self.set_mask(edge.to, goes_round, mask);
            self.out.jump(self.targets[edge.to].expect("the scope is open"), &[]);
        } else {
            self.block(edge.to, mask);
        }
    }

    /// With a mask, the other lanes keep what they were given before.
    fn write_param(&mut self, param: Value, arg: Value, mask: Mask) {
        let register = 3 * param.as_u32();
        let shape = self.shapes.of(param);
        if matches!(shape, Shape::Varying | Shape::Linear { exact: false, .. }) {
            let mut lanes = self.vector(arg);
            if let Some(mask) = mask {
                let before = self.out.emit(Op::Get(register), &[], self.out.ty(lanes));
                let mask = self.for_each_element(mask, self.source.ty(param));
                lanes = self.out.select(mask, lanes, before);
            }
            self.out.emit(Op::Set(register), &[lanes], Type::VOID);
        }
        if shape != Shape::Varying {
            let first = self.first_lane(arg);
            self.out.emit(Op::Set(register + 1), &[first], Type::VOID);
        }
        if let Shape::Linear { stride: None, .. } = shape {
            let stride = self.stride(arg);
            self.out.emit(Op::Set(register + 2), &[stride], Type::VOID);
        }
    }

    fn read_param(&mut self, param: Value) {
        let (ty, wide) = (self.source.ty(param), self.wide_type(self.source.ty(param)));
        let get = |out: &mut Simplifier, part: u32, ty| out.emit(Op::Get(3 * param.as_u32() + part), &[], ty);
        let out = &mut self.out;
        self.values[param] = Some(match self.shapes.of(param) {
            Shape::Linear { stride, exact } => Wide::Linear {
                first: get(out, 1, ty),
                stride: if let Some(stride) = stride { out.int(ty, stride) } else { get(out, 2, ty) },
                lanes: (!exact).then(|| get(out, 0, wide)),
            },
            Shape::Uniform => Wide::Uniform(get(out, 1, ty)),
            _ => Wide::Varying(get(out, 0, wide)),
        });
    }
}
