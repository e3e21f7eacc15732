//! The initial values of work-group variables. The IR has none, so a kernel that uses one starts by storing it.

use oxcl_ir::{self as ir, Builder, Condition, Cursor, Function, Linkage, Op, Query, Scope, Space, Symbol, Terminator};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::translator::{Translator, define};

/// For each function, the work-group variables with an initial value that it reaches, by their places in the list.
pub type Reach = FxHashMap<Symbol, Vec<usize>>;

impl Translator<'_> {
    /// The function that a kernel starts in, given that of its entry point.
    pub fn initialise_then_call(&mut self, entry: Symbol, kernel: &str, reach: &Reach) -> Result<Symbol> {
        let Some(variables) = reach.get(&entry) else { return Ok(entry) };
        self.ir = Cursor::new(Function::new(&self.module.functions[&entry].1.param_types(), ir::Type::VOID));
        self.locals = <_>::default();
        let id = self.ir.emit(Op::Query(Query::LinearLocalId, 0), &[], ir::Type::I64);
        let (is_first, [fill, run]) =
            (self.ir.compare_imm(Condition::Eq, id, 0), [(); 2].map(|()| self.ir.add_block()));
        self.ir.branch(is_first, fill.into(), run.into());
        self.ir.switch_to(fill);
        for &index in variables {
            let (symbol, initial) = self.local_initializers[index].clone();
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

    /// Searches from each variable to its users, so that kernels which share functions do not each walk them.
    pub fn reach_of_initializers(&self) -> Reach {
        let (mut reach, mut users) = (Reach::default(), FxHashMap::<_, Vec<_>>::default());
        if self.local_initializers.is_empty() {
            return reach;
        }
        for (user, (_, function)) in &self.module.functions {
            for inst in function.insts() {
                if let Op::Call(symbol) | Op::VariableAddress(symbol) = &inst.op {
                    users.entry(symbol).or_default().push(user);
                }
            }
        }
        for (index, (variable, _)) in self.local_initializers.iter().enumerate() {
            let mut pending = vec![variable];
            while let Some(used) = pending.pop() {
                for &user in users.get(used).into_iter().flatten() {
                    let reached = reach.entry(user.clone()).or_default();
                    if reached.last() != Some(&index) {
                        reached.push(index);
                        pending.push(user);
                    }
                }
            }
        }
        reach
    }
}
