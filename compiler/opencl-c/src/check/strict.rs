//! The rules for types and operands that hold only under [another device's language](crate::Options::device).

use super::Checker;
use crate::Version;
use crate::device::{DEVICE_ENQUEUE, HALF, IMAGES};
use crate::session::{Result, bail};
use crate::source::Loc;
use crate::types::{Opaque, Scalar, Type, TypeKind};
use oxcl_ir::{ImageAccess, ImageKind};

impl<'a> Checker<'_, 'a> {
    /// For a type that the source names, or that a built-in gives.
    pub fn require_type(&self, ty: Type<'a>, loc: Loc) -> Result<()> {
        let session = &self.session;
        if !session.is_strict() {
            return Ok(());
        }
        let what = &format!("the type {}", self.show(ty));
        if let TypeKind::Number(Scalar::Double, _)
        | TypeKind::Complex(Scalar::Double)
        | TypeKind::Atomic(Scalar::Double) = ty.kind
        {
            session.require(what, &["cl_khr_fp64"], loc)?;
        }
        match ty.kind {
            TypeKind::Number(Scalar::Half, 2..) => session.require(what, &[HALF], loc),
            TypeKind::Number(_, 3) => session.require_version(what, Version::V1_1, loc),
            TypeKind::Atomic(scalar) => {
                session.require_version(what, Version::V2_0, loc)?;
                let extensions = ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"];
                extensions.iter().filter(|_| scalar.bytes() == 8).try_for_each(|it| session.require(what, &[it], loc))
            }
            TypeKind::Sampler => session.require(what, &[IMAGES], loc),
            TypeKind::Image(kind, access) => self.require_image(what, kind, access, loc),
            TypeKind::Pipe(..) | TypeKind::Opaque(Opaque::Reservation) => {
                session.require(what, &["__opencl_c_pipes"], loc)
            }
            TypeKind::Opaque(_) => session.require(what, &[DEVICE_ENQUEUE], loc),
            _ => Ok(()),
        }
    }

    fn require_image(&self, what: &str, kind: ImageKind, access: Option<ImageAccess>, loc: Loc) -> Result<()> {
        let session = &self.session;
        session.require(what, &[IMAGES], loc)?;
        match kind {
            ImageKind::D2 => Ok(()),
            ImageKind::D3 if matches!(access, None | Some(ImageAccess::Read)) => Ok(()),
            ImageKind::D3 => session.require(what, &["cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"], loc),
            ImageKind::D2Depth | ImageKind::D2ArrayDepth if session.version >= Version::V2_0 => Ok(()),
            ImageKind::D2Depth | ImageKind::D2ArrayDepth => session.require(what, &["cl_khr_depth_images"], loc),
            _ => session.require_version(what, Version::V1_2, loc),
        }
    }

    /// For the types of values and variables. Any device lets a pointer point to `half`.
    #[inline]
    pub fn require_values_of(&self, types: &[Type<'a>], loc: Loc) -> Result<()> {
        let session = &self.session;
        if session.is_strict() && types.iter().any(|ty| ty.scalar() == Some(Scalar::Half)) {
            session.require("a value of type 'half'", &[HALF], loc)?;
            if !session.enables_half {
                bail!(loc, "a value of type 'half' needs '#pragma OPENCL EXTENSION {HALF} : enable'");
            }
        }
        Ok(())
    }

    /// For the operands of the usual arithmetic conversions.
    #[inline]
    pub(super) fn check_ranks(&self, left: Type<'a>, right: Type<'a>, loc: Loc) -> Result<()> {
        match (left.number(), right.number()) {
            (Some((scalar, 1)), Some((element, lanes @ 2..))) | (Some((element, lanes @ 2..)), Some((scalar, 1)))
                if scalar > element =>
            {
                let (scalar, element) = (scalar.name(), element.name());
                let rule = format_args!("a scalar of type '{scalar}' ranks too high to meet '{element}{lanes}'");
                self.session.forbid(format_args!("{rule}; cast it to '{element}'"), loc)
            }
            _ => Ok(()),
        }
    }
}
