//! Makes conversions from floats to integers behave as on a GPU.
//!
//! Out of range, the specification leaves their results to the device. A CPU wraps `(uint)-1.0f`, and programs come to
//! rely on that. GPUs clamp to the range of 32 or 64 bits, and narrow the result afterwards.

use oxcl_builtins::Builtins;
use oxcl_ir::{Builder, Cast, Cursor, Function, Inst, Op, Scalar, Type};
use oxcl_opencl_c::{Argument, call_builtin, number_name};

/// Of a conversion from floats that does not saturate: whether its result is signed, and its suffix for rounding.
fn conversion<'a>(function: &Function, inst: &'a Inst) -> Option<(bool, &'a str)> {
    match &inst.op {
        Op::Cast(cast @ (Cast::FloatToSint | Cast::FloatToUint)) => Some((*cast == Cast::FloatToSint, "")),
        Op::Call(symbol) | Op::CallLanes(symbol) => {
            let name = symbol.strip_prefix("cl.convert_")?.split('.').next()?;
            let is_to_integer = function.ty(inst.args[0]).scalar.is_float() && inst.ty.scalar.is_int();
            let suffix = name.find('_').map_or("", |at| &name[at..]);
            (is_to_integer && !suffix.starts_with("_sat")).then_some((!name.starts_with('u'), suffix))
        }
        _ => None,
    }
}

pub fn saturate_conversions(function: &mut Function) {
    let mut out = Cursor::new(std::mem::replace(function, Function::new(&[], Type::VOID)));
    for block in out.function.blocks.keys() {
        out.switch_to(block);
        for value in std::mem::take(&mut out.function[block].insts) {
            let inst = out.function[value].clone();
            if let Some((is_signed, suffix)) = conversion(&out.function, &inst) {
                let wide = if inst.ty.scalar.bits() < 32 { inst.ty.with_scalar(Scalar::I32) } else { inst.ty };
                let name = format!("convert_{}_sat{suffix}", number_name(wide, is_signed));
                out.location = inst.location;
                // Vectors of lengths that only Clang has stay as they are.
                if let Ok(clamped) = call_builtin(&mut out, &Builtins, &name, &[Argument::number(inst.args[0], true)]) {
                    let op = if wide == inst.ty { Op::Bitcast } else { Op::Cast(Cast::Narrow) };
                    out.function[value] = Inst { op, args: [clamped][..].into(), ..inst };
                }
            }
            out.function[block].insts.push(value);
        }
    }
    *function = out.function;
}
