//! The typing rules of expressions. Each method checks its operands and builds a node, folding constants as it goes.

mod access;
mod bit_int;
mod call;
mod complex;
mod constant;
mod convert;
mod int128;
mod intrinsic;
mod operator;
mod strict;

pub use constant::constant_address;
pub use intrinsic::Intrinsic;

use crate::session::{Result, Session, bail};
use crate::source::Loc;
use crate::tree::{Expr, ExprKind, Node};
use crate::types::{Array, Scalar, Type, TypeKind};
use crate::{Revision, Version, limits};
use oxcl_ir::{Space, eval};

pub struct Checker<'s, 'a> {
    pub session: &'s mut Session<'a>,
    pub library: &'a dyn crate::Library,
    /// The state of `#pragma OPENCL FP_CONTRACT`.
    pub contracts: bool,
}

impl<'a> Checker<'_, 'a> {
    pub fn node(&self, kind: ExprKind<'a>, ty: Type<'a>, loc: Loc) -> Expr<'a> {
        self.session.arena.alloc(Node { kind, ty, loc })
    }

    pub fn list(&self, exprs: &[Expr<'a>]) -> &'a [Expr<'a>] {
        self.session.arena.alloc_slice_copy(exprs)
    }

    /// The low bits of `bits` in every lane.
    pub fn constant(&self, ty: impl Into<Type<'a>>, bits: u64, loc: Loc) -> Expr<'a> {
        let ty = ty.into();
        self.node(ExprKind::Constant(bits & ty.ir().scalar.ones()), ty, loc)
    }

    pub fn float(&self, scalar: Scalar, value: f64, loc: Loc) -> Expr<'a> {
        self.constant(scalar, eval::float_bits(scalar.ir(), value), loc)
    }

    /// Where a pointer points when the source does not say.
    pub fn default_space(&self) -> Space {
        let is_generic = self.session.version >= Version::V2_0 && !self.session.has_private_pointers;
        if is_generic { Space::Generic } else { Space::Private }
    }

    pub fn pointer_to(&self, pointee: Type<'a>) -> Type<'a> {
        let space = pointee.qualifiers.space.unwrap_or(self.default_space());
        TypeKind::Pointer(self.session.arena.alloc(pointee.in_space(space))).into()
    }

    pub fn array_of(&self, element: Type<'a>, length: Option<u64>, loc: Loc) -> Result<Type<'a>> {
        if element.is_handle() {
            bail!(loc, "an array cannot hold {}", self.show(element));
        }
        let stride = self.size_of(element, loc)?;
        if !stride.is_multiple_of(element.align()) && self.session.since(Revision::Second) {
            bail!(loc, "an array cannot hold {}, whose size is no multiple of its alignment", self.show(element));
        }
        if stride.saturating_mul(length.unwrap_or(0)) > limits::OBJECT_BYTES {
            bail!(loc, "the array exceeds the limit of {} bytes", limits::OBJECT_BYTES);
        }
        let array = self.session.arena.alloc(Array { element: element.unqualified(), length });
        Ok(Type::from(TypeKind::Array(array)).qualified(element.qualifiers))
    }

    pub fn size_of(&self, ty: Type<'a>, loc: Loc) -> Result<u64> {
        match ty.size() {
            Some(size) => Ok(size),
            None => bail!(loc, "{} is an incomplete type", self.show(ty)),
        }
    }

    /// A type as messages quote it.
    pub fn show(&self, ty: Type<'a>) -> String {
        format!("'{}'", ty.unqualified().describe(&self.session.names))
    }
}
