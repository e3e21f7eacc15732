//! Sub-group operations as shuffles. A lane that is off takes part with the operation's identity.
//!
//! Needs: a gang that holds whole sub-groups, in the order of their linear ids.

use oxcl_ir::{BinaryOp::*, Builder, Cast, Inst, Op, Scalar, Space, Spread, SubGroupOp, Type, Value};

use super::each_lane::identity;
use super::widen::{Mask, Widener};

impl Widener<'_> {
    pub fn sub_group(&mut self, op: SubGroupOp, inst: &Inst, mask: Mask) -> Value {
        let (operand, size) = (self.vector(inst.args[0]), self.sub_group_size);
        let combine = match op {
            SubGroupOp::Shuffle => return self.exchange(operand, inst.args[1]),
            SubGroupOp::Ballot => return self.ballot(operand, mask),
            SubGroupOp::Reduce(combine, _) | SubGroupOp::Scan(combine) | SubGroupOp::ScanExclusive(combine) => combine,
        };
        let (out, lanes) = (&mut self.out, self.lanes);
        let neutral = out.int(out.ty(operand), identity(combine, inst.ty.scalar) as i64);
        let mut running = mask.map_or(operand, |mask| out.select(mask, operand, neutral));
        let earlier = |by: u16| (0..lanes).map(move |lane| if lane % size < by { lanes + lane } else { lane - by });
        let cluster = if let SubGroupOp::Reduce(_, cluster) = op { size.min(cluster.into()) } else { size };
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

    /// Each lane gets its own sub-group's part of the gang's votes.
    fn ballot(&mut self, votes: Value, mask: Mask) -> Value {
        let (lanes, size) = (self.lanes, self.sub_group_size);
        let firsts = self.by_lane(|lane| lane - lane % size);
        let out = &mut self.out;
        let votes = mask.map_or(votes, |mask| out.binary(And, mask, votes));
        let bits = out.emit(Op::MaskBits, &[votes], Type::I64);
        // Narrower lanes take half the registers.
        let scalar = if lanes <= 32 { Scalar::I32 } else { Scalar::I64 };
        let (bits, firsts) = (out.resize(bits, scalar, false), out.resize(firsts, scalar, false));
        let bits = out.splat(bits, lanes);
        let own = out.binary(LShr, bits, firsts);
        let own = out.binary_imm(And, own, (u64::MAX >> (64 - size)) as i64);
        if scalar == Scalar::I64 { own } else { out.cast(Cast::Zext, own, Scalar::I64) }
    }

    fn by_lane(&mut self, number: impl Fn(u16) -> u16) -> Value {
        let numbers: Vec<_> = (0..self.lanes).map(|lane| number(lane).into()).collect();
        self.out.function_mut().constant_lanes(Type::new(Scalar::I32, self.lanes), &numbers)
    }

    fn exchange(&mut self, values: Value, index: Value) -> Value {
        let size = self.sub_group_size;
        let (index, firsts) = (self.vector(index), self.by_lane(|lane| lane - lane % size));
        let (ty, out) = (self.out.ty(values), &mut self.out);
        let within = out.binary_imm(And, index, (size - 1).into());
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
