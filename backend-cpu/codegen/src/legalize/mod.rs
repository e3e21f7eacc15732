//! Rewrites a function so that every value fits a register and every operation is close to an instruction.
//!
//! The result is IR again, in a dialect that only the generators read:
//!
//! - A vector has a power of two of lanes and fits a register. A shorter one lies in the register's low bytes.
//! - Arithmetic has 32 or 64 bits. `i8` and `i16` are only loaded, stored, cast and moved between lanes, but for
//!   [`Target::narrow_lanes`]. There is no `f16`: a `FloatToFloat` cast, where the target has it, takes or gives the bits as `i16`.
//! - A vector mask is an integer vector with all bits of a lane equal, and as wide as the lanes that it governs.
//!   `Any`, `All` and `MaskBits` read 16 bytes or more.
//! - A `Shuffle` has one or two operands and may leave lanes [`UNDEFINED`]. It moves whole words, or each byte stays
//!   within its 16. `Insert` and `Extract` work on at most 16 bytes, and there is no `Build`.
//! - Vector shift counts are below the width, and divisions are scalar and cannot trap.
//! - Unless the [`Target`] is `complete`, vectors of integers are compared by `Eq` and `SLt` alone.
//! - There is no masked access, `Gather` or `Scatter` that the target lacks. Their stand-ins use one slot.
//!
//! It needs a function that verifies, with none of the operations that passes remove but `SlotAddress`. It keeps the order
//! of effects, and every bit of a result but for a NaN's payload. The lanes of a piece past the value's last, and the
//! bits of a lane above a narrow type's, hold anything: each rewrite must keep them from memory and from reductions.

mod arithmetic;
mod atomic;
mod branches;
mod convert;
mod dense;
mod divide;
mod gather;
mod half;
mod items;
mod lanes;
mod masks;
mod memory;
mod output;
mod promoted;
mod scatter;
mod schedule;
mod verify;

use cranelift_entity::{EntitySet, SecondaryMap};
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{Args, Block, Builder, Cast, Edge, Function, Inst, Op, Scalar, Terminator, Type, Value};
use smallvec::{SmallVec, smallvec};

use crate::Error;
pub use lanes::{UNDEFINED, shuffled_bytes};
use masks::MaskWidths;
use output::Output;

/// What a generator can do beyond the least.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub vector_bytes: u32,
    pub vector_registers: u32,
    pub fma: bool,
    /// Shifts with a count a lane. Without them the count is a `Const` or a `Splat`.
    pub lane_shifts: bool,
    /// Masked loads, stores and gathers of 32- and 64-bit lanes.
    pub masked_memory: bool,
    /// Conversions between `f32` and the bits of `f16`.
    pub half_conversions: bool,
    /// Atomic bitwise operations, minima and maxima.
    pub atomic_logic: bool,
    /// Sums, differences, minima and maxima of 8- and 16-bit lanes; products and constant shifts of the latter;
    /// extensions from one to the other; and `Popcount` of any vector, which looks up each byte's.
    pub narrow_lanes: bool,
    /// Every comparison, minimum, maximum, shift, rotation, `Abs`, `Clz` and conversion from an integer, on lanes of 32
    /// and 64 bits; `FloatToSint` to `i64` lanes; masked accesses to narrow lanes; and masked scatters.
    pub complete: bool,
}

pub struct Legal {
    pub function: Function,
    /// The pieces of the source's masks.
    pub masks: EntitySet<Value>,
}

/// The registers of one source value, all of one type. Lanes past the value's last hold anything.
type Pieces = SmallVec<[Value; 4]>;

/// The lane type that holds `scalar`. Above the bits of a narrow lane is anything.
fn container(scalar: Scalar) -> Scalar {
    if matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::F16) { Scalar::I32 } else { scalar }
}

/// With `verifies`, a fault in the source or in the result is an error.
pub fn legalize(source: &Function, target: Target, verifies: bool) -> Result<Legal, Error> {
    if verifies {
        oxcl_ir::verify(source).map_err(Error::Failed)?;
    }
    let cfg = Cfg::new(source);
    let mut legalizer = Legalizer {
        source,
        out: Output::new(target, source.values.len()),
        widths: MaskWidths::new(source, &cfg),
        values: SecondaryMap::with_capacity(source.values.len()),
        dense: SecondaryMap::new(),
        blocks: SecondaryMap::with_default(Function::ENTRY),
        strands: SecondaryMap::new(),
        masks: EntitySet::new(),
    };
    legalizer.out.function_mut().slots = source.slots.clone();
    for &block in &cfg.order {
        legalizer.declare(block);
    }
    for &block in &cfg.order {
        legalizer.block(block)?;
    }
    let mut function = legalizer.out.finish();
    let cfg = Cfg::new(&function);
    oxcl_ir::dead_code::eliminate(&mut function, &cfg);
    schedule::schedule(&mut function, &legalizer.strands, target.vector_registers as usize);
    if verifies {
        verify::verify(&function, target).map_err(|fault| Error::Failed(format!("{fault} in\n{function}")))?;
    }
    Ok(Legal { function, masks: legalizer.masks })
}

struct Legalizer<'a> {
    source: &'a Function,
    out: Output,
    widths: MaskWidths,
    values: SecondaryMap<Value, Pieces>,
    dense: SecondaryMap<Value, dense::Dense>,
    blocks: SecondaryMap<Block, Block>,
    strands: schedule::Strands,
    masks: EntitySet<Value>,
}

impl Legalizer<'_> {
    /// The lane type of the value's pieces, unless it is a comparison, whose operands decide.
    fn holder(&self, value: Value) -> Scalar {
        let ty = self.source.ty(value);
        if ty.scalar == Scalar::Bool && ty.is_vector() { self.widths.of(value) } else { container(ty.scalar) }
    }

    fn define(&mut self, value: Value, pieces: Pieces) {
        if self.source.ty(value).scalar == Scalar::Bool {
            self.masks.extend(pieces.iter().copied());
        }
        self.values[value] = pieces;
    }

    fn declare(&mut self, block: Block) {
        let new = if block == Function::ENTRY { block } else { self.out.add_block() };
        self.blocks[block] = new;
        self.out.function_mut()[new].cold = self.source[block].cold;
        for &param in &self.source[block].params {
            let lanes = self.source.ty(param).lanes;
            let ty = self.out.piece_type(self.holder(param), lanes);
            let pieces = (0..lanes.div_ceil(ty.lanes)).map(|_| self.out.add_param(new, ty)).collect();
            self.define(param, pieces);
        }
    }

    fn block(&mut self, block: Block) -> Result<(), Error> {
        self.out.switch_to(self.blocks[block]);
        for &value in &self.source[block].insts {
            self.out.location = self.source[value].location;
            if self.store_densely(&self.source[value]) {
                continue;
            }
            if let Some(dense) = self.densely(value) {
                self.dense[value] = dense;
            }
            let pieces = self.spread(value).map_or_else(|| self.instruction(value), Ok)?;
            // A piece that serves several strands belongs to the first.
            for (index, &piece) in pieces.iter().enumerate().rev().filter(|(_, piece)| self.out.ty(**piece).is_vector())
            {
                self.strands[piece] = Some(index as u16 * self.out.ty(piece).lanes);
            }
            self.define(value, pieces);
        }
        let terminator = match &self.source[block].terminator {
            Terminator::Jump(edge) => Terminator::Jump(self.edge(edge)),
            Terminator::Branch(condition, edges) => {
                let (condition, edges) = (self.scalar(*condition), edges.each_ref().map(|edge| self.edge(edge)));
                self.out.branch_stepwise(condition, edges);
                return Ok(());
            }
            Terminator::Return(Some(_)) => return Err(Error::Unsupported("a function with a result".into())),
            Terminator::Return(None) | Terminator::Unreachable => Terminator::Return(None),
        };
        self.out.terminate(terminator);
        Ok(())
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        let mut args = Args::new();
        for (&arg, &param) in edge.args.iter().zip(&self.source[edge.to].params) {
            args.extend(self.pieces_as(arg, self.holder(param)));
        }
        Edge { to: self.blocks[edge.to], args }
    }

    fn scalar(&mut self, value: Value) -> Value {
        self.pieces(value)[0]
    }

    /// The value's pieces; those of a mask have the width that it happens to have.
    fn pieces(&mut self, value: Value) -> Pieces {
        if self.source[value].op.is_const() {
            return self.constant(value, self.holder(value));
        }
        self.values[value].clone()
    }

    /// The value's pieces; those of a mask are as wide as `holder`.
    fn pieces_as(&mut self, value: Value, holder: Scalar) -> Pieces {
        let ty = self.source.ty(value);
        if ty.scalar != Scalar::Bool || !ty.is_vector() {
            self.pieces(value)
        } else if self.source[value].op.is_const() {
            self.constant(value, holder.as_int())
        } else {
            self.out.resize_lanes(&self.values[value], ty.lanes, holder.as_int(), Cast::Sext)
        }
    }

    fn constant(&mut self, value: Value, holder: Scalar) -> Pieces {
        let Inst { op, ty, .. } = &self.source[value];
        let piece = self.out.piece_type(holder, ty.lanes);
        let widen = |bits: u64| if ty.scalar == Scalar::Bool { bits.wrapping_neg() } else { bits };
        let function = self.out.function_mut();
        match op {
            Op::ConstLanes(lanes) => (lanes.chunks(piece.lanes.into()))
                .map(|chunk| {
                    let padded = chunk.iter().cycle().take(piece.lanes.into()).map(|&bits| widen(bits));
                    function.constant_lanes(piece, &padded.collect::<SmallVec<[u64; 8]>>())
                })
                .collect(),
            _ => {
                let bits = self.source.as_const(value).map_or(0, widen);
                smallvec![function.constant(piece, bits); ty.lanes.div_ceil(piece.lanes).into()]
            }
        }
    }

    /// A scalar as a lane of type `holder`.
    fn lane(&mut self, value: Value, holder: Scalar) -> Value {
        let scalar = self.scalar(value);
        if self.source.ty(value) == Type::BOOL { self.out.resize(scalar, holder, true) } else { scalar }
    }

    fn instruction(&mut self, value: Value) -> Result<Pieces, Error> {
        let Inst { op, args, ty, .. } = &self.source[value];
        let holder = self.holder(value);
        Ok(match op {
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::MulAdd | Op::Compare(_) => self.lanewise(value),
            Op::Select => self.select(value),
            Op::Cast(cast) => {
                let (from, pieces) = (self.source.ty(args[0]), self.pieces_as(args[0], holder));
                self.out.convert(*cast, &pieces, from, ty.scalar)
            }
            Op::Bitcast => {
                let pieces = self.pieces(args[0]);
                self.out.reinterpret(&pieces, self.source.ty(args[0]), *ty)
            }
            Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => self.move_lanes(value),
            Op::MaskBits | Op::Any | Op::All => {
                let (mask, lanes) = (self.pieces(args[0]), self.source.ty(args[0]).lanes);
                smallvec![self.out.reduce_mask(op, &mask, lanes)]
            }
            Op::Load(_) | Op::Store(_) | Op::Gather(..) | Op::Scatter(..) => self.access(value)?,
            Op::Atomic(op, space) => {
                let args: Args = args.iter().map(|&arg| self.scalar(arg)).collect();
                smallvec![self.out.atomic(*op, *space, &args, *ty)]
            }
            Op::Fence | Op::Prefetch | Op::CallHost | Op::SlotAddress(_) => {
                let args: Args = args.iter().map(|&arg| self.argument(arg)).collect();
                smallvec![self.out.append(op.clone(), &args, holder.into())]
            }
            _ => return Err(Error::Unsupported(format!("the operation {op:?}"))),
        })
    }

    /// A scalar as a C function expects it.
    fn argument(&mut self, value: Value) -> Value {
        let (scalar, ty) = (self.scalar(value), self.source.ty(value).scalar);
        if ty == Scalar::Bool {
            self.out.resize(scalar, Scalar::I32, false)
        } else {
            self.out.extend(scalar, ty, false)
        }
    }

    fn lanewise(&mut self, value: Value) -> Pieces {
        let Inst { op, args, .. } = &self.source[value];
        let (scalar, holder) = (self.source.ty(args[0]).scalar, self.holder(value));
        let operands: SmallVec<[Pieces; 3]> = args.iter().map(|&arg| self.pieces_as(arg, holder)).collect();
        (0..operands[0].len())
            .map(|index| self.out.operate(op, scalar, &operands.iter().map(|pieces| pieces[index]).collect::<Args>()))
            .collect()
    }

    fn select(&mut self, value: Value) -> Pieces {
        let (Inst { args, ty, .. }, holder) = (&self.source[value], self.holder(value));
        let [then, otherwise] = [args[1], args[2]].map(|arg| self.pieces_as(arg, holder));
        let conditions = if self.source.ty(args[0]).lanes == ty.lanes {
            self.pieces_as(args[0], holder)
        } else {
            let (lane, lanes) = (self.lane(args[0], holder.as_int()), self.out.ty(then[0]).lanes);
            smallvec![self.out.splat(lane, lanes); then.len()]
        };
        (0..then.len()).map(|index| self.out.select(conditions[index], then[index], otherwise[index])).collect()
    }

    fn move_lanes(&mut self, value: Value) -> Pieces {
        let (Inst { op, args, ty, .. }, holder) = (&self.source[value], self.holder(value));
        let per_piece = self.out.piece_type(holder, ty.lanes).lanes;
        match op {
            Op::Splat => {
                let lane = self.lane(args[0], holder);
                smallvec![self.out.splat(lane, per_piece); ty.lanes.div_ceil(per_piece).into()]
            }
            Op::Build => {
                let lanes: Vec<_> = args.iter().map(|&arg| self.lane(arg, holder)).collect();
                lanes.chunks(per_piece.into()).map(|lanes| self.out.assemble(lanes, per_piece)).collect()
            }
            Op::Extract(index) => {
                let pieces = self.pieces(args[0]);
                let (piece, index) = self.out.locate(&pieces, *index);
                let lane = self.out.lane_of(piece, index);
                smallvec![if *ty == Type::BOOL { self.out.compare_imm(oxcl_ir::Condition::Ne, lane, 0) } else { lane }]
            }
            Op::Insert(index) => {
                let (mut pieces, lane) = (self.pieces_as(args[0], holder), self.lane(args[1], holder));
                let piece = &mut pieces[usize::from(index / per_piece)];
                *piece = self.out.with_lane(*piece, index % per_piece, lane);
                pieces
            }
            Op::Shuffle(picks) => {
                let mut lanes = Vec::new();
                for &arg in args {
                    let pieces = self.pieces_as(arg, holder);
                    lanes.extend((0..self.source.ty(arg).lanes).map(|index| self.out.locate(&pieces, index)));
                }
                self.out.collect_lanes(picks.iter().map(|&pick| lanes[usize::from(pick)]), per_piece)
            }
            _ => unreachable!("{op:?} moves no lanes"),
        }
    }
}
