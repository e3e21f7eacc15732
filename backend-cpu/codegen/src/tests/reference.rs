//! What a function must leave in memory.

use cranelift_entity::SecondaryMap;
use oxcl_ir::{AtomicOp, BinaryOp, Function, Inst, Op, Scalar, Spread, Terminator, Type, Value, eval};

/// `None` stands for a lane or byte that the IR leaves open.
type Lanes = Vec<Option<u64>>;

pub struct Reference<'a> {
    pub function: &'a Function,
    /// The address of the first byte of `memory`.
    pub start: u64,
    pub memory: Vec<Option<u8>>,
    pub values: SecondaryMap<Value, Lanes>,
}

fn to_bytes(lanes: &[Option<u64>], scalar: Scalar) -> Vec<Option<u8>> {
    lanes.iter().flat_map(|lane| (0..scalar.bytes()).map(move |at| lane.map(|bits| (bits >> (8 * at)) as u8))).collect()
}

fn from_bytes(bytes: &[Option<u8>]) -> Option<u64> {
    bytes.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | u64::from((*byte)?)))
}

impl Reference<'_> {
    pub fn run(&mut self, args: &[u64]) {
        let (mut block, mut args) = (Function::ENTRY, args.iter().map(|&arg| vec![Some(arg)]).collect::<Vec<_>>());
        loop {
            let data = &self.function[block];
            data.params.iter().zip(args).for_each(|(&param, arg)| self.values[param] = arg);
            for &value in &data.insts {
                self.values[value] = self.instruction(&self.function[value]);
            }
            let edge = match &data.terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => &edges[usize::from(self.lanes(*condition)[0].unwrap() == 0)],
                _ => return,
            };
            (block, args) = (edge.to, edge.args.iter().map(|&arg| self.lanes(arg)).collect());
        }
    }

    fn lanes(&self, value: Value) -> Lanes {
        if !self.function[value].op.is_const() {
            return self.values[value].clone();
        }
        (0..self.function.ty(value).lanes.into()).map(|lane| self.function.const_lane(value, lane)).collect()
    }

    fn instruction(&mut self, inst: &Inst) -> Lanes {
        let mut args: Vec<Lanes> = inst.args.iter().map(|&arg| self.lanes(arg)).collect();
        let (lanes, to) = (usize::from(inst.ty.lanes), inst.ty.scalar);
        let from = inst.args.first().map_or(to, |&arg| self.function.ty(arg).scalar);
        let ones = |mask: &Lanes| mask.iter().rev().fold(0, |bits: u64, lane| bits << 1 | lane.unwrap());
        match &inst.op {
            Op::Select => (0..lanes).map(|at| args[2 - args[0][at % args[0].len()]? as usize][at]).collect(),
            op if op.is_lanewise() => (0..lanes)
                .map(|at| lane(op, from, to, &args.iter().map(|arg| arg[at]).collect::<Option<Vec<_>>>()?))
                .collect(),
            Op::Bitcast => to_bytes(&args[0], from).chunks(to.bytes() as usize).map(from_bytes).collect(),
            Op::Splat => vec![args[0][0]; lanes],
            Op::Build => args.concat(),
            Op::Extract(at) => vec![args[0][usize::from(*at)]],
            Op::Insert(at) => {
                args[0][usize::from(*at)] = args[1][0];
                args.remove(0)
            }
            Op::Shuffle(picks) => picks.iter().map(|&pick| args.concat()[usize::from(pick)]).collect(),
            Op::MaskBits => vec![Some(ones(&args[0]))],
            Op::Any => vec![Some((ones(&args[0]) != 0).into())],
            Op::All => vec![Some((ones(&args[0]).count_ones() as usize == args[0].len()).into())],
            Op::Atomic(op, _) => self.atomic(*op, self.function.ty(inst.args[inst.args.len() - 1]), inst.ty, &args),
            Op::Fence => Lanes::new(),
            _ => self.access(inst, &args),
        }
    }

    fn cell(&mut self, address: u64, scalar: Scalar) -> &mut [Option<u8>] {
        &mut self.memory[(address - self.start) as usize..][..scalar.bytes() as usize]
    }

    fn access(&mut self, inst: &Inst, args: &[Lanes]) -> Lanes {
        let spread = if let Op::Gather(_, spread) | Op::Scatter(_, spread) = inst.op { Some(spread) } else { None };
        let (first, stores) = (1 + usize::from(spread.is_some()), inst.ty == Type::VOID);
        let ty = if stores { self.function.ty(inst.args[first]) } else { inst.ty };
        let (mask, size) = (args.get(first + usize::from(stores)), u64::from(ty.scalar.bytes()));
        let count = usize::from(ty.lanes / spread.map_or(1, |spread| spread.fields.into()));
        let step_type = spread.map(|_| self.function.ty(inst.args[1]));
        let offset = |item: usize| match (spread, step_type) {
            (Some(Spread { scale, .. }), Some(step)) if step.is_vector() => {
                (step.scalar.signed(args[1][item].unwrap()) as u64).wrapping_mul(scale.into())
            }
            (Some(_), _) => args[1][0].unwrap().wrapping_mul(item as u64),
            _ => size * item as u64,
        };
        (0..usize::from(ty.lanes))
            .map(|lane| {
                let (field, item) = (lane / count, lane % count);
                mask.is_none_or(|mask| mask[item].unwrap() == 1).then_some(())?;
                let cell = self.cell(args[0][0].unwrap().wrapping_add(offset(item)) + field as u64 * size, ty.scalar);
                if stores {
                    cell.copy_from_slice(&to_bytes(&args[first][lane..=lane], ty.scalar));
                }
                from_bytes(cell)
            })
            .collect()
    }

    fn atomic(&mut self, op: AtomicOp, last_operand: Type, result: Type, args: &[Lanes]) -> Lanes {
        let scalar = if op == AtomicOp::Store { last_operand.scalar } else { result.scalar };
        let cell = self.cell(args[0][0].unwrap(), scalar);
        let (old, operand) = (from_bytes(cell).unwrap(), args[args.len() - 1][0].unwrap());
        let new = match op {
            AtomicOp::Load => old,
            AtomicOp::CompareExchange if Some(old) != args[1][0] => old,
            AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange => operand,
            _ => {
                let namesake: BinaryOp = op.to_string().parse().unwrap();
                eval::lane(&Op::Binary(namesake), scalar, scalar, &[old, operand]).unwrap()
            }
        };
        cell.copy_from_slice(&to_bytes(&[Some(new)], scalar));
        vec![Some(old)]
    }
}

fn lane(op: &Op, from: Scalar, to: Scalar, args: &[u64]) -> Option<u64> {
    match op {
        Op::Fma | Op::MulAdd if from == Scalar::F16 => {
            let [a, b, c] = [0, 1, 2].map(|index| eval::float_value(from, args[index]));
            Some(eval::float_bits(to, libm::fma(a, b, c)))
        }
        Op::MulAdd if crate::has_fma() => eval::lane(&Op::Fma, from, to, args),
        Op::MulAdd => {
            let product = eval::lane(&Op::Binary(BinaryOp::FMul), from, to, &args[..2])?;
            eval::lane(&Op::Binary(BinaryOp::FAdd), from, to, &[product, args[2]])
        }
        _ => eval::lane(op, from, to, args),
    }
}
