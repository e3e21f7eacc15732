//! Replaces branches around a little arithmetic by selections, and merges chains of conditions.
//!
//! Only pure instructions run needlessly, and none of those can trap. Loads stay behind their branches.
//!
//! Needs: a canonical function. It needs rebuilding afterwards.

use cranelift_entity::SecondaryMap;
use oxcl_ir::cfg::Cfg;
use oxcl_ir::{BinaryOp, Block, Builder, Cursor, Edge, Function, Op, Terminator, Type, Value};

use crate::analysis::cost;

/// The most that may run needlessly in place of one branch.
const BUDGET: u32 = 14;

/// Returns whether anything changed.
pub(crate) fn convert_ifs(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut edges_to = SecondaryMap::<Block, usize>::new();
    cfg.order.iter().for_each(|&block| edges_to[block] = cfg.predecessors(block).len());
    let out = Cursor::new(std::mem::replace(function, Function::new(&[], Type::VOID)));
    let mut converter = Converter { out, edges_to };
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        converter.out.switch_to(block);
        while converter.merge_sides(block) || (0..2).any(|side| converter.merge_tests(block, side)) {
            changed = true;
        }
    }
    *function = converter.out.function;
    changed
}

struct Converter {
    out: Cursor,
    edges_to: SecondaryMap<Block, usize>,
}

/// The blocks that one side of a branch has to itself, as far as they are cheap and may run needlessly.
struct Side {
    blocks: Vec<Block>,
    cost: u32,
    /// Where it goes on.
    end: Terminator,
}

impl Converter {
    fn side(&self, edge: &Edge) -> Side {
        let function = &self.out.function;
        let mut side = Side { blocks: Vec::new(), cost: 0, end: Terminator::Jump(edge.clone()) };
        while let Terminator::Jump(Edge { to, .. }) = side.end
            && self.edges_to[to] == 1
            && !function[to].cold
            && let Some(cost) = cost::of_speculating(function, to, BUDGET - side.cost)
        {
            side.blocks.push(to);
            side.cost += cost;
            side.end = function[to].terminator.clone();
        }
        side
    }

    /// Moves the side's instructions into the current block.
    fn absorb(&mut self, edge: &Edge, side: &Side) {
        let (function, into) = (&mut self.out.function, self.out.block);
        let mut args = edge.args.clone();
        for &block in &side.blocks {
            let data = std::mem::take(&mut function[block]);
            for (param, arg) in data.params.into_iter().zip(args) {
                // The next rebuild removes this copy.
                let always = function.constant(Type::BOOL, 1);
                (function[param].op, function[param].args) = (Op::Select, [always, arg, arg][..].into());
                function[into].insts.push(param);
            }
            function[into].insts.extend(data.insts);
            args = data.terminator.edges().first().map(|edge| edge.args.clone()).unwrap_or_default();
        }
    }

    fn choose(&mut self, condition: Value, then: &Edge, otherwise: &Edge) -> Edge {
        self.edges_to[then.to] -= 1;
        let pairs = then.args.iter().zip(&otherwise.args);
        Edge {
            to: then.to,
            args: pairs.map(|(&a, &b)| if a == b { a } else { self.out.select(condition, a, b) }).collect(),
        }
    }

    fn selections(&self, a: &Edge, b: &Edge) -> u32 {
        a.args.iter().zip(&b.args).filter(|(a, b)| a != b).count() as u32
    }

    fn merge_sides(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = self.out.function[block].terminator.clone() else { return false };
        let sides = edges.each_ref().map(|edge| self.side(edge));
        let [Terminator::Jump(then), Terminator::Jump(otherwise)] = [&sides[0].end, &sides[1].end] else {
            return false;
        };
        if then.to != otherwise.to || sides[0].cost + sides[1].cost + self.selections(then, otherwise) / 2 > BUDGET {
            return false;
        }
        edges.iter().zip(&sides).for_each(|(edge, side)| self.absorb(edge, side));
        let merged = self.choose(condition, then, otherwise);
        self.out.terminate(Terminator::Jump(merged));
        true
    }

    /// Where side `inner` soon branches again, and one of those ways meets the other side, tests both at once.
    fn merge_tests(&mut self, block: Block, inner: usize) -> bool {
        let Terminator::Branch(first, edges) = self.out.function[block].terminator.clone() else { return false };
        let (near, far) = (self.side(&edges[inner]), self.side(&edges[1 - inner]));
        let (Terminator::Branch(second, inner_edges), Terminator::Jump(shared)) = (&near.end, &far.end) else {
            return false;
        };
        for (meeting, edge) in inner_edges.iter().enumerate() {
            let last = self.side(edge);
            let Terminator::Jump(also_shared) = &last.end else { continue };
            if also_shared.to != shared.to
                || near.cost + far.cost + last.cost + self.selections(shared, also_shared) > BUDGET
            {
                continue;
            }
            self.absorb(&edges[inner], &near);
            self.absorb(&edges[1 - inner], &far);
            self.absorb(edge, &last);
            let entered = if inner == 0 { first } else { self.out.not(first) };
            let passed = if meeting == 1 { *second } else { self.out.not(*second) };
            let both = self.out.binary(BinaryOp::And, entered, passed);
            let merged = self.choose(entered, also_shared, shared);
            self.out.branch(both, inner_edges[1 - meeting].clone(), merged);
            return true;
        }
        false
    }
}
