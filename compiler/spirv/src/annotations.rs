//! Names and decorations.

use oxcl_ir::{Linkage, Symbol};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op};

use crate::reader::{self, Instruction};
use crate::{Id, Result, intrinsics};

/// What the translator reads. The others that a kernel may have are promises and permissions, which need no action.
/// Keeping one of each bounds the work of copying a group's decorations.
const MEANINGFUL: [Decoration; 12] = [
    Decoration::Alignment,
    Decoration::AlignmentId,
    Decoration::ArrayStride,
    Decoration::BuiltIn,
    Decoration::CPacked,
    Decoration::FPRoundingMode,
    Decoration::LinkageAttributes,
    Decoration::NoContraction,
    Decoration::Offset,
    Decoration::SaturatedConversion,
    Decoration::SpecId,
    Decoration::Volatile,
];

/// Whether units of version 1 pass over this annotation.
fn came_with_version_2(inst: &Instruction<'_>) -> bool {
    let kind = || Decoration::from_u32(*inst.words.get(1)?);
    match inst.op {
        Op::Decorate => matches!(kind(), Some(Decoration::AlignmentId | Decoration::ArrayStride)),
        op => matches!(op, Op::DecorateId | Op::MemberDecorate | Op::GroupMemberDecorate),
    }
}

#[derive(Clone, Default)]
struct Decorations<'a> {
    operands: [Option<&'a [u32]>; MEANINGFUL.len()],
    /// A bit for each `FunctionParameterAttribute`.
    attributes: u32,
}

impl<'a> Decorations<'a> {
    /// The words are a decoration and its operands.
    fn add(&mut self, decoration: Instruction<'a>) -> Result<()> {
        let kind = decoration.word(0)?;
        if let Some(index) = MEANINGFUL.iter().position(|&known| known as u32 == kind) {
            self.operands[index] = Some(decoration.skip(1).words);
        } else if kind == Decoration::FuncParamAttr as u32 {
            self.attributes |= 1u32.checked_shl(decoration.word(1)?).unwrap_or(0);
        }
        Ok(())
    }

    fn join(&mut self, group: &Self) {
        self.attributes |= group.attributes;
        self.operands = std::array::from_fn(|index| self.operands[index].or(group.operands[index]));
    }

    fn get(&self, kind: Decoration) -> Option<&'a [u32]> {
        self.operands[MEANINGFUL.iter().position(|&known| known == kind)?]
    }
}

#[derive(Default)]
pub struct Annotations<'a> {
    names: FxHashMap<Id, &'a [u32]>,
    decorations: FxHashMap<Id, Decorations<'a>>,
    /// By struct and index.
    members: FxHashMap<(Id, u32), Decorations<'a>>,
}

impl<'a> Annotations<'a> {
    pub fn new(instructions: &[Instruction<'a>], is_lenient: bool) -> Result<Self> {
        let mut annotations = Self::default();
        for inst in instructions.iter().filter(|inst| !(is_lenient && came_with_version_2(inst))) {
            annotations.add(inst).map_err(|reason| inst.locate(reason))?;
        }
        Ok(annotations)
    }

    fn add(&mut self, inst: &Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Name | Op::String => drop(self.names.insert(inst.word(0)?, inst.skip(1).words)),
            Op::Decorate | Op::DecorateId => self.decorations.entry(inst.word(0)?).or_default().add(inst.skip(1))?,
            Op::MemberDecorate => self.members.entry((inst.word(0)?, inst.word(1)?)).or_default().add(inst.skip(2))?,
            Op::GroupDecorate => {
                let group = self.decorations.get(&inst.word(0)?).cloned().unwrap_or_default();
                for &id in inst.skip(1).words {
                    self.decorations.entry(id).or_default().join(&group);
                }
            }
            Op::GroupMemberDecorate => {
                let group = self.decorations.get(&inst.word(0)?).cloned().unwrap_or_default();
                for &[id, index] in inst.skip(1).words.as_chunks().0 {
                    self.members.entry((id, index)).or_default().join(&group);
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
        self.decorations.get(&id)?.get(kind)
    }

    /// The operands of a decoration of a struct's member.
    pub fn of_member(&self, id: Id, index: u32, kind: Decoration) -> Option<&'a [u32]> {
        self.members.get(&(id, index))?.get(kind)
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
        let name = reader::string(name);
        let linkage = match LinkageType::from_u32(kind) {
            Some(LinkageType::Import) => None,
            Some(LinkageType::Export) if !intrinsics::is_helper(&name) => Some(Linkage::Exported),
            _ => Some(Linkage::Weak),
        };
        (name.into(), linkage)
    }
}
