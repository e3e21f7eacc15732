//! Widens the source's own vectors whole, one work-item's after another's. Code that works on them lane by lane then
//! needs no transposition.
//!
//! Needs: no more than 64 elements in any widened vector.

use oxcl_ir::{Access, Args, BinaryOp, Builder, Inst, Op, Type, Value};

use super::addresses::Layout;
use super::each_lane::element;
use super::widen::{Mask, Widener};

impl Widener<'_> {
    /// Repeats each lane of a value that has one a work-item, to go with a vector of this type.
    pub fn for_each_element(&mut self, by_item: Value, ty: Type) -> Value {
        if ty.is_vector() {
            self.out.shuffle(&[by_item], (0..ty.lanes * self.lanes).map(|at| at / ty.lanes))
        } else {
            by_item
        }
    }

    /// A varying instruction with a vector among its operands and result, other than an access.
    pub fn packed(&mut self, inst: &Inst) -> Value {
        let mut args: Args = inst.args.iter().map(|&arg| self.vector(arg)).collect();
        let (items, length, wide) = (self.lanes, inst.ty.lanes, self.wide_type(inst.ty));
        let lengths: Vec<_> = inst.args.iter().map(|&arg| self.source.ty(arg).lanes).collect();
        // Where an item has an element, counted through all operands as a shuffle counts.
        let place = |item: u16, mut index: u16| {
            let mut before = 0;
            for &length in &lengths {
                if index < length {
                    return before + item * length + index;
                }
                (index, before) = (index - length, before + items * length);
            }
            unreachable!("a shuffle picks from its operands")
        };
        let pick =
            |out: &mut crate::rewrite::simplify::Simplifier, args: &[Value], length: u16, from: &dyn Fn(u16) -> u16| {
                out.shuffle(args, (0..items * length).map(|at| place(at / length, from(at % length))))
            };
        match inst.op {
            Op::Splat => pick(&mut self.out, &args, length, &|_| 0),
            Op::Build => pick(&mut self.out, &args, length, &|at| at),
            Op::Extract(index) => pick(&mut self.out, &args, 1, &|_| index),
            Op::Insert(index) => pick(&mut self.out, &args, length, &|at| if at == index { length } else { at }),
            Op::Shuffle(ref picks) => pick(&mut self.out, &args, length, &|at| picks[usize::from(at)]),
            Op::Any | Op::All => {
                let op = if inst.op == Op::Any { BinaryOp::Or } else { BinaryOp::And };
                (1..lengths[0]).fold(pick(&mut self.out, &args, 1, &|_| 0), |so_far, index| {
                    let next = pick(&mut self.out, &args, 1, &|_| index);
                    self.out.binary(op, so_far, next)
                })
            }
            _ => {
                if inst.op == Op::Select && lengths[0] == 1 {
                    args[0] = self.for_each_element(args[0], inst.ty);
                }
                self.out.emit(inst.op.clone(), &args, wide)
            }
        }
    }

    /// The accesses that cover all work-items: an address, a mask and a number of elements each.
    fn pieces(&mut self, address: Value, ty: Type, mask: Mask) -> Vec<(Value, Mask, u16)> {
        let Layout::Spread([base, stride], spread) = self.layout(address, ty, mask) else {
            unreachable!("only scalars are contiguous")
        };
        let is_indexed = self.out.ty(stride).is_vector();
        if !is_indexed && self.out.function().as_const(stride) == Some(ty.bytes().into()) {
            return vec![(base, mask.map(|mask| self.for_each_element(mask, ty)), ty.lanes * self.lanes)];
        }
        let out = &mut self.out;
        let piece = |item: u16| {
            let index =
                if is_indexed { out.extract(stride, item) } else { out.binary_imm(BinaryOp::Mul, stride, item.into()) };
            let is_on = mask.map(|mask| out.extract(mask, item));
            (element(out, base, index, spread.scale.into()), is_on.map(|is_on| out.splat(is_on, ty.lanes)), ty.lanes)
        };
        (0..self.lanes).map(piece).collect()
    }

    pub fn load_packed(&mut self, access: Access, address: Value, ty: Type, mask: Mask) -> Value {
        let pieces = self.pieces(address, ty, mask).into_iter();
        let loaded: Args = pieces
            .map(|(address, mask, length)| self.masked(Op::Load(access), &[address], mask, ty.with_lanes(length)))
            .collect();
        self.out.shuffle(&loaded, 0..ty.lanes * self.lanes)
    }

    pub fn store_packed(&mut self, access: Access, address: Value, all: Value, ty: Type, mask: Mask) {
        for ((address, mask, length), index) in self.pieces(address, ty, mask).into_iter().zip(0..) {
            let piece = self.out.shuffle(&[all], index * length..(index + 1) * length);
            match mask.filter(|_| length == ty.lanes) {
                // One work-item's vector is stored whole or not at all.
                Some(mask) => {
                    let (is_on, after) = (self.out.extract(mask, 0), self.out.add_block());
                    let is_off = self.out.not(is_on);
                    self.leave_if(is_off, after, false);
                    self.out.store(access, address, piece);
                    self.out.jump(after, &[]);
                    self.out.switch_to(after);
                }
                None => self.store_under(Op::Store(access), &[address, piece], mask, true),
            }
        }
    }
}
