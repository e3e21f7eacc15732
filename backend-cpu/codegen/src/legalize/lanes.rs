//! Moving lanes within and between registers.
//!
//! All of it comes down to [`Output::pick`], which gives an existing piece where one has the lanes in place, and else
//! shuffles of two operands. The lanes that nobody asks for hold anything.

use oxcl_ir::{Args, Builder, Cast, Function, Op, Scalar, Type, Value};
use smallvec::SmallVec;

use super::{Output, Pieces};

/// In a `Shuffle`, a lane whose value does not matter.
pub const UNDEFINED: u16 = u16::MAX;

/// A piece and one of its lanes.
pub type Lane = (Value, u16);
type Picks = SmallVec<[Option<Lane>; 16]>;

/// For each byte of a legal `Shuffle`, the operand and the byte of it that it comes from.
pub fn shuffled_bytes(function: &Function, shuffle: Value, picks: &[u16]) -> [Option<(u8, u8)>; 64] {
    let size = function.ty(shuffle).scalar.bytes() as usize;
    let first_lanes = function.ty(function[shuffle].args[0]).lanes;
    std::array::from_fn(|at| {
        let pick = *picks.get(at / size).filter(|&&pick| pick != UNDEFINED)?;
        let (operand, lane) = if pick < first_lanes { (0, pick) } else { (1, pick - first_lanes) };
        Some((operand, (usize::from(lane) * size + at % size) as u8))
    })
}

impl Output {
    pub fn locate(&self, pieces: &[Value], lane: u16) -> Lane {
        let per_piece = self.ty(pieces[0]).lanes;
        (pieces[usize::from(lane / per_piece)], lane % per_piece)
    }

    /// Puts lanes side by side in pieces of `per_piece`.
    pub fn collect_lanes(&mut self, lanes: impl IntoIterator<Item = Lane>, per_piece: u16) -> Pieces {
        let mut lanes: SmallVec<[Option<Lane>; 64]> = lanes.into_iter().map(Some).collect();
        lanes.resize(lanes.len().next_multiple_of(per_piece.into()), None);
        lanes.chunks(per_piece.into()).map(|lanes| self.pick(lanes)).collect()
    }

    /// The first `lanes` lanes, in pieces of `per_piece`.
    pub fn regroup(&mut self, pieces: &[Value], lanes: u16, per_piece: u16) -> Pieces {
        let old = self.ty(pieces[0]).lanes;
        if old == per_piece {
            return pieces.into();
        }
        self.collect_lanes((0..lanes).map(|lane| (pieces[usize::from(lane / old)], lane % old)), per_piece)
    }

    /// `count` lanes from lane `first` on.
    pub fn slice(&mut self, piece: Value, first: u16, count: u16) -> Value {
        self.pick(&(first..first + count).map(|lane| Some((piece, lane))).collect::<Picks>())
    }

    /// One piece of all the lanes of `parts`.
    pub fn concatenate(&mut self, parts: &[Value]) -> Value {
        if parts.len() > 2 {
            let halves: Args = parts.chunks(parts.len() / 2).map(|half| self.concatenate(half)).collect();
            return self.concatenate(&halves);
        }
        let lanes = self.ty(parts[0]).lanes * parts.len() as u16;
        self.regroup(parts, lanes, lanes)[0]
    }

    /// One piece of these lanes, of which at least one matters.
    pub fn pick(&mut self, lanes: &[Option<Lane>]) -> Value {
        let mut sources = Args::new();
        for &(source, _) in lanes.iter().flatten() {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        let ty = self.ty(sources[0]).with_lanes(lanes.len() as u16);
        if let Some(whole) = self
            .whole_piece(lanes.iter().copied(), ty)
            .or_else(|| self.whole_piece(lanes.iter().map(|lane| self.before_shuffle((*lane)?)), ty))
        {
            return whole;
        }
        let is_scalar = |&source: &Value| !self.ty(source).is_vector();
        let is_const = |&source: &Value| self.function()[source].op.is_const();
        if ty.lanes == 1 || sources.iter().any(is_scalar) || sources.iter().all(is_const) {
            let filled = lanes.iter().map(|lane| lane.unwrap_or((sources[0], 0)));
            let scalars: Args = filled.map(|(source, lane)| self.lane_of(source, lane)).collect();
            return self.assemble(&scalars, ty.lanes);
        }
        match *sources {
            [only] if self.function()[only].op == Op::Splat => self.splat(self.function()[only].args[0], ty.lanes),
            [_] | [_, _] => {
                let first_lanes = self.ty(sources[0]).lanes;
                let index = |(source, lane)| if source == sources[0] { lane } else { first_lanes + lane };
                self.shuffle(&sources, lanes.iter().map(|lane| lane.map_or(UNDEFINED, index)))
            }
            _ => self.pick_by_halves(lanes, &sources),
        }
    }

    /// Brings the lanes of each half of the sources into place, then blends the two.
    fn pick_by_halves(&mut self, lanes: &[Option<Lane>], sources: &[Value]) -> Value {
        let mut merged = Picks::from_slice(lanes);
        let (first, second) = sources.split_at(sources.len().div_ceil(2));
        for half in [first, second].into_iter().filter(|half| half.len() > 1) {
            let own: Picks = lanes.iter().map(|lane| lane.filter(|(source, _)| half.contains(source))).collect();
            let placed = self.pick(&own);
            for (index, _) in own.iter().enumerate().filter(|(_, lane)| lane.is_some()) {
                merged[index] = Some((placed, index as u16));
            }
        }
        self.pick(&merged)
    }

    /// The piece of type `ty` that has all these lanes in place already.
    fn whole_piece(&self, lanes: impl Iterator<Item = Option<Lane>>, ty: Type) -> Option<Value> {
        let mut whole = None;
        for (index, (source, lane)) in lanes.enumerate().filter_map(|(index, lane)| Some((index, lane?))) {
            if usize::from(lane) != index || *whole.get_or_insert(source) != source {
                return None;
            }
        }
        whole.filter(|&whole| self.ty(whole) == ty)
    }

    /// Where a shuffle took the lane from; the lane itself if it is no shuffle's.
    fn before_shuffle(&self, (source, lane): Lane) -> Option<Lane> {
        let inst = &self.function()[source];
        let Op::Shuffle(picks) = &inst.op else { return Some((source, lane)) };
        let (pick, first_lanes) = (picks[usize::from(lane)], self.ty(inst.args[0]).lanes);
        (pick != UNDEFINED)
            .then(|| if pick < first_lanes { (inst.args[0], pick) } else { (inst.args[1], pick - first_lanes) })
    }

    pub fn lane_of(&mut self, mut piece: Value, lane: u16) -> Value {
        for _ in 0..self.ty(piece).lanes {
            match self.function()[piece].op {
                Op::Insert(index) if index != lane => piece = self.function()[piece].args[0],
                _ => break,
            }
        }
        let (inst, ty) = (&self.function()[piece], self.ty(piece));
        match inst.op {
            Op::Splat => inst.args[0],
            Op::Insert(index) if index == lane => inst.args[1],

            Op::Const(_) | Op::ConstLanes(_) => self.extract(piece, lane),
            _ if ty.bytes() > 16 => {
                let group = (16 / ty.scalar.bytes()) as u16;
                let part = self.slice(piece, lane / group * group, group);
                self.lane_of(part, lane % group)
            }
            _ => self.extract(piece, lane),
        }
    }

    pub fn with_lane(&mut self, piece: Value, lane: u16, scalar: Value) -> Value {
        let ty = self.ty(piece);
        if ty.bytes() <= 16 {
            return self.emit(Op::Insert(lane), &[piece, scalar], ty);
        }
        let everywhere = self.splat(scalar, ty.lanes);
        self.shuffle(&[piece, everywhere], (0..ty.lanes).map(|at| if at == lane { ty.lanes + at } else { at }))
    }

    /// A piece of `lanes` lanes that starts with these scalars.
    pub fn assemble(&mut self, scalars: &[Value], lanes: u16) -> Value {
        let ty = self.ty(scalars[0]).with_lanes(lanes);
        let constants: SmallVec<[_; 8]> = scalars.iter().map(|&scalar| self.function().as_const(scalar)).collect();
        let half = usize::from(lanes / 2);
        if ty.bytes() > 16 && scalars.len() > half && constants.contains(&None) {
            let halves = [&scalars[..half], &scalars[half..]].map(|part| self.assemble(part, lanes / 2));
            return self.concatenate(&halves);
        }
        let has_constants = constants.iter().any(Option::is_some);
        let mut piece = if has_constants {
            let bits = (0..lanes).map(|lane| constants[usize::from(lane) % constants.len()].unwrap_or(0));
            self.function_mut().constant_lanes(ty, &bits.collect::<SmallVec<[u64; 8]>>())
        } else {
            self.splat(scalars[0], lanes)
        };
        for (lane, &scalar) in scalars.iter().enumerate() {
            if constants[lane].is_none() && (has_constants || scalar != scalars[0]) {
                piece = self.with_lane(piece, lane as u16, scalar);
            }
        }
        piece
    }

    /// Applies a scalar operation to each lane.
    pub fn lane_by_lane(&mut self, args: &[Value], operation: impl Fn(&mut Self, &[Value]) -> Value) -> Value {
        let lanes = self.ty(args[0]).lanes;
        let results: Args = (0..lanes)
            .map(|lane| {
                let scalars: Args = args.iter().map(|&arg| self.lane_of(arg, lane)).collect();
                operation(self, &scalars)
            })
            .collect();
        self.assemble(&results, lanes)
    }

    /// The low bits of each lane, side by side as in memory.
    pub fn pack(&mut self, piece: Value, narrow: Scalar) -> Value {
        let ty = self.ty(piece).with_scalar(narrow);
        if !ty.is_vector() {
            return self.cast(Cast::Narrow, piece, narrow);
        }
        if let Some(packed) = self.unextended(piece).filter(|&packed| self.ty(packed) == ty) {
            return packed;
        }
        // Bytes move only within a group of 16, so each group is packed on its own.
        let (size, bytes) = (narrow.bytes() as u16, self.retype(piece, Scalar::I8));
        let (old_size, groups) = (self.ty(piece).scalar.bytes() as u16, self.ty(bytes).lanes.div_ceil(16));
        let per_group = ty.lanes / groups * size;
        let source = |at: u16| at / 16 * 16 + at % 16 / size * old_size + at % size;
        let length = if groups == 1 { per_group } else { 16 * groups };
        let picks = (0..length).map(|at| if at % 16 < per_group { source(at) } else { UNDEFINED });
        let mut packed = self.shuffle(&[bytes], picks);
        if groups > 1 {
            let words = self.retype(packed, Scalar::I32);
            packed = self.shuffle(&[words], (0..groups).flat_map(|group| group * 4..group * 4 + per_group / 4));
        }
        self.bitcast(packed, ty)
    }

    /// Swaps rows and columns in each 16 bytes of as many pieces as those have lanes.
    pub fn transpose(&mut self, rows: &[Value]) -> Args {
        match *rows {
            [a, b] => [0, 1].map(|half| self.interleave(a, b, half, 1)).into_iter().collect(),
            [a, b, c, d] => {
                let pairs = [0, 1].map(|half| [self.interleave(a, b, half, 1), self.interleave(c, d, half, 1)]);
                (0..4).map(|row| self.interleave(pairs[row / 2][0], pairs[row / 2][1], row as u16 % 2, 2)).collect()
            }
            _ => unreachable!("16 bytes hold two or four lanes"),
        }
    }

    /// In each 16 bytes, alternates runs of `run` lanes from the first or second half of `a` and of `b`.
    pub fn interleave(&mut self, a: Value, b: Value, half: u16, run: u16) -> Value {
        let ty = self.ty(a);
        let group = (16 / ty.scalar.bytes()) as u16;
        let pick = |lane: u16| {
            let (start, at) = (lane / group * group, lane % group);
            at / run % 2 * ty.lanes + start + half * group / 2 + at / (2 * run) * run + at % run
        };
        self.shuffle(&[a, b], (0..ty.lanes).map(pick))
    }
}
