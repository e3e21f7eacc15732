//! A generated program. Nodes keep their children in plain lists, so that one walk serves every kind.

use strum::Display;

use crate::client::Range;
use crate::number::{Number, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    Private,
    Local,
    Global,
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// A function's variable or parameter.
    Single,
    Array {
        length: usize,
        zeroed: bool,
    },
    Local {
        length: usize,
        is_argument: bool,
    },
    /// A global buffer. It is just long enough for the accesses made, and starts out with [`Program::initial`].
    Buffer {
        read_only: bool,
    },
    /// Another argument for the same buffer as this variable.
    Alias(usize),
    /// A kernel argument that has this value in every lane.
    Argument(u64),
}

impl Storage {
    pub fn space(self) -> Space {
        match self {
            Self::Local { .. } => Space::Local,
            Self::Buffer { .. } | Self::Alias(_) => Space::Global,
            _ => Space::Private,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    /// For an array, the element's type.
    pub ty: Type,
    pub storage: Storage,
    /// The function that declares it; the others are passed to every function.
    pub owner: Option<usize>,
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
}

macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Display)]
        pub enum $name { $(#[strum(serialize = $text)] $variant),* }
    };
}

spelled!(
    /// Both operands have the result's type.
    Binary { Add = "+", Sub = "-", Mul = "*", Div = "/", Rem = "%", And = "&", Or = "|", Xor = "^", Shl = "<<", Shr = ">>" }
);
spelled!(Compare { Eq = "==", Ne = "!=", Lt = "<", Le = "<=", Gt = ">", Ge = ">=" });

/// The operands have the result's type.
#[derive(Clone, Copy, Debug, PartialEq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Builtin {
    Min,
    Max,
    Rotate,
    MulHi,
    AddSat,
    Clz,
    Popcount,
    Fabs,
    Floor,
    Sqrt,
    Fma,
}

#[derive(Clone, Copy, Debug, PartialEq, Display)]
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
    Binary(Binary),
    Compare(Compare),
    Builtin(Builtin),
    Not,
    Both,
    Either,
    Any,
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
    /// `[variable for the result, arguments...]`
    Call(usize),
    /// `[place, operands...]`, and the variable that receives the old value.
    Atomic(Atomic, Option<usize>),
    /// Draws a number from element 0 of a buffer and adds it to element 1. The sum is the same in any order.
    Ticket(usize),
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub params: Vec<usize>,
    pub result: Option<Type>,
    pub body: Vec<Stmt>,
    pub noinline: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub seed: u64,
    pub range: Range,
    /// The fields of [`Type::Record`].
    pub fields: Vec<Number>,
    pub variables: Vec<Variable>,
    /// A function calls only those before it. The last is the kernel.
    pub functions: Vec<Function>,
}

impl Program {
    pub fn kernel(&self) -> usize {
        self.functions.len() - 1
    }

    /// The byte offset and type of each lane of a value in memory, and the value's size.
    pub fn layout(&self, ty: Type) -> (Vec<(usize, Scalar)>, usize) {
        let fields = match ty {
            Type::Number(number) => &[number],
            Type::Record => &self.fields[..],
            Type::Pointer(..) => &[Scalar::ULong.times(1)],
        };
        let (mut lanes, mut end, mut align) = (Vec::new(), 0usize, 1);
        for field in fields {
            let start = end.next_multiple_of(field.bytes());
            lanes.extend((0..field.lanes).map(|lane| (start + lane * field.scalar.bytes(), field.scalar)));
            (end, align) = (start + field.bytes(), field.bytes().max(align));
        }
        (lanes, end.next_multiple_of(align))
    }

    pub fn lanes(&self, ty: Type) -> usize {
        match ty {
            Type::Number(number) => number.lanes,
            Type::Record => self.fields.iter().map(|field| field.lanes).sum(),
            Type::Pointer(..) => 1,
        }
    }

    /// What a buffer holds at first, counting lanes from its start.
    pub fn initial(&self, buffer: usize, lane: usize, scalar: Scalar) -> u64 {
        let bits = fastrand::Rng::with_seed(self.seed << 32 ^ (buffer as u64) << 24 ^ lane as u64).u64(..);
        match scalar {
            Scalar::Float | Scalar::Double => scalar.round((bits % 1001) as f64 / 12.0 - 40.0),
            _ if buffer.is_multiple_of(3) => bits % 12,
            _ => scalar.wrap(bits.into()),
        }
    }

    /// The variable itself, unless it is an alias.
    pub fn original(&self, variable: usize) -> usize {
        if let Storage::Alias(original) = self.variables[variable].storage { original } else { variable }
    }

    /// Which functions the kernel reaches, and which variables those name.
    pub fn used(&self) -> (Vec<bool>, Vec<bool>) {
        let (mut functions, mut variables) = (vec![false; self.functions.len()], vec![false; self.variables.len()]);
        functions[self.kernel()] = true;
        for (index, function) in self.functions.iter().enumerate().rev() {
            let body = if functions[index] { &function.body[..] } else { &[] };
            Stmt::walk(body, &mut |stmt| {
                match stmt.kind {
                    Kind::Call(callee) => functions[callee] = true,
                    Kind::Atomic(_, Some(variable)) | Kind::Ticket(variable) => variables[variable] = true,
                    _ => {}
                }
                for expr in &stmt.exprs {
                    expr.walk(&mut |expr| {
                        if let Node::Place(variable, _) = expr.node {
                            variables[variable] = true;
                            variables[self.original(variable)] = true;
                        }
                    });
                }
            });
        }
        (functions, variables)
    }

    /// The used variables that every function receives.
    pub fn common_variables(&self) -> Vec<usize> {
        let (_, used) = self.used();
        (0..used.len()).filter(|&index| used[index] && self.variables[index].owner.is_none()).collect()
    }
}
