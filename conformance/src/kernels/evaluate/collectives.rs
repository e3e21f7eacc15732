//! The functions that the work-items of a sub-group or a work-group call together.

use super::{Item, Machine};
use crate::kernels::Undefined;
use crate::kernels::arithmetic::{fold, identity};
use crate::kernels::tree::{Among, Collective, Expr};
use crate::number::Scalar;

impl Machine<'_> {
    /// `is_there` says which of the group's work-items make the call.
    pub(super) fn collective(
        &mut self,
        items: &mut [Item],
        is_there: &[bool],
        (among, op): (Among, Collective),
        exprs: &[Expr],
    ) -> Result<(), Undefined> {
        let size = if among == Among::WorkGroup { items.len() } else { self.program.sub_group_size };
        for (items, is_there) in items.chunks_mut(size).zip(is_there.chunks(size)) {
            if among != Among::SubGroupNonUniform && is_there.contains(&!is_there[0]) {
                return Err(Undefined::DivergentBarrier);
            }
            let lanes: Vec<usize> = (0..items.len()).filter(|&lane| is_there[lane]).collect();
            let operand = |&lane: &usize| Ok((lane, self.scalar(&mut items[lane], &exprs[1])?));
            let operands = lanes.iter().map(operand).collect::<Result<Vec<_>, _>>()?;
            for lane in lanes {
                let item = &mut items[lane];
                let source = exprs.get(2).map_or(Ok(0), |source| self.scalar(item, source))? as usize;
                let result = result(op, exprs[1].number().scalar, &operands, lane, source);
                self.assign(item, &exprs[0], &[result.ok_or(Undefined::Arithmetic)?])?;
            }
        }
        Ok(())
    }
}

/// For the lane `own`. `operands` are those of the lanes that take part, and a shuffle reads `source`.
fn result(op: Collective, scalar: Scalar, operands: &[(usize, u64)], own: usize, source: usize) -> Option<u64> {
    // Floats may meet in any order, which only the smallest whole numbers are sure to bear.
    let is_exact = |bits: u64| !scalar.is_float() || [1, 2].map(|small| scalar.convert(small)).contains(&bits);
    let reduce = |op, lanes: std::ops::Range<usize>| {
        let mut chosen = operands.iter().filter(|(lane, _)| lanes.contains(lane));
        chosen.try_fold(identity(op, scalar), |total, &(_, bits)| is_exact(bits).then(|| fold(op, scalar, total, bits)))
    };
    let votes = || operands.iter().filter(|&&(_, bits)| bits != 0);
    match op {
        Collective::Reduce(op) => reduce(op, 0..usize::MAX),
        Collective::ScanInclusive(op) => reduce(op, 0..own + 1),
        Collective::ScanExclusive(op) => reduce(op, 0..own),
        Collective::Clustered(op, size) => reduce(op, own / size * size..(own / size + 1) * size),
        Collective::Any => Some((votes().count() > 0).into()),
        Collective::All => Some((votes().count() == operands.len()).into()),
        Collective::Ballot => Some(votes().fold(0, |bits, (lane, _)| bits ^ 1 << (lane % 32))),
        Collective::Shuffle | Collective::Exchange(_) => {
            operands.iter().find(|&&(lane, _)| lane == source).map(|&(_, bits)| bits)
        }
    }
}
