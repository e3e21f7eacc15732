//! Flattening a program into a list of steps, so that a work-item's whole position is one index.

use std::collections::HashMap;

use super::Undefined;
use super::program::Program;
use super::tree::{Expr, Kind, Stmt};

/// Jumps name a mark, which [`Steps::marks`] turns into an index.
pub enum Step<'a> {
    Atomic(&'a Stmt),
    Assign(&'a Expr, &'a Expr),
    /// Forgets a helper's variables, and sets its parameters.
    Enter(usize, &'a [Expr]),
    Jump(usize),
    JumpUnless(&'a Expr, usize),
    JumpIfEqual(&'a Expr, usize, usize),
    StartLoop(usize),
    NextTrip(usize),
    /// A barrier or a collective function, and the loops around it: those who meet are on the same trip of each.
    Meet(&'a Stmt, Vec<usize>),
    /// The end of a helper that has not returned a value.
    FallOff,
}

#[derive(Default)]
pub struct Steps<'a> {
    pub list: Vec<Step<'a>>,
    pub marks: Vec<Option<usize>>,
}

/// Where the jumps out of a statement lead.
#[derive(Clone, Default)]
struct Exits<'a> {
    on_break: Option<usize>,
    on_continue: Option<usize>,
    on_return: usize,
    result: Option<&'a Expr>,
    loops: Vec<usize>,
}

impl<'a> Steps<'a> {
    /// Calls are expanded in place.
    pub fn new(program: &'a Program) -> Result<Self, Undefined> {
        let mut steps = Self::default();
        steps.function(program, program.kernel(), None, Vec::new())?;
        if steps.marks.contains(&None) { Err(Undefined::Malformed) } else { Ok(steps) }
    }

    fn mark(&mut self) -> usize {
        self.marks.push(None);
        self.marks.len() - 1
    }

    fn place(&mut self, mark: usize) {
        self.marks[mark] = Some(self.list.len());
    }

    fn function(
        &mut self,
        program: &'a Program,
        index: usize,
        result: Option<&'a Expr>,
        loops: Vec<usize>,
    ) -> Result<(), Undefined> {
        let exits = Exits { on_return: self.mark(), result, loops, ..Exits::default() };
        self.block(program, &program.functions[index].body, &exits, &mut HashMap::new())?;
        self.list.extend(result.map(|_| Step::FallOff));
        self.place(exits.on_return);
        Ok(())
    }

    fn block(
        &mut self,
        program: &'a Program,
        block: &'a [Stmt],
        exits: &Exits<'a>,
        labels: &mut HashMap<usize, usize>,
    ) -> Result<(), Undefined> {
        for stmt @ Stmt { kind, exprs, blocks } in block {
            match kind {
                Kind::Assign | Kind::Copy => self.list.push(Step::Assign(&exprs[0], &exprs[1])),
                Kind::Atomic(..) | Kind::Retry(_) | Kind::Announce(_) | Kind::Await { .. } => {
                    self.list.push(Step::Atomic(stmt))
                }
                Kind::Ticket { .. } => {
                    self.list.push(Step::Atomic(stmt));
                    self.block(program, &blocks[0], exits, labels)?;
                }
                Kind::Call(callee) => {
                    self.list.push(Step::Enter(*callee, &exprs[1..]));
                    self.function(program, *callee, Some(&exprs[0]), exits.loops.clone())?;
                }
                Kind::If => {
                    let (otherwise, end) = (self.mark(), self.mark());
                    self.list.push(Step::JumpUnless(&exprs[0], otherwise));
                    self.block(program, &blocks[0], exits, labels)?;
                    self.list.push(Step::Jump(end));
                    self.place(otherwise);
                    self.block(program, &blocks[1], exits, labels)?;
                    self.place(end);
                }
                Kind::Loop { tests_first, .. } => {
                    let [test, body, next, end] = [(); 4].map(|()| self.mark());
                    let mut inner = Exits { on_break: Some(end), on_continue: Some(next), ..exits.clone() };
                    inner.loops.push(test);
                    self.list.extend([Step::StartLoop(test), Step::Jump(if *tests_first { test } else { body })]);
                    self.place(test);
                    self.list.push(Step::JumpUnless(&exprs[0], end));
                    self.place(body);
                    self.block(program, &blocks[0], &inner, labels)?;
                    self.place(next);
                    self.list.extend([Step::Assign(&exprs[1], &exprs[2]), Step::NextTrip(test), Step::Jump(test)]);
                    self.place(end);
                }
                Kind::Switch(cases) => {
                    let (starts, end) = (cases.iter().map(|_| self.mark()).collect::<Vec<_>>(), self.mark());
                    let tests = cases.iter().zip(&starts);
                    self.list.extend(tests.filter_map(|(case, &to)| Some(Step::JumpIfEqual(&exprs[0], (*case)?, to))));
                    self.list.push(Step::Jump(cases.iter().position(Option::is_none).map_or(end, |case| starts[case])));
                    for (&start, block) in starts.iter().zip(blocks) {
                        self.place(start);
                        self.block(program, block, &Exits { on_break: Some(end), ..exits.clone() }, labels)?;
                    }
                    self.place(end);
                }
                Kind::Label(label) | Kind::Goto(label) => {
                    let mark = *labels.entry(*label).or_insert_with(|| self.mark());
                    if matches!(kind, Kind::Label(_)) { self.place(mark) } else { self.list.push(Step::Jump(mark)) }
                }
                Kind::Break => self.list.push(Step::Jump(exits.on_break.ok_or(Undefined::Malformed)?)),
                Kind::Continue => self.list.push(Step::Jump(exits.on_continue.ok_or(Undefined::Malformed)?)),
                Kind::Return => {
                    self.list.extend(exits.result.map(|result| Step::Assign(result, &exprs[0])));
                    self.list.push(Step::Jump(exits.on_return));
                }
                Kind::Barrier | Kind::Collective(..) => self.list.push(Step::Meet(stmt, exits.loops.clone())),
            }
        }
        Ok(())
    }
}
