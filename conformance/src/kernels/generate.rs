//! Making a random program from a seed.
//!
//! Programs are race-free by construction. Inputs are only read; each element of an output belongs to one work-item;
//! counters take one commuting atomic operation; and an array that a group shares changes its rule only at a barrier.

mod arguments;
mod control;
mod cooperation;
mod counters;
mod expressions;
mod identities;
mod indices;
mod memory;
mod outputs;
mod pixels;
mod positions;
mod sharing;
mod style;
mod tallies;
mod vectors;
mod walks;

use fastrand::Rng;

use self::control::{Flow, Maker, STATEMENTS};
use self::outputs::Output;
use self::sharing::Shared;
pub use self::style::Style;
use super::abilities::Abilities;
use super::program::{Contents, Function, Program, Storage, USUAL_SUB_GROUP_SIZE, Variable};
use super::tree::*;
use crate::number::{Number, Scalar};

const MOST_ITEMS: usize = 1000;

/// The result may still be one that the evaluator refuses, as too long or for using the bits of a NaN.
pub fn generate(seed: u64, style: Style, abilities: &Abilities, rng: &mut Rng) -> Program {
    let mut generator = Generator::new(seed, style, *abilities, rng.fork());
    generator.program.changed_launches = generator.launches_to_change();
    if style == Style::Indices {
        generator.index_kernel();
        return generator.program;
    }
    generator.declare_common();
    for _ in 0..generator.pick(if generator.is_focused() { &[0, 0, 0, 0, 0, 0, 0, 1] } else { &[0, 0, 1, 2, 3] }) {
        generator.helper();
    }
    generator.kernel();
    generator.program
}

struct Generator {
    rng: Rng,
    program: Program,
    style: Style,
    abilities: Abilities,

    // Each program uses a few types and statements only, so that these meet often.
    types: Vec<Number>,
    /// With their weights.
    statements: Vec<(u32, Maker)>,
    index_type: Number,
    /// Whether ids count the last dimension fastest.
    transposed: bool,

    inputs: Vec<usize>,
    outputs: Vec<Output>,
    counters: Vec<(usize, Atomic)>,
    shared: Vec<Shared>,
    arguments: Vec<usize>,
    /// An argument a little below the number of work-items.
    limit: usize,
    /// An argument of at least [`outputs::MOST_SLOTS`].
    width: usize,
    /// For each helper, whether it may contain barriers.
    has_barriers: Vec<bool>,

    scope: Scope,
    labels: usize,
    statements_left: usize,
}

/// The variables of the function being made.
#[derive(Default)]
struct Scope {
    /// Sets each variable before anything reads it.
    prologue: Vec<Stmt>,
    result: Option<Type>,
    /// The work-item's index in the launch and in its group.
    global_id: usize,
    local_id: usize,
    varying: Vec<usize>,
    uniform: Vec<usize>,
    /// Variables that one statement keeps to itself, until the function ends.
    results: Vec<usize>,
    /// While there are any, expressions are made of these alone.
    operands: Vec<Expr>,
    /// Each points at one element that the work-item may write.
    pointers: Vec<usize>,
    /// The small counters of the loops around this place, and whether each is uniform.
    trips: Vec<(usize, bool)>,
}

impl Generator {
    fn new(seed: u64, style: Style, abilities: Abilities, mut rng: Rng) -> Self {
        let types = style.types(&mut rng);
        let field_count = if rng.u8(..3) == 0 { rng.usize(1..5) } else { 0 };
        let program = Program {
            seed,
            range: style.range(&abilities, &mut rng),
            is_modern: abilities.modern && !Style::PORTABLE.contains(&style),
            sub_group_size: USUAL_SUB_GROUP_SIZE
                << if style == Style::Collectives && abilities.sub_groups {
                    rng.usize(..6).saturating_sub(2)
                } else {
                    0
                },
            changed_launches: 0,
            fields: (0..field_count).map(|_| types[rng.usize(..types.len())]).collect(),
            variables: Vec::new(),
            functions: Vec::new(),
        };
        let borrowed = style
            .borrows_from(&mut rng)
            .into_iter()
            .filter(|other| other.suits(&abilities))
            .filter_map(|other| Some((1, other.speciality()?)));
        let weigh = |(weight, maker): (u32, Maker)| (weight * [0, 1, 1, 3][rng.usize(..4)], maker);
        Self {
            program,
            style,
            abilities,
            types,
            statements: STATEMENTS.into_iter().chain(borrowed).map(weigh).collect(),
            index_type: [Scalar::Int, Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong][rng.usize(..5)].times(1),
            transposed: rng.u8(..4) == 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            counters: Vec::new(),
            shared: Vec::new(),
            arguments: Vec::new(),
            limit: 0,
            width: 0,
            has_barriers: Vec::new(),
            scope: Scope::default(),
            labels: 0,
            statements_left: 0,
            rng,
        }
    }

    fn is_focused(&self) -> bool {
        self.style.speciality().is_some()
    }

    fn items(&self) -> usize {
        self.program.range.global.iter().product()
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn number_type(&mut self) -> Number {
        self.types[self.rng.usize(..self.types.len())]
    }

    fn data_type(&mut self) -> Type {
        if !self.program.fields.is_empty() && self.one_in(3) { Type::Record } else { self.number_type().into() }
    }

    /// Without a local size, the platform chooses the groups, and the program must not depend on them.
    fn has_groups(&self) -> bool {
        !self.program.range.local.is_empty()
    }

    fn declare(&mut self, prefix: &str, ty: Type, storage: Storage) -> usize {
        let index = self.program.variables.len();
        let is_own = matches!(storage, Storage::Single | Storage::Array { .. });
        let owner = is_own.then_some(self.program.functions.len());
        self.program.variables.push(Variable {
            name: format!("{prefix}{index}"),
            ty,
            storage,
            is_volatile: false,
            owner,
        });
        index
    }

    /// A new variable, which the caller must set.
    fn single(&mut self, prefix: &str, ty: Type) -> Expr {
        let variable = self.declare(prefix, ty, Storage::Single);
        self.read(variable)
    }

    /// A variable for one statement's result, and what may set it again before that.
    fn new_total(&mut self, ty: Number) -> (Vec<Stmt>, Expr) {
        let total = self.define("total", Expr::constant(ty, 0));
        self.scope.results.push(total);
        let again = self.one_in(3).then(|| Stmt::assign(self.read(total), self.leaf_of(ty, false)));
        (Vec::from_iter(again), self.read(total))
    }

    fn read(&self, variable: usize) -> Expr {
        Expr::new(self.program.variables[variable].ty, Node::Place(variable, Part::Whole), [])
    }

    fn element(&self, variable: usize, index: Expr) -> Expr {
        let ty = match self.program.variables[variable].ty {
            Type::Pointer(_, to) => to.into(),
            element => element,
        };
        Expr::new(ty, Node::Place(variable, Part::Whole), [index])
    }

    fn index(&self, value: usize) -> Expr {
        value.of_type(self.index_type)
    }

    fn query(&self, query: Query, dimension: usize) -> Expr {
        Expr::new(query.result(), Node::Query(query, dimension), []).to(self.index_type)
    }

    /// The product of a size over all dimensions.
    fn total(&self, size: Query) -> Expr {
        let others = 1..self.program.range.global.len();
        others.fold(self.query(size, 0), |total, dimension| total.with(Binary::Mul, self.query(size, dimension)))
    }

    /// An id over all dimensions, from 0 to the total of `size`.
    fn linear(&self, id: Query, size: Query) -> Expr {
        let from_zero = |dimension| match self.query(id, dimension) {
            own if id != Query::GlobalId || self.program.range.offset.is_empty() => own,
            own => own.with(Binary::Sub, self.query(Query::GlobalOffset, dimension)),
        };
        let mut dimensions: Vec<usize> = (0..self.program.range.global.len()).collect();
        if !self.transposed {
            dimensions.reverse();
        }
        dimensions[1..].iter().fold(from_zero(dimensions[0]), |outer, &dimension| {
            outer.with(Binary::Mul, self.query(size, dimension)).with(Binary::Add, from_zero(dimension))
        })
    }

    fn declare_common(&mut self) {
        let (limit, width) =
            (self.items().saturating_sub(self.pick(&[0, 1, 3, 9, 40])), self.pick(&[4, 4, 5, 8, 9, 16]));
        self.limit = self.argument("limit", self.index_type.into(), vec![limit as u64]);
        self.width = self.argument("width", self.index_type.into(), vec![width]);
        self.arguments = vec![self.limit, self.width, self.random_argument(), self.random_argument()];
        for position in 0..4 {
            let ty = if position == 0 { self.types[0].into() } else { self.data_type() };
            let is_extreme = position > 0 && self.one_in(if self.style == Style::Identities { 2 } else { 12 });
            let input = self.input(ty, if is_extreme { Contents::Extreme } else { Contents::Random });
            self.inputs.push(input);
        }
        let shares = if self.is_focused() { self.one_in(8) } else { !self.one_in(3) };
        if self.has_groups() && shares {
            self.shared = (0..self.rng.usize(1..3)).map(|_| self.new_shared()).collect();
        }
    }

    fn start_function(&mut self, result: Option<Type>, statements: usize) {
        self.scope = Scope { result, ..Scope::default() };
        self.statements_left = statements;
        self.scope.global_id = self.define("gid", self.linear(Query::GlobalId, Query::GlobalSize));
        if self.has_groups() {
            self.scope.local_id = self.define("lid", self.linear(Query::LocalId, Query::LocalSize));
        }
        let value = self.leaf_of(self.index_type, true);
        self.scope.uniform = vec![self.define("u", value)];
        for _ in 0..if self.is_focused() { 1 } else { self.rng.usize(1..4) } {
            let ty = self.data_type();
            self.new_variable(ty);
        }
    }

    /// A variable that the prologue sets.
    fn define(&mut self, prefix: &str, value: Expr) -> usize {
        let variable = self.declare(prefix, value.ty, Storage::Single);
        self.scope.prologue.push(Stmt::assign(self.read(variable), value));
        variable
    }

    /// Whether the program is one whose work-items meet at barriers or in collective functions.
    fn may_meet(&self) -> bool {
        !self.shared.is_empty() || matches!(self.style, Style::Tallies | Style::Collectives)
    }

    /// Barriers can stand in the first part, and work-items can return one by one in the second.
    fn function_body(&mut self, has_barriers: bool) -> Vec<Stmt> {
        let mut body = Vec::new();
        if has_barriers {
            let for_the_rest = self.statements_left / 3;
            self.statements_left -= for_the_rest;
            body = self.rest_of_function(Flow::converged());
            self.statements_left = for_the_rest;
        }
        if self.one_in(4) {
            let is_outside = self.read(self.scope.global_id).is(Compare::Ge, self.read(self.limit));
            body.push(Stmt::branch(is_outside, vec![self.jump(Kind::Return)], vec![]));
        }
        [body, self.rest_of_function(Flow::converged().diverged())].concat()
    }

    fn finish_function(&mut self, params: Vec<usize>, body: Vec<Stmt>) {
        let body = [std::mem::take(&mut self.scope.prologue), body].concat();
        let noinline = self.one_in(4);
        self.program.functions.push(Function { params, result: self.scope.result, body, noinline });
    }

    fn helper(&mut self) {
        let (result, statements) = (self.data_type(), self.rng.usize(1..10));
        self.start_function(Some(result), statements);
        let params = (0..self.rng.usize(1..4)).map(|_| self.parameter()).collect();
        let has_barriers = self.may_meet() && self.one_in(2);
        let mut body = self.function_body(has_barriers);
        for result in self.scope.results.clone() {
            let value = self.private_element(result);
            body.push(self.absorb(value));
        }
        body.push(self.jump(Kind::Return));
        self.has_barriers.push(has_barriers);
        self.finish_function(params, body);
    }

    fn parameter(&mut self) -> usize {
        let is_pointer = self.one_in(3);
        let ty = if is_pointer { self.pointer_type() } else { self.data_type() };
        let param = self.declare("p", ty, Storage::Single);
        if is_pointer { &mut self.scope.pointers } else { &mut self.scope.varying }.push(param);
        param
    }

    fn kernel(&mut self) {
        let statements = self.pick(if self.is_focused() { &[0, 0, 0, 2, 5] } else { &[3, 6, 12, 20, 35] });
        let shared = std::mem::take(&mut self.shared);
        self.start_function(None, statements);
        let mut body: Vec<Stmt> = shared.iter().flat_map(|&shared| self.fill_shared(shared)).collect();
        self.shared = shared;
        if let Some(maker) = self.style.speciality() {
            for _ in 0..self.pick(&[1, 1, 1, 2]) {
                body.extend(maker(self, &Flow::converged()));
            }
        }
        body.extend(self.function_body(self.may_meet()));
        for variable in [&self.scope.results[..], &self.scope.varying, &self.scope.uniform].concat() {
            body.extend(self.publish(variable));
        }
        self.finish_function(Vec::new(), body);
    }
}
