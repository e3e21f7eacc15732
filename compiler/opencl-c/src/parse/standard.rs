//! The predeclared type names and enumerators. They lie outside file scope, so a program may declare its own.

use super::Parser;
use super::scope::Meaning;
use crate::names::Name;
use crate::types::{IMAGE_NAMES, Scalar, Type, TypeKind};
use crate::{Revision, Version};

/// The scalar or vector type with a name such as `uint` or `float4`.
pub fn number_named<'a>(name: &str) -> Option<Type<'a>> {
    let (scalar, digits) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let lanes = match digits {
        "" => 1,
        "2" | "3" | "4" | "8" | "16" => digits.parse().ok()?,
        _ => return None,
    };
    Some(Type::vector(Scalar::from_name(scalar).or_else(|| address_sized(name))?, lanes))
}

pub fn address_sized(name: &str) -> Option<Scalar> {
    match name {
        "size_t" | "uintptr_t" => Some(Scalar::ULong),
        "ptrdiff_t" | "intptr_t" => Some(Scalar::Long),
        _ => None,
    }
}

fn type_named<'a>(name: &str, revision: Revision, version: Version) -> Option<Type<'a>> {
    Some(Type::from(match name {
        "cl_mem_fence_flags" | "memory_order" | "memory_scope" => TypeKind::Number(Scalar::UInt, 1),
        "__int128_t" if revision > Revision::First => TypeKind::Number(Scalar::LongLong, 1),
        "__uint128_t" if revision > Revision::First => TypeKind::Number(Scalar::ULongLong, 1),
        "kernel_enqueue_flags_t" | "clk_profiling_info" if version >= Version::V2_0 => TypeKind::Number(Scalar::Int, 1),
        _ if let (true, Ok(opaque)) = (version >= Version::V2_0, name.parse()) => TypeKind::Opaque(opaque),
        "sampler_t" => TypeKind::Sampler,
        "event_t" => TypeKind::Event,
        "atomic_flag" => TypeKind::Atomic(Scalar::Int),
        _ if let Some(base) = name.strip_prefix("atomic_") => {
            TypeKind::Atomic(number_named(base)?.scalar().filter(|scalar| scalar.bytes() >= 4)?)
        }
        _ if let Some(image) = IMAGE_NAMES.iter().find(|image| image.1 == name) => TypeKind::Image(image.0, None),
        _ => return number_named(name),
    }))
}

fn enumerator(name: &str) -> Option<i128> {
    Some(match name.strip_prefix("memory_")? {
        "order_relaxed" | "scope_work_item" => 0,
        "scope_work_group" => 1,
        "order_acquire" | "scope_device" => 2,
        "order_release" | "scope_all_svm_devices" | "scope_all_devices" => 3,
        "order_acq_rel" | "scope_sub_group" => 4,
        "order_seq_cst" => 5,
        _ => return None,
    })
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn standard_meaning(&mut self, name: Name) -> Option<Meaning<'a>> {
        let (text, arena, revision) = (self.text(name), self.arena, self.check.session.options.revision);
        let version = self.check.session.version;
        let look_up = || {
            let meaning = match type_named(text, revision, version) {
                Some(ty) => Meaning::Typedef(Type { alias: Some(name), ..ty }),
                None => Meaning::Enumerator(Scalar::Int, enumerator(text)?),
            };
            Some(&*arena.alloc(meaning))
        };
        self.standard.entry(name).get_or_insert_with(look_up).copied()
    }
}
