//! A checked program. Conversions are explicit, operators are IR operations, and control flow is jumps to labels.

use crate::names::Name;
use crate::source::Loc;
use crate::types::{Field, Signature, Type};
use oxcl_ir::debug::ScopeId;
use oxcl_ir::{Kernel, Linkage, Op, Unroll};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, OnceCell};

pub type Expr<'a> = &'a Node<'a>;

pub struct Node<'a> {
    pub kind: ExprKind<'a>,
    pub ty: Type<'a>,
    pub loc: Loc,
}

/// An lvalue that is used as a value is read.
pub enum ExprKind<'a> {
    /// These bits in every lane.
    Constant(u64),
    ConstantLanes(&'a [u64]),
    Variable(&'a Variable<'a>),
    Deref(Expr<'a>),
    Member(Expr<'a>, &'a Field<'a>),
    /// Lanes of a vector. The fourth of three reads as anything and is not written.
    Swizzle(Expr<'a>, &'a [u8]),
    CompoundLiteral(Initializer<'a>),
    /// The address of an lvalue, or of a temporary copy of any other value.
    AddressOf(Expr<'a>),
    /// The same bits under another type, and no lvalue. To `void` it drops the value.
    Retype(Expr<'a>),
    /// An operation that owns no memory, since the arena runs no destructors.
    Operation(Op, &'a [Expr<'a>]),
    /// An operation whose last operand comes first in the source, and so is evaluated first.
    Rotated(Op, &'a [Expr<'a>]),
    /// A vector of the lanes of scalars and vectors.
    Concatenate(&'a [Expr<'a>]),
    /// `&&`, or with `true` `||`: the result if the first operand has that value.
    ShortCircuit(bool, Expr<'a>, Expr<'a>),
    Conditional(Expr<'a>, Expr<'a>, Expr<'a>),
    Comma(Expr<'a>, Expr<'a>),
    Assign(Expr<'a>, Expr<'a>),
    /// Stores `value`, in which `Current` is what the target holds.
    Update {
        target: Expr<'a>,
        value: Expr<'a>,
        gives_old: bool,
    },
    Current,
    Call(&'a Function<'a>, &'a [Expr<'a>]),
    Printf(&'a [Expr<'a>]),
    /// A statement expression and its value.
    Statements(&'a [Statement<'a>], Option<Expr<'a>>),
}

impl<'a> Node<'a> {
    pub fn constant_lane(&self, lane: usize) -> Option<u64> {
        match self.kind {
            ExprKind::Constant(bits) => Some(bits),
            ExprKind::ConstantLanes(lanes) => Some(lanes[lane]),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        self.constant_lane(0).is_some()
    }

    pub fn integer_constant(&self) -> Option<i128> {
        let (scalar, low) = (self.ty.integer()?, self.constant_lane(0)?);
        let high = if scalar.is_int128() { self.constant_lane(1)? } else { 0 };
        Some(scalar.wrap(i128::from(high) << 64 | i128::from(low)))
    }

    pub fn is_lvalue(&self) -> bool {
        let mut node = self;
        while let ExprKind::Member(base, _) | ExprKind::Swizzle(base, _) = node.kind {
            node = base;
        }
        matches!(node.kind, ExprKind::Variable(_) | ExprKind::Deref(_) | ExprKind::CompoundLiteral(_))
    }
}

#[derive(Clone, Copy)]
pub struct Initializer<'a> {
    /// Values and their offsets; a later one overrides an earlier.
    pub parts: &'a [(u64, Expr<'a>)],
    /// Whether the parts leave nothing to be cleared.
    pub complete: bool,
}

pub struct Variable<'a> {
    pub name: Name,
    /// A later declaration or the initializer may complete it.
    pub ty: Cell<Type<'a>>,
    pub align: Cell<u64>,
    pub storage: Storage<'a>,
    /// How many functions and blocks are around the one that it belongs to.
    pub depth: u32,
    /// The value of a read-only scalar or vector with a constant initializer.
    pub value: OnceCell<Expr<'a>>,
}

pub enum Storage<'a> {
    /// The index among its function's parameters and private variables.
    Automatic(u32),
    Static(Static<'a>),
}

pub struct Static<'a> {
    pub symbol: &'a str,
    pub linkage: Linkage,
    /// Whether another unit's definition may take its place, so that its value is not known.
    pub is_replaceable: bool,
    /// False while it is only declared `extern`.
    pub defined: Cell<bool>,
    pub data: OnceCell<Data<'a>>,
}

/// The initial value of a static variable; what lies beyond `bytes` is zero.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub bytes: &'a [u8],
    pub addresses: &'a [(u64, &'a Variable<'a>)],
}

/// How a call reaches the code at a function's symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallForm {
    Direct,
    /// The code is for scalars, and is called for each lane.
    PerLane,
    /// Like `PerLane`, and each result of 1 becomes all ones.
    PerLaneMask,
}

pub struct Function<'a> {
    pub symbol: &'a str,
    pub signature: &'a Signature<'a>,
    pub form: CallForm,
    pub is_builtin: bool,
    pub overloadable: bool,
    pub linkage: Cell<Linkage>,
    pub body: OnceCell<Body<'a>>,
    /// The built-in that a prototype repeats; it stands in if no definition follows.
    pub repeats: Option<&'a Function<'a>>,
}

/// A block literal.
pub struct Block<'a> {
    /// It takes the captured variables last.
    pub function: &'a Function<'a>,
    /// Without those.
    pub signature: &'a Signature<'a>,
    /// What the library knows its kernel by, once it has one.
    pub token: OnceCell<Expr<'a>>,
}

pub struct Body<'a> {
    pub name: Name,
    /// Of its name, and of its closing brace.
    pub extent: [Loc; 2],
    /// For each inner scope, the one around it. Empty without `Options::describes`.
    pub scopes: &'a [ScopeId],
    pub parameters: &'a [&'a Variable<'a>],
    pub statements: &'a [Statement<'a>],
    pub variable_count: u32,
    pub label_count: u32,
    /// Whether a `goto` or a `switch` may make a loop, or enter one in its middle.
    pub has_irregular_loops: bool,
}

#[derive(Clone, Copy)]
pub struct Label(pub u32);

pub enum Statement<'a> {
    Evaluate(Expr<'a>),
    /// Only with `Options::for_checker`.
    Declare(&'a Variable<'a>, Loc),
    /// This and the next only with `Options::describes`. A statement of the source starts here, in this scope.
    Mark(Loc, ScopeId),
    Describe(&'a Variable<'a>, ScopeId),
    Initialize(&'a Variable<'a>, Initializer<'a>, Loc),
    Label(Label, Unroll),
    Goto(Label),
    Branch(Expr<'a>, Label, Label),
    /// The cases are sorted by their bits.
    Switch {
        value: Expr<'a>,
        cases: &'a [(u128, Label)],
        default: Label,
    },
    Return(Option<Expr<'a>>),
}

#[derive(Default)]
pub struct Unit<'a> {
    /// In order of declaration, with the names they are called by.
    pub functions: Vec<(Name, &'a Function<'a>)>,
    /// Those at file scope.
    pub variables: Vec<&'a Variable<'a>>,
    pub kernels: Vec<(Kernel, &'a Function<'a>)>,
    /// The kernels of blocks, after their tokens' symbols.
    pub children: Vec<(&'a str, Kernel, &'a Function<'a>)>,
    /// The symbols that assembler labels name. Several declarations may share one.
    pub labels: Vec<&'a str>,
}
