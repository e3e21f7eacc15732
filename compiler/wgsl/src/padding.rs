//! Stores that leave padding alone, as WGSL demands: the host may keep data of its own there.
//!
//! A small object is copied by its scalars and vectors, and a large one with no padding as bytes. Each other type
//! gets a function that copies it part by part, so that the code grows with the number of types and not their size.

use naga::{Handle, TypeInner};
use oxcl_ir::{
    self as ir, Address, BinaryOp, Builder, Condition, Cursor, Edge, Function, Linkage, Module, Op, Space, Symbol,
    Value,
};
use rustc_hash::FxHashMap;

use crate::types::Type;

/// Makes the functions that copy into a buffer.
#[derive(Default)]
pub struct Copiers {
    /// Whether each type that was asked about has padding.
    padded: FxHashMap<Handle<naga::Type>, bool>,
}

impl Copiers {
    /// The function for a type, if it needs one. Its parameters are the addresses to copy to and from.
    pub fn get(&mut self, ty: &Type<'_>, module: &mut Module) -> Option<Symbol> {
        let handle = ty.handle().filter(|_| ty.leaves().is_none() && self.has_padding(ty))?;
        // No name of the program's has a space.
        let symbol = Symbol::from(format!("copy of type {}", handle.index()));
        if !module.functions.contains_key(&symbol) {
            let function = self.make(ty, module);
            module.functions.insert(symbol.clone(), (Linkage::Internal, function));
        }
        Some(symbol)
    }

    fn has_padding(&mut self, ty: &Type<'_>) -> bool {
        if let Some(&known) = ty.handle().and_then(|handle| self.padded.get(&handle)) {
            return known;
        }
        let padded = match ty.inner() {
            _ if ty.number().is_some() => false,
            TypeInner::Struct { .. } => {
                let parts: Vec<_> = (0..ty.count()).map(|index| ty.part(index).1).collect();
                parts.iter().map(Type::bytes).sum::<u64>() < ty.bytes() || parts.iter().any(|it| self.has_padding(it))
            }
            _ => {
                let (stride, element) = ty.part(1);
                element.bytes() < stride || self.has_padding(&element)
            }
        };
        self.padded.extend(ty.handle().map(|handle| (handle, padded)));
        padded
    }

    fn make(&mut self, ty: &Type<'_>, module: &mut Module) -> Function {
        let mut out = Cursor::new(Function::new(&[], ir::Type::VOID));
        let bases = [(); 2].map(|()| out.add_param(Function::ENTRY, ir::Type::PTR));
        let mut copy_part = |out: &mut Cursor, [to, from]: [Value; 2], part: &Type<'_>| {
            copy(out, (to, Space::Global.into()), (from, Space::Generic.into()), part, self.get(part, module));
        };
        if let TypeInner::Struct { .. } = ty.inner() {
            for (offset, part) in (0..ty.count()).map(|index| ty.part(index)) {
                let addresses = bases.map(|base| out.offset(base, offset as i64));
                copy_part(&mut out, addresses, &part);
            }
        } else {
            let ([body, end], zero) = ([(); 2].map(|()| out.add_block()), out.int(ir::Type::I32, 0));
            out.jump(body, &[zero]);
            out.switch_to(body);
            let (index, (stride, element)) = (out.add_param(body, ir::Type::I32), ty.part(1));
            let addresses = bases.map(|base| out.index(base, index, true, stride));
            copy_part(&mut out, addresses, &element);
            let next = out.binary_imm(BinaryOp::Add, index, 1);
            let goes_on = out.compare_imm(Condition::ULt, next, ty.count().into());
            out.branch(goes_on, Edge::new(body, &[next]), end.into());
            out.switch_to(end);
        }
        out.return_zero();
        out.function
    }
}

/// Copies an object, with its type's function if it has one.
pub fn copy(out: &mut Cursor, to: Address, from: Address, ty: &Type<'_>, copier: Option<Symbol>) {
    match copier {
        Some(symbol) => drop(out.emit(Op::Call(symbol), &[to.0, from.0], ir::Type::VOID)),
        None => out.copy_object(to, from, ty.bytes(), ty.leaves().as_deref()),
    }
}
