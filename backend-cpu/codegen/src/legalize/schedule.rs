//! Reorders blocks that need more vector registers than there are.
//!
//! The legaliser finishes all pieces of one instruction before the next. That hides latency best, and keeps the most
//! values alive. The alternatives take only some pieces through the block at a time, and a model of the CPU chooses.
//!
//! Needs the instructions of a block in a valid order. Effects keep their order, and a load stays between the same two
//! effects, so nothing need be known about aliases.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{BinaryOp, Block, Function, Inst, Op, UnaryOp, Value};
use smallvec::SmallVec;

/// For the pieces of source values, their first lane.
pub type Strands = SecondaryMap<Value, Option<u16>>;

/// The model's CPU: instructions a cycle, and how far ahead of an unfinished one it can start another.
const WIDTH: u32 = 3;
const WINDOW: usize = 80;
/// In instructions.
const SPILL_COST: u32 = 2;
const RELOAD_COST: u32 = 1;

const NEVER: u32 = u32::MAX;

pub fn schedule(function: &mut Function, strands: &Strands, registers: usize) {
    let mut nodes = SecondaryMap::<Value, Option<(Block, u32)>>::with_capacity(function.values.len());
    let mut escapes = SecondaryMap::<Value, bool>::with_capacity(function.values.len());
    let homes = function.blocks.iter().flat_map(|(block, data)| data.insts.iter().zip(0..).map(move |at| (block, at)));
    homes.for_each(|(block, (&value, index))| nodes[value] = Some((block, index)));
    for (block, data) in &function.blocks {
        let args = data.insts.iter().flat_map(|&value| &function[value].args);
        args.filter(|&&arg| nodes[arg].is_some_and(|(home, _)| home != block)).for_each(|&arg| escapes[arg] = true);
        data.terminator.values().for_each(|value| escapes[value] = true);
    }
    for block in function.blocks.keys() {
        if function[block].cold || function[block].insts.len() <= registers {
            continue;
        }
        let graph = Graph::new(function, block, strands, &escapes);
        let insts = &mut function[block].insts;
        *insts = graph.best_order(registers).into_iter().map(|node| insts[node as usize]).collect();
    }
}

#[derive(Default)]
struct Node {
    operands: SmallVec<[u32; 3]>,
    /// Only instructions with a strand are placed for their own sake; the others wait until they are needed.
    strand: Option<u16>,
    /// For a fused multiply-add, the number of its chain of sums.
    chain: Option<u16>,
    needs_register: bool,
    escapes: bool,
    latency: u32,
    reads: bool,
    has_effect: bool,
}

/// The block's instructions in their first order, followed by the values that it takes from elsewhere.
struct Graph {
    nodes: Vec<Node>,
    length: usize,
}

fn latency(inst: &Inst) -> u32 {
    match inst.op {
        Op::Bitcast => 0,
        Op::Binary(BinaryOp::FDiv) | Op::Unary(UnaryOp::Sqrt) => 12,
        Op::Gather(..) => 25,
        Op::Binary(op) if op.is_float() || op == BinaryOp::Mul => 3,
        Op::Fma | Op::Cast(_) | Op::Load(_) => 4,
        _ => 1,
    }
}

impl Graph {
    fn new(function: &Function, block: Block, strands: &Strands, escapes: &SecondaryMap<Value, bool>) -> Self {
        let insts = &function[block].insts;
        let mut numbers: rustc_hash::FxHashMap<Value, u32> = insts.iter().copied().zip(0..).collect();
        let (mut nodes, mut outside) = (Vec::with_capacity(insts.len()), Vec::new());
        let mut chains = 0..u16::MAX;
        let needs_register = |inst: &Inst| inst.ty.is_vector() || inst.ty.scalar.is_float();
        for &value in insts {
            let inst = &function[value];
            let operands = inst.args.iter().filter(|&&arg| !function[arg].op.is_const()).map(|&arg| {
                *numbers.entry(arg).or_insert_with(|| {
                    outside.push(Node { needs_register: needs_register(&function[arg]), ..Node::default() });
                    (insts.len() + outside.len() - 1) as u32
                })
            });
            let only_fetches = matches!(inst.op, Op::Load(_) | Op::Splat | Op::Shuffle(_) | Op::Cast(_) | Op::Bitcast);
            let operands = operands.collect();
            let chain = (inst.op == Op::Fma).then(|| {
                let earlier = numbers.get(&inst.args[2]).and_then(|&number| nodes.get(number as usize));
                earlier.and_then(|earlier: &Node| earlier.chain).or_else(|| chains.next()).unwrap_or_default()
            });
            nodes.push(Node {
                operands,
                chain,
                strand: strands[value].filter(|_| !only_fetches),
                needs_register: needs_register(inst),
                escapes: escapes[value],
                latency: latency(inst),
                reads: !inst.op.is_pure(),
                has_effect: inst.op.has_effect(),
            });
        }
        nodes.extend(outside);
        Self { nodes, length: insts.len() }
    }

    fn best_order(&self, registers: usize) -> Vec<u32> {
        let mut best: Vec<u32> = (0..self.length as u32).collect();
        let (mut least, mut spills) = self.cost(&best, registers);
        let mut starts: Vec<_> = self.nodes.iter().filter_map(|node| node.strand).collect();
        starts.sort_unstable();
        starts.dedup();
        let mut try_order = |group_of: &dyn Fn(&Node) -> Option<usize>| {
            if spills {
                let order = self.order(group_of);
                let cost;
                (cost, spills) = self.cost(&order, registers);
                if cost < least {
                    (best, least) = (order, cost);
                }
            }
        };
        for together in (0..=starts.len().next_power_of_two().ilog2()).rev() {
            try_order(&|node| node.strand.map(|strand| starts.partition_point(|&start| start < strand) >> together));
        }
        // An unrolled matrix product is little but long chains of sums.
        if 2 * self.nodes.iter().filter(|node| node.chain.is_some()).count() > self.length {
            try_order(&|node| node.chain.map(|chain| usize::from(chain) / (registers / 2)));
        }
        best
    }

    /// Between two effects, one group of strands after the other.
    fn order(&self, group_of: &dyn Fn(&Node) -> Option<usize>) -> Vec<u32> {
        let (mut order, mut placed) = (Vec::with_capacity(self.length), vec![false; self.nodes.len()]);
        placed[self.length..].fill(true);
        let mut stack = Vec::new();
        let mut place = |root: usize| {
            stack.push(root as u32);
            while let Some(&node) = stack.last() {
                let waiting = self.nodes[node as usize].operands.iter().filter(|&&operand| !placed[operand as usize]);
                match waiting.min() {
                    Some(&operand) => stack.push(operand),
                    None if std::mem::replace(&mut placed[node as usize], true) => _ = stack.pop(),
                    None => order.extend(stack.pop()),
                }
            }
        };
        let mut start = 0;
        for region in self.nodes[..self.length].split_inclusive(|node| node.has_effect) {
            let numbered = || region.iter().zip(start..);
            let mut anchors: Vec<_> = numbered().filter_map(|(node, at)| Some((group_of(node)?, at))).collect();
            anchors.sort_unstable();
            anchors.into_iter().for_each(|(_, at)| place(at));
            numbered().filter(|(node, _)| node.reads).for_each(|(_, at)| place(at));
            start += region.len();
        }
        (0..self.length).for_each(place);
        order
    }

    /// The time that the order takes, and whether it spills, if the value that is needed last always gives way.
    fn cost(&self, order: &[u32], registers: usize) -> (u32, bool) {
        let mut next_use: Vec<_> = self.nodes.iter().map(|node| if node.escapes { NEVER - 1 } else { NEVER }).collect();
        let mut later_uses = Vec::with_capacity(2 * order.len());
        for (at, &node) in order.iter().enumerate().rev() {
            for &operand in self.nodes[node as usize].operands.iter().rev() {
                later_uses.push(std::mem::replace(&mut next_use[operand as usize], at as u32));
            }
        }
        let (mut held, mut stored) = (Vec::<u32>::new(), vec![false; self.nodes.len()]);
        let (mut ready, mut retired) = (vec![0; self.nodes.len()], vec![0; order.len()]);
        let (mut clock, mut spills) = (0, false);
        for (at, &number) in order.iter().enumerate() {
            let node = &self.nodes[number as usize];
            for &operand in &node.operands {
                next_use[operand as usize] = later_uses.pop().unwrap_or(NEVER);
                if self.nodes[operand as usize].needs_register && !held.contains(&operand) {
                    held.push(operand);
                    clock += RELOAD_COST * u32::from(stored[operand as usize]);
                }
            }
            held.extend(node.needs_register.then_some(number));
            held.retain(|&value| next_use[value as usize] != NEVER);
            while held.len() > registers {
                let furthest = (0..held.len()).max_by_key(|&index| next_use[held[index] as usize]).unwrap_or(0);
                let is_stored = std::mem::replace(&mut stored[held.swap_remove(furthest) as usize], true);
                clock += SPILL_COST * u32::from(!is_stored);
                spills = true;
            }
            clock = (clock + u32::from(node.latency > 0)).max(at.checked_sub(WINDOW).map_or(0, |old| retired[old]));
            let start = node.operands.iter().map(|&operand| ready[operand as usize]).fold(clock, u32::max);
            ready[number as usize] = start + WIDTH * node.latency;
            retired[at] = start.max(at.checked_sub(1).map_or(0, |last| retired[last]));
        }
        (retired.last().copied().unwrap_or(0), spills)
    }
}
