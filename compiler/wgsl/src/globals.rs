//! The module's variables that each function uses. naga's table of them has a cell for every variable in every
//! function, so reading it whole would take time with the square of the kernels.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Block, Expression, GlobalVariable, Handle, Statement};

/// For each function that is no entry point.
pub struct UsedGlobals(Vec<Vec<Handle<GlobalVariable>>>);

impl UsedGlobals {
    pub fn new(module: &naga::Module, info: &ModuleInfo) -> Self {
        let mut used = Self(Vec::new());
        // A function comes after those that it calls.
        for (handle, function) in module.functions.iter() {
            used.0.push(used.find(function, &info[handle]));
        }
        used
    }

    pub fn of(&self, function: Handle<naga::Function>) -> &[Handle<GlobalVariable>] {
        &self.0[function.index()]
    }

    /// Those of a function and of all that it calls, in the module's order.
    pub fn find(&self, function: &naga::Function, facts: &FunctionInfo) -> Vec<Handle<GlobalVariable>> {
        let named =
            |expression: &Expression| if let Expression::GlobalVariable(it) = *expression { Some(it) } else { None };
        let mut used: Vec<_> = function.expressions.iter().filter_map(|(_, expression)| named(expression)).collect();
        used.extend(callees(&function.body).into_iter().flat_map(|callee| self.of(callee)));
        used.sort_unstable();
        used.dedup();
        used.retain(|&global| !facts[global].is_empty());
        used
    }
}

fn callees(body: &Block) -> Vec<Handle<naga::Function>> {
    let (mut callees, mut pending) = (Vec::new(), vec![body]);
    while let Some(block) = pending.pop() {
        for statement in block {
            match statement {
                Statement::Call { function, .. } => callees.push(*function),
                Statement::Block(inner) => pending.push(inner),
                Statement::If { accept, reject, .. } => pending.extend([accept, reject]),
                Statement::Loop { body, continuing, .. } => pending.extend([body, continuing]),
                Statement::Switch { cases, .. } => pending.extend(cases.iter().map(|case| &case.body)),
                _ => {}
            }
        }
    }
    callees.sort_unstable();
    callees.dedup();
    callees
}
