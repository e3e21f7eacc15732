//! The signatures of built-in functions, in a form that outlives a compilation.

mod call;

pub use call::{Argument, ArgumentKind, call_builtin, number_name};

use crate::tree::{CallForm, Function};
use crate::types::{Opaque, Qualifiers, Scalar, Signature, Type, TypeKind};
use bumpalo::Bump;
use oxcl_ir::{ImageAccess, ImageKind, Linkage};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::borrow::Cow;

/// The built-in functions, as the type checker sees them.
pub trait Library: Sync {
    /// Empty if no built-in has this name.
    fn overloads(&self, name: &str) -> Vec<Overload<'_>>;
}

/// The library that the library itself is compiled against.
pub(crate) struct NoLibrary;

impl Library for NoLibrary {
    fn overloads(&self, _: &str) -> Vec<Overload<'_>> {
        Vec::new()
    }
}

/// One way to call a built-in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overload<'a> {
    #[serde(borrow)]
    symbol: Cow<'a, str>,
    form: CallForm,
    result: PlainType,
    parameters: SmallVec<[PlainType; 4]>,
}

impl Overload<'_> {
    pub(crate) fn has_parameters_of(&self, other: &Self) -> bool {
        self.parameters == other.parameters
    }
}

/// A type, or with `pointee` a pointer to it so qualified.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct PlainType {
    base: Base,
    pointee: Option<Qualifiers>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Base {
    Void,
    Number(Scalar, u8),
    Atomic(Scalar),
    Image(ImageKind, Option<ImageAccess>),
    Sampler,
    Event,
    Opaque(Opaque),
    /// Of any packets.
    Pipe(ImageAccess),
}

impl PlainType {
    fn new(ty: Type<'_>) -> Option<Self> {
        let base = match ty.pointee().unwrap_or(ty).kind {
            TypeKind::Void => Base::Void,
            TypeKind::Number(scalar, lanes) => Base::Number(scalar, lanes),
            TypeKind::Atomic(scalar) => Base::Atomic(scalar),
            TypeKind::Image(kind, access) => Base::Image(kind, access),
            TypeKind::Sampler => Base::Sampler,
            TypeKind::Event => Base::Event,
            TypeKind::Opaque(opaque) => Base::Opaque(opaque),
            TypeKind::Pipe(_, access) => Base::Pipe(access),
            _ => return None,
        };
        Some(Self { base, pointee: ty.pointee().map(|pointee| pointee.qualifiers) })
    }

    fn to_type(self, arena: &Bump) -> Type<'_> {
        let base = Type::from(match self.base {
            Base::Void => TypeKind::Void,
            Base::Number(scalar, lanes) => TypeKind::Number(scalar, lanes),
            Base::Atomic(scalar) => TypeKind::Atomic(scalar),
            Base::Image(kind, access) => TypeKind::Image(kind, access),
            Base::Sampler => TypeKind::Sampler,
            Base::Event => TypeKind::Event,
            Base::Opaque(opaque) => TypeKind::Opaque(opaque),
            Base::Pipe(access) => TypeKind::Pipe(arena.alloc(Type::void()), access),
        });
        self.pointee.map_or(base, |qualifiers| TypeKind::Pointer(arena.alloc(base.qualified(qualifiers))).into())
    }
}

impl<'a> Overload<'a> {
    /// `None` if the signature has a struct, an array or a pointer to a pointer.
    pub(crate) fn new(function: &Function<'_>) -> Option<Self> {
        Some(Self {
            symbol: function.symbol.to_owned().into(),
            form: function.form,
            result: PlainType::new(function.signature.result)?,
            parameters: function.signature.parameters.iter().map(|&ty| PlainType::new(ty)).collect::<Option<_>>()?,
        })
    }

    pub(crate) fn into_function(self, arena: &'a Bump) -> &'a Function<'a> {
        let parameters = arena.alloc_slice_fill_iter(self.parameters.iter().map(|ty| ty.to_type(arena)));
        let symbol = match self.symbol {
            Cow::Borrowed(symbol) => symbol,
            Cow::Owned(symbol) => arena.alloc_str(&symbol),
        };
        let signature = arena.alloc(Signature { result: self.result.to_type(arena), parameters, variadic: false });
        arena.alloc(Function::builtin(symbol, signature, self.form))
    }
}

impl<'a> Function<'a> {
    /// A built-in whose code is not this function's own body.
    pub(crate) fn builtin(symbol: &'a str, signature: &'a Signature<'a>, form: CallForm) -> Self {
        let linkage = Linkage::Exported.into();
        Self {
            symbol,
            signature,
            form,
            is_builtin: true,
            overloadable: true,
            linkage,
            body: <_>::default(),
            repeats: None,
        }
    }
}
