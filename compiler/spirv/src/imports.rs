//! Built-in functions that a module imports by name. A compiler leaves those for which it has no instruction.

use oxcl_ir::{self as ir, Builder, Function, Scope, Terminator, Value};
use oxcl_opencl_c::{Argument, ArgumentKind};

use crate::Id;
use crate::mangling::{Parameter, demangle};
use crate::translator::Translator;

impl Translator<'_> {
    /// Gives the function that was just entered a body that calls the built-in which `symbol` names, if there is one.
    pub fn forward_to_builtin(&mut self, symbol: &str, function: Id) -> Option<Function> {
        let ids: Vec<_> = self.parameters[&function].iter().map(|&(_, id)| id).collect();
        let (value, to) = (self.call_by_symbol(symbol, &ids)?, self.ir.function.result);
        // SPIR-V may have a `bool` where OpenCL C has an `int`; any other difference means another function.
        let is_truth = [self.ir.ty(value), to].iter().any(|ty| ty.scalar == ir::Scalar::Bool);
        let value = if is_truth { self.conform(value, to.scalar) } else { value };
        self.ir.terminate(Terminator::Return((to != ir::Type::VOID).then_some(value)));
        (self.ir.ty(value) == to && ir::verify(&self.ir.function).is_ok()).then(|| self.take_function())
    }

    fn call_by_symbol(&mut self, symbol: &str, ids: &[Id]) -> Option<Value> {
        // These take any pointer, so Clang does not mangle them.
        if let "__to_global" | "__to_local" | "__to_private" = symbol {
            return self.builtin_on(symbol.trim_start_matches('_'), ids, false).ok();
        }
        // The second also takes the work-item's ids.
        if let "__assert_fail" | "__devicelib_assert_fail" = symbol {
            return self.builtin_on("__assert_fail", ids.get(..4)?, false).ok();
        }
        let (name, parameters) = demangle(symbol).filter(|(_, parameters)| parameters.len() == ids.len())?;
        if name == "wait_group_events" {
            // A copy is done at once, so the events need not be read.
            return Some(self.ir.emit(ir::Op::Barrier(Scope::WorkGroup), &[], ir::Type::VOID));
        }
        let arguments = ids.iter().zip(parameters).map(|(&id, parameter)| self.imported_argument(id, parameter));
        let arguments = arguments.collect::<Option<Vec<_>>>()?;
        self.builtin(name, &arguments).ok()
    }

    /// Only the name tells an integer's sign. It also knows a pointer's target better than the module, whose compiler
    /// had to guess that from pointers that have no type.
    fn imported_argument(&mut self, id: Id, Parameter { number, signed }: Parameter) -> Option<Argument> {
        let argument = self.argument(id, signed).ok()?;
        Some(match argument.kind {
            ArgumentKind::Pointer(space, _) => Argument { kind: ArgumentKind::Pointer(space, number), ..argument },
            _ => argument,
        })
    }
}
