//! The version, extension or feature that each built-in function needs.

use super::{Parser, SUB_GROUPS};
use crate::Version;
use crate::device::{DEVICE_ENQUEUE, GENERIC_ADDRESSES};
use crate::session::Result;
use crate::source::Loc;
use crate::tree::{Expr, ExprKind};
use crate::types::{Type, TypeKind};
use oxcl_ir::Space;

const OLD_ATOMICS: [&str; 11] = ["add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"];

fn first_version(name: &str) -> Version {
    match name {
        "get_global_offset" | "async_work_group_strided_copy" | "minmag" | "maxmag" | "shuffle" | "shuffle2" => {
            Version::V1_1
        }
        "popcount" | "printf" => Version::V1_2,
        "ctz" | "get_enqueued_local_size" | "get_global_linear_id" | "get_local_linear_id" | "work_group_barrier" => {
            Version::V2_0
        }
        _ => match name.strip_prefix("atomic_") {
            Some(operation) if OLD_ATOMICS.contains(&operation) => Version::V1_1,
            Some(_) => Version::V2_0,
            None => Version::V1_0,
        },
    }
}

/// Any one of them will do. The functions of pipes and images need no entry, since their arguments' types have one.
fn extensions(name: &str) -> Option<&'static [&'static str]> {
    let starts = |prefix| name.starts_with(prefix);
    Some(match name {
        "to_global" | "to_local" | "to_private" | "get_fence" => &[GENERIC_ADDRESSES],
        "bit_reverse" => &["cl_khr_extended_bit_ops"],
        _ if starts("bitfield_") => &["cl_khr_extended_bit_ops"],
        _ if starts("dot_") => &["cl_khr_integer_dot_product"],
        _ if starts("clock_read_") => &["cl_khr_kernel_clock"],
        _ if starts("get_kernel_") => &[DEVICE_ENQUEUE],
        _ if starts("work_group_") && is_extended_fold(name) => &["cl_khr_work_group_uniform_arithmetic"],
        _ if starts("work_group_") && name != "work_group_barrier" && !name.ends_with("_pipe") => {
            &["__opencl_c_work_group_collective_functions"]
        }
        _ if starts("intel_sub_group_") && name.contains("_uc") => &["cl_intel_subgroups_char"],
        _ if starts("intel_sub_group_") && name.contains("_us") => &["cl_intel_subgroups_short"],
        _ if starts("intel_sub_group_") && name.contains("_ul") => &["cl_intel_subgroups_long"],
        _ if starts("intel_sub_group_") => &["cl_intel_subgroups"],
        _ if starts("get_sub_group_") && name.ends_with("_mask") => &["cl_khr_subgroup_ballot"],
        _ if starts("get_") && name.contains("_sub_group") => SUB_GROUPS,
        _ => sub_group_extensions(name.strip_prefix("sub_group_")?),
    })
}

/// Whether it is a reduction or scan of a whole group, by an operation that the core language lacks.
fn is_extended_fold(name: &str) -> bool {
    (name.contains("group_reduce_") || name.contains("group_scan_"))
        && !["_add", "_min", "_max"].iter().any(|operation| name.ends_with(operation))
}

fn sub_group_extensions(operation: &str) -> &'static [&'static str] {
    match operation {
        "elect" | "non_uniform_all" | "non_uniform_any" | "non_uniform_all_equal" => {
            &["cl_khr_subgroup_non_uniform_vote"]
        }
        "non_uniform_broadcast" | "broadcast_first" => &["cl_khr_subgroup_ballot"],
        "shuffle" | "shuffle_xor" => &["cl_khr_subgroup_shuffle"],
        "shuffle_up" | "shuffle_down" => &["cl_khr_subgroup_shuffle_relative"],
        "rotate" | "clustered_rotate" => &["cl_khr_subgroup_rotate"],
        _ if operation.contains("ballot") => &["cl_khr_subgroup_ballot"],
        _ if operation.starts_with("clustered_") => &["cl_khr_subgroup_clustered_reduce"],
        _ if operation.starts_with("non_uniform_") => &["cl_khr_subgroup_non_uniform_arithmetic"],
        _ => SUB_GROUPS,
    }
}

impl<'a> Parser<'_, 'a> {
    /// `call` has been checked, and may be of any function.
    pub(in crate::parse) fn restrict_call(&mut self, name: &str, call: Expr<'a>, loc: Loc) -> Result<()> {
        let arguments = match call.kind {
            ExprKind::Call(function, _) if !function.is_builtin => {
                self.note_call(function, loc);
                return Ok(());
            }
            // These are the compiler's own, and work on any device.
            _ if name.starts_with("__") => return Ok(()),
            ExprKind::Call(_, arguments) => arguments,
            _ => &[],
        };
        let (session, what) = (&self.check.session, &format!("'{name}'"));
        session.require_version(what, first_version(name), loc)?;
        extensions(name).map_or(Ok(()), |names| session.require(what, names, loc))?;
        self.check.require_type(call.ty, loc)?;
        self.check.require_values_of(&[call.ty], loc)?;
        let Some(first) = arguments.first() else { return Ok(()) };
        match name.split_once('_') {
            Some((family @ ("atom" | "atomic"), operation)) if OLD_ATOMICS.contains(&operation) => {
                self.restrict_old_atomic(family, operation, first, loc)
            }
            Some(("atomic", operation)) if !matches!(operation, "init" | "work_item_fence") => {
                self.restrict_c11_atomic(what, operation, arguments, loc)
            }
            Some(("sub", operation)) => self.restrict_sub_group_operand(what, operation, first.ty, loc),
            None if name == "dot" && !first.ty.ir().scalar.is_float() => {
                session.require("'dot' of integers", &["cl_khr_integer_dot_product"], loc)
            }
            _ => Ok(()),
        }
    }

    fn restrict_sub_group_operand(&self, what: &str, operation: &str, ty: Type<'a>, loc: Loc) -> Result<()> {
        let session = &self.check.session;
        if is_extended_fold(operation) {
            session.forbid(format_args!("there is no {what}"), loc)
        } else if operation == "group_broadcast" && ty.lanes() > 1 {
            session.require(format_args!("{what} of a vector"), &["cl_khr_subgroup_extended_types"], loc)
        } else {
            Ok(())
        }
    }

    fn restrict_old_atomic(&self, family: &str, operation: &str, pointer: Expr<'a>, loc: Loc) -> Result<()> {
        let session = &self.check.session;
        // The library's parameter is generic, so the address space is that of the pointer before its conversion.
        let written = if let ExprKind::Retype(inner) = pointer.kind { inner } else { pointer };
        let (Some(object), what) = (written.ty.pointee(), format_args!("'{family}_{operation}'")) else {
            return Ok(());
        };
        let group = if OLD_ATOMICS[..6].contains(&operation) { "base" } else { "extended" };
        match (family, object.space(), object.size() == Some(8)) {
            (_, Space::Private | Space::Generic, _) if !pointer.is_constant() => {
                session.forbid(format_args!("{what} takes a pointer to global or local memory"), loc)
            }
            ("atomic", _, true) => session.forbid(format_args!("{what} has 32 bits; 'atom_{operation}' has 64"), loc),
            ("atom", _, true) => session.require(what, &[&format!("cl_khr_int64_{group}_atomics")], loc),
            ("atom", space @ (Space::Global | Space::Local), _) => {
                session.require(what, &[&format!("cl_khr_{space}_int32_{group}_atomics")], loc)
            }
            _ => Ok(()),
        }
    }

    fn restrict_c11_atomic(&self, what: &str, operation: &str, arguments: &[Expr<'a>], loc: Loc) -> Result<()> {
        /// `memory_order_acquire`, `memory_order_release` and `memory_order_acq_rel`. A fence may always have them.
        const ACQUIRE_OR_RELEASE: std::ops::RangeInclusive<i128> = 2..=4;
        let session = &self.check.session;
        let (operands, order_count) = match operation.split('_').next() {
            Some("load" | "flag") => (1, 1),
            Some("compare") => (3, 2),
            _ => (2, 1),
        };
        let options = arguments.get(operands..).unwrap_or_default();
        if options.is_empty() {
            session.require(format_args!("{what} with no order"), &["__opencl_c_atomic_order_seq_cst"], loc)?;
        }
        if options.len() <= order_count {
            session.require(format_args!("{what} with no scope"), &["__opencl_c_atomic_scope_device"], loc)?;
        }
        let mut orders = options.iter().take(order_count).filter_map(|order| order.integer_constant());
        if orders.any(|order| ACQUIRE_OR_RELEASE.contains(&order)) {
            session.require(format_args!("{what} with this order"), &["__opencl_c_atomic_order_acq_rel"], loc)?;
        }
        match arguments[0].ty.pointee().map(|object| object.kind) {
            Some(TypeKind::Atomic(scalar)) if scalar.is_float() && operation.starts_with("fetch_") => {
                session.require(format_args!("{what} of a '{}'", scalar.name()), &["cl_ext_float_atomics"], loc)
            }
            _ => Ok(()),
        }
    }
}
