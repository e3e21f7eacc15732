//! Loads, stores, gathers and scatters: their operands, and their masks.

use oxcl_ir::BinaryOp::*;
use oxcl_ir::{Builder, Cast, Condition, Edge, Inst, Op, Scalar, Spread, Type, UnaryOp, Value};
use smallvec::smallvec;

use super::items::{Items, Step};
use super::masks::low_bits;
use super::{Legalizer, Output, Pieces, container};
use crate::Error;

/// Masked items up to this far apart pass through a copy of their stretch of memory.
const LONGEST_STAGED_STEP: i64 = 128;

impl Legalizer<'_> {
    pub(super) fn access(&mut self, value: Value) -> Result<Pieces, Error> {
        let Inst { op, args, ty, .. } = &self.source[value];
        let (access, spread) = match *op {
            Op::Load(access) | Op::Store(access) => (access, None),
            Op::Gather(access, spread) | Op::Scatter(access, spread) => (access, Some(spread)),
            _ => unreachable!("{op:?} is no access"),
        };
        let mut rest = args[1 + usize::from(spread.is_some())..].iter().copied();
        let stored = if *ty == Type::VOID { rest.next() } else { None };
        let ty = stored.map_or(*ty, |stored| self.source.ty(stored));
        let fields = spread.map_or(1, |spread| spread.fields.into());
        let items = Items {
            access,
            base: self.scalar(args[0]),
            step: spread.map_or(Step::Constant(ty.scalar.bytes().into()), |spread| self.step(args[1], spread)),
            count: ty.lanes / fields,
            fields,
            element: if ty.scalar == Scalar::F16 { Scalar::I16 } else { ty.scalar },
            on: None,
        };
        let mask = rest.next().filter(|&mask| self.source.as_const(mask) != Some(1));
        if mask.is_some() && items.count > 64 {
            return Err(Error::Unsupported("a masked access of over 64 lanes".into()));
        }
        let mask = mask.map(|mask| self.pieces(mask));
        let Some(stored) = stored else {
            let fields = self.out.read(&items, mask.as_deref());
            return Ok(self.out.join_fields(fields, items.count));
        };
        let pieces = self.pieces(stored);
        let fields = self.out.split_fields(pieces, &items);
        self.out.write(&items, &fields, mask.as_deref());
        Ok(Pieces::new())
    }

    fn step(&mut self, step: Value, Spread { scale, .. }: Spread) -> Step {
        let inst = &self.source[step];
        match inst.op {
            Op::Const(bytes) if !inst.ty.is_vector() => Step::Constant(bytes as i64),
            _ if !inst.ty.is_vector() => Step::Scalar(self.scalar(step)),
            Op::Cast(cast @ (Cast::Sext | Cast::Zext))
                if inst.ty.scalar == Scalar::I64 && self.source.ty(inst.args[0]).scalar.is_int() =>
            {
                let (narrow, pieces) = (self.source.ty(inst.args[0]), self.pieces(inst.args[0]));
                let signed = cast == Cast::Sext || narrow.scalar != Scalar::I32;
                Step::Indices { pieces: self.out.convert(cast, &pieces, narrow, Scalar::I32), signed, scale }
            }
            _ => Step::Indices { pieces: self.pieces(step), signed: true, scale },
        }
    }
}

impl Output {
    fn join_fields(&mut self, mut fields: Vec<Pieces>, count: u16) -> Pieces {
        if fields.len() == 1 {
            return fields.remove(0);
        }
        let lanes: Vec<_> = fields.iter().flat_map(|field| (0..count).map(|item| self.locate(field, item))).collect();
        let ty = self.piece_type(self.ty(fields[0][0]).scalar, lanes.len() as u16);
        self.collect_lanes(lanes, ty.lanes)
    }

    fn split_fields(&mut self, pieces: Pieces, items: &Items) -> Vec<Pieces> {
        if items.fields == 1 {
            return vec![pieces];
        }
        let lanes: Vec<_> = (0..items.fields * items.count).map(|lane| self.locate(&pieces, lane)).collect();
        let per_piece = self.field_type(items).lanes;
        lanes.chunks(items.count.into()).map(|field| self.collect_lanes(field.iter().copied(), per_piece)).collect()
    }

    fn read(&mut self, items: &Items, mask: Option<&[Value]>) -> Vec<Pieces> {
        if let Some(words) = items.as_words() {
            let (per_word, bits) = (items.fields / words.fields, i64::from(items.element.bits()));
            let words = self.read(&words, mask);
            let mut field = |field: u16| {
                let (word, shift) = (&words[usize::from(field / per_word)], i64::from(field % per_word) * bits);
                word.iter().map(|&piece| self.binary_imm(LShr, piece, shift)).collect()
            };
            return (0..items.fields).map(&mut field).collect();
        }
        if let Step::Indices { pieces, signed, scale } = &items.step
            && self.has_masked_form(items)
            && (mask.is_some() || self.target.fast_gather)
            && self.ty(pieces[0]).scalar.bits() <= items.element.bits()
        {
            return vec![self.gather(items, pieces, *signed, *scale, mask)];
        }
        let Some(mask) = mask else { return self.read_items(items) };
        if items.is_contiguous() && self.has_masked_form(items) {
            let ty = self.field_type(items);
            let masks = self.governing(items, mask).into_iter().zip((0..).step_by(ty.lanes.into()));
            let load = |(mask, item)| {
                let address = self.address(items, item, 0);
                self.emit(Op::Load(items.access), &[address, mask], ty)
            };
            return vec![masks.map(load).collect()];
        }
        let on = self.reduce_mask(&Op::MaskBits, mask, items.count);
        let Some((staged, pending)) = self.stage(items, on) else {
            return self.read_items(&Items { on: Some(on), ..items.clone() });
        };
        self.copy_items(items, &staged, pending);
        self.read_items(&staged)
    }

    fn write(&mut self, items: &Items, fields: &[Pieces], mask: Option<&[Value]>) {
        if let Some(words) = items.as_words() {
            let per_word = usize::from(items.fields / words.fields);
            let merged: Vec<_> = fields.chunks(per_word).map(|parts| self.merge_fields(parts, items.element)).collect();
            return self.write(&words, &merged, mask);
        }
        let Some(mask) = mask else { return self.write_items(items, fields) };
        if items.is_contiguous() && self.has_masked_form(items) {
            return self.store_masked(items, fields, mask);
        }
        let on = self.reduce_mask(&Op::MaskBits, mask, items.count);
        let Some((staged, pending)) = self.stage(items, on) else {
            return self.write_items(&Items { on: Some(on), ..items.clone() }, fields);
        };
        self.write_items(&staged, fields);
        self.copy_items(&staged, items, pending);
    }

    /// Narrow fields side by side in one word.
    fn merge_fields(&mut self, parts: &[Pieces], element: Scalar) -> Pieces {
        let mut words = parts[parts.len() - 1].clone();
        for part in parts.iter().rev().skip(1) {
            for (word, &piece) in words.iter_mut().zip(part) {
                let (above, field) =
                    (self.binary_imm(Shl, *word, element.bits().into()), self.extend(piece, element, false));
                *word = self.binary(Or, above, field);
            }
        }
        words
    }

    fn has_masked_form(&self, items: &Items) -> bool {
        self.target.masked_memory && items.fields == 1 && items.element.bits() >= 32 && self.fills_registers(items)
    }

    /// The mask in the width of the items' lanes.
    fn governing(&mut self, items: &Items, mask: &[Value]) -> Pieces {
        self.resize_lanes(mask, items.count, container(items.element).as_int(), Cast::Sext)
    }

    fn gather(&mut self, items: &Items, indices: &[Value], signed: bool, scale: u8, mask: Option<&[Value]>) -> Pieces {
        let ty = self.field_type(items);
        let masks = match mask {
            Some(mask) => self.governing(items, mask),
            None => smallvec![self.int(ty.with_scalar(ty.scalar.as_int()), -1); (items.count / ty.lanes).into()],
        };
        // The instruction reads indices as signed, so unsigned ones count from the middle of their range.
        let middle = if signed { 0 } else { 1 << 31 };
        let base = self.offset(items.base, middle * i64::from(scale));
        let indices = self.regroup(indices, items.count, ty.lanes);
        let gather = |(index, mask)| {
            let index = self.binary_imm(Xor, index, middle);
            self.emit(Op::Gather(items.access, Spread { scale, fields: 1 }), &[base, index, mask], ty)
        };
        indices.into_iter().zip(masks).map(gather).collect()
    }

    /// A masked store takes ten times as long as a plain one on some CPUs, so it is worth a test.
    fn store_masked(&mut self, items: &Items, fields: &[Pieces], mask: &[Value]) {
        let all_on = self.reduce_mask(&Op::All, mask, items.count);
        let [whole, partial, done] = [(); 3].map(|()| self.add_inner_block(false));
        self.branch(all_on, whole.into(), partial.into());
        self.switch_to(whole);
        self.write_items(items, fields);
        self.jump(done, &[]);
        self.switch_to(partial);
        let firsts = (0..).step_by(self.field_type(items).lanes.into());
        for ((&piece, mask), item) in fields[0].iter().zip(self.governing(items, mask)).zip(firsts) {
            let address = self.address(items, item, 0);
            self.emit(Op::Store(items.access), &[address, piece, mask], Type::VOID);
        }
        self.jump(done, &[]);
        self.switch_to(done);
    }

    /// For items close together: where to access all of them, which is the scratch slot unless all are on, and
    /// the bits of those that must then be copied from or to their true place.
    fn stage(&mut self, items: &Items, on: Value) -> Option<(Items, Value)> {
        let step = items.stride().filter(|step| (items.bytes()..=LONGEST_STAGED_STEP).contains(step))?;
        let all_on = self.compare_imm(Condition::Eq, on, low_bits(items.count));
        let (scratch, none) = (self.scratch(step as u64 * u64::from(items.count)), self.int(Type::I64, 0));
        let base = self.select(all_on, items.base, scratch);
        Some((Items { base, ..items.clone() }, self.select(all_on, none, on)))
    }

    /// A loop over the set bits of `pending`, whose code does not grow with the number of lanes.
    fn copy_items(&mut self, from: &Items, to: &Items, pending: Value) {
        let (body, done) = (self.add_inner_block(true), self.add_inner_block(false));
        let any = self.compare_imm(Condition::Ne, pending, 0);
        self.branch(any, Edge::new(body, &[pending]), done.into());
        self.switch_to(body);
        let pending = self.add_param(body, Type::I64);
        let item = self.unary(UnaryOp::Ctz, pending);
        let offset = self.binary_imm(Mul, item, from.stride().unwrap_or_default());
        let mut copied = 0;
        while copied < from.bytes() {
            let size = 1 << (from.bytes() - copied).min(16).ilog2();
            let ty = Scalar::int_of_bytes(size).map_or(Type::new(Scalar::I32, 4), Type::from);
            let [source, destination] = [from.base, to.base].map(|base| {
                let start = self.binary(PtrAdd, base, offset);
                self.offset(start, copied)
            });
            let bytes = self.load(from.access, source, ty);
            self.store(to.access, destination, bytes);
            copied += i64::from(size);
        }
        let below = self.binary_imm(Add, pending, -1);
        let rest = self.binary(And, pending, below);
        let more = self.compare_imm(Condition::Ne, rest, 0);
        self.branch(more, Edge::new(body, &[rest]), done.into());
        self.switch_to(done);
    }
}
