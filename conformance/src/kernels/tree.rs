//! The expressions and statements of a generated program. Nodes keep their children in plain lists, so that one walk
//! serves every kind.

use strum::{Display, EnumString, VariantArray};

use crate::number::{Number, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    Private,
    Local,
    Global,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Number(Number),
    /// The program's one struct.
    Record,
    Pointer(Space, Number),
}

impl Type {
    pub const INT: Self = Self::Number(Scalar::Int.times(1));

    pub fn number(self) -> Option<Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

impl From<Number> for Type {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        scalar.times(1).into()
    }
}

/// Which part of an element a place means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Field(usize),
    Lane(usize),
    /// Consecutive scalars, as `vloadN` and `vstoreN` address them.
    Packed,
}

#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    NumGroups,
    GlobalOffset,
    EnqueuedLocalSize,
    GlobalLinearId,
    LocalLinearId,
    WorkDim,
    SubGroupId,
    SubGroupLocalId,
    SubGroupSize,
}

impl Query {
    pub fn takes_dimension(self) -> bool {
        self.result() == Scalar::ULong && !matches!(self, Self::GlobalLinearId | Self::LocalLinearId)
    }

    pub fn result(self) -> Scalar {
        match self {
            Self::WorkDim | Self::SubGroupId | Self::SubGroupLocalId | Self::SubGroupSize => Scalar::UInt,
            _ => Scalar::ULong,
        }
    }
}

macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
        pub enum $name { $(#[strum(serialize = $text)] $variant),* }
    };
}

spelled!(
    /// Both operands have the result's type.
    Binary { Add = "+", Sub = "-", Mul = "*", Div = "/", Rem = "%", And = "&", Or = "|", Xor = "^", Shl = "<<", Shr = ">>" }
);
spelled!(Compare { Eq = "==", Ne = "!=", Lt = "<", Le = "<=", Gt = ">", Ge = ">=" });

/// The operands have the result's type, except that `abs` and `abs_diff` give an unsigned one.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Builtin {
    Min,
    Max,
    Rotate,
    MulHi,
    AddSat,
    Clz,
    Ctz,
    Popcount,
    SubSat,
    Hadd,
    Rhadd,
    Abs,
    AbsDiff,
    Bitselect,
    Fabs,
    Floor,
    Ceil,
    Trunc,
    Rint,
    Round,
    Sqrt,
    Log2,
    Fmin,
    Fmax,
    Fmod,
    Copysign,
    Fma,
    Mad,
}

impl Builtin {
    pub fn operands(self) -> usize {
        use Builtin::*;
        match self {
            Clz | Ctz | Popcount | Abs | Fabs | Floor | Ceil | Trunc | Rint | Round | Sqrt | Log2 => 1,
            Bitselect | Fma | Mad => 3,
            _ => 2,
        }
    }

    pub fn of(self, args: impl Into<Vec<Expr>>) -> Expr {
        let args = args.into();
        let ty = args[0].number();
        let scalar = if matches!(self, Self::Abs | Self::AbsDiff) { ty.scalar.unsigned() } else { ty.scalar };
        Expr::new(scalar.times(ty.lanes), Node::Builtin(self), args).to(ty)
    }
}

/// How a wait for several elements is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waiting {
    /// With a loop for each.
    Nested,
    /// One loop both moves on and tries again.
    Flat,
    /// A whole work-group tries again until all its work-items have seen the element.
    Together,
}

/// The work-items that take part in a collective function.
#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Among {
    WorkGroup,
    SubGroup,
    /// Those of a sub-group that get there.
    SubGroupNonUniform,
}

#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Fold {
    Add,
    Min,
    Max,
    Mul,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collective {
    Reduce(Fold),
    ScanInclusive(Fold),
    ScanExclusive(Fold),
    /// Reduces each run of this many lanes.
    Clustered(Fold, usize),
    Any,
    All,
    Ballot,
    Shuffle,
    /// A shuffle by way of this local array, between two of the sub-group's barriers.
    Exchange(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Atomic {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Min,
    Max,
    Xchg,
    Cmpxchg,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// These bits in every lane.
    Constant(u64),
    Query(Query, usize),
    /// A variable; with an operand, that element of an array or pointer.
    Place(usize, Part),
    /// The address of the operand, a place.
    Address,
    /// The first operand, a pointer, made an integer and a pointer again. The second, a zero, is added in between.
    ThroughInteger,
    Binary(Binary),
    Compare(Compare),
    Builtin(Builtin),
    Negate,
    /// Floats from the operands as halves, or from this operation on those.
    InHalf(Option<Binary>),
    Not,
    Both,
    Either,
    Any,
    All,
    Select,
    Convert,
    Saturate,
    Reinterpret,
    Build,
    Swizzle(Vec<usize>),
}

/// Has no side effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub node: Node,
    pub args: Vec<Expr>,
}

impl Expr {
    pub fn new(ty: impl Into<Type>, node: Node, args: impl Into<Vec<Expr>>) -> Self {
        Self { ty: ty.into(), node, args: args.into() }
    }

    pub fn constant(ty: Number, value: i128) -> Self {
        Self::new(ty, Node::Constant(ty.scalar.convert(value)), [])
    }

    /// A scalar or vector with these bits in its lanes.
    pub fn of_lanes(scalar: Scalar, lanes: &[u64]) -> Self {
        let constants: Vec<_> = lanes.iter().map(|&bits| Self::new(scalar, Node::Constant(bits), [])).collect();
        if let [only] = &constants[..] {
            only.clone()
        } else {
            Self::new(scalar.times(lanes.len()), Node::Build, constants)
        }
    }

    pub fn number(&self) -> Number {
        self.ty.number().expect("only numbers are computed with")
    }

    pub fn to(self, ty: Number) -> Self {
        if self.ty == ty.into() { self } else { Self::new(ty, Node::Convert, [self]) }
    }

    /// `other` is converted to this type, as in the methods below.
    pub fn with(self, op: Binary, other: impl Operand) -> Self {
        let other = other.of_type(self.number());
        Self::new(self.ty, Node::Binary(op), [self, other])
    }

    pub fn is(self, op: Compare, other: impl Operand) -> Self {
        let other = other.of_type(self.number());
        Self::new(self.number().truth(), Node::Compare(op), [self, other])
    }

    pub fn and(self, other: Self) -> Self {
        Self::new(Type::INT, Node::Both, [self, other])
    }

    /// A scalar in every one of `lanes`.
    pub fn splat(self, lanes: usize) -> Self {
        if lanes == 1 { self } else { Self::new(self.number().scalar.times(lanes), Node::Build, [self]) }
    }

    pub fn lane(self, lane: usize) -> Self {
        Self::new(self.number().scalar, Node::Swizzle(vec![lane]), [self])
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        Self::new(then.ty, Node::Select, [self, then, otherwise])
    }

    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }
}

pub trait Operand {
    fn of_type(self, ty: Number) -> Expr;
}

impl Operand for Expr {
    fn of_type(self, ty: Number) -> Expr {
        self.to(ty)
    }
}

impl Operand for usize {
    fn of_type(self, ty: Number) -> Expr {
        Expr::constant(ty, self as i128)
    }
}

/// Expressions are listed in brackets.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// `[place, value]`
    Assign,
    /// The same by `memcpy` from another place, or by `memset` to zero.
    Copy,
    /// `[variable for the result, arguments...]`
    Call(usize),
    /// `[place, operands...]`, and the variable that receives the old value.
    Atomic(Atomic, Option<usize>),
    /// `[place, operand]`: an atomic addition to a `uint`, by one of the [`RETRIES`](super::source::RETRIES).
    Retry(usize),
    /// Draws a number from element 0 of a buffer, runs its block, and adds the number to element 1. The sum is the same
    /// in any order. A lock, by its place in [`LOCKS`](super::source::LOCKS), is kept in element 2.
    Ticket {
        buffer: usize,
        lock: Option<usize>,
    },
    /// `[index, value]`: makes an element of this buffer, which was zero until now, the value with its lowest bit set.
    Announce(usize),
    /// `[variable for the result, first index, end]`: waits until those elements are announced, and sums them.
    Await {
        buffer: usize,
        /// Its place in [`POLLS`](super::source::POLLS).
        poll: usize,
        form: Waiting,
    },
    /// `[variable for the result, operand]`, and for a shuffle the lane.
    Collective(Among, Collective),
    /// `[condition]`, with two blocks.
    If,
    /// `[condition, counter, the counter's next value]`, with one block.
    Loop {
        tests_first: bool,
        unroll: bool,
    },
    /// `[value]`, with a block for each case; `None` is the default.
    Switch(Vec<Option<usize>>),
    Label(usize),
    Goto(usize),
    Break,
    Continue,
    /// `[value]` in a helper.
    Return,
    Barrier,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: Kind,
    pub exprs: Vec<Expr>,
    pub blocks: Vec<Vec<Stmt>>,
}

impl Stmt {
    pub fn new(kind: Kind, exprs: impl Into<Vec<Expr>>) -> Self {
        Self { kind, exprs: exprs.into(), blocks: Vec::new() }
    }

    pub fn assign(place: Expr, value: Expr) -> Self {
        Self::new(Kind::Assign, [place, value])
    }

    pub fn branch(condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Self {
        Self { kind: Kind::If, exprs: vec![condition], blocks: vec![then, otherwise] }
    }

    pub fn guarded(self, condition: Expr) -> Self {
        Self::branch(condition, vec![self], Vec::new())
    }

    pub fn walk(block: &[Stmt], visit: &mut impl FnMut(&Stmt)) {
        for stmt in block {
            visit(stmt);
            stmt.blocks.iter().for_each(|block| Self::walk(block, visit));
        }
    }
}

impl From<Kind> for Stmt {
    fn from(kind: Kind) -> Self {
        Self::new(kind, [])
    }
}
