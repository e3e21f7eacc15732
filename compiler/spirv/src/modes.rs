//! Execution modes. Each is honoured, refused, or known to change no result.

use oxcl_ir::SUB_GROUP_SIZE;
use spirv::ExecutionMode;

use crate::Result;
use crate::reader::Instruction;
use crate::translator::Translator;

/// What the modes of one entry point ask of its work-groups.
#[derive(Clone, Copy, Default)]
pub struct GroupShape {
    pub size: Option<[u32; 3]>,
    pub sub_groups: Option<u32>,
}

impl GroupShape {
    fn check(self) -> Result<()> {
        let sub_groups_in =
            |size: [u32; 3]| size.into_iter().fold(1, u32::saturating_mul).div_ceil(SUB_GROUP_SIZE.into());
        match (self.size, self.sub_groups) {
            (Some(size), _) if size.contains(&0) => Err("a work-group size is 0".into()),
            (_, Some(0)) => Err("a work-group cannot have 0 sub-groups".into()),
            (Some(size), Some(count)) if sub_groups_in(size) != count => {
                Err(format!("a work-group of {size:?} cannot have {count} sub-groups of {SUB_GROUP_SIZE}"))
            }
            _ => Ok(()),
        }
    }
}

impl Translator<'_> {
    pub fn apply_mode(&self, inst: &Instruction<'_>, shape: &mut GroupShape) -> Result<()> {
        use ExecutionMode::*;
        let number = inst.word(1)?;
        let constant = |id| self.literal(id).map(|bits| bits.try_into().unwrap_or(u32::MAX));
        match (ExecutionMode::from_u32(number), inst.skip(2).words) {
            (Some(LocalSize), &[x, y, z]) => shape.size = Some([x, y, z]),
            (Some(LocalSizeId), &[x, y, z]) => shape.size = Some([constant(x)?, constant(y)?, constant(z)?]),
            _ if self.settings.is_lenient() => {}
            (Some(SubgroupsPerWorkgroup), &[count]) => shape.sub_groups = Some(count),
            (Some(SubgroupsPerWorkgroupId), &[count]) => shape.sub_groups = Some(constant(count)?),
            (Some(SubgroupSize), &[size]) if size != SUB_GROUP_SIZE.into() => {
                return Err(format!("sub-groups have {SUB_GROUP_SIZE} work-items, not {size}"));
            }
            // All code runs so.
            (Some(SubgroupSize | DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE), _) => {}
            // The first is read before any function is; the others are hints.
            (Some(ContractionOff | LocalSizeHint | LocalSizeHintId | VecTypeHint), _) => {}
            (Some(mode), _) => return Err(format!("the execution mode {mode:?} is not supported")),
            (None, _) => return Err(format!("the execution mode {number} is unknown")),
        }
        shape.check()
    }
}
