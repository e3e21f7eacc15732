//! WGSL's numeric built-in functions. Most are OpenCL C's.

use naga::BinaryOperator::{Add, Divide, Less, Multiply, Subtract};
use naga::{Expression, Handle, MathFunction};
use oxcl_ir::{self as ir, BinaryOp, Builder, Condition, Scalar, Space, UnaryOp, Value};
use oxcl_opencl_c::{Argument, ArgumentKind};

use crate::Result;
use crate::function::Lowering;
use crate::place::Item;
use crate::statement::unsupported;
use crate::types::Type;

/// The function of OpenCL C that has the same meaning.
fn library_name(function: MathFunction, is_float: bool) -> Option<String> {
    use MathFunction::*;
    Some(match function {
        Cos | Cosh | Sin | Sinh | Tan | Tanh | Acos | Asin | Atan | Atan2 | Asinh | Acosh | Atanh | Radians
        | Degrees | Ceil | Floor | Trunc | Ldexp | Exp | Exp2 | Log | Log2 | Pow | Cross | Distance | Length
        | Normalize | Fma | Mix | Step | SmoothStep | Sqrt | Min | Max | Clamp => {
            format!("{function:?}").to_lowercase()
        }
        Abs => if is_float { "fabs" } else { "abs" }.into(),
        Sign if is_float => "sign".into(),
        Round => "rint".into(),
        InverseSqrt => "rsqrt".into(),
        CountTrailingZeros => "ctz".into(),
        CountLeadingZeros => "clz".into(),
        CountOneBits => "popcount".into(),
        ReverseBits => "bit_reverse".into(),
        _ => return None,
    })
}

/// The lanes of the word that a function packs or unpacks, and whether they are signed.
fn packing(function: MathFunction) -> Option<(ir::Type, bool)> {
    use MathFunction::*;
    let (bytes, shorts) = (ir::Type::new(Scalar::I8, 4), ir::Type::new(Scalar::I16, 2));
    Some(match function {
        Pack4x8snorm | Unpack4x8snorm | Pack4xI8 | Pack4xI8Clamp | Unpack4xI8 | Dot4I8Packed => (bytes, true),
        Pack4x8unorm | Unpack4x8unorm | Pack4xU8 | Pack4xU8Clamp | Unpack4xU8 | Dot4U8Packed => (bytes, false),
        Pack2x16snorm | Unpack2x16snorm => (shorts, true),
        Pack2x16unorm | Unpack2x16unorm => (shorts, false),
        Pack2x16float | Unpack2x16float => (ir::Type::new(Scalar::F16, 2), true),
        _ => return None,
    })
}

impl<'a> Lowering<'a, '_> {
    pub fn math(&mut self, function: MathFunction, operands: &[Handle<Expression>], ty: &Type<'a>) -> Result<Item> {
        use MathFunction::*;
        let (first, first_type) = (self.item(operands[0])?, self.ty(operands[0]));
        if let Transpose | Determinant = function {
            let columns: Vec<_> = self.columns(first, &first_type).into_iter().map(|it| self.ir.lanes(it)).collect();
            if function == Determinant {
                return Ok(Item::Number(self.determinant(&columns)));
            }
            let row = |index: usize| self.ir.build(&columns.iter().map(|column| column[index]).collect::<Vec<_>>());
            let rows = (0..columns[0].len()).map(row).collect();
            return Ok(self.join_columns(ty, rows));
        }
        let argument = |&operand| Ok(Argument::number(self.value(operand)?, self.ty(operand).is_signed()));
        let arguments = operands.iter().map(argument).collect::<Result<Vec<_>>>()?;
        if let Modf | Frexp = function {
            let second_type = ty.part(1).1;
            let second = self.temporary(&second_type);
            let kind = ArgumentKind::Pointer(Space::Private, second_type.number().unwrap_or(ir::Type::VOID));
            let arguments = [arguments[0], Argument { value: second.address, kind, signed: true }];
            let fraction = self.builtin(if function == Modf { "modf" } else { "frexp" }, &arguments)?;
            let parts = [Item::Number(fraction), self.view(second, &second_type)];
            return Ok(self.compose(ty, parts));
        }
        let is_float = self.ir.ty(first.value()).scalar.is_float();
        Ok(Item::Number(match (library_name(function, is_float), packing(function)) {
            (Some(name), _) => self.builtin(&name, &arguments)?,
            (_, Some((lanes, signed))) => self.packed(function, &arguments, lanes, signed)?,
            _ if is_float => self.float_function(function, &arguments)?,
            _ => self.integer_function(function, &arguments)?,
        }))
    }

    /// By the minors of the first column.
    fn determinant(&mut self, columns: &[Vec<Value>]) -> Value {
        let mut sum = columns[0][0];
        for (row, &factor) in columns[0].iter().enumerate().filter(|_| columns.len() > 1) {
            let minor: Vec<_> =
                columns[1..].iter().map(|column| [&column[..row], &column[row + 1..]].concat()).collect();
            let minor = self.determinant(&minor);
            let term = self.operate(Multiply, factor, minor, true);
            sum = if row == 0 { term } else { self.operate([Add, Subtract][row % 2], sum, term, true) };
        }
        sum
    }

    fn with_constant(&mut self, op: naga::BinaryOperator, value: Value, constant: f64) -> Value {
        let constant = self.ir.float(self.ir.ty(value), constant);
        self.operate(op, value, constant, true)
    }

    fn clamp(&mut self, value: Value, low: f64, high: f64) -> Value {
        let [low, high] = [low, high].map(|bound| self.ir.float(self.ir.ty(value), bound));
        let raised = self.ir.binary(BinaryOp::FMax, value, low);
        self.ir.binary(BinaryOp::FMin, raised, high)
    }

    fn float_function(&mut self, function: MathFunction, arguments: &[Argument]) -> Result<Value> {
        let (a, values) = (arguments[0].value, arguments.iter().map(|it| it.value).collect::<Vec<_>>());
        Ok(match (function, &values[1..]) {
            (MathFunction::Dot, &[b]) => self.ir.dot(a, b),
            (MathFunction::Saturate, _) => self.clamp(a, 0.0, 1.0),
            (MathFunction::Fract, _) => {
                let whole = self.ir.unary(UnaryOp::Floor, a);
                self.ir.binary(BinaryOp::FSub, a, whole)
            }
            (MathFunction::QuantizeToF16, _) => {
                let half = self.convert(a, true, Scalar::F16, true)?;
                self.convert(half, true, Scalar::F32, true)?
            }
            (MathFunction::FaceForward, &[incident, reference]) => {
                let (cosine, flipped) = (self.ir.dot(incident, reference), self.ir.negate(a));
                let faces = self.with_constant(Less, cosine, 0.0);
                self.ir.select(faces, a, flipped)
            }
            (MathFunction::Reflect, &[normal]) => {
                let cosine = self.ir.dot(normal, a);
                let twice = self.with_constant(Multiply, cosine, 2.0);
                let step = self.operate(Multiply, twice, normal, true);
                self.operate(Subtract, a, step, true)
            }
            (MathFunction::Refract, &[normal, ratio]) => self.refract(a, normal, ratio),
            _ => return Err(unsupported(&function)),
        })
    }

    fn refract(&mut self, incident: Value, normal: Value, ratio: Value) -> Value {
        let cosine = self.ir.dot(normal, incident);
        let [cosine_squared, ratio_squared] = [cosine, ratio].map(|it| self.operate(Multiply, it, it, true));
        let minus_sine_squared = self.with_constant(Subtract, cosine_squared, 1.0);
        let scaled = self.operate(Multiply, ratio_squared, minus_sine_squared, true);
        let radicand = self.with_constant(Add, scaled, 1.0);
        let (root, along) = (self.ir.unary(UnaryOp::Sqrt, radicand), self.operate(Multiply, ratio, cosine, true));
        let depth = self.operate(Add, along, root, true);
        let (kept, step) = (self.operate(Multiply, ratio, incident, true), self.operate(Multiply, depth, normal, true));
        let (refracted, zero) = (self.operate(Subtract, kept, step, true), self.ir.int(self.ir.ty(incident), 0));
        let is_reflected = self.with_constant(Less, radicand, 0.0);
        self.ir.select(is_reflected, zero, refracted)
    }

    fn integer_function(&mut self, function: MathFunction, arguments: &[Argument]) -> Result<Value> {
        let (Argument { value: a, signed, .. }, out) = (arguments[0], &mut self.ir);
        Ok(match (function, arguments) {
            (MathFunction::Dot, [_, b]) => out.dot(a, b.value),
            (MathFunction::Sign, _) => {
                let raised = out.binary_imm(BinaryOp::SMax, a, -1);
                out.binary_imm(BinaryOp::SMin, raised, 1)
            }
            (MathFunction::FirstTrailingBit, _) => {
                let (is_zero, none) = (out.compare_imm(Condition::Eq, a, 0), out.int(out.ty(a), -1));
                let position = out.unary(UnaryOp::Ctz, a);
                out.select(is_zero, none, position)
            }
            (MathFunction::FirstLeadingBit, _) => {
                let signs = if signed { out.binary_imm(BinaryOp::AShr, a, 31) } else { out.int(out.ty(a), 0) };
                let (unlike_sign, top) = (out.binary(BinaryOp::Xor, a, signs), out.int(out.ty(a), 31));
                let zeros = out.unary(UnaryOp::Clz, unlike_sign);
                out.binary(BinaryOp::Sub, top, zeros)
            }
            (MathFunction::ExtractBits | MathFunction::InsertBits, [data @ .., offset, count]) => {
                // A field is cut off at the word's end.
                let (offset, width) = (out.binary_imm(BinaryOp::UMin, offset.value, 32), out.int(ir::Type::I32, 32));
                let room = out.binary(BinaryOp::Sub, width, offset);
                let field =
                    [offset, out.binary(BinaryOp::UMin, count.value, room)].map(|it| Argument::number(it, false));
                let name = match function {
                    MathFunction::InsertBits => "bitfield_insert",
                    _ if signed => "bitfield_extract_signed",
                    _ => "bitfield_extract_unsigned",
                };
                self.builtin(name, &[data, &field].concat())?
            }
            _ => return Err(unsupported(&function)),
        })
    }

    fn packed(
        &mut self,
        function: MathFunction,
        arguments: &[Argument],
        lanes: ir::Type,
        signed: bool,
    ) -> Result<Value> {
        use MathFunction::*;
        let a = arguments[0].value;
        let (lowest, scale) = (if signed { -1.0 } else { 0.0 }, (lanes.scalar.ones() >> u32::from(signed)) as f64);
        let narrowed = match function {
            Pack4xI8 | Pack4xU8 | Pack2x16float => self.convert(a, signed, lanes.scalar, signed)?,
            Pack4xI8Clamp => self.builtin("convert_char4_sat", arguments)?,
            Pack4xU8Clamp => self.builtin("convert_uchar4_sat", arguments)?,
            Pack4x8snorm | Pack4x8unorm | Pack2x16snorm | Pack2x16unorm => {
                let clamped = self.clamp(a, lowest, 1.0);
                let scaled = self.with_constant(Multiply, clamped, scale);
                let raised = self.with_constant(Add, scaled, 0.5);
                let rounded = self.ir.unary(UnaryOp::Floor, raised);
                self.convert(rounded, true, lanes.scalar, signed)?
            }
            _ => {
                let words: Vec<_> =
                    arguments.iter().map(|it| Argument::number(self.ir.bitcast(it.value, lanes), signed)).collect();
                return match function {
                    Dot4I8Packed | Dot4U8Packed => self.builtin("dot", &words),
                    Unpack4xI8 | Unpack4xU8 => self.convert(words[0].value, signed, Scalar::I32, signed),
                    Unpack2x16float => self.convert(words[0].value, signed, Scalar::F32, signed),
                    _ => {
                        let numbers = self.convert(words[0].value, signed, Scalar::F32, signed)?;
                        let fractions = self.with_constant(Divide, numbers, scale);
                        Ok(self.clamp(fractions, lowest, 1.0))
                    }
                };
            }
        };
        Ok(self.ir.bitcast(narrowed, ir::Type::I32))
    }
}
