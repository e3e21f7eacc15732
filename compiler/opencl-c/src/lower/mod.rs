//! Turns the reachable part of a checked unit into IR.

mod debug;
mod expression;
mod memory;
mod statement;

use crate::session::{Result, Session};
use crate::source::{Loc, Position};
use crate::tree::{Body, CallForm, Function, Static, Storage, Unit, Variable};
use crate::{Int128, KnownHalves, Library, Stage};
use debug::Describer;
use expression::Update;
use oxcl_ir::debug::{FunctionInfo, Role};
use oxcl_ir::{self as ir, Block, Builder, Cursor, Linkage, Location, Module, Relocation, Space, Symbol, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
enum Definition<'a> {
    Function(&'a Function<'a>, &'a Body<'a>),
    Variable(&'a Variable<'a>, &'a Static<'a>),
}

pub fn lower<'a>(
    session: &mut Session<'a>,
    unit: Unit<'a>,
    library: &'a dyn Library,
    omits_exports: bool,
) -> Result<Module> {
    let mut module = ModuleState {
        session,
        library,
        module: Module::default(),
        symbols: FxHashMap::default(),
        pending: Vec::new(),
        labelled: labelled(&unit),
        children: unit.children.into_iter().map(|(token, kernel, function)| (token, (kernel, function))).collect(),
        file_indices: FxHashMap::default(),
    };
    // Only the output of a separate compilation can be linked with other units.
    let exports = module.session.options.stage == Stage::Compile && !omits_exports;
    for (_, function) in unit.functions {
        let is_described = module.session.options.describes && function.body.get().is_some();
        if (exports && function.linkage.get() != Linkage::Internal || is_described) && function.form == CallForm::Direct
        {
            module.function_symbol(function);
        }
    }
    for variable in unit.variables {
        // Global variables count towards the size that a program reports, used or not.
        if let Storage::Static(stored) = &variable.storage
            && (exports && stored.linkage != Linkage::Internal || variable.ty.get().space() == Space::Global)
        {
            module.variable_symbol(variable, stored);
        }
    }
    for (kernel, function) in unit.kernels {
        module.function_symbol(function);
        module.module.kernels.push(kernel);
    }
    while let Some((symbol, definition)) = module.pending.pop() {
        match definition {
            Definition::Function(function, body) => {
                let lowered = Lowering::function(&mut module, function, body)?;
                module.module.functions.insert(symbol, (function.linkage.get(), lowered));
            }
            Definition::Variable(variable, stored) => {
                let lowered = module.variable(variable, stored);
                module.module.variables.insert(symbol, (stored.linkage, lowered));
                if let Some((kernel, function)) = module.children.remove(stored.symbol) {
                    module.function_symbol(function);
                    module.module.kernels.push(kernel);
                }
            }
        }
    }
    if module.session.options.keeps_text {
        module.keep_text();
    }
    Ok(module.module)
}

/// The definitions that assembler labels may lead to.
fn labelled<'a>(unit: &Unit<'a>) -> FxHashMap<&'a str, Definition<'a>> {
    if unit.labels.is_empty() {
        return FxHashMap::default();
    }
    let functions =
        unit.functions.iter().filter_map(|&(_, it)| Some((it.symbol, Definition::Function(it, it.body.get()?))));
    let variables = unit.variables.iter().filter_map(|&variable| match &variable.storage {
        Storage::Static(stored) if stored.defined.get() => {
            Some((stored.symbol, Definition::Variable(variable, stored)))
        }
        _ => None,
    });
    functions.chain(variables).collect()
}

struct ModuleState<'s, 'a> {
    session: &'s mut Session<'a>,
    library: &'a dyn Library,
    module: Module,
    /// Those that have been referred to.
    symbols: FxHashMap<&'a str, Symbol>,
    /// Those that have been referred to but not lowered.
    pending: Vec<(Symbol, Definition<'a>)>,
    labelled: FxHashMap<&'a str, Definition<'a>>,
    /// The kernels of blocks whose tokens have not been referred to.
    children: FxHashMap<&'a str, (ir::Kernel, &'a Function<'a>)>,
    file_indices: FxHashMap<&'a str, u16>,
}

impl<'a> ModuleState<'_, 'a> {
    fn symbol(&mut self, name: &'a str, definition: Option<Definition<'a>>) -> Symbol {
        let first_use = || {
            let symbol = Symbol::from(name);
            let definition = definition.or_else(|| self.labelled.get(name).copied());
            self.pending.extend(definition.map(|definition| (symbol.clone(), definition)));
            symbol
        };
        self.symbols.entry(name).or_insert_with(first_use).clone()
    }

    fn function_symbol(&mut self, function: &'a Function<'a>) -> Symbol {
        self.symbol(function.symbol, function.body.get().map(|body| Definition::Function(function, body)))
    }

    fn variable_symbol(&mut self, variable: &'a Variable<'a>, stored: &'a Static<'a>) -> Symbol {
        self.symbol(stored.symbol, stored.defined.get().then_some(Definition::Variable(variable, stored)))
    }

    fn variable(&mut self, variable: &Variable<'a>, stored: &Static<'a>) -> ir::Variable {
        let (ty, data) = (variable.ty.get(), stored.data.get());
        let relocation = |&(offset, target): &(u64, &'a Variable<'a>)| match &target.storage {
            Storage::Static(stored) => Some(Relocation { offset, target: self.variable_symbol(target, stored) }),
            Storage::Automatic(_) => None,
        };
        ir::Variable {
            space: ty.space(),
            bytes: ty.size().unwrap_or(0),
            align: variable.align.get().max(ty.align()) as u32,
            initial: data.map_or(Vec::new(), |data| data.bytes.to_vec()),
            relocations: data.iter().flat_map(|data| data.addresses).filter_map(relocation).collect(),
        }
    }

    fn keep_text(&mut self) {
        for Position { file, line, line_text, .. } in self.session.sources.lines() {
            let Some(&file) = self.file_indices.get(file) else { continue };
            let kept = self.module.lines.entry((file, line)).or_default();
            // A `#line` may give a number twice, and the directive before it is no line of the file.
            if kept.is_empty() || kept.trim_start().starts_with('#') {
                *kept = String::from_utf8_lossy(line_text.trim_ascii_end()).into_owned();
            }
        }
    }

    fn location(&mut self, loc: Loc) -> Location {
        if self.session.library_mode {
            return Location::default();
        }
        let position = self.session.sources.position(loc.site);
        let files = &mut self.module.files;
        let file = *self.file_indices.entry(position.file).or_insert_with(|| {
            files.push(position.file.to_owned());
            (files.len() - 1).try_into().unwrap_or(u16::MAX)
        });
        if self.session.options.for_checker {
            let text = || String::from_utf8_lossy(position.line_text.trim_ascii_end()).into_owned();
            self.module.lines.entry((file, position.line)).or_insert_with(text);
        }
        Location { file, line: position.line, column: position.column.try_into().unwrap_or(u16::MAX) }
    }
}

/// The lowering of one function.
struct Lowering<'m, 's, 'a> {
    module: &'m mut ModuleState<'s, 'a>,
    ir: Cursor,
    /// The addresses of the automatic variables met so far.
    variables: Vec<Option<Value>>,
    labels: Vec<Option<Block>>,
    /// Where a struct result goes.
    result_address: Option<Value>,
    /// The targets of the compound assignments being lowered.
    updates: Vec<Update<'a>>,
    halves: KnownHalves,
    describer: Option<Box<Describer<'a>>>,
}

impl<'m, 's, 'a> Lowering<'m, 's, 'a> {
    fn function(module: &'m mut ModuleState<'s, 'a>, function: &Function<'a>, body: &Body<'a>) -> Result<ir::Function> {
        let result = function.signature.result;
        let mut ir =
            Cursor::new(ir::Function::new(&[], if result.is_aggregate() { ir::Type::VOID } else { result.ir() }));
        ir.function.may_have_merged_loops = body.has_irregular_loops;
        let result_address = result.is_aggregate().then(|| ir.add_param(ir::Function::ENTRY, ir::Type::PTR));
        let (variables, labels) = (vec![None; body.variable_count as usize], vec![None; body.label_count as usize]);
        let describer = module.session.options.describes.then(|| {
            let name = module.session.names.text(body.name).to_owned();
            let mut info = FunctionInfo::new(name, module.location(body.extent[0]));
            body.scopes.iter().for_each(|&outer| _ = info.scopes.push(Some(outer)));
            Box::new(Describer::new(info))
        });
        let (updates, halves) = Default::default();
        let mut lowering = Self { module, ir, variables, labels, result_address, updates, halves, describer };
        for parameter in body.parameters {
            lowering.describe_variable(parameter, Role::Parameter);
            let ty = parameter.ty.get();
            let (value, home) = (lowering.ir.add_param(ir::Function::ENTRY, ty.ir()), lowering.variable(parameter));
            lowering.receive(home, value, ty);
        }
        lowering.statements(body.statements)?;
        lowering.return_default(body.extent[1]);
        lowering.ir.function.debug = lowering.describer.map(|it| Box::new(it.finish(&lowering.module.session.names)));
        Ok(lowering.ir.function)
    }

    fn int128(&mut self) -> Int128<'_> {
        Int128 { ir: &mut self.ir, known: &mut self.halves, library: self.module.library }
    }

    fn locate(&mut self, loc: Loc) {
        self.ir.location = self.module.location(loc);
        if let Some(describer) = &mut self.describer {
            describer.info.scope_at.entry(self.ir.location).or_insert(describer.scope);
        }
    }
}
