//! The source's types.

use gimli::write::{AttributeValue as Value, UnitEntryId};
use oxcl_ir::debug::{Encoding, SourceType, TypeId};

use crate::Dwarf;

/// The entry of each type. `void` has none.
pub struct Types(Vec<Option<UnitEntryId>>);

impl Types {
    pub fn describe(dwarf: &mut Dwarf, types: &[SourceType]) -> Self {
        // A type may refer to a later one.
        let entries = Self(types.iter().map(|ty| declare(dwarf, ty)).collect());
        for (ty, entry) in types.iter().zip(&entries.0) {
            entry.iter().for_each(|&entry| entries.define(dwarf, entry, ty, types));
        }
        entries
    }

    pub fn refer(&self, dwarf: &mut Dwarf, entry: UnitEntryId, ty: TypeId) {
        if let Some(ty) = self.0[ty.as_u32() as usize] {
            dwarf.set(entry, gimli::DW_AT_type, Value::UnitRef(ty));
        }
    }

    fn define(&self, dwarf: &mut Dwarf, entry: UnitEntryId, ty: &SourceType, all: &[SourceType]) {
        let size = |dwarf: &mut Dwarf, bytes| dwarf.set(entry, gimli::DW_AT_byte_size, Value::Udata(bytes));
        let array = |dwarf: &mut Dwarf, element, length: Option<u64>| {
            self.refer(dwarf, entry, element);
            let range = dwarf.add(Some(entry), gimli::DW_TAG_subrange_type, "");
            length.into_iter().for_each(|length| dwarf.set(range, gimli::DW_AT_count, Value::Udata(length)));
        };
        match *ty {
            SourceType::Void => {}
            SourceType::Number { encoding, bytes, .. } => {
                let encoding = match encoding {
                    Encoding::Bool => gimli::DW_ATE_boolean,
                    Encoding::Signed => gimli::DW_ATE_signed,
                    Encoding::Unsigned => gimli::DW_ATE_unsigned,
                    Encoding::Float => gimli::DW_ATE_float,
                    Encoding::Complex => gimli::DW_ATE_complex_float,
                };
                dwarf.set(entry, gimli::DW_AT_encoding, Value::Encoding(encoding));
                size(dwarf, bytes);
            }
            SourceType::Pointer(pointee) => {
                self.refer(dwarf, entry, pointee);
                size(dwarf, 8);
            }
            SourceType::Alias(_, named) => self.refer(dwarf, entry, named),
            SourceType::Array(element, length) => array(dwarf, element, length),
            SourceType::Vector(element, lanes) => {
                array(dwarf, element, Some(lanes));
                dwarf.set(entry, gimli::DW_AT_GNU_vector, Value::Flag(true));
                if let (SourceType::Number { bytes, .. }, 3) = (&all[element.as_u32() as usize], lanes) {
                    size(dwarf, bytes.saturating_mul(4));
                }
            }
            SourceType::Record { bytes, ref members, .. } => {
                size(dwarf, bytes);
                for member in members {
                    let field = dwarf.add(Some(entry), gimli::DW_TAG_member, &member.name);
                    self.refer(dwarf, field, member.ty);
                    dwarf.set(field, gimli::DW_AT_data_member_location, Value::Udata(member.offset));
                }
            }
        }
    }
}

fn declare(dwarf: &mut Dwarf, ty: &SourceType) -> Option<UnitEntryId> {
    let (tag, name) = match ty {
        SourceType::Void => return None,
        SourceType::Number { name, .. } => (gimli::DW_TAG_base_type, &**name),
        SourceType::Pointer(_) => (gimli::DW_TAG_pointer_type, ""),
        SourceType::Alias(name, _) => (gimli::DW_TAG_typedef, &**name),
        SourceType::Array(..) | SourceType::Vector(..) => (gimli::DW_TAG_array_type, ""),
        SourceType::Record { name, is_union: true, .. } => (gimli::DW_TAG_union_type, &**name),
        SourceType::Record { name, .. } => (gimli::DW_TAG_structure_type, &**name),
    };
    Some(dwarf.add(None, tag, name))
}
