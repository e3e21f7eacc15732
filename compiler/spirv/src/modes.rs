//! Execution modes. Each is honoured, refused, or known to change no result.

use oxcl_ir::SUB_GROUP_SIZE;
use spirv::ExecutionMode;

use crate::Result;
use crate::reader::Instruction;
use crate::translator::Translator;

/// What the modes of one entry point ask of its work-groups.
#[derive(Clone, Copy, Default)]
pub struct GroupShape {
    size: Option<[u32; 3]>,
    sub_groups: Option<u32>,
}

impl GroupShape {
    /// A number of sub-groups alone is met by a row of that many full ones.
    pub fn required_size(self) -> Result<Option<[u32; 3]>> {
        let Some(count) = self.sub_groups else { return Ok(self.size) };
        let size = self.size.unwrap_or([count.saturating_mul(SUB_GROUP_SIZE.into()), 1, 1]);
        match size.into_iter().fold(1, u32::saturating_mul).div_ceil(SUB_GROUP_SIZE.into()) {
            actual if actual == count && count > 0 => Ok(Some(size)),
            _ => Err(format!("a work-group of {size:?} cannot have {count} sub-groups of {SUB_GROUP_SIZE}")),
        }
    }
}

impl Translator<'_> {
    pub fn apply_mode(&self, inst: &Instruction<'_>, shape: &mut GroupShape) -> Result<()> {
        use ExecutionMode::*;
        let number = inst.word(1)?;
        let mode = ExecutionMode::from_u32(number).ok_or_else(|| format!("the execution mode {number} is unknown"))?;
        let constant = |id| self.literal(id).map(|bits| bits.try_into().unwrap_or(u32::MAX));
        match (mode, inst.skip(2).words) {
            (LocalSize, &[x, y, z]) => shape.size = Some([x, y, z]),
            (LocalSizeId, &[x, y, z]) => shape.size = Some([constant(x)?, constant(y)?, constant(z)?]),
            (SubgroupsPerWorkgroup, &[count]) => shape.sub_groups = Some(count),
            (SubgroupsPerWorkgroupId, &[count]) => shape.sub_groups = Some(constant(count)?),
            (SubgroupSize, &[size]) if size != SUB_GROUP_SIZE.into() => {
                return Err(format!("sub-groups have {SUB_GROUP_SIZE} work-items, not {size}"));
            }
            // All code runs so.
            (SubgroupSize | DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE, _) => {}
            // The first is read before any function is; the others are hints.
            (ContractionOff | LocalSizeHint | LocalSizeHintId | VecTypeHint, _) => {}
            _ => return Err(format!("the execution mode {mode:?} is not supported")),
        }
        if shape.size.is_some_and(|size| size.contains(&0)) { Err("a work-group size is 0".into()) } else { Ok(()) }
    }
}
