//! The vector overloads that the library's `elementwise` attributes derive from a scalar function.

use super::Parser;
use super::declarator::Declarator;
use super::scope::Meaning;
use crate::names::Name;
use crate::session::{Result, bail};
use crate::tree::{CallForm, Function};
use crate::types::{Signature, Type, TypeKind, VECTOR_LANES};

#[derive(Clone, Default)]
pub struct Elementwise {
    pub mask: bool,
    pub named: bool,
    /// Each entry adds the overloads in which those parameters stay scalar.
    pub scalar_parameters: Vec<Vec<u64>>,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn declare_vector_overloads(
        &mut self,
        name: Name,
        scalar: &'a Function<'a>,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        let Some(elementwise) = &declarator.attributes.elementwise else { return Ok(()) };
        let form = if elementwise.mask { CallForm::PerLaneMask } else { CallForm::PerLane };
        for lanes in VECTOR_LANES {
            let name = if elementwise.named { self.name_with_lanes(name, lanes) } else { name };
            self.declare(name, Meaning::Function, declarator.loc)?;
            for kept in [&Vec::new()].into_iter().chain(&elementwise.scalar_parameters) {
                let Some(signature) = self.widened(scalar.signature, lanes, kept, elementwise.mask) else {
                    bail!(declarator.loc, "an elementwise function works on scalars and pointers to them");
                };
                if !self.linked.entry(name).functions.iter().any(|old| old.signature.same_parameters(signature)) {
                    let function =
                        Function { is_builtin: scalar.is_builtin, ..Function::builtin(scalar.symbol, signature, form) };
                    // A static function that only its vector overloads reach must be lowered all the same.
                    scalar.linkage.set(oxcl_ir::Linkage::Exported);
                    self.add_function(name, self.arena.alloc(function));
                }
            }
        }
        Ok(())
    }

    /// Puts the lane count after the name's second word.
    fn name_with_lanes(&mut self, name: Name, lanes: u8) -> Name {
        let text = self.text(name);
        let (front, back) = text.split_at(text.match_indices('_').nth(1).map_or(text.len(), |(at, _)| at));
        self.intern(&format!("{front}{lanes}{back}"))
    }

    fn widened(&self, scalar: &Signature<'a>, lanes: u8, kept: &[u64], mask: bool) -> Option<&'a Signature<'a>> {
        let vector = |ty: Type<'a>| Some(Type::vector(ty.scalar()?, lanes).qualified(ty.qualifiers));
        let widen = |(index, &ty): (u64, &Type<'a>)| match ty.kind {
            _ if kept.contains(&index) => Some(ty),
            TypeKind::Pointer(pointee) => Some(self.check.pointer_to(vector(*pointee)?)),
            _ => vector(ty),
        };
        let parameters = (0..).zip(scalar.parameters).map(widen).collect::<Option<Vec<_>>>()?;
        let result = if mask { scalar.parameters.first()?.scalar()?.signed_twin().into() } else { scalar.result };
        let parameters = self.arena.alloc_slice_copy(&parameters);
        Some(self.arena.alloc(Signature { result: vector(result)?, parameters, variadic: false }))
    }
}
