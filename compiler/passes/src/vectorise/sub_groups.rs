//! Sub-group operations as shuffles. A lane that is off takes part with the operation's identity.
//!
//! Needs: a gang that holds whole sub-groups, in the order of their linear ids.

use oxcl_ir::{BinaryOp::*, Builder, Cast, Inst, Op, SUB_GROUP_SIZE, Scalar, Space, Spread, SubGroupOp, Type, Value};

use super::each_lane::identity;
use super::widen::{Mask, Widener};

impl Widener<'_> {
    pub fn sub_group(&mut self, op: SubGroupOp, inst: &Inst, mask: Mask) -> Value {
        let operand = self.vector(inst.args[0]);
        let (combine, operand) = match op {
            SubGroupOp::Shuffle => return self.exchange(operand, inst.args[1]),
            SubGroupOp::Ballot => {
                let (bits, votes) = (
                    self.by_lane(|lane| 1 << (lane % SUB_GROUP_SIZE)),
                    self.out.cast(Cast::Sext, operand, Scalar::I32),
                );
                (Or, self.out.binary(And, votes, bits))
            }
            SubGroupOp::Reduce(combine, _) | SubGroupOp::Scan(combine) | SubGroupOp::ScanExclusive(combine) => {
                (combine, operand)
            }
        };
        let (out, lanes) = (&mut self.out, self.lanes);
        let neutral = out.int(out.ty(operand), identity(combine, inst.ty.scalar) as i64);
        let mut running = mask.map_or(operand, |mask| out.select(mask, operand, neutral));
        let earlier =
            |by: u16| (0..lanes).map(move |lane| if lane % SUB_GROUP_SIZE < by { lanes + lane } else { lane - by });
        let cluster =
            if let SubGroupOp::Reduce(_, cluster) = op { SUB_GROUP_SIZE.min(cluster.into()) } else { SUB_GROUP_SIZE };
        for distance in (0..cluster.ilog2()).map(|log| 1 << log) {
            let other = match op {
                SubGroupOp::Scan(_) | SubGroupOp::ScanExclusive(_) => {
                    out.shuffle(&[running, neutral], earlier(distance))
                }
                _ => out.shuffle(&[running], (0..lanes).map(|lane| lane ^ distance)),
            };
            running = out.binary(combine, other, running);
        }
        if matches!(op, SubGroupOp::ScanExclusive(_)) { out.shuffle(&[running, neutral], earlier(1)) } else { running }
    }

    fn by_lane(&mut self, number: impl Fn(u16) -> u16) -> Value {
        let numbers: Vec<_> = (0..self.lanes).map(|lane| number(lane).into()).collect();
        self.out.function_mut().constant_lanes(Type::new(Scalar::I32, self.lanes), &numbers)
    }

    fn exchange(&mut self, values: Value, index: Value) -> Value {
        let (index, firsts) = (self.vector(index), self.by_lane(|lane| lane - lane % SUB_GROUP_SIZE));
        let (ty, out) = (self.out.ty(values), &mut self.out);
        let within = out.binary_imm(And, index, (SUB_GROUP_SIZE - 1).into());
        let picks = out.binary(Add, within, firsts);
        let known = (0..self.lanes).map(|lane| out.function().const_lane(picks, lane.into()).map(|pick| pick as u16));
        if let Some(picks) = known.collect::<Option<Vec<_>>>() {
            return out.shuffle(&[values], picks);
        }
        let (array, private) = (out.add_slot(ty.bytes().into(), 64), Space::Private.into());
        out.store(private, array, values);
        out.emit(Op::Gather(private, Spread { scale: ty.scalar.bytes() as u8, fields: 1 }), &[array, picks], ty)
    }
}
