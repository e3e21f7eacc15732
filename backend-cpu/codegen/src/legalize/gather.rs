//! Reading items into one value a field, with as few loads as their layout allows.
//!
//! Needs items that are all on, or diverted by [`Items::on`]. It may read the gaps between near items, but nothing
//! before the first byte asked for or after the last, so it touches no page that they do not.

use oxcl_ir::{Access, Args, Builder, Cast, Scalar, Type, Value};
use smallvec::SmallVec;

use super::items::Items;
use super::{Output, Pieces, container};

impl Output {
    pub fn read_items(&mut self, items: &Items) -> Vec<Pieces> {
        let ty = self.field_type(items);
        let mut fields = vec![Pieces::new(); items.fields.into()];
        for first in (0..items.count).step_by(ty.lanes.into()) {
            let pieces = if items.is_contiguous() {
                let address = self.address(items, first, 0);
                let run = self.load_run(items.access, address, ty.with_scalar(items.element), items.count - first);
                Args::from_elem(self.unpack(run), 1)
            } else if let Some(stride) = self.window_stride(items) {
                self.read_windows(items, first, stride)
            } else {
                self.read_apart(items, first)
            };
            fields.iter_mut().zip(pieces).for_each(|(field, piece)| field.push(piece));
        }
        fields
    }

    pub fn unpack(&mut self, packed: Value) -> Value {
        let scalar = self.ty(packed).scalar;
        if container(scalar) == scalar { packed } else { self.cast(Cast::Zext, packed, Scalar::I32) }
    }

    /// Loads a `ty`, but no more than `available` lanes of it.
    fn load_run(&mut self, access: Access, address: Value, ty: Type, available: u16) -> Value {
        if available >= ty.lanes {
            return self.load(access, address, ty);
        }
        let head_lanes = 1 << available.ilog2();
        let head = self.load(access, address, ty.with_lanes(head_lanes));
        let mut run = self.regroup(&[head], head_lanes, ty.lanes)[0];
        for lane in head_lanes..available {
            let address = self.offset(address, i64::from(lane) * i64::from(ty.scalar.bytes()));
            let scalar = self.load(access, address, ty.element());
            run = self.with_lane(run, lane, scalar);
        }
        run
    }

    /// The stride, if the items of 16 bytes of result lie in fewer 16-byte windows than there are items.
    fn window_stride(&self, items: &Items) -> Option<i64> {
        let gaps = i64::from(16 / container(items.element).bytes()) - 1;
        items.stride().filter(|stride| {
            self.fills_registers(items)
                && gaps * stride.abs() + items.bytes() <= gaps * 16
                && i64::from(items.count - 1) * stride.abs() + items.bytes() >= 16
        })
    }

    /// One piece of each field, shuffled out of windows that stay between the first and the last byte asked for.
    fn read_windows(&mut self, items: &Items, first: u16, stride: i64) -> Args {
        let ty = self.field_type(items);
        let (lane_bytes, per_group) = (i64::from(ty.scalar.bytes()), i64::from(16 / ty.scalar.bytes()));
        let lowest = |first: i64, count: i64| (first * stride).min((first + count - 1) * stride);
        let span = |count: i64| (count - 1) * stride.abs() + items.bytes();
        let last_start = lowest(0, items.count.into()) + span(items.count.into()) - 16;
        let group_start = |group: i64| lowest(i64::from(first) + group * per_group, per_group);
        let window_start = |group: i64, window: i64| (group_start(group) + 16 * window).min(last_start);
        let windows: Args = (0..(span(per_group) + 15) / 16)
            .map(|window| {
                let groups: Args = (0..i64::from(ty.bytes() / 16))
                    .map(|group| {
                        let address = self.offset(items.base, window_start(group, window));
                        self.load(items.access, address, Type::new(Scalar::I8, 16))
                    })
                    .collect();
                self.concatenate(&groups)
            })
            .collect();
        (0..items.fields)
            .map(|field| {
                let byte = |at: i64| {
                    let (group, within) = (at / 16, at % lane_bytes);
                    let offset = (i64::from(first) + at / lane_bytes) * stride + items.field_offset(field) + within;
                    let window = (offset - group_start(group)) / 16;
                    (within < items.field_offset(1))
                        .then(|| (windows[window as usize], (16 * group + offset - window_start(group, window)) as u16))
                };
                let bytes = self.pick(&(0..ty.bytes().into()).map(byte).collect::<SmallVec<[_; 32]>>());
                self.bitcast(bytes, ty)
            })
            .collect()
    }

    /// One piece of each field, from loads of up to 16 bytes of each item.
    fn read_apart(&mut self, items: &Items, first: u16) -> Args {
        let mut pieces = Args::new();
        while let field = pieces.len() as u16
            && field < items.fields
        {
            match self.fields_at_once(items, field) {
                1 => {
                    let ty = self.field_type(items).with_scalar(items.element);
                    let packed = self.load_lanes(items, field, ty, |lane| first + lane);
                    pieces.push(self.unpack(packed));
                }
                2 if items.element.bits() == 32 => pieces.extend(self.read_pairs(items, first, field)),
                count => pieces.extend(self.read_rows(items, first, field, count).into_iter().take(count.into())),
            }
        }
        pieces
    }

    /// How many fields from `field` on to move in one access.
    pub fn fields_at_once(&self, items: &Items, field: u16) -> u16 {
        let is_wide = items.element.bits() >= 32 && self.field_type(items).bytes() >= 16;
        if is_wide { (items.fields - field).min((16 / items.element.bytes()) as u16) } else { 1 }
    }

    /// A `ty` with one load a lane.
    fn load_lanes(&mut self, items: &Items, field: u16, ty: Type, item_of: impl Fn(u16) -> u16) -> Value {
        let load = |out: &mut Self, lane| {
            let address = out.address(items, item_of(lane), field);
            out.load(items.access, address, ty.element())
        };
        // Blending in a broadcast lane is quicker than inserting it, but for the mask register that AVX-512 needs.
        let together = if self.target.complete { ty.lanes.min((16 / ty.scalar.bytes()) as u16) } else { ty.lanes };
        let parts: Args = (0..ty.lanes)
            .step_by(together.into())
            .map(|first| {
                let head = load(self, first);
                (1..together).fold(self.splat(head, together), |piece, lane| {
                    let scalar = load(self, first + lane);
                    self.with_lane(piece, lane, scalar)
                })
            })
            .collect();
        self.concatenate(&parts)
    }

    fn read_pairs(&mut self, items: &Items, first: u16, field: u16) -> [Value; 2] {
        let ty = self.field_type(items);
        let sources = [0, 2].map(|start| {
            let item_of = |lane| first + start + lane / 2 * 4 + lane % 2;
            let pairs = self.load_lanes(items, field, Type::new(Scalar::F64, ty.lanes / 2), item_of);
            self.bitcast(pairs, ty)
        });
        [0, 1].map(|odd| {
            self.shuffle(
                &sources,
                (0..ty.lanes).map(|lane| lane / 2 % 2 * ty.lanes + lane / 4 * 4 + lane % 2 * 2 + odd),
            )
        })
    }

    fn read_rows(&mut self, items: &Items, first: u16, field: u16, count: u16) -> Args {
        let ty = self.field_type(items);
        let row = ty.with_lanes((16 / ty.scalar.bytes()) as u16);
        let rows: Args = (first..first + row.lanes)
            .map(|item| {
                let groups: Args = (0..ty.lanes / row.lanes)
                    .map(|group| {
                        let address = self.address(items, item + group * row.lanes, field);
                        self.load_run(items.access, address, row, count)
                    })
                    .collect();
                self.concatenate(&groups)
            })
            .collect();
        self.transpose(&rows)
    }
}
