//! Names and decorations.

use oxcl_ir::{Linkage, Symbol};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};

use crate::reader::{self, Instruction};
use crate::{Id, Result};

/// What the translator reads. Keeping one of each bounds the work of copying a group's decorations.
const MEANINGFUL: [Decoration; 9] = [
    Decoration::Alignment,
    Decoration::BuiltIn,
    Decoration::CPacked,
    Decoration::FPRoundingMode,
    Decoration::LinkageAttributes,
    Decoration::NoContraction,
    Decoration::SaturatedConversion,
    Decoration::SpecId,
    Decoration::Volatile,
];

#[derive(Clone, Default)]
struct Decorations<'a> {
    operands: [Option<&'a [u32]>; MEANINGFUL.len()],
    /// A bit for each `FunctionParameterAttribute`.
    attributes: u32,
}

#[derive(Default)]
pub struct Annotations<'a> {
    names: FxHashMap<Id, &'a [u32]>,
    decorations: FxHashMap<Id, Decorations<'a>>,
}

impl<'a> Annotations<'a> {
    pub fn new(instructions: &[Instruction<'a>]) -> Result<Self> {
        let mut annotations = Self::default();
        for inst in instructions {
            annotations.add(inst).map_err(|reason| inst.locate(reason))?;
        }
        Ok(annotations)
    }

    fn add(&mut self, inst: &Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Name | Op::String => drop(self.names.insert(inst.word(0)?, inst.skip(1).words)),
            Op::Decorate => {
                let (target, kind) = (self.decorations.entry(inst.word(0)?).or_default(), inst.word(1)?);
                if let Some(index) = MEANINGFUL.iter().position(|&known| known as u32 == kind) {
                    target.operands[index] = Some(inst.skip(2).words);
                } else if kind == Decoration::FuncParamAttr as u32 {
                    target.attributes |= 1u32.checked_shl(inst.word(2)?).unwrap_or(0);
                }
            }
            Op::GroupDecorate => {
                let group = self.decorations.get(&inst.word(0)?).cloned().unwrap_or_default();
                for &id in inst.skip(1).words {
                    let target = self.decorations.entry(id).or_default();
                    target.attributes |= group.attributes;
                    target.operands = std::array::from_fn(|index| target.operands[index].or(group.operands[index]));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// That of an `OpName`, or the text of an `OpString`.
    pub fn name(&self, id: Id) -> String {
        reader::string(self.names.get(&id).copied().unwrap_or_default())
    }

    fn operands(&self, id: Id, kind: Decoration) -> Option<&'a [u32]> {
        self.decorations.get(&id)?.operands[MEANINGFUL.iter().position(|&known| known == kind)?]
    }

    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.operands(id, kind).is_some()
    }

    pub fn literal(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.operands(id, kind)?.first().copied()
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations.get(&id).is_some_and(|it| it.attributes >> attribute as u32 & 1 == 1)
    }

    /// The name of a function or variable, and its linkage unless it is imported.
    pub fn symbol(&self, id: Id) -> (Symbol, Option<Linkage>) {
        let Some((&kind, name)) = self.operands(id, Decoration::LinkageAttributes).and_then(<[_]>::split_last) else {
            return (format!("{}.{id}", self.name(id)).into(), Some(Linkage::Internal));
        };
        let linkage = match LinkageType::from_u32(kind) {
            Some(LinkageType::Import) => None,
            Some(LinkageType::Export) => Some(Linkage::Exported),
            _ => Some(Linkage::Weak),
        };
        (reader::string(name).into(), linkage)
    }
}
