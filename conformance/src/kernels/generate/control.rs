//! Random control flow.

use super::Generator;
use crate::kernels::program::{Function, Storage};
use crate::kernels::tree::*;

pub type Maker = fn(&mut Generator, &Flow) -> Vec<Stmt>;

/// The kinds of statement that every style has, and how common each is. One that does not suit its place makes
/// nothing.
pub const STATEMENTS: [(u32, Maker); 16] = [
    (8, Generator::assignment),
    (6, Generator::branch),
    (4, Generator::counted_loop),
    (1, Generator::loop_with_exits),
    (1, Generator::goto_loop),
    (1, Generator::labelled_block),
    (1, Generator::switch),
    (5, Generator::escape),
    (3, Generator::helper_call),
    (6, Generator::exchange),
    (1, Generator::atomic),
    (1, Generator::through_pointer),
    (1, Generator::either_input),
    (1, Generator::copy),
    (1, Generator::grid_stride_loop),
    (1, Generator::row_walk),
];

/// What is known about the place where a statement goes.
#[derive(Clone)]
pub struct Flow {
    /// Whether a whole group gets here together, and stays together: barriers are allowed.
    pub converged: bool,
    /// The jumps allowed, and whether a group must take each together.
    escapes: Vec<(Kind, bool)>,
    /// About how often a work-item gets here.
    runs: usize,
    depth: usize,
}

impl Flow {
    pub fn converged() -> Self {
        Self { converged: true, escapes: Vec::new(), runs: 1, depth: 0 }
    }

    pub fn diverged(&self) -> Self {
        let escapes = self.escapes.iter().filter(|(_, together)| !together).cloned().collect();
        Self { converged: false, escapes, ..*self }
    }

    /// For code that work-items may go through apart, but not leave early.
    pub fn enclosed(&self) -> Self {
        Self { converged: false, escapes: Vec::new(), ..*self }
    }

    pub fn without_escapes(&self) -> Self {
        Self { escapes: Vec::new(), ..*self }
    }

    pub fn runs_once_for_all(&self) -> bool {
        self.converged && self.depth == 0
    }

    fn diverged_unless(&self, stays_together: bool) -> Self {
        if stays_together { self.clone() } else { self.diverged() }
    }

    fn allowing(&self, jump: Kind) -> Self {
        let mut inner = self.clone();
        inner.escapes.retain(|(outer, _)| *outer != jump);
        inner.escapes.push((jump, self.converged));
        inner
    }

    pub fn is_hot(&self) -> bool {
        self.runs > 30
    }
}

impl Generator {
    fn statement(&mut self, flow: &Flow) -> Vec<Stmt> {
        self.statements_left = self.statements_left.saturating_sub(1);
        let mut ticket = self.rng.u32(..=self.statements.iter().map(|(weight, _)| weight).sum::<u32>());
        let chosen = self.statements.iter().copied().find(|&(weight, _)| {
            let is_chosen = ticket < weight;
            ticket = ticket.saturating_sub(weight);
            is_chosen
        });
        // Deep code is seldom reached, so statements get plainer with depth.
        let is_plain = self.statements_left == 0 || self.rng.usize(2..6) < flow.depth;
        let inner = Flow { depth: flow.depth + 1, ..flow.clone() };
        let made = chosen.filter(|_| !is_plain).map(|(_, maker)| maker(self, &inner));
        made.filter(|stmts| !stmts.is_empty()).unwrap_or_else(|| self.assignment(flow))
    }

    pub(super) fn block(&mut self, flow: &Flow) -> Vec<Stmt> {
        (0..self.pick(&[1, 1, 2, 2, 3])).flat_map(|_| self.statement(flow)).collect()
    }

    pub(super) fn rest_of_function(&mut self, flow: Flow) -> Vec<Stmt> {
        let flow = if self.one_in(2) { flow.allowing(Kind::Return) } else { flow };
        std::iter::from_fn(|| (self.statements_left > 0).then(|| self.statement(&flow))).flatten().collect()
    }

    fn branch(&mut self, flow: &Flow) -> Vec<Stmt> {
        let uniform = self.one_in(if flow.converged { 2 } else { 4 });
        let (condition, flow) = (self.condition(uniform, 2), flow.diverged_unless(uniform));
        let then = self.block(&flow);
        vec![Stmt::branch(condition, then, if self.one_in(2) { self.block(&flow) } else { Vec::new() })]
    }

    pub(super) fn jump(&mut self, kind: Kind) -> Stmt {
        let result = self.scope.result.filter(|_| kind == Kind::Return);
        Stmt::new(kind, Vec::from_iter(result.map(|ty| self.value_of(ty, false))))
    }

    fn escape(&mut self, flow: &Flow) -> Vec<Stmt> {
        let Some((kind, together)) = self.rng.choice(flow.escapes.clone()) else { return Vec::new() };
        let uniform = together || self.one_in(5);
        // Two conditions, so that most work-items go on to the code that follows.
        let condition = self.condition(uniform, 0);
        let condition = if self.one_in(2) { condition.and(self.condition(uniform, 1)) } else { condition };
        let mut then = if self.one_in(2) { self.assignment(&flow.diverged()) } else { Vec::new() };
        then.push(self.jump(kind));
        vec![Stmt::branch(condition, then, Vec::new())]
    }

    /// For a loop whose trips each take `work` statements, so that the evaluator is soon done.
    pub(super) fn affordable_trips(&self, flow: &Flow, work: usize) -> usize {
        (4000 / (self.items() * flow.runs * work)).clamp(3, 300)
    }

    pub(super) fn loop_body(&mut self, flow: &Flow, trips: usize) -> Vec<Stmt> {
        self.block(&Flow { runs: flow.runs * trips, ..flow.allowing(Kind::Break).allowing(Kind::Continue) })
    }

    pub(super) fn repeat(&mut self, control: [Expr; 3], tests_first: bool, body: Vec<Stmt>) -> Stmt {
        Stmt { kind: Kind::Loop { tests_first, unroll: self.one_in(10) }, exprs: control.into(), blocks: vec![body] }
    }

    /// `for (counter = start; counter < end; counter += step) body`
    pub(super) fn counting_loop(
        &mut self,
        counter: usize,
        start: Expr,
        end: Expr,
        step: Expr,
        body: Vec<Stmt>,
    ) -> Vec<Stmt> {
        let counter = self.read(counter);
        let control = [counter.clone().is(Compare::Lt, end), counter.clone(), counter.clone().with(Binary::Add, step)];
        vec![Stmt::assign(counter, start), self.repeat(control, true, body)]
    }

    fn counted_loop(&mut self, flow: &Flow) -> Vec<Stmt> {
        if flow.is_hot() {
            return Vec::new();
        }
        let (uniform, tests_first, most) = (self.one_in(2), !self.one_in(4), self.rng.usize(2..9));
        let flow = flow.diverged_unless(uniform && !self.one_in(3));
        let variable = self.declare("i", self.index_type.into(), Storage::Single);
        let (counter, bound) = (self.read(variable), self.below(most, uniform));
        let (start, mut condition, next) = if self.one_in(4) {
            (bound.with(Binary::Add, 1), counter.clone().is(Compare::Gt, 0), counter.clone().with(Binary::Sub, 1))
        } else {
            let (start, step) =
                (if self.one_in(4) { self.below(3, uniform) } else { self.index(0) }, self.pick(&[1, 1, 2]));
            (
                start,
                counter.clone().is(self.pick(&[Compare::Lt, Compare::Le]), bound),
                counter.clone().with(Binary::Add, step),
            )
        };
        self.scope.trips.push((variable, uniform));
        if self.one_in(6) {
            condition = condition.and(self.condition(flow.converged, 0));
        }
        let body = self.loop_body(&flow, most / 2 + 1);
        self.scope.trips.pop();
        let mut stmts = vec![
            Stmt::assign(counter.clone(), start),
            self.repeat([condition, counter.clone(), next], tests_first, body),
        ];
        // Work-items leave on different trips, so even a uniform counter varies afterwards.
        stmts.extend(self.one_in(2).then(|| self.absorb(counter)));
        stmts
    }

    fn new_label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    /// A loop that is left for several places, and whose own test may be in its middle.
    fn loop_with_exits(&mut self, flow: &Flow) -> Vec<Stmt> {
        if flow.is_hot() {
            return Vec::new();
        }
        let (uniform, most) = (self.one_in(2), self.rng.usize(3..9));
        let flow = flow.diverged_unless(uniform && self.one_in(2));
        let (variable, bound) = (self.declare("i", self.index_type.into(), Storage::Single), self.below(most, uniform));
        let (counter, labels) = (self.read(variable), [self.new_label(), self.new_label()]);
        self.scope.trips.push((variable, uniform));
        let mut body = Vec::new();
        for exit in [Kind::Break, Kind::Goto(labels[0]), Kind::Goto(labels[1])] {
            let inner = Flow { runs: flow.runs * 3, ..flow.without_escapes() };
            body.push(self.statement(&inner));
            body.push(self.escape(&inner.allowing(exit)));
        }
        self.scope.trips.pop();
        let mut condition = counter.clone().is(Compare::Lt, bound.clone());
        if self.one_in(3) {
            let leave = Stmt::from(Kind::Break).guarded(counter.clone().is(Compare::Ge, bound));
            body.insert(self.rng.usize(..body.len()), vec![leave]);
            condition = Expr::new(Type::INT, Node::Constant(1), []);
        }
        let control = [condition, counter.clone(), counter.clone().with(Binary::Add, 1)];
        let mut stmts = vec![Stmt::assign(counter.clone(), self.index(0)), self.repeat(control, true, body.concat())];
        for label in labels {
            stmts.extend([self.absorb(counter.clone()), Kind::Label(label).into()]);
        }
        stmts
    }

    /// A loop without an exit, which no work-item enters.
    fn endless_loop(&mut self, flow: &Flow) -> Vec<Stmt> {
        let (label, never) = (self.new_label(), self.loaded(self.index_type.scalar, 0));
        let never = if self.one_in(2) { never.with(Binary::Mul, self.id()) } else { never };
        let body = [vec![Kind::Label(label).into()], self.assignment(&flow.enclosed()), vec![Kind::Goto(label).into()]];
        vec![Stmt::branch(never.is(Compare::Ne, 0), body.concat(), Vec::new())]
    }

    /// A loop made of jumps, which may also be entered in the middle.
    fn goto_loop(&mut self, flow: &Flow) -> Vec<Stmt> {
        if self.one_in(8) {
            return self.endless_loop(flow);
        }
        let flow = Flow { runs: flow.runs * 3, ..flow.diverged() };
        let (top, middle, uniform) = (self.new_label(), self.new_label(), self.one_in(3));
        let counter = self.declare("i", self.index_type.into(), Storage::Single);
        let counter = self.read(counter);
        let go_if = |condition, label| Stmt::branch(condition, vec![Kind::Goto(label).into()], Vec::new());
        let mut stmts = vec![Stmt::assign(counter.clone(), self.index(0))];
        stmts.extend((self.abilities.promises && self.one_in(2)).then(|| go_if(self.condition(uniform, 0), middle)));
        for label in [top, middle] {
            stmts.push(Kind::Label(label).into());
            stmts.extend(self.block(&flow));
        }
        stmts.push(Stmt::assign(counter.clone(), counter.clone().with(Binary::Add, 1)));
        stmts.push(go_if(counter.is(Compare::Lt, self.below(5, uniform)), top));
        stmts
    }

    /// Two loops with one header. Work-items make different numbers of trips in the inner one, and then do `together`.
    pub(super) fn merged_loops(&mut self, flow: &Flow, together: Vec<Stmt>) -> Vec<Stmt> {
        let (top, middle) = (self.new_label(), self.new_label());
        let [rounds, trips] = ["i", "j"].map(|name| self.declare(name, self.index_type.into(), Storage::Single));
        let [rounds, trips] = [rounds, trips].map(|variable| self.read(variable));
        let count = |counter: &Expr| Stmt::assign(counter.clone(), counter.clone().with(Binary::Add, 1));
        let go_if = |condition, label| Stmt::from(Kind::Goto(label)).guarded(condition);
        let mut stmts = vec![Stmt::assign(rounds.clone(), self.index(0)), Stmt::assign(trips.clone(), self.index(0))];
        stmts.extend((self.abilities.promises && self.one_in(3)).then(|| go_if(self.condition(false, 0), middle)));
        stmts.push(Kind::Label(top).into());
        stmts.extend(self.block(&Flow { runs: flow.runs * 6, ..flow.enclosed() }));
        stmts.extend([count(&trips), go_if(trips.clone().is(Compare::Lt, self.below(4, false)), top)]);
        stmts.push(Kind::Label(middle).into());
        stmts.extend(together);
        stmts.extend([Stmt::assign(trips, self.index(0)), count(&rounds)]);
        stmts.push(go_if(rounds.is(Compare::Lt, self.below(4, true)), top));
        stmts
    }

    /// Statements that can be left, from any depth, by a jump to their end.
    fn labelled_block(&mut self, flow: &Flow) -> Vec<Stmt> {
        let label = self.new_label();
        let flow = flow.diverged_unless(self.one_in(2)).allowing(Kind::Goto(label));
        [self.block(&flow), self.escape(&flow), self.block(&flow), vec![Kind::Label(label).into()]].concat()
    }

    fn switch(&mut self, flow: &Flow) -> Vec<Stmt> {
        let uniform = self.one_in(3);
        let (value, flow) = (self.below(7, uniform), flow.diverged_unless(uniform).allowing(Kind::Break));
        let mut cases: Vec<_> = (0..7).map(Some).chain([None]).collect();
        self.rng.shuffle(&mut cases);
        cases.truncate(self.rng.usize(2..8));
        let case = |_| {
            let stmts = self.statement(&flow);
            if self.one_in(3) { stmts } else { [stmts, vec![Kind::Break.into()]].concat() }
        };
        let blocks = (0..cases.len()).map(case).collect();
        vec![Stmt { kind: Kind::Switch(cases), exprs: vec![value], blocks }]
    }

    fn helper_call(&mut self, flow: &Flow) -> Vec<Stmt> {
        let callable = (0..self.has_barriers.len()).filter(|&helper| flow.converged || !self.has_barriers[helper]);
        let callee = self.rng.choice(callable.collect::<Vec<_>>()).filter(|_| !self.is_exchanging() && !flow.is_hot());
        let Some(callee) = callee else { return Vec::new() };
        let Function { params, result, .. } = &self.program.functions[callee];
        let types: Vec<Type> = params.iter().map(|&param| self.program.variables[param].ty).collect();
        let result = self.single_of(result.expect("helpers have results"));
        let args = types.into_iter().map(|ty| self.value_of(ty, false)).collect();
        vec![Stmt::new(Kind::Call(callee), [vec![self.read(result)], args].concat())]
    }
}
