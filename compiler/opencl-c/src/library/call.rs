//! Calls of built-ins, for OpenCL C and for the languages that borrow its library.

use super::{Base, Library, PlainType};
use crate::tree::CallForm;
use crate::types::Scalar;
use oxcl_ir::{self as ir, Builder, Cursor, ImageKind, Op, Space, Symbol, Value};

/// What another language passes to a built-in.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: Value,
    pub kind: ArgumentKind,
    /// Which overload an integer, or a pointer to one, prefers.
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Number,
    Pointer(Space, ir::Type),
    Image(ImageKind),
    Sampler,
    Event,
}

impl Argument {
    pub fn number(value: Value, signed: bool) -> Self {
        Self { value, kind: ArgumentKind::Number, signed }
    }
}

/// The OpenCL C name of a scalar or vector type.
pub fn number_name(ty: ir::Type, signed: bool) -> String {
    let scalar = match ty.scalar {
        ir::Scalar::Void => "void",
        ir::Scalar::Bool => "bool",
        ir::Scalar::I8 => "char",
        ir::Scalar::I16 => "short",
        ir::Scalar::I32 => "int",
        ir::Scalar::I64 => "long",
        ir::Scalar::F16 => "half",
        ir::Scalar::F32 => "float",
        ir::Scalar::F64 => "double",
    };
    let sign = if ty.scalar.is_int() && !signed { "u" } else { "" };
    if ty.is_vector() { format!("{sign}{scalar}{}", ty.lanes) } else { format!("{sign}{scalar}") }
}

impl PlainType {
    /// The type of the value, or of what it points to.
    fn number(self) -> Option<(Scalar, ir::Type)> {
        match self.base {
            Base::Number(scalar, lanes) => Some((scalar, ir::Type::new(scalar.ir(), lanes.into()))),
            Base::Atomic(scalar) => Some((scalar, scalar.ir().into())),
            Base::Opaque(opaque) => Some((Scalar::ULong, ir::Type::I64.with_lanes(opaque.words().into()))),
            Base::Pipe(_) => Some((Scalar::ULong, ir::Type::I64)),
            _ => None,
        }
    }

    fn ir(self) -> ir::Type {
        match (self.pointee, self.base, self.number()) {
            (None, _, Some((_, ty))) => ty,
            (None, Base::Void, _) => ir::Type::VOID,
            (None, Base::Sampler, _) => ir::Type::I32,
            _ => ir::Type::PTR,
        }
    }

    /// How badly an argument fits this parameter. Signs may differ, and a scalar integer may change its size.
    fn misfit(self, argument: &Argument, given: ir::Type) -> Option<u32> {
        let number = |given: ir::Type, may_resize: bool| {
            let (scalar, taken) = self.number()?;
            let sign = u32::from(!scalar.is_float() && scalar.is_signed() != argument.signed);
            let resizes =
                may_resize && taken.scalar.is_int() && !given.scalar.is_float() && taken.lanes * given.lanes == 1;
            match taken.scalar.bits().checked_sub(given.scalar.bits()) {
                _ if taken == given => Some(sign),
                Some(growth) if resizes => Some(growth + sign),
                _ => resizes.then_some(256 + sign),
            }
        };
        match (argument.kind, self.pointee, self.base) {
            (ArgumentKind::Pointer(space, _), Some(taken), _)
                if ![None, Some(Space::Generic), Some(space)].contains(&taken.space) =>
            {
                None
            }
            (ArgumentKind::Pointer(..), Some(_), Base::Void) => Some(0),
            (ArgumentKind::Pointer(_, pointee), Some(_), _) => number(pointee, false),
            (ArgumentKind::Number, None, _) => number(given, true),
            (ArgumentKind::Image(given), None, Base::Image(taken, _)) => (given == taken).then_some(0),
            (ArgumentKind::Sampler, None, Base::Sampler) | (ArgumentKind::Event, None, Base::Event) => Some(0),
            _ => None,
        }
    }
}

/// Calls the overload that fits best.
pub fn call_builtin(
    out: &mut Cursor,
    library: &dyn Library,
    name: &str,
    arguments: &[Argument],
) -> Result<Value, String> {
    let overloads = library.overloads(name);
    let fitting = overloads.iter().filter(|it| it.parameters.len() == arguments.len()).filter_map(|overload| {
        let misfits = overload.parameters.iter().zip(arguments).map(|(ty, it)| ty.misfit(it, out.ty(it.value)));
        Some((misfits.sum::<Option<u32>>()?, overload))
    });
    let Some((_, overload)) = fitting.min_by_key(|&(misfit, _)| misfit) else {
        let describe = |argument: &Argument| match argument.kind {
            ArgumentKind::Number => number_name(out.ty(argument.value), argument.signed),
            ArgumentKind::Pointer(space, ty) => format!("{space} {}*", number_name(ty, argument.signed)),
            kind => format!("{kind:?}"),
        };
        let types: Vec<_> = arguments.iter().map(describe).collect();
        return Err(format!("there is no built-in function '{name}({})'", types.join(", ")));
    };
    let pass = |(ty, argument): (&PlainType, &Argument)| {
        let signed = argument.signed && out.ty(argument.value).scalar != ir::Scalar::Bool;
        (out.resize(argument.value, ty.ir().scalar, signed), ty.pointee.and(ty.number()).map(|(_, ty)| ty))
    };
    let passed: Vec<_> = overload.parameters.iter().zip(arguments).map(pass).collect();
    Ok(overload.form.call(out, overload.symbol.as_ref().into(), passed, overload.result.ir()))
}

impl CallForm {
    /// A pointer argument comes with the type that it points to.
    pub(crate) fn call(
        self,
        out: &mut Cursor,
        symbol: Symbol,
        arguments: impl IntoIterator<Item = (Value, Option<ir::Type>)>,
        ty: ir::Type,
    ) -> Value {
        let pass = |(value, pointee): (Value, Option<ir::Type>)| match pointee {
            Some(vector) if vector.is_vector() && self != Self::Direct => {
                let stride = i64::from(vector.scalar.bytes());
                let addresses: Vec<_> =
                    (0..vector.lanes).map(|lane| out.offset(value, i64::from(lane) * stride)).collect();
                out.build(&addresses)
            }
            _ => value,
        };
        let values: ir::Args = arguments.into_iter().map(pass).collect();
        match self {
            Self::Direct => out.emit(Op::Call(symbol), &values, ty),
            Self::PerLane => out.emit(Op::CallLanes(symbol), &values, ty),
            Self::PerLaneMask => {
                let ones = out.emit(Op::CallLanes(symbol), &values, ty.with_scalar(ir::Scalar::I32));
                let ones = out.resize(ones, ty.scalar, false);
                out.negate(ones)
            }
        }
    }
}
