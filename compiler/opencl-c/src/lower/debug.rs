//! Describes a function's variables and their types for debuggers.

use oxcl_ir::debug::{Encoding, FunctionInfo, Home, Member, Role, ScopeId, SourceType, SourceVariable, TypeId};
use oxcl_ir::{Op, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::names::Names;
use crate::tree::{Storage, Variable};
use crate::types::{Record, Scalar, Type, TypeKind};

pub struct Describer<'a> {
    pub info: FunctionInfo,
    pub scope: ScopeId,
    types: FxHashMap<SourceType, TypeId>,
    records: FxHashMap<*const Record<'a>, TypeId>,
    /// Those whose members are still to be described. A chain of pointers between records can be of any length.
    pending: Vec<&'a Record<'a>>,
    statics: FxHashSet<&'a str>,
}

impl<'a> Describer<'a> {
    pub fn new(info: FunctionInfo) -> Self {
        let (scope, types, records, pending, statics) = Default::default();
        Self { info, scope, types, records, pending, statics }
    }

    pub fn finish(mut self, names: &Names<'a>) -> FunctionInfo {
        while let Some(record) = self.pending.pop() {
            let text = |name: Option<_>| name.map_or(String::new(), |name| names.text(name).to_owned());
            let members = (record.fields().iter())
                .map(|field| Member {
                    name: text(field.name),
                    ty: self.describe(field.ty, names),
                    offset: field.offset,
                })
                .collect();
            let (name, bytes) = (text(record.tag), record.layout.get().map_or(0, |layout| layout.bytes));
            self.info.types[self.records[&(record as _)]] =
                SourceType::Record { name, is_union: record.is_union, bytes, members };
        }
        self.info
    }

    fn intern(&mut self, ty: SourceType) -> TypeId {
        *self.types.entry(ty).or_insert_with_key(|ty| self.info.types.push(ty.clone()))
    }

    fn number(&mut self, scalar: Scalar) -> TypeId {
        let encoding = match scalar {
            Scalar::Bool => Encoding::Bool,
            _ if scalar.is_float() => Encoding::Float,
            _ if scalar.is_signed() => Encoding::Signed,
            _ => Encoding::Unsigned,
        };
        self.intern(SourceType::Number { name: scalar.name().into(), encoding, bytes: scalar.bytes() })
    }

    fn describe(&mut self, ty: Type<'a>, names: &Names<'a>) -> TypeId {
        let (name, bytes) = (|| ty.name(names), ty.size().unwrap_or(0));
        let described = match ty.kind {
            _ if ty.alias.is_some() => SourceType::Alias(name(), self.describe(Type { alias: None, ..ty }, names)),
            TypeKind::Number(scalar, 1) => return self.number(scalar),
            TypeKind::Number(scalar, lanes) => SourceType::Vector(self.number(scalar), lanes.into()),
            TypeKind::Atomic(scalar) => SourceType::Alias(name(), self.number(scalar)),
            TypeKind::Complex(_) => SourceType::Number { name: name(), encoding: Encoding::Complex, bytes },
            TypeKind::Pointer(&pointee) => SourceType::Pointer(self.describe(pointee, names)),
            TypeKind::Array(array) => SourceType::Array(self.describe(array.element, names), array.length),
            TypeKind::Record(record) => {
                return *self.records.entry(record).or_insert_with(|| {
                    self.pending.push(record);
                    self.info.types.push(SourceType::Void)
                });
            }
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Block(_) => SourceType::Void,
            _ if bytes > 8 => SourceType::Array(self.number(Scalar::ULong), Some(bytes / 8)),
            _ => SourceType::Number { name: name(), encoding: Encoding::Unsigned, bytes },
        };
        self.intern(described)
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    /// A static variable is described once, and does not become part of the program by that.
    pub(super) fn describe_variable(&mut self, variable: &'a Variable<'a>, role: Role) {
        let Some(describer) = &mut self.describer else { return };
        let home = match &variable.storage {
            Storage::Static(stored) if !describer.statics.insert(stored.symbol) => return,
            Storage::Static(stored) => Home::Variable(Symbol::from(stored.symbol)),
            Storage::Automatic(_) => {
                let address = self.variable(variable).value;
                let Op::SlotAddress(slot) = self.ir.function[address].op else { return };
                Home::Slot(slot)
            }
        };
        let names = &self.module.session.names;
        if let Some(describer) = &mut self.describer {
            let (name, ty) = (names.text(variable.name).to_owned(), describer.describe(variable.ty.get(), names));
            describer.info.variables.push(SourceVariable { name, ty, home, role });
        }
    }
}
