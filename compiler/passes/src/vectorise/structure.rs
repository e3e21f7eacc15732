//! Reads a canonical graph as nested scopes, and finds where lanes wait for one another.
//!
//! A block with several ways in, or that a loop exits to, is a *label*: it runs after the scope of the block that
//! owns it, and edges to it break out of that scope. Any other block runs in place of the one edge to it. Both sides
//! of a divergent branch run, one after the other. So an edge out of the first side cannot jump: its lanes are noted
//! at the label and *wait*, as must those of any edge that would jump past waiting lanes.
//!
//! In `if (id < n) { if (done) goto end; work(); } more(); end:`, the edge to `end` is uniform. But it would pass
//! `more`, where the lanes with `id >= n` are due. So its lanes wait at `end`, and `more` runs without them.
//!
//! Needs: a canonical function.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::loops::Loops;
use oxcl_ir::{Block, Edge, Function, Op, Terminator, Value};
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub(crate) struct Place {
    pub is_label: bool,
    /// The labels that follow this block's own code, in order.
    pub inner_labels: SmallVec<[Block; 2]>,
    /// For a header, the labels that follow its loop, in order.
    pub outer_labels: SmallVec<[Block; 2]>,
    /// Lanes arrive at this label at different times.
    pub waits: bool,
    /// Some lanes that entered this label's scope do not arrive.
    pub loses_lanes: bool,
    /// Some lanes leave the loop that this block heads before others.
    pub loop_loses_lanes: bool,
    /// The block may run with lanes off.
    pub is_partial: bool,
    /// Lanes must meet in it, but some lanes may be waiting to go on elsewhere in a loop that holds it.
    pub may_miss_lanes: bool,
}

pub(crate) struct Structure {
    pub cfg: Cfg,
    pub loops: Loops,
    pub places: SecondaryMap<Block, Place>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Label(Block),
    Loop(Block),
    FirstSide,
}

impl Scope {
    fn has_waiting_lanes(self, places: &SecondaryMap<Block, Place>) -> bool {
        match self {
            Self::Label(label) => places[label].waits,
            other => other == Self::FirstSide,
        }
    }
}

impl Structure {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let mut places = SecondaryMap::<Block, Place>::new();
        for &block in &loops.order[1..] {
            let above = cfg.immediate_dominator(block).unwrap_or(Function::ENTRY);
            let ways_in = cfg.predecessors(block).iter().filter(|&&from| !cfg.is_back_edge(from, block)).count();
            match loops.enclosing(above).take_while(|&around| !loops.contains(around, block)).last() {
                Some(left) => places[loops.all[left].header].outer_labels.push(block),
                None if ways_in > 1 => places[above].inner_labels.push(block),
                None => continue,
            }
            places[block].is_label = true;
        }
        Self { cfg, loops, places }
    }

    /// The edge that does nothing but break out, if `edge` is one or leads straight to one.
    pub fn bare_break<'a>(&self, function: &'a Function, edge: &'a Edge) -> Option<&'a Edge> {
        match &function[edge.to].terminator {
            _ if self.places[edge.to].is_label => Some(edge),
            Terminator::Jump(next) if function[edge.to].insts.is_empty() && edge.args.is_empty() => {
                self.places[next.to].is_label.then_some(next)
            }
            _ => None,
        }
    }

    /// Which side of a divergent branch runs first. A loop's exit does, so that no lanes wait to go round.
    pub fn first_side(&self, function: &Function, edges: &[Edge; 2]) -> usize {
        let urgency = |edge: &Edge| (self.places[edge.to].is_label, self.bare_break(function, edge).is_some());
        usize::from(urgency(&edges[1]) > urgency(&edges[0]))
    }

    /// Works out what follows from these conditions being divergent. Returns whether it learnt anything.
    pub fn propagate(&mut self, function: &Function, is_divergent: &dyn Fn(Value) -> bool) -> bool {
        let mut walk = Walk { structure: self, function, is_divergent, scopes: Vec::new(), changed: false };
        walk.block(Function::ENTRY, false);
        walk.changed
    }
}

pub(crate) fn is_meeting_place(function: &Function, block: Block) -> bool {
    function[block].insts.iter().any(|&value| matches!(function[value].op, Op::Barrier(_) | Op::Converge))
}

struct Walk<'a> {
    structure: &'a mut Structure,
    function: &'a Function,
    is_divergent: &'a dyn Fn(Value) -> bool,
    scopes: Vec<Scope>,
    changed: bool,
}

impl Walk<'_> {
    fn block(&mut self, block: Block, is_partial: bool) {
        let place = self.structure.places[block].clone();
        let is_header = self.structure.loops.headed_by(block).is_some();
        let partial_inside = is_partial || place.loop_loses_lanes;
        self.structure.places[block].is_partial = partial_inside;
        // Lanes that have left this block's own loop may come back to it through an outer one.
        self.scopes.extend(place.outer_labels.iter().rev().map(|&label| Scope::Label(label)));
        let in_loop = self.scopes.iter().skip_while(|scope| !matches!(scope, Scope::Loop(_)));
        let has_waiting_lanes = |scope: &Scope| scope.has_waiting_lanes(&self.structure.places);
        self.structure.places[block].may_miss_lanes =
            is_meeting_place(self.function, block) && in_loop.into_iter().any(has_waiting_lanes);
        self.scopes.extend(is_header.then_some(Scope::Loop(block)));
        self.scopes.extend(place.inner_labels.iter().rev().map(|&label| Scope::Label(label)));
        match &self.function[block].terminator {
            Terminator::Branch(condition, edges) if (self.is_divergent)(*condition) => {
                let first = self.structure.first_side(self.function, edges);
                self.scopes.push(Scope::FirstSide);
                self.edge(block, edges[first].to, true);
                self.scopes.pop();
                self.edge(block, edges[1 - first].to, true);
            }
            // Only an endless loop can still be due then.
            Terminator::Return(_) => self.leave_scopes(None),
            other => other.edges().iter().for_each(|edge| self.edge(block, edge.to, partial_inside)),
        }
        self.labels(&place.inner_labels, partial_inside);
        self.scopes.truncate(self.scopes.len() - usize::from(is_header));
        self.labels(&place.outer_labels, is_partial);
    }

    fn labels(&mut self, labels: &[Block], is_partial: bool) {
        for &label in labels {
            self.scopes.pop();
            self.block(label, is_partial || self.structure.places[label].loses_lanes);
        }
    }

    fn edge(&mut self, from: Block, to: Block, is_partial: bool) {
        match self.structure.places[to].is_label {
            _ if self.structure.cfg.is_back_edge(from, to) => {}
            true => self.leave_scopes(Some(to)),
            false => self.block(to, is_partial),
        }
    }

    /// Breaks out to a label, or out of all scopes.
    fn leave_scopes(&mut self, to: Option<Block>) {
        let places = &mut self.structure.places;
        let passed = || self.scopes.iter().rev().take_while(|&&scope| Some(scope) != to.map(Scope::Label));
        if to.is_some_and(|to| places[to].waits) || passed().any(|scope| scope.has_waiting_lanes(places)) {
            let mut learn = |fact: &mut bool| self.changed |= !std::mem::replace(fact, true);
            to.inspect(|&to| learn(&mut places[to].waits));
            for scope in passed() {
                match *scope {
                    Scope::Label(label) => learn(&mut places[label].loses_lanes),
                    Scope::Loop(header) => learn(&mut places[header].loop_loses_lanes),
                    Scope::FirstSide => {}
                }
            }
        }
    }
}
