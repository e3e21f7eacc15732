//! The operations. No operation traps, but for an access to memory that is not mapped.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, FromRepr};

use crate::{Block, Slot, Symbol};

macro_rules! keywords {
    ($($(#[$doc:meta])* pub enum $name:ident { $($body:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, EnumIter)]
        #[strum(serialize_all = "lowercase")]
        pub enum $name { $($body)* }
    )*};
}

keywords! {
    /// `Clz` and `Ctz` of zero give the width. `FNeg` and `FAbs` change the sign bit alone.
    pub enum UnaryOp { Abs, Clz, Ctz, Popcount, FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, Rint }

    /// Both operands have the result's type. Integers wrap, and shift counts wrap at the width.
    pub enum BinaryOp {
        Add,
        /// Adds a byte offset to an address. The result points into the first operand's object, or is not accessed.
        PtrAdd,
        Sub,
        Mul,
        SMulHi,
        UMulHi,
        /// In all four divisions a divisor of zero counts as one, and `MIN / -1` wraps.
        SDiv,
        UDiv,
        SRem,
        URem,
        /// `And`, `Or` and `Xor` also take `bool`.
        And,
        Or,
        Xor,
        Shl,
        LShr,
        AShr,
        Rotl,
        SMin,
        SMax,
        UMin,
        UMax,
        FAdd,
        FSub,
        FMul,
        FDiv,
        /// Exactly `a < b ? a : b`.
        FMin,
        /// Exactly `a > b ? a : b`.
        FMax,
    }

    /// A comparison; swap the operands for the other directions. Of the float ones only `FNe` holds for a NaN.
    pub enum Condition { Eq, Ne, SLt, SLe, ULt, ULe, FEq, FNe, FLt, FLe }

    /// A conversion, lane by lane. Floats round to nearest even, once.
    pub enum Cast {
        /// To a narrower integer; not to `bool`.
        Narrow,
        /// To a wider integer; also from `bool`.
        Zext,
        Sext,
        /// Towards zero. Out of range the result is unspecified, but the same from every generator and lane count.
        FloatToSint,
        FloatToUint,
        SintToFloat,
        UintToFloat,
        FloatToFloat,
    }

    /// Where an address points. Memory is flat, so this informs analysis and checks, not instruction selection.
    pub enum Space { Private, Local, Global, Constant, Generic }

    /// A sequentially consistent operation on `i32` or `i64`. All but `Store` give the old value.
    pub enum AtomicOp { Load, Store, Exchange, CompareExchange, Add, Sub, And, Or, Xor, SMin, SMax, UMin, UMax }

    /// A fact about the running work-item, as an `i64`; passes use `i32` where it fits.
    pub enum Query {
        LocalId,
        GlobalId,
        GroupId,
        LocalSize,
        EnqueuedLocalSize,
        GlobalSize,
        NumGroups,
        GlobalOffset,
        WorkDim,
        /// The local id, counted through all dimensions with the first fastest.
        LinearLocalId,
        /// The work-items in a full sub-group.
        SubGroupSize,
        /// The same if the kernel requires that size, and else 0.
        RequiredSubGroupSize,
        /// The three bounds of a thread's scratch memory: local memory is between 0 and 1, private between 1 and 2.
        Scratch,
        /// The global id of the work-group's first work-item. Only passes ask this.
        GroupOrigin,
        /// Where the ids that this call runs end. Only passes ask this.
        TaskEnd,
        /// The work-item's lane. Only passes ask this.
        Lane,
    }

    /// What an analysis has concluded, as a test of two integers `a` and `b` of one type.
    pub enum Claim {
        /// For this and the next, `a <= b`, unsigned.
        Range,
        NoAlias,
        /// For this and the next, `a & b == 0`.
        Alignment,
        SingleBit,
        /// For this and the rest, `a == b`.
        Shape,
        Mask,
        Address,
        NoWrap,
        TripCount,
        Shared,
        Lockstep,
    }

    /// Who takes part in a barrier.
    pub enum Scope { SubGroup, WorkGroup }
}

impl BinaryOp {
    #[inline]
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | SMulHi | UMulHi | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FMin | FMax)
    }
}

impl Condition {
    /// The one that holds for swapped operands exactly where this one fails. An ordering of floats has none.
    pub fn opposite(self) -> Option<Self> {
        use Condition::*;
        [(Eq, Ne), (SLt, SLe), (ULt, ULe), (FEq, FNe)].into_iter().find_map(|(a, b)| match self {
            _ if self == a => Some(b),
            _ => (self == b).then_some(a),
        })
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::FEq | Self::FNe | Self::FLt | Self::FLe)
    }
}

/// If one byte of an aligned stretch of this many can be read, all can.
pub const SMALLEST_PAGE: i64 = 4096;

/// A sub-group is one of these many work-items with consecutive linear local ids; the last may have fewer. The first is
/// for kernels that ask for none.
pub const SUB_GROUP_SIZES: [u16; 4] = [8, 16, 32, 64];
pub const LARGEST_SUB_GROUP: u8 = 64;

/// An exchange among those work-items of a sub-group that run it together. Values are scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubGroupOp {
    /// `[bool]`: an `i64` with a bit for each work-item for which it holds.
    Ballot,
    /// `[value, i32 index]`: the value of that work-item. The index wraps.
    Shuffle,
    /// `[value]`: combined over aligned clusters of this size, a power of two, or over the sub-group if that is smaller.
    Reduce(BinaryOp, u8),
    /// `[value]`: combined up to and with this work-item.
    Scan(BinaryOp),
    /// `[value]`: combined before this work-item.
    ScanExclusive(BinaryOp),
}

/// The operand of [`Op::Trap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrapCause {
    Asked,
    DeepRecursion,
}

/// What [`Op::Serve`] asks of the driver, for kernels that enqueue kernels. A service that fails gives 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, FromRepr)]
#[strum(serialize_all = "snake_case")]
pub enum Service {
    DefaultQueue,
    /// `(token)` begins a list of words with the address of a [child's](crate::KernelRole::Child) variable, or with 0 for
    /// a marker. There follow the queue; the count of dimensions and three offsets, global and local sizes; the length
    /// of the wait list and its events; and the arguments, each padded to whole words, with its size for a local one.
    Draft,
    /// `(draft, word)` gives the draft.
    Append,
    /// `(draft, whether the caller keeps the event)` takes the draft, and gives the command's event.
    Submit,
    /// `(draft)` takes it, and gives the count and the size of its sub-groups, as the upper and the lower half.
    SubGroups,
    /// `(token)` gives the most work-items in a work-group.
    GroupSize,
    CreateEvent,
    /// `(event)`
    IsEvent,
    /// `(event, 1 or -1)`
    CountReferences,
    /// `(user event, status)`
    SetStatus,
    /// `(event, address)` has two `u64` written there once the event is complete.
    Profile,
}

/// How memory is accessed. No access needs an aligned address, but for atomics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub space: Space,
    pub volatile: bool,
}

impl From<Space> for Access {
    fn from(space: Space) -> Self {
        Self { space, volatile: false }
    }
}

/// Where the `n` items of a gather or scatter lie, given its operands `base` and `step`.
///
/// With a scalar `i64` step, item `i` is at `base + i * step`. With a step of `n` lanes of `i32` (read as signed) or
/// `i64`, it is at `base + step[i] * scale`. Each item is `fields` consecutive elements. The value has `fields * n`
/// lanes and is transposed: lane `f * n + i` is field `f` of item `i`. The mask has `n` lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spread {
    /// 1, 2, 4 or 8; 1 with a scalar step.
    pub scale: u8,
    pub fields: u8,
}

/// What an instruction does. Operands are listed in brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// A parameter of a block.
    Param(Block),
    /// These bits, zero-extended, in every lane. Belongs to no block.
    Const(u64),
    /// One number a lane, not all equal. Belongs to no block.
    ConstLanes(Arc<[u64]>),

    Unary(UnaryOp),
    Binary(BinaryOp),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    Fma,
    /// `[a, b, c]`: `Fma` where the CPU has it, else a product and a sum.
    MulAdd,
    /// `[a, b]`, giving `bool` lanes. Not for `bool` operands.
    Compare(Condition),
    /// `[condition, then, else]`. The condition is one `bool`, or one a lane.
    Select,
    Cast(Cast),
    /// The same bytes as another type of the same size; the lane count may change. Not for `bool`.
    Bitcast,

    /// `[scalar]` in every lane.
    Splat,
    /// A vector from one scalar operand a lane.
    Build,
    /// `[vector]`
    Extract(u16),
    /// `[vector, scalar]`
    Insert(u16),
    /// A vector of lanes picked from the concatenation of the operands: vectors of one element type, of any lengths.
    Shuffle(Arc<[u16]>),
    /// `[mask]` of at most 64 lanes, as an `i64` with lane 0 in bit 0.
    MaskBits,
    /// `[mask]`: whether any lane is on.
    Any,
    /// `[mask]`: whether every lane is on.
    All,

    /// `[address]`, or `[address, mask]` for a vector. A lane that is off does not fault, and reads as anything.
    Load(Access),
    /// `[address, value]`, or `[address, value, mask]` for a vector. A lane that is off touches nothing.
    Store(Access),
    /// `[base, step]` or `[base, step, mask]`; masked like `Load`.
    Gather(Access, Spread),
    /// `[base, step, value]` or `[base, step, value, mask]`. Where items overlap, any one of them wins.
    Scatter(Access, Spread),
    /// `[address]` for `Load`, `[address, expected, desired]` for `CompareExchange`, else `[address, value]`. Scalar.
    Atomic(AtomicOp, Space),
    /// Orders this thread's accesses, as seen by other threads.
    Fence,
    /// `[address]`: a hint that it will soon be read. Any address will do.
    Prefetch,
    /// `[function address, up to six scalars...]`: calls a C function of the driver.
    CallHost,

    // Passes remove the operations below; code generators never meet them.
    /// `[to, from]`: copies this many bytes. The ranges are equal or apart.
    Copy {
        bytes: u64,
        to: Access,
        from: Access,
    },
    /// `[address]`: clears this many bytes.
    Zero {
        bytes: u64,
        to: Access,
    },
    /// The address of a private variable of this function.
    SlotAddress(Slot),
    /// The address of a module's variable.
    VariableAddress(Symbol),
    /// `[arguments...]`
    Call(Symbol),
    /// Calls a scalar function once a lane. Each operand is a vector of the call's lane count, or a scalar for all.
    CallLanes(Symbol),
    /// The query for one dimension, 0 to 2.
    Query(Query, u8),
    Barrier(Scope),
    SubGroup(SubGroupOp),
    /// Says that all work-items of the sub-group come here together. It orders no memory.
    Converge,
    /// `[image descriptor address]`: the descriptor's first `i32`. Kernels are specialised on it.
    ImageFormat,
    /// A `bool`: whether the CPU has a fused multiply-add.
    HasFma,
    /// `[format address, packed arguments' address, their i64 byte count]`, giving an `i32` status.
    Printf,
    /// The nanoseconds of a monotonic clock, as an `i64`.
    Clock,
    /// `[i32 cause]`: fails the launch, and ends the work-item.
    Trap,
    /// `[service, two operands]`, all `i64` as the result is; see [`Service`].
    Serve,
    /// A statement starts at this location. It is there only for debuggers and coverage.
    Mark,
    /// `[bool or i64]`: adds it to the thread's coverage counter of this number.
    Count(u32),
    /// Reads a numbered register, which passes use while they rearrange a graph.
    Get(u32),
    /// `[value]`
    Set(u32),
    /// Says that its block, which is one side of a branch, seldom runs. No access after the branch may be valid only
    /// because of it, since speculative code drops the branch.
    Rare,
    /// `[]`, or `[bool]` for only if that holds: this gang of work-items has done nothing, and must run again in
    /// general code.
    BailOut,
    /// `[a, b]`, or `[a, b, mask]` for vectors: self-checking code reports the claim if it fails in a lane that is on.
    Assert(Claim),
}

impl Op {
    #[inline]
    pub fn is_const(&self) -> bool {
        matches!(self, Self::Const(_) | Self::ConstLanes(_))
    }

    /// Whether each lane of the result depends on that lane of the operands alone.
    #[inline]
    pub fn is_lanewise(&self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(_) | Fma | MulAdd | Compare(_) | Select | Cast(_))
    }

    /// Whether the instruction must run even when nothing uses its result.
    #[inline]
    pub fn has_effect(&self) -> bool {
        use Op::*;
        match self {
            Load(access) | Gather(access, _) => access.volatile,
            Store(_) | Scatter(..) | Atomic(..) | Fence | Prefetch | CallHost | Copy { .. } | Zero { .. } => true,
            Call(_) | CallLanes(_) | Barrier(_) | SubGroup(_) | Converge | Printf | Clock | Trap | Serve => true,
            Count(_) | Set(_) | Rare | BailOut | Assert(_) => true,
            _ => false,
        }
    }

    /// Whether it has an effect on the program. An assertion has none, so that it keeps no optimisation from firing.
    #[inline]
    pub fn is_observable(&self) -> bool {
        self.has_effect() && !matches!(self, Self::Assert(_))
    }

    /// Whether the result depends on the operands alone, so that the instruction may move or run needlessly.
    #[inline]
    pub fn is_pure(&self) -> bool {
        !self.has_effect() && !matches!(self, Self::Param(_) | Self::Load(_) | Self::Gather(..) | Self::Get(_))
    }
}
