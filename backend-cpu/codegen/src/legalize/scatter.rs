//! Writing one value a field to items, with as few stores as their layout allows.
//!
//! Needs items that are all on, or diverted by [`Items::on`]. It writes the items' bytes and no others, and reads
//! nothing: another thread may own the gaps.

use oxcl_ir::{Access, Args, Builder, Scalar, Value};

use super::items::{Items, Step};
use super::{Output, Pieces};

impl Output {
    pub fn write_items(&mut self, items: &Items, fields: &[Pieces]) {
        let per_piece = self.field_type(items).lanes;
        if !items.is_contiguous() && items.bytes() < 16 && items.stride().map(i64::abs) == Some(items.bytes()) {
            return self.write_dense(items, fields);
        }
        for (index, first) in (0..items.count).step_by(per_piece.into()).enumerate() {
            let pieces: Args = fields.iter().map(|field| field[index]).collect();
            if items.is_contiguous() {
                let address = self.address(items, first, 0);
                self.store_run(items.access, address, pieces[0], items.element, items.count - first);
            } else {
                self.write_apart(items, first, &pieces);
            }
        }
    }

    /// Items that leave no gaps become one run.
    fn write_dense(&mut self, items: &Items, fields: &[Pieces]) {
        let ascends = items.stride() > Some(0);
        let item = |index: u16| if ascends { index } else { items.count - 1 - index };
        let lanes: Vec<_> =
            (0..items.count).flat_map(|index| fields.iter().map(move |field| (field, item(index)))).collect();
        let lanes: Vec<_> = lanes.into_iter().map(|(field, item)| self.locate(field, item)).collect();
        let run = Items {
            base: self.address(items, item(0), 0),
            step: Step::Constant(items.field_offset(1)),
            count: items.count * items.fields,
            fields: 1,
            ..items.clone()
        };
        let pieces = self.collect_lanes(lanes, self.field_type(&run).lanes);
        self.write_items(&run, &[pieces]);
    }

    /// Stores the piece as lanes of `element`, but no more than `wanted` of them.
    fn store_run(&mut self, access: Access, address: Value, piece: Value, element: Scalar, wanted: u16) {
        let wanted = wanted.min(self.ty(piece).lanes);
        let head_lanes = 1 << wanted.ilog2();
        for (first, count) in std::iter::once((0, head_lanes)).chain((head_lanes..wanted).map(|lane| (lane, 1))) {
            let part = self.slice(piece, first, count);
            let packed = if element.bits() < 32 { self.pack(part, element) } else { part };
            let address = self.offset(address, i64::from(first) * i64::from(element.bytes()));
            self.store(access, address, packed);
        }
    }

    /// Writes one piece of each field with stores of up to 16 bytes to each item.
    fn write_apart(&mut self, items: &Items, first: u16, pieces: &[Value]) {
        let ty = self.field_type(items);
        let per_half = (16 / ty.scalar.bytes()) as u16;
        let mut field = 0;
        while field < items.fields {
            let count = self.fields_at_once(items, field);
            let columns = &pieces[field.into()..][..count.into()];
            let rows: Args = match *columns {
                [only] => Args::from_elem(only, 1),
                [a, b] if per_half == 4 => (0..2)
                    .map(|half| {
                        let pairs = self.interleave(a, b, half, 1);
                        self.retype(pairs, Scalar::F64)
                    })
                    .collect(),
                [a, b, c] => self.transpose(&[a, b, c, c]),
                _ => self.transpose(columns),
            };
            for lane in 0..ty.lanes.min(items.count - first) {
                let (address, half, at) = (self.address(items, first + lane, field), lane / per_half, lane % per_half);
                let (row, element, wanted) = match count {
                    1 => (self.lane_of(rows[0], lane), items.element, 1),
                    2 if per_half == 4 => (self.lane_of(rows[usize::from(at / 2)], half * 2 + at % 2), Scalar::F64, 1),
                    _ => (self.slice(rows[usize::from(at)], half * per_half, per_half), items.element, count),
                };
                self.store_run(items.access, address, row, element, wanted);
            }
            field += count;
        }
    }
}
