//! A function's scopes and variables, and the work-item's ids.

use std::mem::offset_of;
use std::ops;

use gimli::write::{Address, AttributeValue as Value, Expression, Range, RangeList, UnitEntryId};
use oxcl_codegen::Outline;
use oxcl_ir::debug::{Encoding, FunctionInfo, Member, Role, ScopeId, SourceType, TypeId};
use oxcl_passes::abi::WorkItem;
use oxcl_passes::{Place, StepwiseFunction};

use crate::Dwarf;
use crate::types::Types;

/// gimli recurses for each level. The variables of deeper scopes go to the one at this depth.
const DEEPEST_SCOPE: usize = 32;

pub fn describe(
    dwarf: &mut Dwarf,
    entry: UnitEntryId,
    outline: &Outline,
    code: &StepwiseFunction,
    info: &FunctionInfo,
) {
    let mut frame = Expression::new();
    frame.op(gimli::DW_OP_call_frame_cfa);
    frame.op_consts(outline.slot_offset + code.frame_align as i64 - 1);
    frame.op(gimli::DW_OP_plus);
    frame.op_consts(-(code.frame_align as i64));
    frame.op(gimli::DW_OP_and);
    dwarf.set(entry, gimli::DW_AT_frame_base, Value::Exprloc(frame));

    let mut types = info.types.clone();
    let number = types.push(SourceType::Number { name: "size_t".into(), encoding: Encoding::Unsigned, bytes: 8 });
    let triple = types.push(SourceType::Array(number, Some(3)));
    let work_item = types.push(work_item_type(triple));
    let types = Types::describe(dwarf, types.values().as_slice());
    let scopes = describe_scopes(dwarf, entry, outline, info);
    let mut add = |parent, tag, name: &str, ty, location| {
        let variable = dwarf.add(parent, tag, name);
        types.refer(dwarf, variable, ty);
        dwarf.set(variable, gimli::DW_AT_location, Value::Exprloc(location));
        if parent.is_none() {
            dwarf.set(variable, gimli::DW_AT_external, Value::Flag(true));
        }
    };
    for (variable, place) in info.variables.iter().zip(&code.places) {
        let (parent, tag) = match variable.role {
            Role::Parameter => (Some(entry), gimli::DW_TAG_formal_parameter),
            Role::Within(scope) if let Some(scope) = scopes[scope.as_u32() as usize] => {
                (Some(scope), gimli::DW_TAG_variable)
            }
            Role::Within(_) => continue,
            Role::ProgramScope => (None, gimli::DW_TAG_variable),
        };
        place.iter().for_each(|&place| add(parent, tag, &variable.name, variable.ty, location(place)));
    }
    let mut ids = location(Place::Through(code.work_item));
    ids.op_plus_uconst(offset_of!(WorkItem, global_id) as u64);
    add(Some(entry), gimli::DW_TAG_variable, "work_item", work_item, ids);
}

fn work_item_type(triple: TypeId) -> SourceType {
    let ids = [
        ("global_id", offset_of!(WorkItem, global_id)),
        ("local_id", offset_of!(WorkItem, local_id)),
        ("group_id", offset_of!(WorkItem, group_id)),
    ];
    let members =
        ids.map(|(name, offset)| Member { name: name.into(), ty: triple, offset: (offset - ids[0].1) as u64 });
    SourceType::Record { name: String::new(), is_union: false, bytes: members[2].offset + 24, members: members.into() }
}

fn location(place: Place) -> Expression {
    let mut location = Expression::new();
    match place {
        Place::Frame(offset) => location.op_fbreg(offset),
        Place::Through(offset) => {
            location.op_fbreg(offset);
            location.op_deref();
        }
        Place::Fixed(address) => location.op_addr(Address::Constant(address)),
    }
    location
}

/// Gives the entry that takes each scope's variables, if the scope has any code.
fn describe_scopes(
    dwarf: &mut Dwarf,
    function: UnitEntryId,
    outline: &Outline,
    info: &FunctionInfo,
) -> Vec<Option<UnitEntryId>> {
    let index = |scope: ScopeId| scope.as_u32() as usize;
    let mut has_variables = vec![false; info.scopes.len()];
    for variable in &info.variables {
        if let Role::Within(scope) = variable.role {
            has_variables[index(scope)] = true;
        }
    }
    // For each scope, the blocks that hold it, from the outermost.
    let mut paths = Vec::<Vec<usize>>::new();
    for (scope, outer) in &info.scopes {
        let mut path = outer.map_or(Vec::new(), |outer| paths[index(outer)].clone());
        path.extend(
            (outer.is_some() && has_variables[index(scope)] && path.len() < DEEPEST_SCOPE).then_some(index(scope)),
        );
        paths.push(path);
    }
    let mut ranges = vec![Vec::<ops::Range<u32>>::new(); paths.len()];
    let ends = outline.locations.iter().skip(1).map(|&(start, _)| start).chain([outline.code_bytes]);
    for (&(start, location), end) in outline.locations.iter().zip(ends).filter(|(row, end)| row.0 < *end) {
        for &block in &paths[info.scope_at.get(&location).map_or(0, |&scope| index(scope))] {
            let joined = ranges[block].pop_if(|last| last.end == start).map_or(start, |last| last.start);
            ranges[block].push(joined..end);
        }
    }
    let mut entries = Vec::new();
    for (scope, path) in paths.iter().enumerate() {
        let entry_of = |block: Option<&usize>| block.map_or(Some(function), |&block| entries[block]);
        entries.push(if path.last() != Some(&scope) {
            entry_of(path.last())
        } else if ranges[scope].is_empty() {
            None
        } else {
            let block = dwarf.add(entry_of(path.iter().nth_back(1)), gimli::DW_TAG_lexical_block, "");
            let pairs = ranges[scope].iter().map(|it| Range::OffsetPair { begin: it.start.into(), end: it.end.into() });
            let list = dwarf.0.unit.ranges.add(RangeList(pairs.collect()));
            dwarf.set(block, gimli::DW_AT_ranges, Value::RangeListRef(list));
            Some(block)
        });
    }
    entries
}
