//! A generated program: its variables, its functions and its launch.

use super::tree::{Collective, Kind, Node, Space, Stmt, Type};
use crate::client::Range;
use crate::number::{Number, Scalar};

pub const USUAL_SUB_GROUP_SIZE: usize = 8;

/// What a buffer holds before the launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    Random,
    /// Random, among the ends of the type's range and a float's special values.
    Extreme,
    /// Random among `count` consecutive integers, which may wrap.
    Between {
        first: i128,
        count: u64,
    },
}

impl Contents {
    pub const ZERO: Self = Self::below(1);

    pub const fn below(count: u64) -> Self {
        Self::Between { first: 0, count }
    }
}

#[derive(Clone, Debug, PartialEq)]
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
    /// An array of constants outside the functions.
    Table {
        length: usize,
    },
    /// A global buffer. It is just long enough for the accesses made.
    Buffer {
        read_only: bool,
        contents: Contents,
    },
    /// Another argument that points `offset` elements into the buffer of `original`. An SVM pointer may look back from
    /// there, and a sub-buffer may not.
    Alias {
        original: usize,
        offset: usize,
        is_svm: bool,
    },
    /// A kernel argument: its usual lanes, and those that it has in [`Program::changed_launches`].
    Argument([Vec<u64>; 2]),
}

impl Storage {
    pub const OUTPUT: Self = Self::Buffer { read_only: false, contents: Contents::Random };

    pub fn space(&self) -> Space {
        match self {
            Self::Local { .. } => Space::Local,
            Self::Buffer { .. } | Self::Alias { .. } => Space::Global,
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
    pub is_volatile: bool,
    /// The function that declares it; every function sees the others.
    pub owner: Option<usize>,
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
    /// Whether it may use OpenCL C 3.0 with its optional features, and needs division of floats rounded correctly.
    pub is_modern: bool,
    /// A sub-group is a run of this many work-items, by linear local id. The kernel asks for any size but the usual one.
    pub sub_group_size: usize,
    /// A bit for each launch that has the arguments' second values.
    pub changed_launches: u16,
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

    pub fn build_options(&self) -> &'static str {
        match (self.is_modern, self.range.is_uniform()) {
            (true, _) => "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt",
            // From OpenCL C 2.0 on, groups may differ in size.
            (false, false) => "-cl-std=CL3.0",
            (false, true) => "",
        }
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

    /// The type of a lane in an array of records.
    pub fn field_lane(&self, lane: usize) -> Scalar {
        let mut lanes = self.fields.iter().flat_map(|field| std::iter::repeat_n(field.scalar, field.lanes));
        lanes.nth(lane % self.lanes(Type::Record)).expect("that is within a record")
    }

    /// What a buffer or a table holds at first, counting lanes from its start.
    pub fn initial(&self, buffer: usize, lane: usize, scalar: Scalar) -> u64 {
        let bits = fastrand::Rng::with_seed(self.seed << 32 ^ (buffer as u64) << 24 ^ lane as u64).u64(..);
        let choice = (bits >> 32) as usize % 16;
        match self.variables[buffer].storage {
            Storage::Buffer { contents: Contents::Between { first, count }, .. } => {
                return scalar.convert(first + i128::from(bits % count));
            }
            Storage::Buffer { contents: Contents::Extreme, .. } if choice < 8 => return extremes(scalar)[choice],
            _ => {}
        }
        match scalar {
            Scalar::Float | Scalar::Double => scalar.round((bits % 1001) as f64 / 12.0 - 40.0),
            _ if buffer.is_multiple_of(3) => bits % 12,
            _ => scalar.wrap(bits.into()),
        }
    }

    /// The variable itself, unless it is an alias.
    pub fn original(&self, variable: usize) -> usize {
        if let Storage::Alias { original, .. } = self.variables[variable].storage { original } else { variable }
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
                    Kind::Atomic(_, Some(variable))
                    | Kind::Ticket { buffer: variable, .. }
                    | Kind::Announce(variable)
                    | Kind::Await { buffer: variable, .. }
                    | Kind::Collective(_, Collective::Exchange(variable)) => variables[variable] = true,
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

    /// The used variables that every function sees.
    pub fn common_variables(&self) -> Vec<usize> {
        let (_, used) = self.used();
        (0..used.len()).filter(|&index| used[index] && self.variables[index].owner.is_none()).collect()
    }
}

fn extremes(scalar: Scalar) -> [u64; 8] {
    if scalar.is_float() {
        let [a, b, c, d, e, f, g] =
            [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 3e38, -0.5].map(|it| scalar.round(it));
        // The last is a denormal.
        return [a, b, c, d, e, f, g, 3];
    }
    let (low, high) = (scalar.signed().lowest(), scalar.signed().highest());
    [0, 1, -1, -2, low, low + 1, high, high - 1].map(|value| scalar.wrap(value))
}
