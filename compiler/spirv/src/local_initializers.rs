//! The initial values of work-group variables. The IR has none, so a kernel that uses one starts by storing it.

use oxcl_ir::{self as ir, Builder, Condition, Cursor, Function, Linkage, Op, Query, Scope, Space, Symbol, Terminator};
use rustc_hash::FxHashSet;

use crate::Result;
use crate::translator::{Translator, define};

impl Translator<'_> {
    /// The function that a kernel starts in, given that of its entry point.
    pub fn initialise_then_call(&mut self, entry: Symbol, kernel: &str) -> Result<Symbol> {
        let used = if self.local_initializers.is_empty() { <_>::default() } else { self.symbols_used_by(&entry) };
        let variables: Vec<_> = self.local_initializers.iter().filter(|it| used.contains(&it.0)).cloned().collect();
        if variables.is_empty() {
            return Ok(entry);
        }
        self.ir = Cursor::new(Function::new(&self.module.functions[&entry].1.param_types(), ir::Type::VOID));
        self.locals = <_>::default();
        let id = self.ir.emit(Op::Query(Query::LinearLocalId, 0), &[], ir::Type::I64);
        let (is_first, [fill, run]) =
            (self.ir.compare_imm(Condition::Eq, id, 0), [(); 2].map(|()| self.ir.add_block()));
        self.ir.branch(is_first, fill.into(), run.into());
        self.ir.switch_to(fill);
        for (symbol, initial) in variables {
            let (address, value) =
                (self.ir.emit(Op::VariableAddress(symbol), &[], ir::Type::PTR), self.typed(initial)?);
            self.store((address, Space::Local.into()), value)?;
        }
        self.ir.jump(run, &[]);
        self.ir.switch_to(run);
        self.ir.emit(Op::Barrier(Scope::WorkGroup), &[], ir::Type::VOID);
        let arguments = self.ir.function.params().to_vec();
        self.ir.emit(Op::Call(entry), &arguments, ir::Type::VOID);
        self.ir.terminate(Terminator::Return(None));
        let (symbol, function) = (Symbol::from(format!("{kernel}.start")), self.take_function());
        define(&mut self.module.functions, symbol.clone(), Linkage::Internal, function).map(|()| symbol)
    }

    /// The functions and variables of this module that a function reaches.
    fn symbols_used_by(&self, root: &Symbol) -> FxHashSet<Symbol> {
        let (mut used, mut pending) = (FxHashSet::default(), vec![root]);
        while let Some(user) = pending.pop() {
            for inst in self.module.functions.get(user).into_iter().flat_map(|(_, function)| function.insts()) {
                if let Op::Call(symbol) | Op::VariableAddress(symbol) = &inst.op
                    && used.insert(symbol.clone())
                {
                    pending.push(symbol);
                }
            }
        }
        used
    }
}
