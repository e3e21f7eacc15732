//! What the source says of a function, for debuggers and coverage. No pass keeps it.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Location, Slot, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId);

/// A block of the source. An inner one has a higher number than the one around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);
entity_impl!(ScopeId);

#[derive(Clone, Debug)]
pub struct FunctionInfo {
    pub name: String,
    pub location: Location,
    pub types: PrimaryMap<TypeId, SourceType>,
    /// The scope around each. The first is the function's own, and has none.
    pub scopes: PrimaryMap<ScopeId, Option<ScopeId>>,
    /// The innermost scope of the code at each location.
    pub scope_at: FxHashMap<Location, ScopeId>,
    /// The parameters are in their order.
    pub variables: Vec<SourceVariable>,
}

impl FunctionInfo {
    pub fn new(name: String, location: Location) -> Self {
        let (types, scope_at, variables) = Default::default();
        Self { name, location, types, scopes: [None].into_iter().collect(), scope_at, variables }
    }
}

#[derive(Clone, Debug)]
pub struct SourceVariable {
    pub name: String,
    pub ty: TypeId,
    pub home: Home,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    Slot(Slot),
    Variable(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Parameter,
    Within(ScopeId),
    /// It is declared outside any function, and this one uses it.
    ProgramScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SourceType {
    Void,
    Number {
        name: String,
        encoding: Encoding,
        bytes: u64,
    },
    Pointer(TypeId),
    Alias(String, TypeId),
    Array(TypeId, Option<u64>),
    /// Three lanes take the room of four.
    Vector(TypeId, u64),
    Record {
        name: String,
        is_union: bool,
        bytes: u64,
        members: Vec<Member>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Empty for an anonymous one, whose own members count as the record's.
    pub name: String,
    pub ty: TypeId,
    pub offset: u64,
}
