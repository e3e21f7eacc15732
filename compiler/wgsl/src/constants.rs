//! Constant expressions, which naga has reduced to literals and their compositions.

use naga::{Expression, Handle, Literal};
use oxcl_ir::{self as ir, Builder, Linkage, Op, Space, Symbol, Variable};

use crate::Result;
use crate::function::Lowering;
use crate::place::{ALIGNMENT, Item, Place};
use crate::types::Type;

const LARGEST_CONSTANT: u64 = 16 << 20;

pub fn literal_bits(literal: Literal) -> Result<u64> {
    match literal {
        Literal::Bool(truth) => Ok(truth.into()),
        Literal::I32(number) => Ok(number.cast_unsigned().into()),
        Literal::U32(number) => Ok(number.into()),
        Literal::F16(number) => Ok(number.to_bits().into()),
        Literal::F32(number) => Ok(number.to_bits().into()),
        _ => Err(format!("the literal {literal:?} has a type that is not supported")),
    }
}

impl<'a> Lowering<'a, '_> {
    fn constant_type(&self, handle: Handle<Expression>) -> Type<'a> {
        Type::new(self.source, self.info[handle].clone())
    }

    /// The value of one of the module's expressions. An aggregate becomes a table in constant memory.
    pub fn constant(&mut self, handle: Handle<Expression>) -> Result<Item> {
        let ty = self.constant_type(handle);
        if let Some(number) = ty.number() {
            let bytes = self.constant_bytes(handle)?;
            let lane = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let lanes: Vec<_> = bytes.chunks(number.stored().scalar.bytes() as usize).map(lane).collect();
            return Ok(Item::Number(self.ir.function.constant_lanes(number, &lanes)));
        }
        let symbol = Symbol::from(format!("constant.{}", handle.index()));
        if !self.module.variables.contains_key(&symbol) {
            let (initial, relocations) = (self.constant_bytes(handle)?, Vec::new());
            let variable =
                Variable { space: Space::Constant, bytes: ty.bytes(), align: ALIGNMENT, initial, relocations };
            self.module.variables.insert(symbol.clone(), (Linkage::Internal, variable));
        }
        Ok(Item::Memory(Place::new(self.ir.emit(Op::VariableAddress(symbol), &[], ir::Type::PTR), Space::Constant)))
    }

    fn constant_bytes(&self, handle: Handle<Expression>) -> Result<Vec<u8>> {
        let size = self.constant_type(handle).bytes();
        if size > LARGEST_CONSTANT {
            return Err(format!("a constant may have {LARGEST_CONSTANT} bytes at most"));
        }
        let mut bytes = vec![0; size as usize];
        self.write_constant(handle, &mut bytes).map(|()| bytes)
    }

    fn write_constant(&self, handle: Handle<Expression>, bytes: &mut [u8]) -> Result<()> {
        let ty = self.constant_type(handle);
        let parts = match self.source.global_expressions[handle] {
            Expression::ZeroValue(_) => return Ok(()),
            Expression::Constant(constant) => return self.write_constant(self.source.constants[constant].init, bytes),
            Expression::Literal(literal) => {
                let size = ty.bytes() as usize;
                bytes[..size].copy_from_slice(&literal_bits(literal)?.to_le_bytes()[..size]);
                return Ok(());
            }
            Expression::Splat { size, value } => &vec![value; size as usize],
            Expression::Compose { ref components, .. } => components,
            _ => return Err("an initial value is not constant".into()),
        };
        let mut end = 0;
        for (index, &part) in (0..).zip(parts) {
            // A vector's parts may be vectors too.
            let start = if ty.number().is_some() { end } else { ty.part(index).0 };
            self.write_constant(part, &mut bytes[start as usize..])?;
            end = start + self.constant_type(part).bytes();
        }
        Ok(())
    }
}
