//! The rules for declarations that hold only under [another device's language](crate::Options::device).

mod builtin;
mod recursion;

pub use recursion::Calls;

use super::Parser;
use super::declarator::{Declarator, Parameter};
use super::specifier::Specifiers;
use super::standard::address_sized;
use crate::Version;
use crate::names::Name;
use crate::session::Result;
use crate::source::Loc;
use crate::token::Keyword;
use crate::types::{Scalar, Signature, Type, TypeKind};
use oxcl_ir::Space;
use rustc_hash::FxHashSet;

const SUB_GROUPS: &[&str] = &["__opencl_c_subgroups", "cl_khr_subgroups", "cl_intel_subgroups"];

fn innermost_element(ty: Type<'_>) -> Type<'_> {
    std::iter::successors(Some(ty), |ty| ty.element()).last().unwrap_or(ty)
}

impl<'a> Parser<'_, 'a> {
    /// For a keyword among a declaration's specifiers.
    pub(super) fn restrict_keyword(&self, keyword: Keyword, name: Name, loc: Loc) -> Result<()> {
        use Keyword::*;
        let (session, text) = (&self.check.session, || self.text(name));
        match keyword {
            Auto | Register | Atomic | Int128 => session.forbid(format_args!("there is no '{}'", text()), loc),
            Static | Extern => session.require_version(format_args!("'{}'", text()), Version::V1_2, loc),
            _ => Ok(()),
        }
    }

    /// For the name of a type or an enumerator, which matters if the program has not declared it.
    pub(super) fn restrict_name(&mut self, name: Name, loc: Loc) -> Result<()> {
        if !self.check.session.is_strict() || self.ordinary.get(name).is_some() {
            return Ok(());
        }
        let (session, text) = (&self.check.session, self.text(name));
        let what = format_args!("'{text}'");
        let names: &[&str] = match text {
            "__int128_t" | "__uint128_t" => return session.forbid(format_args!("there is no {what}"), loc),
            "memory_order_seq_cst" => &["__opencl_c_atomic_order_seq_cst"],
            "memory_scope_device" => &["__opencl_c_atomic_scope_device"],
            "memory_scope_all_devices" | "memory_scope_all_svm_devices" => &["__opencl_c_atomic_scope_all_devices"],
            "memory_scope_sub_group" => SUB_GROUPS,
            _ if text.starts_with("memory_") => return session.require_version(what, Version::V2_0, loc),
            _ => return Ok(()),
        };
        session.require(what, names, loc)
    }

    /// `space` is where the variable would live, and `ty` is as written.
    pub(super) fn restrict_variable(
        &self,
        specifiers: &Specifiers,
        ty: Type<'a>,
        space: Space,
        loc: Loc,
    ) -> Result<()> {
        let session = &self.check.session;
        if !session.is_strict() {
            return Ok(());
        }
        let element = innermost_element(ty);
        self.check.require_values_of(&[element], loc)?;
        let in_function = self.function.as_ref().filter(|_| specifiers.storage.is_none());
        if self.function.is_some() && specifiers.storage == Some(Keyword::Static) {
            session.require_version("a static variable in a function", Version::V2_0, loc)?;
        }
        let rule = match (space, ty.qualifiers.space) {
            _ if matches!(element.kind, TypeKind::Event) && space != Space::Private => "an event must be private",
            (Space::Global, _) => {
                let what = "a program-scope or static variable outside the constant address space";
                return session.require(what, &["__opencl_c_program_scope_global_variables"], loc);
            }
            (Space::Constant, None) if !ty.is_handle() => {
                "a program-scope or static variable must be in the constant address space"
            }
            (Space::Constant, None) if !ty.qualifiers.is_const => "a program-scope sampler must be const or constant",
            (Space::Constant, _) if in_function.is_some_and(|it| !it.is_kernel || self.ordinary.depth() > 1) => {
                "a function's constant variable must be in the outermost scope of a kernel"
            }
            _ => return Ok(()),
        };
        session.forbid(rule, loc)
    }

    pub(super) fn restrict_function(
        &mut self,
        name: Name,
        signature: &Signature<'a>,
        specifiers: &Specifiers<'a>,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        if !self.check.session.is_strict() {
            return Ok(());
        }
        let is_kernel = specifiers.is_kernel || self.linked.entry(name).kernel.is_some();
        let (session, loc) = (&self.check.session, declarator.loc);
        if self.text(name) == "main" {
            session.forbid("no function can be called 'main'", loc)?;
        } else if matches!(signature.result.kind, TypeKind::Image(..)) {
            session.forbid("a function cannot return an image", loc)?;
        } else if declarator.attributes.kernel.is_some() && !is_kernel {
            session.forbid("only a kernel can have the attributes of a kernel", loc)?;
        }
        self.check.require_values_of(&[signature.result], loc)?;
        for &Parameter { ty, loc, .. } in declarator.parameters {
            self.check.require_values_of(&[ty], loc)?;
            if is_kernel {
                self.restrict_argument_members(ty, loc)?;
            }
        }
        Ok(())
    }

    /// The host cannot know how the device lays these members out.
    fn restrict_argument_members(&self, argument: Type<'a>, loc: Loc) -> Result<()> {
        let session = &self.check.session;
        let (mut holders, mut seen) = (vec![argument], FxHashSet::default());
        while let Some(holder) = holders.pop() {
            let TypeKind::Record(record) = holder.kind else { continue };
            if !seen.insert(std::ptr::from_ref(record)) {
                continue;
            }
            for ty in record.fields().iter().map(|field| innermost_element(field.ty)) {
                let has_device_size = ty.alias.is_some_and(|alias| address_sized(self.text(alias)).is_some());
                if has_device_size || ty.scalar() == Some(Scalar::Bool) {
                    session.forbid(format_args!("a kernel's argument cannot hold a {}", self.check.show(ty)), loc)?;
                } else if ty.pointee().is_some() {
                    session.require_version("a kernel's argument that holds a pointer", Version::V2_0, loc)?;
                }
                self.check.require_values_of(&[ty], loc)?;
                holders.push(ty);
            }
        }
        Ok(())
    }
}
