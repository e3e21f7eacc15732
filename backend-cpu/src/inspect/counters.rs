//! Adds the counters of [a coverage map](oxcl_records::coverage) to a program, before any optimisation.
//!
//! A counter takes its branch's condition and adds no block, so a kernel is vectorised as it is without it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Block, Builder, Cursor, Function, Inst, Location, Module, Op, Terminator, Type};
use oxcl_records::coverage::{self, Edge, File, Map, Place};
use petgraph::unionfind::UnionFind;

use super::sources;

pub fn instrument(module: &mut Module) -> Map {
    let files = (0..u16::MAX).take(module.files.len()).map(|file| sources::find(module, file));
    let mut map =
        Map { files: files.map(|found| found.map_or_else(File::Text, File::Path)).collect(), ..Map::default() };
    for (symbol, (_, function)) in &mut module.functions {
        let graph = Graph::new(function);
        let Some(mut described) = graph.describe(function, symbol) else { continue };
        let mut out = Cursor::new(std::mem::replace(function, Function::new(&[], Type::VOID)));
        for edge in graph.outside_spanning_tree(&out.function) {
            described.edges[edge].counter = Some(map.counters as u32);
            graph.count(&mut out, edge, map.counters as u32);
            map.counters += 1;
        }
        *function = out.function;
        map.functions.push(described);
    }
    map
}

fn place(location: Location) -> Place {
    (location.file, location.line)
}

/// Its nodes are the positions of the reachable blocks, and one more for the outside.
struct Graph {
    cfg: Cfg,
    edges: Vec<[usize; 2]>,
    /// For each block, the first of its edges.
    first_edges: Vec<usize>,
}

impl Graph {
    fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let outside = cfg.order.len();
        let (mut edges, mut first_edges) = (vec![[outside, 0]], Vec::new());
        for (from, &block) in cfg.order.iter().enumerate() {
            first_edges.push(edges.len());
            edges.extend(function.successors(block).map(|to| [from, cfg.position(to)]));
            edges.extend(function[block].terminator.edges().is_empty().then_some([from, outside]));
        }
        Self { cfg, edges, first_edges }
    }

    /// The tree takes the edges of the deepest loops first, since those would cost most to count.
    fn outside_spanning_tree(&self, function: &Function) -> Vec<usize> {
        let loops = self.cfg.is_reducible().then(|| Loops::new(&self.cfg));
        let depth =
            |node: usize| loops.as_ref().zip(self.cfg.order.get(node)).map_or(0, |(it, &block)| it.depth(block));
        let branches = |node: usize| function.successors(self.cfg.order[node]).count() > 1;
        let mut order = Vec::from_iter(1..self.edges.len());
        order.sort_by_key(|&edge| {
            let [from, to] = self.edges[edge];
            (Reverse(depth(from).min(depth(to))), branches(from))
        });
        let mut tree = UnionFind::new(self.cfg.order.len() + 1);
        tree.union(self.edges[0][0], self.edges[0][1]);
        order.retain(|&edge| !tree.union(self.edges[edge][0], self.edges[edge][1]));
        order
    }

    fn count(&self, out: &mut Cursor, edge: usize, counter: u32) {
        let from = self.edges[edge][0];
        out.block = self.cfg.order[from];
        out.location = last_location(&out.function, out.block);
        let is_taken = match out.function[out.block].terminator {
            Terminator::Branch(condition, _) if edge == self.first_edges[from] => condition,
            Terminator::Branch(condition, _) => out.not(condition),
            _ => out.int(Type::BOOL, 1),
        };
        out.append(Op::Count(counter), &[is_taken], Type::VOID);
    }

    /// `None` for a function that has no source.
    fn describe(&self, function: &Function, symbol: &str) -> Option<coverage::Function> {
        let has_marks = function.insts().any(|inst| inst.op == Op::Mark);
        let mut lines = Vec::new();
        for (node, &block) in self.cfg.order.iter().enumerate() {
            let statements = located_insts(function, block).filter(|inst| !has_marks || inst.op == Op::Mark);
            lines.extend(statements.map(|inst| (place(inst.location), node)));
        }
        lines.dedup();
        let info = function.debug.as_deref().filter(|info| info.location.line > 0);
        Some(coverage::Function {
            name: info.map_or(symbol, |info| &info.name).to_owned(),
            place: info.map(|info| place(info.location)).or(lines.first().map(|line| line.0))?,
            blocks: self.cfg.order.len() + 1,
            edges: self.edges.iter().map(|&[from, to]| Edge { from, to, counter: None }).collect(),
            lines,
            branches: self.branches(function),
        })
    }

    /// In the source's order. The tests that a `switch` has become are one branch again, with an outcome for each target.
    fn branches(&self, function: &Function) -> Vec<(Place, Vec<Vec<usize>>)> {
        let tested = |block: Block| match function[block].terminator {
            Terminator::Branch(condition, _) => Some(condition),
            _ => None,
        };
        let compared = |block| tested(block).map(|it| &function[it]).filter(|it| matches!(it.op, Op::Compare(_)));
        let goes_on_testing = |block: Block| match (self.cfg.predecessors(block), compared(block)) {
            (&[from], Some(test)) if function[block].insts.len() == 1 && function[test.args[1]].op.is_const() => {
                compared(from).is_some_and(|it| (it.location, it.args[0]) == (test.location, test.args[0]))
            }
            _ => false,
        };
        let mut found = Vec::new();
        for &first in self.cfg.order.iter().filter(|&&block| tested(block).is_some() && !goes_on_testing(block)) {
            let (mut tests, mut outcomes, mut is_switch) = (vec![first], BTreeMap::<Block, Vec<usize>>::new(), false);
            while let Some(test) = tests.pop() {
                for (edge, to) in (self.first_edges[self.cfg.position(test)]..).zip(function.successors(test)) {
                    is_switch |= goes_on_testing(to);
                    match function[to].terminator.edges() {
                        _ if goes_on_testing(to) => tests.push(to),
                        // Each run of tests ends in a block of its own that jumps to the default.
                        [default]
                            if is_switch
                                && function[to].insts.is_empty()
                                && to > test
                                && edge != self.first_edges[self.cfg.position(test)] =>
                        {
                            outcomes.entry(default.to).or_default().push(edge);
                        }
                        _ => outcomes.entry(to).or_default().push(edge),
                    }
                }
            }
            let mut outcomes = Vec::from_iter(outcomes);
            // A plain test has its true outcome first.
            outcomes.sort_by_key(|(to, edges)| if is_switch { to.as_u32() as usize } else { edges[0] });
            let location = last_location(function, first);
            found.extend((location.line > 0).then(|| (location, outcomes.into_iter().map(|it| it.1).collect())));
        }
        found.sort_by_key(|(location, _)| (location.file, location.line, location.column));
        found.into_iter().map(|(location, outcomes)| (place(location), outcomes)).collect()
    }
}

/// The addresses of all variables are taken in the entry block, wherever they are declared, so those tell nothing.
fn located_insts(function: &Function, block: Block) -> impl Iterator<Item = &Inst> {
    let insts = function[block].insts.iter().map(|&value| &function[value]);
    insts.filter(|inst| inst.location.line > 0 && !matches!(inst.op, Op::SlotAddress(_)))
}

fn last_location(function: &Function, block: Block) -> Location {
    located_insts(function, block).last().map_or_else(Location::default, |inst| inst.location)
}
