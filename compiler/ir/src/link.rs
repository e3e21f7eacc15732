//! Merging modules into a library or an executable.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::debug::Home;
use crate::{Function, Inst, Kernel, KernelRole, Linkage, Location, Module, Op, Space, Symbol, Symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkTarget {
    /// Holds the kernels, what they reach and the global variables. Only built-ins are left as symbols.
    Executable,
    /// Holds everything, and may use symbols that a later link will define.
    Library,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("'{0}' is defined more than once")]
    Duplicate(Symbol),
    #[error("'{user}' uses '{symbol}', which is not defined")]
    Undefined { symbol: Symbol, user: Symbol },
    #[error("'{user}' calls '{symbol}' with types that its definition does not have")]
    Mismatch { symbol: Symbol, user: Symbol },
}

pub fn link(modules: Vec<Module>, target: LinkTarget, builtins: &dyn Symbols) -> Result<Module, LinkError> {
    let mut linked = match <[Module; 1]>::try_from(modules) {
        Ok([only]) => only,
        Err(modules) => merge(modules)?,
    };
    if target == LinkTarget::Executable {
        let Walk { visits: reached, has_recursion, .. } = Walk::from_roots(&linked, builtins)?;
        linked.has_recursion = has_recursion;
        linked.kernels.sort_by_key(Kernel::is_child);
        linked.functions.retain(|symbol, _| reached.contains_key(symbol));
        linked.variables.retain(|symbol, _| reached.contains_key(symbol));
    }
    Ok(linked)
}

fn merge(modules: Vec<Module>) -> Result<Module, LinkError> {
    let mut merged = Module::default();
    for (index, mut module) in modules.into_iter().enumerate() {
        let functions = module.functions.iter().map(|(symbol, (linkage, _))| (symbol, linkage));
        let variables = module.variables.iter().map(|(symbol, (linkage, _))| (symbol, linkage));
        let internal = functions.chain(variables).filter(|(_, linkage)| **linkage == Linkage::Internal);
        let renamed: FxHashMap<Symbol, Symbol> =
            internal.map(|(symbol, _)| (symbol.clone(), format!("{symbol}.{index}").into())).collect();
        let rename = |symbol: &Symbol| renamed.get(symbol).unwrap_or(symbol).clone();
        let first_file = u16::try_from(merged.files.len()).unwrap_or(u16::MAX);
        for (symbol, (linkage, mut function)) in module.functions {
            for inst in function.values.values_mut() {
                inst.location.file = inst.location.file.saturating_add(first_file);
                if let Op::Call(used) | Op::CallLanes(used) | Op::VariableAddress(used) = &mut inst.op {
                    *used = rename(used);
                }
            }
            if let Some(info) = &mut function.debug {
                let moved = |at: Location| Location { file: at.file.saturating_add(first_file), ..at };
                info.location = moved(info.location);
                info.scope_at = info.scope_at.iter().map(|(&at, &scope)| (moved(at), scope)).collect();
                for variable in &mut info.variables {
                    if let Home::Variable(used) = &mut variable.home {
                        *used = rename(used);
                    }
                }
            }
            define(&mut merged.functions, rename(&symbol), linkage, function)?;
        }
        for (symbol, (linkage, mut variable)) in module.variables {
            variable.relocations.iter_mut().for_each(|relocation| relocation.target = rename(&relocation.target));
            define(&mut merged.variables, rename(&symbol), linkage, variable)?;
        }
        for kernel in &mut module.kernels {
            kernel.function = rename(&kernel.function);
            if let KernelRole::Child(token) = &mut kernel.role {
                *token = rename(token);
            }
        }
        merged.kernels.append(&mut module.kernels);
        merged.files.append(&mut module.files);
        let lines = module.lines.into_iter();
        merged.lines.extend(lines.map(|((file, number), text)| ((file.saturating_add(first_file), number), text)));
    }
    let mut names = FxHashSet::default();
    let repeated_kernel = merged.kernels.iter().find(|it| !it.is_child() && !names.insert(&it.name));
    let repeated_kernel = repeated_kernel.map(|kernel| &kernel.function);
    match repeated_kernel.or_else(|| merged.variables.keys().find(|symbol| merged.functions.contains_key(*symbol))) {
        Some(symbol) => Err(LinkError::Duplicate(symbol.clone())),
        None => Ok(merged),
    }
}

fn define<T>(
    table: &mut BTreeMap<Symbol, (Linkage, T)>,
    symbol: Symbol,
    linkage: Linkage,
    new: T,
) -> Result<(), LinkError> {
    match table.entry(symbol) {
        Entry::Vacant(entry) => drop(entry.insert((linkage, new))),
        Entry::Occupied(_) if linkage == Linkage::Weak => {}
        Entry::Occupied(mut entry) if entry.get().0 == Linkage::Weak => drop(entry.insert((linkage, new))),
        Entry::Occupied(entry) => return Err(LinkError::Duplicate(entry.key().clone())),
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    /// A function on the current call path.
    Open,
    Done,
}

/// A search of everything that an executable uses. It keeps its own stack, as call chains may be long.
struct Walk<'m> {
    module: &'m Module,
    builtins: &'m dyn Symbols,
    visits: FxHashMap<Symbol, Visit>,
    has_recursion: bool,
}

impl<'m> Walk<'m> {
    fn from_roots(module: &'m Module, builtins: &'m dyn Symbols) -> Result<Self, LinkError> {
        let mut walk = Self { module, builtins, visits: FxHashMap::default(), has_recursion: false };
        for kernel in &module.kernels {
            walk.calls_from(&kernel.function)?;
        }
        for (symbol, _) in module.variables.iter().filter(|(_, (_, variable))| variable.space == Space::Global) {
            walk.variable(symbol, symbol)?;
        }
        Ok(walk)
    }

    fn calls_from(&mut self, root: &'m Symbol) -> Result<(), LinkError> {
        let mut path = Vec::new();
        let mut entered = Some(root);
        loop {
            if let Some(symbol) = entered.take().filter(|symbol| !self.visits.contains_key(*symbol))
                && let Some(function) = self.module.function(symbol)
            {
                self.visits.insert(symbol.clone(), Visit::Open);
                path.push((symbol, function, function.insts()));
            }
            let Some((user, function, insts)) = path.last_mut() else { return Ok(()) };
            match insts.next() {
                Some(call @ Inst { op: Op::Call(symbol) | Op::CallLanes(symbol), .. }) => {
                    self.check_call(symbol, call, user, function)?;
                    self.has_recursion |= self.visits.get(symbol) == Some(&Visit::Open);
                    entered = Some(symbol);
                }
                Some(Inst { op: Op::VariableAddress(symbol), .. }) => self.variable(symbol, user)?,
                Some(_) => {}
                None => {
                    self.visits.insert(user.clone(), Visit::Done);
                    path.pop();
                }
            }
        }
    }

    fn check_call(&self, symbol: &Symbol, call: &Inst, user: &Symbol, caller: &Function) -> Result<(), LinkError> {
        let (symbol, user) = (symbol.clone(), user.clone());
        let Some(callee) = self.module.function(&symbol).or_else(|| self.builtins.function(&symbol)) else {
            return Err(LinkError::Undefined { symbol, user });
        };
        let per_lane = matches!(call.op, Op::CallLanes(_));
        let given = call.args.iter().map(|&arg| caller.ty(arg)).chain([call.ty]);
        let taken = callee.params().iter().map(|&param| callee.ty(param)).chain([callee.result]);
        if !given.map(|ty| if per_lane { ty.element() } else { ty }).eq(taken) {
            Err(LinkError::Mismatch { symbol, user })
        } else {
            Ok(())
        }
    }

    fn variable(&mut self, symbol: &'m Symbol, user: &'m Symbol) -> Result<(), LinkError> {
        let mut pending = vec![(symbol, user)];
        while let Some((symbol, user)) = pending.pop() {
            let Some(variable) = self.module.variable(symbol).or_else(|| self.builtins.variable(symbol)) else {
                return Err(LinkError::Undefined { symbol: symbol.clone(), user: user.clone() });
            };
            if self.visits.insert(symbol.clone(), Visit::Done).is_none() {
                pending.extend(variable.relocations.iter().map(|relocation| (&relocation.target, symbol)));
            }
        }
        Ok(())
    }
}
