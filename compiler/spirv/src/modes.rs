//! Execution modes. Each is honoured, refused, or known to change no result.

use oxcl_ir::SUB_GROUP_SIZES;
use spirv::ExecutionMode;

use crate::Result;
use crate::reader::Instruction;
use crate::translator::Translator;

/// What the modes of one entry point ask for.
#[derive(Clone, Copy, Default)]
pub struct Modes {
    pub size: Option<[u32; 3]>,
    pub sub_groups: Option<u32>,
    sub_group_size: Option<u16>,
    pub is_initializer: bool,
}

impl Modes {
    /// The size that it names, or else the least that gives the count of sub-groups that it names.
    pub fn sub_group_size(self) -> Result<Option<u16>> {
        let (Some(size), Some(count)) = (self.size, self.sub_groups) else { return Ok(self.sub_group_size) };
        let items = size.into_iter().fold(1, u32::saturating_mul);
        let mut allowed = SUB_GROUP_SIZES.into_iter().filter(|&it| self.sub_group_size.is_none_or(|named| named == it));
        let fitting = allowed.find(|&it| items.div_ceil(it.into()) == count);
        fitting.map(Some).ok_or_else(|| format!("a work-group of {size:?} cannot have {count} sub-groups"))
    }

    fn check(self) -> Result<()> {
        match (self.size, self.sub_groups) {
            (Some(size), _) if size.contains(&0) => Err("a work-group size is 0".into()),
            (_, Some(0)) => Err("a work-group cannot have 0 sub-groups".into()),
            _ => Ok(()),
        }
    }
}

impl Translator<'_> {
    pub fn apply_mode(&self, inst: &Instruction<'_>, modes: &mut Modes) -> Result<()> {
        use ExecutionMode::*;
        let number = inst.word(1)?;
        let constant = |id| self.literal(id).map(|bits| bits.try_into().unwrap_or(u32::MAX));
        match (ExecutionMode::from_u32(number), inst.skip(2).words) {
            (Some(LocalSize), &[x, y, z]) => modes.size = Some([x, y, z]),
            (Some(LocalSizeId), &[x, y, z]) => modes.size = Some([constant(x)?, constant(y)?, constant(z)?]),
            _ if self.settings.is_lenient() => {}
            (Some(SubgroupsPerWorkgroup), &[count]) => modes.sub_groups = Some(count),
            (Some(SubgroupsPerWorkgroupId), &[count]) => modes.sub_groups = Some(constant(count)?),
            (Some(SubgroupSize), &[size]) => {
                let known = SUB_GROUP_SIZES.into_iter().find(|&known| size == known.into());
                let refusal = || format!("sub-groups may have {SUB_GROUP_SIZES:?} work-items, not {size}");
                modes.sub_group_size = Some(known.ok_or_else(refusal)?);
            }
            (Some(Initializer), _) => modes.is_initializer = true,
            // All code runs so.
            (Some(DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE), _) => {}
            // The first is read before any function is; the others are hints.
            (Some(ContractionOff | LocalSizeHint | LocalSizeHintId | VecTypeHint), _) => {}
            (Some(mode), _) => return Err(format!("the execution mode {mode:?} is not supported")),
            (None, _) => return Err(format!("the execution mode {number} is unknown")),
        }
        modes.check()
    }
}
