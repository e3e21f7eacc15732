//! The text form. `Display` prints the reachable blocks in reverse postorder, and `FromStr` reads a function back.
//!
//! ```text
//! function.i32 {
//!     slot0 = 16 align 4
//! block0(v0: i64, v1: i32):
//!     v2 = load.i32<global> v0
//!     v3 = slt.bool v2, 4            ; a comment
//!     branch v3, block1(v1), block2
//! block1(v4: i32):
//!     return v4
//! block2 cold:
//!     store<global volatile> v0, [1 2]:i16x2
//!     jump block1(0)
//! }
//! ```
//!
//! The suffix of an operation is its result's type. A constant carries its type only where its place implies another.
//! `{:#}` adds each instruction's source location, as `@file:line:column`.

mod parse;
mod print;
mod tokens;

pub(crate) use print::InstText;

use crate::{Op, Scalar, SubGroupOp, Type};

/// The operations without immediates whose names no keyword gives.
const PLAIN_OPS: [(&str, Op); 24] = [
    ("fma", Op::Fma),
    ("muladd", Op::MulAdd),
    ("select", Op::Select),
    ("bitcast", Op::Bitcast),
    ("splat", Op::Splat),
    ("build", Op::Build),
    ("maskbits", Op::MaskBits),
    ("any", Op::Any),
    ("all", Op::All),
    ("fence", Op::Fence),
    ("prefetch", Op::Prefetch),
    ("callhost", Op::CallHost),
    ("imageformat", Op::ImageFormat),
    ("hasfma", Op::HasFma),
    ("printf", Op::Printf),
    ("clock", Op::Clock),
    ("trap", Op::Trap),
    ("serve", Op::Serve),
    ("converge", Op::Converge),
    ("ballot", Op::SubGroup(SubGroupOp::Ballot)),
    ("exchange", Op::SubGroup(SubGroupOp::Shuffle)),
    ("mark", Op::Mark),
    ("rare", Op::Rare),
    ("bailout", Op::BailOut),
];

/// The type of a bare constant at operand `index`. `named` is the type of the first operand that is no constant.
fn implied_type(op: &Op, result: Type, index: usize, named: Option<Type>) -> Type {
    match (op, index) {
        (Op::Compare(_), _) => named.unwrap_or(Type::VOID),
        (Op::Select, 0) => result.with_scalar(Scalar::Bool),
        (Op::Cast(_) | Op::Bitcast | Op::Call(_) | Op::CallLanes(_), _) => Type::VOID,
        (Op::Splat | Op::Build, _) | (Op::Insert(_), 1) => result.element(),
        (Op::Load(_) | Op::Store(_) | Op::Atomic(..), 0) | (Op::Gather(..) | Op::Scatter(..), 0 | 1) => Type::PTR,
        _ => result,
    }
}

#[cfg(test)]
mod tests {
    use crate::{Function, Linkage, Module, verify};

    const EVERY_FORM: &str = r#"function.f32 {
    slot0 = 16 align 4
block0(v0: i64, v1: i32, v2: f32x4):
    v5 = add.i32 v1, -4 @1:20:3
    v6 = fma.f32x4 v2, 0.1, [1.0 -0.0 inf 0x7fc00001]
    v7 = flt.boolx4 1e-40, v6
    v8 = select.f32x4 true:bool, v2, v6
    v9 = floattofloat.f64 0.5:f16
    v10 = shuffle.f32x2<7 0> v2, v8
    v11 = insert.f32x2<1> v10, 2.5
    v12 = extract.f32<1> v11
    v13 = load.i8x4<local volatile> v0, v7
    v14 = gather.i16x8<global 4 2> v0, [0 3 1 2]:i32x4, v7
    scatter<generic 1 1> v0, 24, v13, [true false true true]:boolx4
    store<private> v0, 7:i8
    v15 = atomic.i32<compareexchange global> v0, 0, v5
    v16 = slot.i64<0>
    v17 = variable.i64<"a ""b"", (c); d">
    copy<16 private constant> v16, v17
    zero<8 private> v16
    v18 = call.f32<"f"> v12, 1:i32
    calllanes<"g"> v2, v1
    v19 = query.i64<globalid 2>
    barrier<workgroup>
    fence
    v20 = clz.i64 v19
    jump block3(0)
block3(v21: i32) unroll:
    v22 = any.bool v7
    branch v22, block3(v21), block1
block1 nounroll cold:
    branch false, block2, block4
block2:
    return 1.5
block4:
    unreachable
}
"#;

    #[test]
    fn every_form_verifies_and_prints_as_it_was_read() {
        let function: Function = EVERY_FORM.parse().unwrap();
        assert_eq!(verify(&function), Ok(()));
        assert_eq!(format!("{function:#}"), EVERY_FORM);
    }

    #[test]
    fn a_module_names_its_functions() {
        let mut module = Module::default();
        module.functions.insert("f".into(), (Linkage::Weak, "function {\nblock0:\nreturn\n}".parse().unwrap()));
        assert_eq!(module.to_string(), "Weak \"f\" = function {\nblock0:\n    return\n}\n\n");
    }

    #[test]
    fn errors_give_the_line() {
        for (line, reason) in [
            ("v1 = frob.i32 v0", "line 3: unknown operation `frob`"),
            ("v1 = abs.i32 v9", "line 3: v9 is not defined"),
            ("v0 = abs.i32 1", "line 3: v0 is defined twice"),
            ("jump block7", "line 3: block7 is not defined"),
            ("v1 = zext.i64 1", "line 3: the constant needs a type"),
        ] {
            assert_eq!(format!("function {{\nblock0(v0: i32):\n{line}\n}}").parse::<Function>().unwrap_err(), reason);
        }
    }
}
