//! Describes functions for debuggers, from `OpenCL.DebugInfo.100` or `NonSemantic.Shader.DebugInfo`.
//!
//! What cannot be understood is left out, and never fails a build.

use oxcl_ir::debug::{Encoding, FunctionInfo, Home, Member, Role, ScopeId, SourceType, SourceVariable, TypeId};
use oxcl_ir::{self as ir, Builder, Location, Slot, Space, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Id;
use crate::constants::Constant;
use crate::reader::Instruction;
use crate::translator::Translator;

const BASIC: u32 = 2;
const POINTER: u32 = 3;
const QUALIFIER: u32 = 4;
const ARRAY: u32 = 5;
const VECTOR: u32 = 6;
const TYPEDEF: u32 = 7;
const ENUM: u32 = 9;
const COMPOSITE: u32 = 10;
const MEMBER: u32 = 11;
const INHERITANCE: u32 = 12;
const TEMPLATE: u32 = 14;
const GLOBAL_VARIABLE: u32 = 18;
const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const DISCRIMINATOR: u32 = 22;
const SCOPE: u32 = 23;
const NO_SCOPE: u32 = 24;
const DECLARE: u32 = 28;
const VALUE: u32 = 29;
const SOURCE: u32 = 35;
const FUNCTION_DEFINITION: u32 = 101;
const LINE: u32 = 103;
const NO_LINE: u32 = 104;
const SUBRANGE: u32 = 110;

const SWAP: u64 = 5;
const XDEREF: u64 = 6;
const CONSTU: u64 = 8;

/// Of qualifiers or scopes, which in a damaged module may form a circle.
const LONGEST_CHAIN: usize = 64;

#[derive(Clone, Copy)]
struct Note<'a> {
    kind: u32,
    operands: &'a [u32],
    /// Then each number is the id of a constant.
    is_non_semantic: bool,
}

#[derive(Default)]
pub struct DebugInfo<'a> {
    /// Whether each is non-semantic.
    sets: FxHashMap<Id, bool>,
    notes: FxHashMap<Id, Note<'a>>,
    /// The note of each function, and of each variable.
    functions: FxHashMap<Id, Id>,
    variables: FxHashMap<Symbol, Id>,
    current: Option<Description>,
}

/// Of the function that is being translated.
struct Description {
    info: FunctionInfo,
    note: Option<Id>,
    types: FxHashMap<Id, TypeId>,
    /// Those that have a number but no content yet.
    pending: Vec<(Id, TypeId)>,
    scopes: FxHashMap<Id, ScopeId>,
    scope: ScopeId,
    slots: FxHashMap<Id, Slot>,
    /// The block and the line of the last mark.
    marked: Option<(ir::Block, u32)>,
}

impl<'a> Translator<'a> {
    pub fn import_debug_set(&mut self, id: Id, name: &str) {
        let is_non_semantic = name.starts_with("NonSemantic.Shader.DebugInfo.");
        if self.settings.describes && (is_non_semantic || ["OpenCL.DebugInfo.100", "SPIRV.debug"].contains(&name)) {
            self.debug.sets.insert(id, is_non_semantic);
        }
    }

    /// Takes an `OpExtInst` outside any function.
    pub fn declare_note(&mut self, inst: &Instruction<'a>) -> Option<()> {
        let (id, note) = (*inst.words.get(1)?, self.note(inst)?);
        self.debug.notes.insert(id, note);
        match (note.kind, note.operands) {
            (FUNCTION, operands) if !note.is_non_semantic => self.debug.functions.insert(*operands.get(9)?, id),
            (FUNCTION_DEFINITION, &[described, function]) => self.debug.functions.insert(function, described),
            (GLOBAL_VARIABLE, operands) => match self.constants.get(operands.get(7)?)? {
                (_, Constant::Address(symbol, 0)) => self.debug.variables.insert(symbol.clone(), id),
                _ => None,
            },
            _ => None,
        }
        .map(drop)
    }

    fn note<'i>(&self, inst: &Instruction<'i>) -> Option<Note<'i>> {
        let [_, _, set, kind, operands @ ..] = inst.words else { return None };
        Some(Note { kind: *kind, operands, is_non_semantic: *self.debug.sets.get(set)? })
    }

    fn operand(&self, note: Note, index: usize) -> Option<Note<'a>> {
        self.debug.notes.get(note.operands.get(index)?).copied()
    }

    fn number(&self, note: Note, index: usize) -> Option<u64> {
        if note.is_non_semantic {
            self.constant_operand(note, index)
        } else {
            Some((*note.operands.get(index)?).into())
        }
    }

    fn constant_operand(&self, note: Note, index: usize) -> Option<u64> {
        self.literal(*note.operands.get(index)?).ok()
    }

    fn name_in(&self, note: Note) -> String {
        note.operands.first().map_or(String::new(), |&name| self.annotations.name(name))
    }

    /// From a source at this index, and the line after it.
    fn location_in(&mut self, note: Note, source: usize) -> Option<Location> {
        let file = *self.operand(note, source).filter(|it| it.kind == SOURCE)?.operands.first()?;
        Some(Location { file: self.file(file), line: self.number(note, source + 1)? as u32, column: 0 })
    }

    pub fn begin_description(&mut self, function: Id) {
        self.debug.current = self.settings.describes.then(|| {
            let info = FunctionInfo::new(self.annotations.symbol(function).0.to_string(), Location::default());
            let (note, (types, pending, scopes, scope, slots, marked)) =
                (self.debug.functions.get(&function).copied(), <_>::default());
            Description { info, note, types, pending, scopes, scope, slots, marked }
        });
    }

    /// Comes before each instruction of a function that does something.
    pub fn mark_statement(&mut self) {
        let (Some(current), at) = (&mut self.debug.current, self.ir.location) else { return };
        current.info.scope_at.entry(at).or_insert(current.scope);
        if at.line > 0 && current.marked.replace((self.ir.block, at.line)) != current.marked {
            self.ir.emit(ir::Op::Mark, &[], ir::Type::VOID);
        }
    }

    /// Takes an `OpExtInst` within a function.
    pub fn follow_note(&mut self, inst: &Instruction<'_>) -> Option<()> {
        let (note, mut current) = (self.note(inst)?, self.debug.current.take()?);
        match (note.kind, note.operands) {
            (FUNCTION_DEFINITION, &[described, ..]) => current.note = Some(described),
            (SCOPE, &[scope, ..]) => current.scope = self.source_scope(&mut current, scope, LONGEST_CHAIN),
            (LINE, _) => {
                let column = self.number(note, 3).and_then(|column| column.try_into().ok()).unwrap_or(0);
                self.ir.location = Location { column, ..self.location_in(note, 0).unwrap_or_default() };
            }
            (NO_LINE | NO_SCOPE, _) => self.ir.location = Location::default(),
            (DECLARE | VALUE, _) => _ = self.bind(&mut current, note),
            _ => {}
        }
        self.debug.current = Some(current);
        Some(())
    }

    /// The scopes of a function that has been inlined lie directly in this function's.
    fn source_scope(&self, current: &mut Description, id: Id, depth: usize) -> ScopeId {
        let Some(note) = self.debug.notes.get(&id).filter(|_| depth > 0 && current.note != Some(id)) else {
            return ScopeId::default();
        };
        if let Some(&known) = current.scopes.get(&id) {
            return known;
        }
        let outer = match (note.kind, note.operands) {
            (DISCRIMINATOR, &[_, _, outer]) => return self.source_scope(current, outer, depth - 1),
            (LEXICAL_BLOCK, &[_, _, _, outer, ..]) => self.source_scope(current, outer, depth - 1),
            _ => ScopeId::default(),
        };
        let scope = current.info.scopes.push(Some(outer));
        current.scopes.insert(id, scope);
        scope
    }

    /// A variable that an optimiser has turned into values gets a slot again.
    fn bind(&mut self, current: &mut Description, note: Note) -> Option<()> {
        let (&[id, held, _], variable) = (note.operands, self.operand(note, 0)?) else { return None };
        let (&ty, &parent) = (variable.operands.get(1)?, variable.operands.get(5)?);
        // Clang names an address space with three operations, which leave the address as it is.
        let expression = self.operand(note, 2)?;
        let operations = (0..expression.operands.len()).map(|index| self.number(self.operand(expression, index)?, 0));
        matches!(operations.collect::<Option<Vec<_>>>()?[..], [] | [CONSTU, SWAP, XDEREF]).then_some(())?;
        let held = self.typed(held).ok()?;
        let (address, known) = match (note.kind, current.slots.get(&id).copied()) {
            (DECLARE, known) => (held.value, known),
            _ if self.ty(held.ty).ok()?.is_aggregate() => return None,
            (_, Some(slot)) => (self.ir.emit(ir::Op::SlotAddress(slot), &[], ir::Type::PTR), Some(slot)),
            (_, None) => (self.slot(held.ty).ok()?, None),
        };
        let ir::Op::SlotAddress(slot) = self.ir.function[address].op else { return None };
        if note.kind == VALUE && self.ir.function.slots[slot].bytes == self.ty(held.ty).ok()?.bytes {
            self.store((address, Space::Private.into()), held).ok()?;
        }
        if known.is_none() {
            current.slots.insert(id, slot);
            let is_parameter = variable.operands.len() > 7 && current.note == Some(parent);
            let role = if is_parameter {
                Role::Parameter
            } else {
                Role::Within(self.source_scope(current, parent, LONGEST_CHAIN))
            };
            let (name, ty) = (self.name_in(variable), self.type_id(current, ty));
            current.info.variables.push(SourceVariable { name, ty, home: Home::Slot(slot), role });
        }
        Some(())
    }

    pub fn end_description(&mut self) -> Option<Box<FunctionInfo>> {
        let mut current = self.debug.current.take()?;
        if let Some(&note) = current.note.and_then(|id| self.debug.notes.get(&id)) {
            (current.info.name, current.info.location) =
                (self.name_in(note), self.location_in(note, 2).unwrap_or_default());
        }
        let mut listed = FxHashSet::default();
        for inst in self.ir.function.insts() {
            if let ir::Op::VariableAddress(symbol) = &inst.op
                && let Some(id) = self.debug.variables.get(symbol).filter(|&id| listed.insert(id))
                && let Some((note, (_, variable))) = self.debug.notes.get(id).zip(self.module.variables.get(symbol))
            {
                let role =
                    if variable.space == Space::Local { Role::Within(ScopeId::default()) } else { Role::ProgramScope };
                let (name, ty) = (self.name_in(*note), self.type_id(&mut current, note.operands[1]));
                current.info.variables.push(SourceVariable { name, ty, home: Home::Variable(symbol.clone()), role });
            }
        }
        while let Some((id, ty)) = current.pending.pop() {
            current.info.types[ty] = self.source_type(&mut current, id).unwrap_or(SourceType::Void);
        }
        Some(Box::new(current.info))
    }

    fn type_id(&self, current: &mut Description, id: Id) -> TypeId {
        let underlying = |id: &Id| match self.debug.notes.get(id)? {
            Note { kind: QUALIFIER | TEMPLATE, operands, .. } => operands.first().copied(),
            _ => None,
        };
        let id = std::iter::successors(Some(id), underlying).take(LONGEST_CHAIN).last().unwrap_or(id);
        *current
            .types
            .entry(id)
            .or_insert_with(|| current.pending.push_mut((id, current.info.types.push(SourceType::Void))).1)
    }

    fn source_type(&self, current: &mut Description, id: Id) -> Option<SourceType> {
        let note = *self.debug.notes.get(&id)?;
        let bytes = |note, index| self.constant_operand(note, index).map(|bits| bits / 8);
        let name = self.name_in(note);
        Some(match (note.kind, note.operands) {
            (BASIC, _) => {
                let encoding = match self.number(note, 2)? {
                    2 => Encoding::Bool,
                    3 => Encoding::Float,
                    4 | 5 => Encoding::Signed,
                    _ => Encoding::Unsigned,
                };
                SourceType::Number { name, encoding, bytes: bytes(note, 1)? }
            }
            (ENUM, _) => SourceType::Number { name, encoding: Encoding::Signed, bytes: bytes(note, 6)? },
            (POINTER, &[pointee, ..]) => SourceType::Pointer(self.type_id(current, pointee)),
            (TYPEDEF, &[_, named, ..]) => SourceType::Alias(name, self.type_id(current, named)),
            (VECTOR, &[element, _]) => SourceType::Vector(self.type_id(current, element), self.number(note, 1)?),
            (ARRAY, &[element, ref lengths @ ..]) => {
                let length = |index| match self.operand(note, index) {
                    Some(range) if range.kind == SUBRANGE => self.constant_operand(range, 2),
                    _ => self.constant_operand(note, index),
                };
                // llvm-spirv appends the lower bounds, which are zero.
                let rows = (2..=lengths.len()).rev().filter_map(length).filter(|&length| length > 0);
                let row = rows.fold(self.type_id(current, element), |row, length| {
                    current.info.types.push(SourceType::Array(row, Some(length)))
                });
                SourceType::Array(row, length(1))
            }
            (COMPOSITE, operands) => {
                let member = |index| {
                    let (part, shift) = (self.operand(note, index)?, usize::from(note.is_non_semantic));
                    let (name, ty, offset) = match part.kind {
                        MEMBER => (self.name_in(part), 1, 6 - shift),
                        INHERITANCE => (String::new(), 1 - shift, 2 - shift),
                        _ => return None,
                    };
                    // A static member has no size.
                    bytes(part, offset + 1).filter(|&size| size > 0 || part.kind == INHERITANCE)?;
                    Some(Member {
                        name,
                        ty: self.type_id(current, *part.operands.get(ty)?),
                        offset: bytes(part, offset)?,
                    })
                };
                let members = (9..operands.len()).filter_map(member).collect();
                SourceType::Record {
                    name,
                    is_union: self.number(note, 1)? == 2,
                    bytes: bytes(note, 7).unwrap_or(0),
                    members,
                }
            }
            _ => return None,
        })
    }
}
