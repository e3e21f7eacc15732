//! Loads, stores, gathers and scatters: their operands, and their masks.
//!
//! A masked access is the target's own, if it has one. Else near items are staged in the scratch slot unless a whole
//! access is harmless, and far ones that are off are diverted to it. A lane that is off never faults, and is never
//! written, not even with its old value.

use oxcl_ir::BinaryOp::*;
use oxcl_ir::{Args, Builder, Cast, Condition, Edge, Inst, Op, SMALLEST_PAGE, Scalar, Spread, Type, UnaryOp, Value};

use super::items::{Items, Step};
use super::masks::low_bits;
use super::{Legalizer, Output, Pieces};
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
        let Some(mask) = mask else { return self.read_items(items) };
        if let Some((op, places)) = self.masked_form(items, mask, false) {
            let ty = self.field_type(items).with_scalar(items.element);
            let load = |args: Args| {
                let packed = self.emit(op.clone(), &args, ty);
                self.unpack(packed)
            };
            return vec![places.into_iter().map(load).collect()];
        }
        let on = self.reduce_mask(&Op::MaskBits, mask, items.count);
        let Some((staged, pending)) = self.stage(items, on, true) else {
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
        if let Some((op, places)) = self.masked_form(items, mask, true) {
            for (mut args, &piece) in places.into_iter().zip(&fields[0]) {
                args.insert(
                    args.len() - 1,
                    if items.element.bits() < 32 { self.pack(piece, items.element) } else { piece },
                );
                self.emit(op.clone(), &args, Type::VOID);
            }
            return;
        }
        let on = self.reduce_mask(&Op::MaskBits, mask, items.count);
        let Some((staged, pending)) = self.stage(items, on, false) else {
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

    /// The target's own masked access, if it has one, with each piece's operands but for a stored value. Gather and
    /// scatter instructions are no faster than separate accesses, so they serve only here.
    fn masked_form(&mut self, items: &Items, mask: &[Value], stores: bool) -> Option<(Op, Vec<Args>)> {
        let (ty, is_narrow) = (self.field_type(items), items.element.bits() < 32);
        let fits = self.fills_registers(items) && ty.with_scalar(items.element).bytes() >= 16;
        (self.target.masked_memory && items.fields == 1 && fits && (self.target.complete || !is_narrow))
            .then_some(())?;
        let (op, mut places): (Op, Vec<Args>) = match items.step {
            _ if items.is_contiguous() => {
                let firsts = (0..items.count).step_by(ty.lanes.into());
                let places = firsts.map(|item| Args::from_elem(self.address(items, item, 0), 1)).collect();
                (if stores { Op::Store } else { Op::Load }(items.access), places)
            }
            Step::Indices { ref pieces, signed, scale }
                if (self.target.complete || !stores) && self.ty(pieces[0]).scalar.bits() <= items.element.bits() =>
            {
                // The instruction reads indices as signed, so unsigned ones count from the middle of their range.
                let middle = if signed { 0 } else { 1 << 31 };
                let base = self.offset(items.base, middle * i64::from(scale));
                let indices = self.regroup(pieces, items.count, ty.lanes).into_iter();
                let places = indices.map(|index| [base, self.binary_imm(Xor, index, middle)][..].into()).collect();
                (if stores { Op::Scatter } else { Op::Gather }(items.access, Spread { scale, fields: 1 }), places)
            }
            _ => return None,
        };
        let masks = self.resize_lanes(mask, items.count, ty.scalar.as_int(), Cast::Sext);
        places.iter_mut().zip(masks).for_each(|(args, mask)| args.push(mask));
        Some((op, places))
    }

    /// For items close together: where to access all of them, which is the scratch slot unless that is harmless,
    /// and the bits of those that must then be copied from or to their true place.
    fn stage(&mut self, items: &Items, on: Value, reads: bool) -> Option<(Items, Value)> {
        let step = items.stride().filter(|step| (items.bytes()..=LONGEST_STAGED_STEP).contains(step))?;
        let bytes = step * i64::from(items.count);
        let (scratch, none) = (self.scratch(bytes as u64), self.int(Type::I64, 0));
        let needed = self.int(Type::I64, low_bits(items.count));
        let is_harmless = if reads && !items.access.volatile {
            // Within a page, one lane that is on shows that all can be read.
            let (in_page, one) = (self.binary_imm(And, items.base, SMALLEST_PAGE - 1), self.int(Type::I64, 1));
            let ends_in_page = self.compare_imm(Condition::SLe, in_page, SMALLEST_PAGE - bytes);
            let least = self.select(ends_in_page, one, needed);
            self.compare(Condition::ULe, least, on)
        } else {
            self.compare(Condition::Eq, on, needed)
        };
        let base = self.select(is_harmless, items.base, scratch);
        Some((Items { base, ..items.clone() }, self.select(is_harmless, none, on)))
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
