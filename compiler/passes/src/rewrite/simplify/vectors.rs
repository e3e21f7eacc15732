//! Identities of the operations that move lanes.

use oxcl_ir::{Args, Builder, Op, Type, Value};

use super::Simplifier;

const LONGEST_SOURCE_VECTOR: u16 = 16;
/// It keeps the search for a lane's source from being quadratic.
const MOST_MOVES: usize = 64;

impl Simplifier {
    /// An operation on repeated scalars is done once.
    pub(super) fn lanewise_on_splats(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let is_splat = |&arg: &Value| matches!(self.function[arg].op, Op::Splat | Op::Const(_));
        if !ty.is_vector() || !args.iter().all(is_splat) {
            return None;
        }
        let scalars: Args = args.iter().map(|&arg| self.extract(arg, 0)).collect();
        let once = self.emit(op.clone(), &scalars, ty.element());
        Some(self.splat(once, ty.lanes))
    }

    pub(super) fn simplify_lanes(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        match *op {
            Op::Splat => self.function.as_const(args[0]).map(|bits| self.function.constant(ty, bits)),
            Op::Extract(lane) => self.known_lane(args[0], lane),
            Op::Build => self.simplify_build(args, ty),
            Op::Insert(lane) if self.is_made_of_scalars(args[0]) => {
                let lanes: Args =
                    (0..ty.lanes).map(|i| if i == lane { args[1] } else { self.extract(args[0], i) }).collect();
                Some(self.build(&lanes))
            }
            // Lanes that move from one vector to another make one shuffle.
            Op::Insert(lane) if let Op::Extract(from) = self.function[args[1]].op => {
                let (source, target) = (self.function[args[1]].args[0], &self.function[args[0]]);
                let (vectors, mut picks) = match (&target.op, &target.args[..]) {
                    (Op::Shuffle(picks), &[first, second]) if second == source => ([first, second], picks.to_vec()),
                    _ => ([args[0], source], (0..ty.lanes).collect()),
                };
                picks[usize::from(lane)] = self.ty(vectors[0]).lanes + from;
                Some(self.shuffle(&vectors, picks))
            }
            Op::Shuffle(ref picks) => {
                let sources: Vec<_> = picks.iter().map(|&pick| self.picked(args, pick)).collect();
                let vector = sources[0].0;
                if self.ty(vector) == ty && sources.iter().zip(0..).all(|(&source, lane)| source == (vector, lane)) {
                    return Some(vector);
                }
                if sources.iter().all(|&(other, _)| other == vector)
                    && let Some([scalar]) = self.operands(vector, Op::Splat)
                {
                    return Some(self.splat(scalar, ty.lanes));
                }
                // A long vector is better put together from its repeated parts than lane by lane.
                let is_free = |&(vector, _): &(Value, u16)| {
                    self.function[vector].op.is_const()
                        || (ty.lanes <= LONGEST_SOURCE_VECTOR && self.is_made_of_scalars(vector))
                };
                sources.iter().all(is_free).then(|| {
                    let lanes: Args = sources.iter().map(|&(vector, lane)| self.extract(vector, lane)).collect();
                    self.build(&lanes)
                })
            }
            Op::Any | Op::All if matches!(self.function[args[0]].op, Op::Splat | Op::Const(_)) => {
                Some(self.extract(args[0], 0))
            }
            Op::Any | Op::All => {
                let opposite = self.negated(args[0])?;
                let dual = self.emit(if *op == Op::Any { Op::All } else { Op::Any }, &[opposite], ty);
                Some(self.not(dual))
            }
            _ => None,
        }
    }

    /// A constant choice between vectors of scalars is a vector of the chosen ones.
    pub(super) fn select_known_lanes(&mut self, args: &[Value], ty: Type) -> Option<Value> {
        let Op::ConstLanes(holds) = &self.function[args[0]].op else { return None };
        let are_free = ty.lanes <= LONGEST_SOURCE_VECTOR && args[1..].iter().all(|&side| self.is_made_of_scalars(side));
        let holds = are_free.then(|| holds.clone())?;
        let lanes: Args = (0..ty.lanes).map(|at| self.extract(args[2 - holds[usize::from(at)] as usize], at)).collect();
        Some(self.build(&lanes))
    }

    fn is_made_of_scalars(&self, vector: Value) -> bool {
        matches!(self.function[vector].op, Op::Build | Op::Splat | Op::Const(_) | Op::ConstLanes(_))
    }

    /// The vector and lane that a shuffle's index names.
    fn picked(&self, vectors: &[Value], mut index: u16) -> (Value, u16) {
        let mut rest = vectors;
        while index >= self.ty(rest[0]).lanes {
            index -= self.ty(rest[0]).lanes;
            rest = &rest[1..];
        }
        (rest[0], index)
    }

    /// Follows a lane back through the moves that brought it here.
    fn known_lane(&mut self, moved: Value, mut lane: u16) -> Option<Value> {
        let mut vector = moved;
        for _ in 0..MOST_MOVES {
            if let Some(bits) = self.function.const_lane(vector, lane.into()) {
                return Some(self.function.constant(self.ty(vector).element(), bits));
            }
            let inst = &self.function[vector];
            (vector, lane) = match inst.op {
                Op::Splat => return Some(inst.args[0]),
                Op::Build => return Some(inst.args[usize::from(lane)]),
                Op::Insert(inserted) if inserted == lane => return Some(inst.args[1]),
                Op::Insert(_) => (inst.args[0], lane),
                Op::Shuffle(ref picks) => self.picked(&inst.args, picks[usize::from(lane)]),
                _ => return (vector != moved).then(|| self.extract(vector, lane)),
            };
        }
        None
    }

    fn simplify_build(&mut self, lanes: &[Value], ty: Type) -> Option<Value> {
        if let Some(bits) = lanes.iter().map(|&lane| self.function.as_const(lane)).collect::<Option<Vec<_>>>() {
            return Some(self.function.constant_lanes(ty, &bits));
        }
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return Some(self.splat(lanes[0], ty.lanes));
        }
        let [vector] = self.operands(lanes[0], Op::Extract(0))?;
        let is_in_place = |(&lane, index)| self.operands(lane, Op::Extract(index)) == Some([vector]);
        (self.ty(vector) == ty && lanes.iter().zip(0..).all(is_in_place)).then_some(vector)
    }
}
