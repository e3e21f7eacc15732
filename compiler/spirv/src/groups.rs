//! The instructions of work-groups and sub-groups, as the built-in functions of OpenCL C.

use oxcl_ir::{BinaryOp, Builder, Scope, Value};
use oxcl_opencl_c::Argument;
use spirv::{GroupOperation, Op};

use crate::Result;
use crate::translator::{Operation, Translator};

/// The last word of a reduction's or scan's name, and whether it reads integers as signed.
fn combiner(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    let name = match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => "add",
        GroupNonUniformIMul | GroupNonUniformFMul | GroupIMulKHR | GroupFMulKHR => "mul",
        GroupFMin | GroupUMin | GroupSMin | GroupNonUniformFMin | GroupNonUniformUMin | GroupNonUniformSMin => "min",
        GroupFMax | GroupUMax | GroupSMax | GroupNonUniformFMax | GroupNonUniformUMax | GroupNonUniformSMax => "max",
        GroupNonUniformBitwiseAnd | GroupBitwiseAndKHR => "and",
        GroupNonUniformBitwiseOr | GroupBitwiseOrKHR => "or",
        GroupNonUniformBitwiseXor | GroupBitwiseXorKHR => "xor",
        GroupNonUniformLogicalAnd | GroupLogicalAndKHR => "logical_and",
        GroupNonUniformLogicalOr | GroupLogicalOrKHR => "logical_or",
        GroupNonUniformLogicalXor | GroupLogicalXorKHR => "logical_xor",
        _ => return None,
    };
    Some((name, matches!(op, GroupSMin | GroupSMax | GroupNonUniformSMin | GroupNonUniformSMax)))
}

/// The name after `work_group_` or `sub_group_`, and whether the function takes a vector one lane at a time.
fn exchange(it: &Operation<'_>) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match it.op {
        GroupAll => ("all", false),
        GroupAny => ("any", false),
        GroupBroadcast => ("broadcast", true),
        GroupNonUniformElect => ("elect", false),
        GroupNonUniformAll => ("non_uniform_all", false),
        GroupNonUniformAny => ("non_uniform_any", false),
        GroupNonUniformAllEqual => ("non_uniform_all_equal", true),
        GroupNonUniformBroadcast => ("non_uniform_broadcast", true),
        GroupNonUniformBroadcastFirst => ("broadcast_first", true),
        GroupNonUniformBallot => ("ballot", false),
        GroupNonUniformInverseBallot => ("inverse_ballot", false),
        GroupNonUniformBallotBitExtract => ("ballot_bit_extract", false),
        GroupNonUniformBallotFindLSB => ("ballot_find_lsb", false),
        GroupNonUniformBallotFindMSB => ("ballot_find_msb", false),
        GroupNonUniformShuffle => ("shuffle", true),
        GroupNonUniformShuffleXor => ("shuffle_xor", true),
        GroupNonUniformShuffleUp => ("shuffle_up", true),
        GroupNonUniformShuffleDown => ("shuffle_down", true),
        GroupNonUniformRotateKHR if it.operands.words.len() > 3 => ("clustered_rotate", true),
        GroupNonUniformRotateKHR => ("rotate", true),
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn group(&mut self, it: &Operation<'_>) -> Result<Option<Value>> {
        use GroupOperation::*;
        let operation = it.operands.word(1).ok().and_then(GroupOperation::from_u32);
        let unknown = || Err("the group operation is not supported".to_owned());
        let (name, skipped, signed, by_lanes) = if let Some((combiner, signed)) = combiner(it.op) {
            let non_uniform = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
            let is_uniform = !non_uniform.contains(&(it.op as u32));
            let prefix = if is_uniform { "" } else { "non_uniform_" };
            let name = match operation {
                Some(Reduce) => format!("{prefix}reduce_{combiner}"),
                Some(InclusiveScan) => format!("{prefix}scan_inclusive_{combiner}"),
                Some(ExclusiveScan) => format!("{prefix}scan_exclusive_{combiner}"),
                Some(ClusteredReduce) => format!("clustered_reduce_{combiner}"),
                _ => return unknown(),
            };
            (name, 2, signed, true)
        } else if let Some((name, by_lanes)) = exchange(it) {
            (name.into(), 1, false, by_lanes)
        } else if it.op == Op::GroupNonUniformBallotBitCount {
            let name = match operation {
                Some(Reduce) => "ballot_bit_count",
                Some(InclusiveScan) => "ballot_inclusive_scan",
                Some(ExclusiveScan) => "ballot_exclusive_scan",
                _ => return unknown(),
            };
            (name.into(), 2, false, false)
        } else if it.op == Op::GroupAsyncCopy && self.scope(it.operands.word(0)?)? == Scope::WorkGroup {
            return self.builtin_on("async_work_group_strided_copy", it.operands.skip(1).words, false).map(Some);
        } else {
            return Ok(None);
        };
        let group = if self.scope(it.operands.word(0)?)? == Scope::WorkGroup { "work_group" } else { "sub_group" };
        let (name, ids) = (format!("{group}_{name}"), it.operands.skip(skipped).words);
        let result = match ids {
            [data, rest @ ..] if by_lanes => self.exchange_lanes(it, &name, *data, rest, signed)?,
            _ => self.builtin_on(&name, ids, signed).map(|result| self.conform(result, it.to.scalar))?,
        };
        Ok(Some(if it.op == Op::GroupNonUniformAllEqual { self.ir.fold_lanes(BinaryOp::And, result) } else { result }))
    }

    fn exchange_lanes(
        &mut self,
        it: &Operation<'_>,
        name: &str,
        data: u32,
        rest: &[u32],
        signed: bool,
    ) -> Result<Value> {
        let data = self.argument(data, signed)?;
        let mut arguments = vec![data];
        // A local id of several dimensions is a vector here, and several arguments there.
        for &id in rest {
            let value = self.value(id)?;
            arguments.extend(self.ir.lanes(value).into_iter().map(|lane| Argument::number(lane, false)));
        }
        let mut lanes = self.ir.lanes(data.value);
        for lane in &mut lanes {
            arguments[0].value = *lane;
            *lane = self.builtin(name, &arguments).map(|result| self.conform(result, it.to.scalar))?;
        }
        Ok(self.ir.build(&lanes))
    }
}
